package rules_test

import (
	"errors"
	"flag"
	"slices"
	"testing"
	"time"

	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/testkit/convergence"
)

var (
	seed      = flag.Uint64("seed", 1, "seed of the random histories and lives")
	steps     = flag.Int("steps", 4000, "steps of the customers' lives")
	histories = flag.Int("histories", 200, "number of random histories")
	actions   = flag.Int("actions", 2, "length up to which every history is tried")
	history   = flag.String("history", "", "one history to tell, in place of the random ones")
	shown     = flag.Int("shown", 3, "number of unlawful histories to print")
)

const randomLength = 12

func TestLawsHoldInEveryShortHistory(t *testing.T) {
	t.Parallel()
	expectLawful(t, convergence.Exhaust(newModel(t), *actions))
}

func TestLawsHoldInRandomHistories(t *testing.T) {
	t.Parallel()
	if *history == "" {
		expectLawful(t, convergence.Wander(newModel(t), *seed, *histories, randomLength))
		return
	}
	h, err := convergence.ParseHistory(*history)
	if err != nil {
		t.Fatal(err)
	}
	t.Log("\n", h.Tell(newModel(t)))
	for _, b := range convergence.Try(newModel(t), h).Breaches {
		t.Errorf("after %q: %v", b.History, b.Err)
	}
}

// Each of these once broke a law, and takes too many actions for the other tests to meet it.
func TestLawsHoldInHistoriesThatOnceFailed(t *testing.T) {
	t.Parallel()
	for _, told := range []string{
		"coupon many-seats:open replace-item:declined add-coupon more-seats:paid",
		"coupon replace-item:declined add-coupon tiered-plan:paid",
		"coupon-once other-plan-same-seats:paid more-seats-billed-later add-on:paid many-seats:declined replace-item-unprorated",
		"monthly many-seats:open renew:paid renew:open renew:open more-seats:declined more-seats-unprorated other-interval-unprorated:declined one-seat-billed-later pending-plan:paid",
		"emailed fewer-seats-unprorated replace-item:paid other-interval-unprorated:declined tiered-plan:paid",
		"emailed many-seats:paid fewer-seats-unprorated other-interval-unprorated:declined replace-item:declined many-seats:paid",
		"flexible-monthly many-seats:paid pending-plan:paid other-interval:paid other-plan-same-seats:paid many-seats:declined oldest-open-bill:void other-plan-same-seats:paid other-plan:paid",
		"free-to-anchor renew:paid other-interval:paid renew:open many-seats:declined oldest-payment:chargeback renew:open",
		"monthly other-interval-unprorated:declined more-seats:paid other-interval-unprorated:declined more-seats:paid",
		"monthly renew:paid other-interval-unprorated:declined more-seats:paid more-seats:declined",
		"tiered other-interval:paid other-plan-same-seats:declined other-plan-same-seats-billed-later yearly-add-on:paid many-seats:declined pay-out-of-band newest-payment:refund",
		"yearly replace-item:declined renew:open other-interval:paid renew:paid renew:paid oldest-open-bill:paid oldest-open-bill:void",
		"yearly renew:open other-interval:paid other-plan:paid many-seats:declined newest-open-bill:paid other-plan:paid renew:paid renew:paid oldest-open-bill:void",
		"coupon renew-with-3ds other-interval-unprorated:declined pending-plan:paid pending-plan:paid pay-out-of-band other-plan-unprorated other-plan:paid",
		"emailed oldest-payment:credit-note replace-item:paid other-interval-unprorated:declined add-on:paid oldest-payment:chargeback",
		"flexible-monthly yearly-add-on:declined renew:open write-off replace-item-billed-later oldest-open-bill:void",
		"flexible-monthly other-interval-unprorated:paid more-seats:open tiered-plan:declined oldest-payment:chargeback",
		"yearly-with-add-on pending-plan:paid many-seats-billed-later oldest-payment:chargeback add-on:paid other-interval:paid oldest-payment:credit-note",
	} {
		h, err := convergence.ParseHistory(told)
		if err != nil {
			t.Fatal(err)
		}
		for _, b := range convergence.Try(newModel(t), h).Breaches {
			t.Errorf("after %q: %v", b.History, b.Err)
		}
	}
}

func TestLawsHoldInCustomersLives(t *testing.T) {
	t.Parallel()
	report := convergence.RunModel(newModel(t), convergence.Config{Seed: *seed, Users: *steps / 25}, *steps)
	t.Log(report)
	if err := report.Err(); err != nil {
		t.Fatal(err)
	}
	if report.Owing == 0 || report.Twins == 0 {
		t.Error("the lives left a law untried")
	}
}

func expectLawful(t *testing.T, search *convergence.Search) {
	t.Helper()
	t.Log(search)
	if search.Twins == 0 {
		t.Error("no twins were compared")
	}
	if len(search.Breaches) > 0 {
		t.Fail()
	}
	for _, b := range search.Breaches[:min(*shown, len(search.Breaches))] {
		t.Logf("%v\n%s    go test ./internal/billing/rules -run RandomHistories -history '%v'", b.Err, b.History.Tell(newModel(t)), b.History)
	}
}

// mistaken is the rules with a deliberate mistake. It changes what they hear, or what they answer.
type mistaken struct {
	convergence.Model
	mistake
	struck bool // An event of the mistake's trigger type has come.
}

type mistake struct {
	mishear func(*stripesim.Event)
	trigger string
	misread func(*convergence.Access)
}

func (m *mistaken) Fork() convergence.Model { return &mistaken{m.Model.Fork(), m.mistake, m.struck} }

func (m *mistaken) Deliver(d convergence.Delivery) {
	if m.mishear != nil {
		m.mishear(&d.Event)
	}
	m.struck = m.struck || d.Event.Type == m.trigger
	m.Model.Deliver(d)
}

func (m *mistaken) Answers(user string, moments []time.Time) convergence.Answers {
	answers := m.Model.Answers(user, moments)
	for i := range answers.Future {
		if m.struck {
			m.misread(&answers.Future[i])
		}
	}
	return answers
}

// editing applies an edit to the events about one kind of object.
func editing[T stripesim.Object](edit func(*T)) func(*stripesim.Event) {
	return func(e *stripesim.Event) {
		if object, ok := e.Object.(T); ok {
			edit(&object)
			e.Object = object
		}
	}
}

func TestLawsCatchDeliberateMistakes(t *testing.T) {
	t.Parallel()
	losePlan := func(a *convergence.Access) { *a = convergence.Access{At: a.At, Plan: "free"} }
	for name, test := range map[string]struct {
		mistake
		law     error
		history string // One of those that must show it.
	}{
		"a paid line buys its whole quantity": {
			mistake{mishear: editing(func(i *stripesim.Invoice) {
				if i.Status == stripesim.InvoicePaid {
					i.Lines = slices.DeleteFunc(slices.Clone(i.Lines), func(l stripesim.Line) bool { return l.Amount < 0 })
				}
			})},
			convergence.ErrFreeRide, "yearly renew:declined fewer-seats:paid",
		},
		"an open invoice is trusted": {
			mistake{mishear: func(e *stripesim.Event) {
				if e.Type == "invoice.payment_failed" {
					e.Type = "invoice.paid"
					editing(func(i *stripesim.Invoice) { i.Status = stripesim.InvoicePaid })(e)
				}
			}},
			convergence.ErrFreeRide, "yearly renew:declined add-on:paid",
		},
		"grace never ends": {
			mistake{mishear: editing(func(i *stripesim.Invoice) {
				if !i.NextAttempt.IsZero() {
					i.NextAttempt = i.NextAttempt.AddDate(10, 0, 0)
				}
			})},
			convergence.ErrFreeRide, "monthly renew:declined",
		},
		"a chargeback is ignored": {
			mistake{mishear: editing(func(d *stripesim.Dispute) { d.Status = stripesim.DisputeOpen })},
			convergence.ErrFreeRide, "yearly more-seats:paid newest-payment:chargeback",
		},
		"a declined upgrade takes the plan": {
			mistake{trigger: "invoice.payment_failed", misread: losePlan},
			convergence.ErrPaidNotKept, "yearly more-seats:declined",
		},
		"a refund adds a seat": {
			mistake{trigger: "charge.refunded", misread: func(a *convergence.Access) {
				if a.Plan != "free" {
					a.Limits["seats"]++
				}
			}},
			convergence.ErrPayingGivesLess, "yearly more-seats:paid newest-payment:refund",
		},
		"a refund revokes the next period": {
			mistake{trigger: "charge.refunded", misread: losePlan},
			convergence.ErrReachesTooFar, "monthly renew:paid oldest-payment:refund",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			search := convergence.Exhaust(&mistaken{Model: newModel(t), mistake: test.mistake}, 2)
			t.Log(search)
			caught := slices.ContainsFunc(search.Breaches, func(b convergence.Breach) bool {
				return b.History.String() == test.history && errors.Is(b.Err, test.law)
			})
			if !caught {
				t.Errorf("%q does not catch it in %q", test.law, test.history)
			}
		})
	}
}
