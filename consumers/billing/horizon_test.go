package billing_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/testkit/scenario"
	"github.com/pawl/pawl/schema"
)

// A subscriber writes the events of one user's monthly subscription. A month has 30 days.
type subscriber string

func month(n int) schema.Time { return scenario.Day(30 * n) }

func (s subscriber) id(kind string, n int) string { return fmt.Sprintf("%s_%s_%d", kind, s, n) }

func (s subscriber) snapshot(event string, n int, at schema.Time, status string) []byte {
	return scenario.Snapshot{
		ID: s.id("sub", 0), Customer: s.id("cus", 0), User: string(s), Status: status, At: at, Start: month(n), End: month(n + 1),
	}.Event(event)
}

func (s subscriber) invoice(eventType string, n int, from, to schema.Time) []byte {
	return scenario.Invoice{
		Type: eventType, ID: s.id("in", n), Subscription: s.id("sub", 0), Customer: s.id("cus", 0), Charge: s.id("ch", n), At: from, End: to,
	}.Event(s.id("evt_"+eventType, n))
}

// pays returns the events of the months from first up to last, which is left out.
func (s subscriber) pays(first, last int) (events [][]byte) {
	for n := first; n < last; n++ {
		events = append(events, s.snapshot(s.id("evt_renewed", n), n, month(n), "active"), s.invoice("paid", n, month(n), month(n+1)))
	}
	return events
}

func (s subscriber) refund(n int, at schema.Time) []byte {
	return scenario.Refund{Charge: s.id("ch", n), At: at}.Event(s.id("evt_refund", n))
}

func TestAnEventDoesNotReadOldInvoices(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	const ann subscriber = "ann"
	f.apply(ann.pays(0, 12)...)
	_, err := f.pool.Exec(t.Context(), "UPDATE pawl.invoices SET facts = '[]' WHERE id NOT IN ('in_ann_10', 'in_ann_11')")
	f.check(err)
	f.apply(ann.pays(12, 13)...)
	if got := f.entitlement("ann").AccessUntil; !got.Equal(*scenario.Day(30*13 + 1).UTC()) {
		t.Errorf("access lasts until %v", got)
	}

	// Nor does a change of plan.
	queries := db.New(f.pool)
	stored, err := policy.Load(t.Context(), f.pool)
	f.check(err)
	row, err := queries.GetSubscription(t.Context(), "sub_ann_0")
	f.check(err)
	derived, err := store.DeriveRecent(t.Context(), queries, stored, row)
	f.check(err)
	if derived.Until != scenario.Day(30*13+1) || len(derived.Invoices) != 2 {
		t.Errorf("access lasts until %v, by %d invoices", derived.Until, len(derived.Invoices))
	}
}

// A repair reads every invoice, so it finds whatever an event has missed.
func TestAnEventGivesWhatAllInvoicesGive(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	for name, story := range map[subscriber]func(s subscriber) [][]byte{
		"fails-after-refunds": func(s subscriber) [][]byte {
			return [][]byte{
				s.refund(5, month(5)+1), s.refund(4, month(5)+2),
				s.invoice("payment_failed", 6, month(6), month(7)), s.snapshot(s.id("evt", 1), 6, month(6), "past_due"),
			}
		},
		"disputes-an-old-month": func(s subscriber) [][]byte {
			dispute := scenario.Dispute{Charge: s.id("ch", 0), At: month(5), Status: "needs_response"}
			opened := dispute.Event(s.id("evt", 1))
			dispute.At++
			dispute.Status = "lost"
			return [][]byte{opened, dispute.Event(s.id("evt", 2))}
		},
		// The period starts further back than any invoice that the last event read.
		"is-backdated": func(s subscriber) [][]byte {
			longer := scenario.Snapshot{
				ID: s.id("sub", 0), Customer: s.id("cus", 0), User: string(s), Status: "unpaid", At: month(5) + 1, Start: month(2), End: month(14),
			}
			return [][]byte{longer.Event(s.id("evt", 1))}
		},
		"pays-an-old-debt": func(s subscriber) [][]byte {
			debt := s.invoice("payment_failed", 6, month(6), month(7))
			return slices.Concat([][]byte{debt}, s.pays(7, 10), [][]byte{s.invoice("paid", 6, month(6), month(7))})
		},
	} {
		f.apply(name.pays(0, 6)...)
		for i, event := range story(name) {
			f.apply(event)
			stored := f.ask("SELECT needs_from FROM pawl.subscriptions WHERE user_id = $1", name)
			if found := f.repair(true); len(found) > 0 {
				t.Errorf("%s, after event %d: %+v", name, i, found)
			}
			f.expect(stored, "SELECT needs_from FROM pawl.subscriptions WHERE user_id = $1", name)
		}
	}

	_, err := f.pool.Exec(t.Context(), "UPDATE pawl.invoices SET horizon = 0 WHERE id = 'in_is-backdated_5'")
	f.check(err)
	if found := f.repair(true); len(found) != 1 || found[0].Field != "horizon" || len(f.repair(false)) > 0 {
		t.Errorf("a repair of a wrong horizon finds %+v", found)
	}
}

// oneEvent returns a benchmark of an event, in a transaction of its own, for a subscriber who is in the given month.
func oneEvent(f fixture, s subscriber, n int) func(*testing.B) {
	at := month(n) // It goes on over repeated runs, whose events would otherwise be duplicates.
	return func(b *testing.B) {
		for b.Loop() {
			at++
			f.in(b).apply(s.snapshot(s.id("evt", int(at)), n, at, "active"))
		}
	}
}

func BenchmarkAnEventByTheSubscribersAge(b *testing.B) {
	f := newFixture(b)
	for _, months := range []int{1, 120, 1200} {
		s := subscriber(fmt.Sprint("months", months))
		f.apply(s.pays(0, months)...)
		b.Run(string(s), oneEvent(f, s, months-1))
	}
}

func BenchmarkAnEventByTheInvoicesInItsPeriod(b *testing.B) {
	f := newFixture(b)
	for _, invoices := range []int{1000, 4000, 10000} {
		s := subscriber(fmt.Sprint("invoices", invoices))
		events := s.pays(0, 1)
		for n := 1; n < invoices; n++ {
			events = append(events, s.invoice("paid", n, month(0)+schema.Time(n), month(1)))
		}
		f.apply(events...)
		b.Run(string(s), oneEvent(f, s, 0))
	}
}

func BenchmarkAGrantByTheUsersOtherGrants(b *testing.B) {
	f := newFixture(b)
	for _, grants := range []int{1, 250, rules.MaxManualGrants - 1} {
		user := fmt.Sprint("grants", grants)
		grant := func(key string, day int) store.Override {
			return store.Override{User: user, GrantKey: key, Grant: &rules.ManualGrant{Plan: "pro", Quantity: 1, Until: scenario.Day(day)}}
		}
		var all []store.Override
		for n := range grants {
			all = append(all, grant(fmt.Sprint("key", n), n))
		}
		f.override(all...)
		day := grants
		b.Run(user, func(b *testing.B) {
			for b.Loop() {
				day++
				f.in(b).override(grant("longest", day))
			}
		})
	}
}
