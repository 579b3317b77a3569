package billing_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/testkit/scenario"
	"github.com/pawl/pawl/schema"
)

type (
	snapshot = scenario.Snapshot
	invoice  = scenario.Invoice
)

var day = scenario.Day

func outcomes(receipts []schema.Receipt) string {
	var all []string
	for _, r := range receipts {
		all = append(all, string(r.Outcome)+map[bool]string{true: " again"}[r.Duplicate])
	}
	return strings.Join(all, ", ")
}

func (f fixture) expectOutcomes(want string, events ...[]byte) {
	f.t.Helper()
	if got := outcomes(f.apply(events...)); got != want {
		f.t.Errorf("the outcomes are %q, want %q", got, want)
	}
}

func TestAnEventIDTakesEffectOnce(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	first, forged := snapshot{User: "user_1", At: day(0), End: day(30)}.Event("evt_1"), snapshot{User: "user_1", At: day(1), End: day(90)}.Event("evt_1")
	f.expectOutcomes("applied, applied again", first, forged)
	f.expectOutcomes("applied again", forged)
	f.expectOutcomes("stale", snapshot{User: "user_1", At: day(-1), End: day(29)}.Event("evt_0"))
	f.expectOutcomes("stale again", snapshot{User: "user_1", At: day(2), End: day(90)}.Event("evt_0"))
	if got := f.entitlement("user_1"); schema.TimeOf(got.AccessUntil) != day(31) {
		t.Errorf("access ends at %s, want the first event's deadline", got.AccessUntil)
	}
	f.expect("1", changeCount, "user_1")
}

func TestAnIgnoredOrDeadEventIsJudgedAgain(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	live := bytes.Replace(snapshot{User: "user_1", At: day(0), End: day(30)}.Event("evt_live"), []byte(`"livemode":false`), []byte(`"livemode":true`), 1)
	broken := snapshot{ID: "sub_B", At: day(0)}
	f.expectOutcomes("ignored, dead, dead", live, broken.Event("evt_broken"), broken.Event("evt_broken"))
	f.expect("1", "SELECT count(*) FROM pawl.dead_letters WHERE body = $1 AND cause LIKE '%current_period_end%'", broken.Event("evt_broken"))

	broken.End = day(30)
	f.expectOutcomes("applied", broken.Event("evt_broken"))
	f.expect("0", "SELECT count(*) FROM pawl.dead_letters")
	f.set(policy.Settings{Livemode: new(true)})
	f.expectOutcomes("applied", live)
}

func TestEventsThatNoRuleTakes(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	thin := `{"id":"evt_thin","object":"v2.core.event","type":"v1.invoice.paid","created":"2040-01-01T00:00:00Z","livemode":false,"related_object":{"id":"in_1"}}`
	for want, event := range map[string][]byte{
		"ignored: no rule":                  scenario.Event("evt_1", "product.created", day(0), `{"id":"prod_1"}`),
		"ignored: the invoice belongs to":   scenario.Event("evt_2", "invoice.paid", day(0), `{"id":"in_1"}`),
		"ignored: the session's mode":       scenario.Event("evt_3", "checkout.session.completed", day(0), `{"id":"cs_1","mode":"payment"}`),
		"ignored: it is from the connected": slices.Concat([]byte(`{"account":"acct_1",`), snapshot{At: day(0), End: day(30)}.Event("evt_4")[1:]),
		"dead: it is a thin event":          []byte(thin),
		"dead: the event has no data":       scenario.Event("evt_5", "invoice.paid", day(0), `null`),
	} {
		if r := f.apply(event)[0]; !strings.HasPrefix(fmt.Sprintf("%s: %s", r.Outcome, r.Detail), want) {
			t.Errorf("got %+v, want %s…", r, want)
		}
	}
	f.expect("0", "SELECT count(*) FROM pawl.subscriptions")
}

func TestWhatCallsForAFetch(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	const fetches = "SELECT string_agg(object_id || ' ' || reason, ', ' ORDER BY object_id) FROM pawl.fetches"
	f.apply(
		snapshot{At: day(0), End: day(30)}.Event("evt_1"), snapshot{At: day(0), End: day(30), Price: "price_basic"}.Event("evt_2"),
		invoice{Subscription: "sub_B", At: day(0), End: day(30)}.Event("evt_3"), scenario.Refund{Intent: "pi_1", At: day(1)}.Event("evt_4"),
	)
	f.expect("ch_1 no_link, sub_A ambiguous_tie, sub_B no_snapshot", fetches)
	f.apply(
		snapshot{At: day(1), End: day(30)}.Event("evt_5"), snapshot{ID: "sub_B", At: day(0), End: day(30)}.Event("evt_6"),
		scenario.Payment{Intent: "pi_1", At: day(0)}.Event("evt_7"),
	)
	f.expect("null", fetches)
}
