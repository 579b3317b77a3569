package billing_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/ledger"
	"github.com/pawl/pawl/internal/pawltest"
	"github.com/pawl/pawl/internal/scenario"
	"github.com/pawl/pawl/schema"
)

// overlap applies second while first's transaction has read its rows and not yet committed.
func (f fixture) overlap(first, second []byte) {
	f.t.Helper()
	ended := make(chan error, 1)
	f.check(db.InTx(f.t.Context(), f.pool, func(tx *db.Tx) error {
		if _, err := f.Apply(f.t.Context(), tx, []schema.Message{{Body: first}}); err != nil {
			return err
		}
		go func() {
			_, err := f.ApplyEvents(f.t.Context(), ledger.SourceWebhook, [][]byte{second})
			ended <- err
		}()
		pawltest.Eventually(f.t, "the second writer to wait or finish", func() bool {
			return len(ended) > 0 || f.ask("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'") != "0"
		})
		return nil
	}))
	f.check(<-ended)
}

// In each case every row exists beforehand, so that FOR UPDATE alone makes the writers meet.
func TestOverlappingWritersLoseNothing(t *testing.T) {
	t.Parallel()
	shared := newFixture(t)
	type event = interface{ Event(string) []byte }
	owned := snapshot{User: "user_1", At: day(0), End: day(30)}
	for name, test := range map[string]struct {
		before        []event
		first, second event
		until         schema.Time
	}{
		"subscription": {[]event{owned}, snapshot{Status: "unpaid", At: day(1)}, snapshot{Customer: "cus_2", User: "user_1", At: day(2), End: day(60)}, day(61)},
		"payment": {
			[]event{owned, invoice{At: day(0), End: day(30)}, scenario.Refund{Intent: "pi_1", Total: 1, At: day(1)}},
			scenario.Payment{Intent: "pi_1", At: day(0)}, scenario.Refund{Intent: "pi_1", At: day(2)}, day(2),
		},
		"invoice": {
			[]event{owned, invoice{Type: "payment_failed", At: day(0), End: day(30)}, scenario.Payment{Intent: "pi_1", At: day(0)}},
			invoice{At: day(0), End: day(30)}, scenario.Refund{Intent: "pi_1", At: day(2)}, day(2),
		},
		"customer": {[]event{scenario.Customer{At: day(0)}}, snapshot{At: day(0), End: day(30)}, scenario.Customer{User: "user_1", At: day(1)}, day(31)},
		"user": {
			[]event{owned, snapshot{ID: "sub_B", Customer: "cus_2", User: "user_1", At: day(0), End: day(20)}},
			snapshot{At: day(1), End: day(40)}, snapshot{ID: "sub_B", Customer: "cus_2", At: day(1), End: day(60)}, day(61),
		},
	} {
		for order := range 2 {
			t.Run(fmt.Sprint(name, order), func(t *testing.T) {
				f, suffix := shared.in(t), fmt.Sprint(name, order)
				for i, e := range test.before {
					f.apply(scenario.Suffixed(e.Event(fmt.Sprint("evt_", i)), suffix))
				}
				pair := [][]byte{scenario.Suffixed(test.first.Event("evt_a"), suffix), scenario.Suffixed(test.second.Event("evt_b"), suffix)}
				f.overlap(pair[order], pair[1-order])
				if got := f.entitlement("user_1_" + suffix); schema.TimeOf(got.AccessUntil) != test.until {
					t.Errorf("access ends at %s (%s), want %s", got.AccessUntil, got.Reason, test.until)
				}
			})
		}
	}
	if differences := shared.repair(false); len(differences) > 0 {
		t.Errorf("rows differ from what their facts give: %+v", differences)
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
				if _, err := f.ApplyEvents(t.Context(), ledger.SourceWebhook, [][]byte{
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
