package billing_test

import (
	"fmt"
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/testkit/scenario"
)

func TestScenariosInEveryOrder(t *testing.T) {
	t.Parallel()
	playInEveryOrder(t, newFixture(t), scenario.All())
}

func TestAccessScenariosInEveryOrder(t *testing.T) {
	t.Parallel()
	playInEveryOrder(t, newAccessFixture(t), scenario.Access())
}

func playInEveryOrder(t *testing.T, shared fixture, scenarios []scenario.Scenario) {
	// The clock only moves forward.
	slices.SortStableFunc(scenarios, func(a, b scenario.Scenario) int { return a.At.Compare(b.At) })
	ways := map[string]func(fixture, []scenario.Step){
		"one by one": func(f fixture, steps []scenario.Step) {
			for _, step := range steps {
				f.take(step)
			}
		},
		"repeated": func(f fixture, steps []scenario.Step) {
			for i := range steps {
				f.take(steps[:i+1]...)
			}
		},
		"one batch": func(f fixture, steps []scenario.Step) { f.take(slices.Concat(steps, steps)...) },
	}
	copies := 0
	for _, original := range scenarios {
		t.Run(original.Name, func(t *testing.T) {
			f := shared.in(t)
			if !original.At.IsZero() {
				f.setClock(&original.At)
			}
			for way, take := range ways {
				for _, order := range original.Orders() {
					// Where order matters, one batch has no order to go by.
					if way == "one batch" && !original.AnyOrder {
						continue
					}
					copies++
					s := original.Copy(fmt.Sprint(copies))
					var steps []scenario.Step
					for _, position := range order {
						steps = append(steps, s.Steps[position])
					}
					take(f, steps)
					if err := s.Check(f.entitlement(s.User())); err != nil {
						t.Fatalf("%s\n%s, in the order %v:\n%v", s.About, way, order, err)
					}
					if open, said := s.Finding(); said {
						f.expect(fmt.Sprint(open), "SELECT EXISTS (SELECT FROM pawl.findings WHERE user_id = $1)", s.User())
					}
				}
			}
		})
	}
	shared.check(shared.Sweep(t.Context()))
	if differences := shared.repair(false); len(differences) > 0 {
		t.Errorf("rows differ from what their facts give: %+v", differences)
	}
}

// Each event is its own transaction, as on different partitions, so the halves of a link must meet through the locks.
func TestScenariosWithAllEventsAtOnce(t *testing.T) {
	t.Parallel()
	plain, access := newFixture(t), newAccessFixture(t)
	for number, original := range slices.Concat(scenario.All(), scenario.Access()) {
		f := plain
		if !original.At.IsZero() {
			f = access
			f.setClock(&original.At)
		}
		for round := 0; original.AnyOrder && round < 4; round++ {
			s := original.Copy(fmt.Sprintf("%d_%d", number, round))
			var writers errgroup.Group
			for _, step := range s.Steps {
				if step.Event == nil {
					f.take(step)
					continue
				}
				writers.Go(func() error {
					_, err := f.ApplyEvents(t.Context(), store.SourceWebhook, [][]byte{step.Event})
					return err
				})
			}
			f.check(writers.Wait())
			if err := s.Check(f.entitlement(s.User())); err != nil {
				t.Errorf("%s: %v", s.Name, err)
			}
		}
	}
}
