package billing_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/pawl/pawl/internal/billing/notices"
	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/testkit/scenario"
	"github.com/pawl/pawl/schema"
)

// A story is one user's, with a subscription and an invoice named after them.
type story struct {
	fixture
	user   string
	events *int
}

// notifying returns a fixture with a URL for notices, and its clock at day 0.
func notifying(t *testing.T) fixture {
	t.Parallel()
	f := newFixture(t)
	f.setClock(scenario.Day(0).UTC())
	f.setURLs("http://app.test/a")
	return f
}

func (f fixture) setURLs(urls ...string) {
	f.t.Helper()
	_, err := notices.SetURLs(f.t.Context(), f.pool, urls)
	f.check(err)
}

func (f fixture) story(user string) story { return story{f, user, new(int)} }

func (f fixture) advanceTo(day int) {
	f.t.Helper()
	f.setClock(scenario.Day(day).UTC())
	f.check(f.Sweep(f.t.Context()))
}

func (s story) nextID() string {
	*s.events++
	return fmt.Sprintf("evt_%s_%d", s.user, *s.events)
}

func (s story) snapshot(status string, at, end int, cancelAt schema.Time) []byte {
	return scenario.Snapshot{
		ID: "sub_" + s.user, Customer: "cus_" + s.user, User: s.user, Status: status, At: scenario.Day(at), End: scenario.Day(end), CancelAt: cancelAt,
	}.Event(s.nextID())
}

func (s story) invoice(eventType string, at int) []byte {
	return scenario.Invoice{
		Type: eventType, ID: "in_" + s.user, Subscription: "sub_" + s.user, Customer: "cus_" + s.user,
		At: scenario.Day(at), Created: scenario.Day(-2), End: scenario.Day(30), NextAttempt: scenario.Day(at + 5),
	}.Event(s.nextID())
}

// told checks the user's notices about payments and endings, each written as its type and its month and day.
func (s story) told(want string) {
	s.t.Helper()
	s.expect(want, `SELECT coalesce(string_agg(type || ' ' || substr(coalesce(data ->> 'at', data ->> 'ends_at'), 6, 5), ', ' ORDER BY number), '')
		FROM pawl.notices WHERE user_id = $1 AND type NOT IN ('entitlement.changed', 'finding.opened')`, s.user)
}

func TestNoticesOfPayments(t *testing.T) {
	f := notifying(t)
	const whole = "payment.failed 12-30, payment.failed 12-31, payment.recovered 01-01, payment.succeeded 01-01"

	s := f.story("apart")
	first := s.invoice("payment_failed", -2)
	for _, event := range [][]byte{
		s.snapshot("past_due", -2, 30, 0), first, first, s.invoice("payment_failed", -2), s.invoice("payment_failed", -1),
		s.invoice("paid", 0), s.invoice("payment_succeeded", 0),
	} {
		f.apply(event)
	}
	s.told(whole)
	f.expect("2040-01-05T00:00:00Z", "SELECT data ->> 'next_attempt_at' FROM pawl.notices WHERE type = 'payment.failed' ORDER BY number DESC LIMIT 1")

	s = f.story("together")
	f.apply(s.snapshot("past_due", -2, 30, 0), s.invoice("payment_failed", -2), s.invoice("payment_failed", -2), s.invoice("payment_failed", -1),
		s.invoice("paid", 0), s.invoice("payment_succeeded", 0))
	s.told(whole)

	s = f.story("paid_first")
	f.apply(s.snapshot("active", -2, 30, 0), s.invoice("paid", 0))
	f.apply(s.invoice("payment_failed", -1))
	s.told("payment.succeeded 01-01")

	s = f.story("paid_before_named")
	f.apply(s.invoice("paid", -1))
	s.told("")
	f.apply(s.snapshot("active", -1, 30, 0))
	s.told("payment.succeeded 12-31")

	s = f.story("replayed")
	f.apply(s.snapshot("past_due", -9, 30, 0), s.invoice("payment_failed", -9))
	f.apply(s.invoice("paid", -4))
	s.told("")

	s = f.story("named_late")
	f.apply(s.invoice("payment_failed", -1))
	s.told("")
	f.apply(s.snapshot("past_due", -1, 30, 0))
	s.told("payment.failed 12-31")

	s = f.story("imported")
	_, err := f.ApplyFetched(t.Context(), store.SourceImport, []schema.Fetched{{At: *scenario.Day(0).UTC(), JSON: fmt.Appendf(nil,
		`{"id":"in_imported","object":"invoice","subscription":"sub_imported","status":"open","attempt_count":2,"next_payment_attempt":%d}`, scenario.Day(3))}})
	f.check(err)
	f.apply(s.snapshot("past_due", -9, 30, 0))
	s.told("")
	f.apply(s.invoice("paid", 0))
	s.told("payment.recovered 01-01, payment.succeeded 01-01")

	s = f.story("debited")
	f.apply(s.snapshot("active", -2, 30, 0), scenario.Event(s.nextID(), "invoice.fetched", scenario.Day(-1),
		`{"id":"in_debited","object":"invoice","subscription":"sub_debited","status":"open","attempt_count":1}`))
	f.apply(s.invoice("paid", 0))
	s.told("payment.succeeded 01-01")

	// Paying would charge the first twice, and give the second nothing.
	for _, status := range []string{"incomplete", "canceled"} {
		s = f.story(status)
		f.apply(scenario.Event(s.nextID(), "invoice.payment_failed", scenario.Day(0),
			fmt.Sprintf(`{"id":"in_%s","subscription":"sub_%[1]s","customer":"cus_%[1]s","hosted_invoice_url":"https://invoice.stripe.com/i/1"}`, status)))
		f.apply(s.snapshot(status, 0, 30, 0))
		f.expect("null", "SELECT data -> 'pay_url' FROM pawl.notices WHERE user_id = $1 AND type = 'payment.failed'", status)
	}

	s = f.story("owing")
	f.apply(s.snapshot("past_due", 0, 30, 0), scenario.Event(s.nextID(), "invoice.payment_failed", scenario.Day(0), `{"id":"in_9","subscription":"sub_owing",`+
		`"billing_reason":"subscription_cycle","amount_due":2900,"currency":"eur","hosted_invoice_url":"https://invoice.stripe.com/i/9"}`))
	f.expect(`{"user_id":"owing","subscription_id":"sub_owing","invoice_id":"in_9","billing_reason":"subscription_cycle","amount":2900,"currency":"eur",`+
		`"at":"2040-01-01T00:00:00Z","next_attempt_at":null,"pay_url":"https://invoice.stripe.com/i/9"}`,
		"SELECT data FROM pawl.notices WHERE user_id = 'owing' AND type = 'payment.failed'")
}

func TestOnlyACustomersOwnerIsToldWhereToPay(t *testing.T) {
	f := notifying(t)
	for _, user := range []string{"owner", "guest"} {
		s := f.story(user)
		if user == "owner" {
			f.apply(scenario.Event(s.nextID(), "customer.updated", scenario.Day(-1), `{"id":"cus_1","object":"customer","metadata":{"user_id":"owner"}}`))
		}
		f.apply(scenario.Snapshot{ID: "sub_" + user, Customer: "cus_1", User: user, Status: "past_due", At: scenario.Day(0), End: scenario.Day(30)}.Event(s.nextID()),
			scenario.Event(s.nextID(), "invoice.payment_failed", scenario.Day(0),
				fmt.Sprintf(`{"id":"in_%s","subscription":"sub_%[1]s","hosted_invoice_url":"https://invoice.stripe.com/i/%[1]s"}`, user)))
	}
	f.expect(`owner "https://invoice.stripe.com/i/owner", guest null`,
		"SELECT string_agg(concat_ws(' ', user_id, data -> 'pay_url'), ', ' ORDER BY number) FROM pawl.notices WHERE type = 'payment.failed'")
}

func TestNoticesOfEndings(t *testing.T) {
	f := notifying(t)
	trial, renewing, leaving, staying := f.story("trial"), f.story("renewing"), f.story("leaving"), f.story("staying")
	gifted, topped, gone, skipped := f.story("gifted"), f.story("topped_up"), f.story("gone"), f.story("skipped")
	f.apply(trial.snapshot("trialing", 0, 10, 0), renewing.snapshot("active", 0, 10, 0), leaving.snapshot("active", 0, 10, scenario.Day(10)),
		staying.snapshot("active", -1, 10, scenario.Day(10)), topped.snapshot("active", 0, 8, 0), skipped.snapshot("active", 0, 100, scenario.Day(100)),
		gone.snapshot("trialing", -40, -30, scenario.Day(-30)))
	f.apply(staying.snapshot("active", 0, 10, 0))
	gift := &rules.ManualGrant{Plan: "pro", Quantity: 1, Until: scenario.Day(10)}
	f.override(store.Override{User: gifted.user, GrantKey: "gift", Grant: gift}, store.Override{User: topped.user, GrantKey: "gift", Grant: gift})

	f.setClock(scenario.Day(7).Add(-time.Second).UTC())
	f.check(f.Sweep(t.Context()))
	f.expect("0", "SELECT count(*) FROM pawl.notices WHERE type LIKE '%.ending'")
	f.advanceTo(7)
	trial.told("trial.ending 01-11")
	leaving.told("access.ending 01-11")
	gifted.told("access.ending 01-11")
	f.expect(`{"user_id":"gifted","plan":"pro","ends_at":"2040-01-11T00:00:00Z"}`, "SELECT data FROM pawl.notices WHERE user_id = 'gifted' AND type = 'access.ending'")

	// The same date is told once, however often it comes back, and a new date is told again.
	f.apply(leaving.snapshot("active", 5, 10, 0))
	f.apply(leaving.snapshot("active", 6, 10, scenario.Day(10)), trial.snapshot("trialing", 7, 20, 0))
	f.repair(true)
	f.advanceTo(18)
	leaving.told("access.ending 01-11")
	trial.told("trial.ending 01-11, trial.ending 01-21")

	f.advanceTo(365)
	for _, s := range []story{renewing, staying, topped, gone, skipped} {
		s.told("")
	}
	f.expect("true", `SELECT array(SELECT (user_id, version, before::text, after::text)::text FROM pawl.changes WHERE id > 0 ORDER BY id) =
		array(SELECT (user_id, data ->> 'version', data ->> 'before', data ->> 'after')::text FROM pawl.notices WHERE type = 'entitlement.changed' ORDER BY number)`)
}

func TestNoticesOfFindingsAndOfNewURLs(t *testing.T) {
	f := notifying(t)
	const findings = "SELECT string_agg(concat_ws(' ', data ->> 'kind', data -> 'user_id'), ', ' ORDER BY number) FROM pawl.notices WHERE type = 'finding.opened'"
	f.apply(scenario.Snapshot{At: scenario.Day(0), End: scenario.Day(30)}.Event("evt_1"))
	f.apply(scenario.Snapshot{At: scenario.Day(1), End: scenario.Day(30)}.Event("evt_2"))
	f.expect("unowned_subscription null", findings)

	_, err := f.ApplyOverrides(t.Context(), []store.Override{{User: "dry", GrantKey: "gift", Grant: &rules.ManualGrant{Plan: "pro", Until: rules.NoEnd}}}, true)
	f.check(err)
	f.expect("0", "SELECT count(*) FROM pawl.notices WHERE user_id = 'dry'")

	f.setURLs()
	early := f.story("early")
	f.apply(early.snapshot("trialing", 0, 10, 0))
	f.expect("given_up", "SELECT string_agg(state, ' ') FROM pawl.notices")

	// A URL that is added later gets nothing of the past, and the warnings that are still to come.
	f.setURLs("http://app.test/b", "http://app.test/c")
	f.advanceTo(7)
	f.expect("b trial.ending, c trial.ending", "SELECT string_agg(right(url, 1) || ' ' || type, ', ' ORDER BY url) FROM pawl.notices WHERE state = 'waiting'")
	f.expect("1", "SELECT count(DISTINCT id) FROM pawl.notices WHERE state = 'waiting'")
}

func TestEachOpeningOfAFindingHasItsOwnID(t *testing.T) {
	live := notifying(t)
	replayed := newFixture(t)
	replayed.setURLs("http://app.test/a")
	const ids = "SELECT string_agg(id, ' ' ORDER BY number) FROM pawl.notices WHERE type = 'finding.opened'"
	for _, f := range []fixture{live, replayed} {
		f.set(policy.Settings{Catalog: f.catalog("plans: {pro: {prices: [price_pro]}}")})
		for day, price := range []string{"price_unlisted", "price_unlisted", "price_pro", "price_unlisted"} {
			f.apply(scenario.Snapshot{User: "ann", Price: price, At: scenario.Day(day), End: scenario.Day(30)}.Event(fmt.Sprint("evt_", day)))
			_, err := db.New(f.pool).PruneNoticeMarks(t.Context(), time.Now().Add(time.Hour), 100)
			f.check(err)
		}
		f.expect("2 ids, 1 detail", "SELECT format('%s ids, %s detail', count(DISTINCT id), count(DISTINCT data::text)) FROM pawl.notices WHERE type = 'finding.opened'")
	}
	replayed.expect(live.ask(ids), ids)
}
