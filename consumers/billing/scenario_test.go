package billing_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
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

// A way of delivery returns the batches in which some steps arrive.
type delivery func(steps []scenario.Step) [][]scenario.Step

var deliveries = map[string]delivery{
	"one by one": func(steps []scenario.Step) [][]scenario.Step { return slices.Collect(slices.Chunk(steps, 1)) },
	"repeated": func(steps []scenario.Step) (batches [][]scenario.Step) {
		for i := range steps {
			batches = append(batches, steps[:i+1])
		}
		return batches
	},
	"one batch": func(steps []scenario.Step) [][]scenario.Step { return [][]scenario.Step{slices.Concat(steps, steps)} },
}

func playInEveryOrder(t *testing.T, shared fixture, scenarios []scenario.Scenario) {
	// The clock only moves forward.
	slices.SortStableFunc(scenarios, func(a, b scenario.Scenario) int { return a.At.Compare(b.At) })
	for number, original := range scenarios {
		t.Run(original.Name, func(t *testing.T) {
			f := shared.in(t)
			if !original.At.IsZero() {
				f.setClock(&original.At)
			}
			for way, deliver := range deliveries {
				// Where order matters, one batch has no order to go by.
				if way != "one batch" || original.AnyOrder {
					f.playOrders(original, fmt.Sprintf("%d_%s", number, way[:5]), deliver)
				}
			}
		})
	}
	shared.check(shared.Sweep(t.Context()))
	if differences := shared.repair(false); len(differences) > 0 {
		t.Errorf("rows differ from what their facts give: %+v", differences)
	}
}

// playOrders gives each order a user of its own. They share their transactions, as users do on a busy partition.
func (f fixture) playOrders(original scenario.Scenario, prefix string, deliver delivery) {
	f.t.Helper()
	orders := original.Orders()
	var copies []scenario.Scenario
	rounds := make([][]scenario.Step, len(original.Steps))
	for i, order := range orders {
		s := original.Copy(strings.ReplaceAll(fmt.Sprintf("%s_%d", prefix, i), " ", "_"))
		copies = append(copies, s)
		var steps []scenario.Step
		for _, position := range order {
			steps = append(steps, s.Steps[position])
		}
		for round, batch := range deliver(steps) {
			rounds[round] = append(rounds[round], batch...)
		}
	}
	for _, round := range rounds {
		f.take(round...)
	}
	for i, s := range copies {
		err := s.Check(f.entitlement(s.User()))
		if open, said := s.Finding(); said && fmt.Sprint(open) != f.ask("SELECT EXISTS (SELECT FROM pawl.findings WHERE user_id = $1)", s.User()) {
			err = errors.Join(err, fmt.Errorf("finding is %t, want %t", !open, open))
		}
		if err != nil {
			f.t.Fatalf("%s\nas %s, in the order %v:\n%v", s.About, s.User(), orders[i], err)
		}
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
