package explain_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pawl/pawl/internal/ops/explain"
	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/scenario"
)

// expect checks what kind of id it is, and that the report's words hold each of the texts.
func expect(t *testing.T, p *pawltest.Pawl, id string, kind explain.Kind, texts ...string) explain.Report {
	t.Helper()
	report, err := explain.Explain(t.Context(), p.Pool, id)
	if err != nil {
		t.Fatal(err)
	}
	words := slices.Concat([]string{report.Verdict}, report.Advice)
	for _, s := range report.Subscriptions {
		words = append(words, s.Why...)
	}
	for _, f := range report.Findings {
		words = append(words, f.Detail)
	}
	all := strings.Join(words, "\n")
	if report.Kind != kind || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(all, text) }) {
		t.Errorf("%q: want a %s and %q, got a %s and:\n%s", id, kind, texts, report.Kind, all)
	}
	return report
}

func TestEveryHistoryIsExplained(t *testing.T) {
	t.Parallel()
	p := pawltest.Start(t)
	says := map[string][]string{
		"bank-debit-fails":           {"has no access", "the payment of its Checkout failed"},
		"bank-debit-pending":         {"has no access", "the money has not arrived"},
		"cancel-at-only":             {"It is set to cancel"},
		"checkout-alone":             {"no snapshot of the subscription yet", "its Checkout was paid"},
		"failure-after-cancellation": {"until 2026-10-05T00:00:00Z, and it was canceled in Stripe"},
		"grace-until-next-attempt":   {"says past_due", "grace, to Stripe's next attempt", "plus 7 days"},
		"newer-duplicate":            {"2 live subscriptions"},
		"protection-allows-longer":   {"changes nothing"},
		"protection-holds":           {"until 2026-12-30T00:00:00Z: its protection raises it to the floor"},
		"protection-not-started":     {"has no start yet"},
		"refund-beats-protection":    {"has no access", "was refunded in full", "overrides a protection", "--on-refund=keep"},
		"trial-ends-paused":          {"paused in Stripe"},
	}
	for i, original := range scenario.All() {
		s := original.Copy(fmt.Sprint(i))
		p.Play(s.Steps...)
		if s.Name == "not-ours" {
			expect(t, p, fmt.Sprint("sub_A_", i), explain.KindObject, "was ignored, because")
			continue
		}
		report := expect(t, p, s.User(), explain.KindUser, says[s.Name]...)
		if err := s.Check(*report.Entitlement); err != nil {
			t.Errorf("%s: %v", s.Name, err)
		}
		if want := len(slices.DeleteFunc(s.Steps, func(step scenario.Step) bool { return step.Event == nil })); len(report.Events) != want {
			t.Errorf("%s: %d of its %d events are shown", s.Name, len(report.Events), want)
		}
	}
}

func TestGrantsAndDebtsAreExplained(t *testing.T) {
	t.Parallel()
	p := pawltest.Start(t, func(config *service.Config) { config.Policy.Catalog = pawltest.Catalog(t, scenario.AccessPlans) })
	p.Exec("CREATE OR REPLACE FUNCTION pawl.now() RETURNS timestamptz LANGUAGE sql STABLE RETURN '2026-10-15Z'::timestamptz")
	says := map[string][]string{
		"add-on-refunded":                 {"boost: It gives no more, because its payment ch_2", "has access to pro until 2027-10-02"},
		"first-debit-fails-and-is-voided": {"has no access", "its invoice was never paid", "pawl grant"},
		"granted-beside-subscription":     {"to pro until 2026-10-20T00:00:00Z, through the manual grant gift (granted), and after that to basic"},
		"lifetime-purchase":               {"has access to lifetime with no end, through the purchase cs_1"},
		"lifetime-refunded":               {"has no access: the purchase cs_1", "when its money went back"},
		"small-debt-keeps-paid-year":      {"says unpaid", "time that was paid for is kept"},
		"upgrade-declined":                {"has access to basic", "Stripe shows 1 × pro, which is more than was paid for", "1 × basic until 2027-10-02"},
	}
	for i, original := range scenario.Access() {
		if s := original.Copy(fmt.Sprint(i)); says[s.Name] != nil {
			p.Play(s.Steps...)
			expect(t, p, s.User(), explain.KindUser, says[s.Name]...)
			if s.Name == "lifetime-refunded" {
				expect(t, p, fmt.Sprint("ch_1_", i), "payment", says[s.Name]...)
			}
		}
	}
}

func TestAnyIDLeadsToItsUser(t *testing.T) {
	t.Parallel()
	p := pawltest.Start(t)
	p.Play(scenario.Named("refund-finds-its-subscription").Steps...)
	for id, kind := range map[string]explain.Kind{
		"user_1": explain.KindUser, "cus_1": explain.KindCustomer, "sub_A": explain.KindSubscription,
		"evt_06110": explain.KindEvent, "in_1": "invoice", "ch_1": "payment", "pi_1": "payment",
	} {
		expect(t, p, id, kind, "user_1 has no access: sub_A gave it until 2026-10-05T00:00:00Z, and its payment ch_1 was refunded in full.")
	}
	if e := expect(t, p, "evt_04022", explain.KindEvent, "is applied.").Event; !strings.Contains(e.Payload, "amount_refunded") || e.Says != "ch_1 refunded in full" {
		t.Errorf("the event is %+v", e)
	}
	expect(t, p, " user_1\n", explain.KindUser)
	expect(t, p, "a\x00", explain.KindUnknown, "holds a NUL")

	p.Exec("UPDATE pawl.subscriptions SET access_until = '2026-10-02Z'")
	expect(t, p, "user_1", explain.KindUser, "its facts give 2026-10-05T00:00:00Z", "pawl repair")
}

func TestAPaymentThatReachedNoUser(t *testing.T) {
	t.Parallel()
	p := pawltest.Start(t)
	subscription := func(id, rest string) []byte {
		return pawltest.Event("evt_"+id, "customer.subscription.updated", 1790812800, `{"id":"sub_`+id+`","customer":"cus_`+id+`","status":"active",`+rest+`}`)
	}
	p.Deliver(
		subscription("misnamed", `"current_period_end":4000000000,"metadata":{"userId":"u1"}`),
		subscription("dead", `"current_period_end":"soon","metadata":{"user_id":"u2"}`),
		subscription("taken", `"current_period_end":4000000000,"metadata":{"user_id":"u4"}`),
		pawltest.Event("evt_cs", "checkout.session.completed", 1790812801,
			`{"id":"cs_1","mode":"subscription","status":"complete","payment_status":"paid","subscription":"sub_taken","customer":"cus_taken","client_reference_id":"u3"}`),
	)
	p.Settle()
	expect(t, p, "u1", explain.KindUnknown, "knows nothing of u1", "Subscriptions that name no user: 1")
	expect(t, p, "cus_misnamed", explain.KindCustomer, "Nobody has access through sub_misnamed", "has only userId", "`pawl link sub_misnamed USER`")
	expect(t, p, "u2", explain.KindUser, "u2 has no access", "current_period_end", "pawl dead-letters retry 1")
	expect(t, p, "cus_dead", explain.KindUser, "pawl dead-letters retry 1")
	expect(t, p, "u3", explain.KindUser, "its subscription sub_taken belongs to u4")
	expect(t, p, "u4", explain.KindUser, "u4 has access until 2096")
}

func TestTheAnswerNamesTheRealCause(t *testing.T) {
	t.Parallel()
	p := pawltest.Start(t)
	p.Exec("CREATE OR REPLACE FUNCTION pawl.now() RETURNS timestamptz LANGUAGE sql STABLE RETURN '2026-10-15Z'::timestamptz")
	const october = 1790812800
	subscription := func(id, user, price string, created int64, rest string) []byte {
		return pawltest.Event("evt_"+id, "customer.subscription.updated", created, fmt.Sprintf(
			`{"id":"sub_%s","customer":"cus_%s","created":%d,"metadata":{"user_id":%[2]q},"items":{"data":[{"price":{"id":%[4]q}}]},%s}`, id, user, created, price, rest))
	}
	p.Deliver(
		subscription("old", "lapsed", "price_pro", october, `"status":"canceled","ended_at":1790812800,"current_period_end":1793491200`),
		subscription("new", "lapsed", "price_pro", october+60, `"status":"unpaid","current_period_end":1793491200`),
		subscription("own", "debtor", "price_pro", october, `"status":"unpaid","current_period_end":1793491200`),
		subscription("monthly", "both", "price_basic", october, `"status":"active","current_period_end":1793491200`),
		subscription("yearly", "both", "price_pro", october+60, `"status":"active","current_period_end":1822348800`),
		subscription("taken", "b", "price_pro", october, `"status":"active","current_period_end":1793491200`),
		subscription("card", "declined", "price_pro", october, `"status":"canceled","ended_at":1790812800,"cancellation_details":{"reason":"payment_failed"}`),
		subscription("trial", "trier", "price_pro", october, `"status":"canceled","ended_at":1790812800,"trial_end":1793491200`),
		pawltest.Event("evt_a", "customer.updated", october, `{"id":"cus_b","metadata":{"user_id":"a"}}`),
	)
	p.Settle()
	p.Must("PUT", "/v1/users/both/members/colleague", "{}")
	p.Must("PUT", "/v1/users/both/members/debtor", "{}")
	p.Must("PUT", "/v1/users/lapsed/members/stranded", "{}")
	for user, want := range map[string][]string{
		"colleague": {"a member of the team both, which has access", "Has access only through a team"},
		"debtor":    {"a member of the team both", "Their own subscription to pro gives none, because its payment failed"},
		"stranded":  {"a member of the team lapsed, which has no access", "ask the team's owner"},
		"lapsed":    {"sub_new gives none, because its payment failed", "pay the open invoice"},
		"both":      {"to pro until 2027-10-02T00:00:00Z, through sub_yearly", "Has pro until 2027-10-02"},
		"declined":  {"Stripe canceled it after its payment failed", "a working payment method"},
		"trier":     {"it ended then", "it was canceled in Stripe"},
		"a":         {"Their customer cus_b pays for the subscription sub_taken, but that belongs to b", "belongs to another user"},
	} {
		if answer := fmt.Sprint(*expect(t, p, user, explain.KindUser, want[0]).Answer); !strings.Contains(answer, want[1]) {
			t.Errorf("%s: want %q in %s", user, want[1], answer)
		}
	}
}
