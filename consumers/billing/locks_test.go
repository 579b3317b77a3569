package billing_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/scenario"
	"github.com/pawl/pawl/schema"
)

// overlap applies two events at once, and holds each writer between reading a table's rows and writing them.
func (f fixture) overlap(table string, events ...[]byte) {
	f.t.Helper()
	ctx := f.t.Context()
	_, err := f.pool.Exec(ctx, `
		CREATE FUNCTION pause() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_advisory_xact_lock_shared(1); RETURN NULL; END';
		CREATE TRIGGER pause BEFORE UPDATE ON pawl.`+table+` EXECUTE FUNCTION pause()`)
	f.check(err)
	gate, err := f.pool.Begin(ctx)
	f.check(err)
	defer gate.Rollback(ctx) //nolint:errcheck // It has ended, unless the test failed.
	_, err = gate.Exec(ctx, "SELECT pg_advisory_xact_lock(1)")
	f.check(err)

	var writers errgroup.Group
	for i, event := range events {
		writers.Go(func() error {
			_, err := f.ApplyEvents(ctx, store.SourceWebhook, [][]byte{event})
			return err
		})
		pawltest.Eventually(f.t, "the writer to wait", func() bool {
			return f.ask("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'") == fmt.Sprint(i+1)
		})
	}
	f.check(gate.Rollback(ctx))
	f.check(writers.Wait())
}

// In each case the contested row exists beforehand, and the two events share no
// earlier one, so that only its FOR UPDATE keeps one writer from undoing the other.
func TestOverlappingWritersLoseNothing(t *testing.T) {
	t.Parallel()
	type event = interface{ Event(string) []byte }
	owned := snapshot{User: "user_1", At: day(0), End: day(30)}
	for table, test := range map[string]struct {
		before        []event
		first, second event
		until         schema.Time
		changes       int
	}{
		"payments": {
			[]event{owned, invoice{At: day(0), End: day(30)}, scenario.Refund{Total: 1, At: day(1)}},
			invoice{Charge: "ch_1", At: day(0), End: day(30)}, scenario.Refund{At: day(2)}, day(2), 2,
		},
		"invoices": {
			[]event{owned, invoice{Type: "payment_failed", At: day(0), End: day(30)}, scenario.Payment{Intent: "pi_1", At: day(0)}},
			invoice{At: day(0), End: day(30)}, scenario.Refund{Intent: "pi_1", At: day(2)}, day(2), 4, // Active, grace, active, revoked.
		},
		"customers": {
			[]event{snapshot{At: day(0), End: day(30)}},
			scenario.Customer{User: "user_1", At: day(2)}, scenario.Customer{User: "user_2", At: day(1)}, day(31), 1,
		},
		"subscriptions": {
			[]event{snapshot{At: day(0), End: day(30)}},
			snapshot{At: day(1), End: day(60)}, scenario.Checkout{Customer: "cus_2", User: "user_1", At: day(0)}, day(61), 1,
		},
		"users": {
			[]event{owned, snapshot{ID: "sub_B", Customer: "cus_2", User: "user_1", At: day(0), End: day(20)}},
			snapshot{At: day(1), End: day(40)}, snapshot{ID: "sub_B", Customer: "cus_2", At: day(1), End: day(60)}, day(61), 3,
		},
	} {
		t.Run(table, func(t *testing.T) {
			f := newFixture(t)
			for i, e := range test.before {
				f.apply(e.Event(fmt.Sprint("evt_", i)))
			}
			f.overlap(table, test.first.Event("evt_a"), test.second.Event("evt_b"))
			if got := f.entitlement("user_1"); schema.TimeOf(got.AccessUntil) != test.until {
				t.Errorf("access ends at %s, want %s", got.AccessUntil, test.until)
			}
			f.expect(fmt.Sprint(test.changes), changeCount, "user_1")
			if differences := f.repair(false); len(differences) > 0 {
				t.Errorf("rows differ from what their facts give: %+v", differences)
			}
		})
	}
}

func TestTangledBatchesDoNotDeadlock(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	var writers errgroup.Group
	for writer := range 6 {
		random := rand.New(rand.NewPCG(1, uint64(writer)))
		id := func(kind string) string { return fmt.Sprint(kind, "_", random.IntN(5)) }
		writers.Go(func() error {
			for round := range 15 {
				at, name := day(random.IntN(20)), fmt.Sprintf("evt_%d_%d_", writer, round)
				if _, err := f.ApplyEvents(t.Context(), store.SourceWebhook, [][]byte{
					snapshot{ID: id("sub"), Customer: id("cus"), User: id("user"), At: at, End: day(30 + round)}.Event(name + "a"),
					invoice{ID: id("in"), Subscription: id("sub"), Customer: id("cus"), Charge: id("ch"), At: at, End: day(60)}.Event(name + "b"),
					scenario.Refund{Charge: id("ch"), Intent: id("pi"), At: at}.Event(name + "c"),
					scenario.Payment{Invoice: id("in"), Intent: id("pi"), At: at}.Event(name + "d"),
					scenario.Customer{ID: id("cus"), User: id("user"), At: at}.Event(id("evt")),
				}[random.IntN(5):]); err != nil {
					return err
				}
			}
			return nil
		})
	}
	f.check(writers.Wait())
	if differences := f.repair(false); len(differences) > 0 {
		t.Errorf("rows differ from what their facts give: %+v", differences)
	}
}
