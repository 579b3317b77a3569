package subscriptions_test

import (
	"net/http"
	"testing"

	sim "github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/stripetest"
)

// start makes a request on an instance of its own, and returns a function that waits for the answer.
func (s *shop) start(name, body string) func() pawltest.Answer {
	pawl, answer := s.newInstance(), make(chan pawltest.Answer, 1)
	go func() { answer <- ask(pawl, http.MethodPut, s.path("items/"+name), body) }()
	return func() pawltest.Answer { return <-answer }
}

// clickTwice repeats a request on another instance while Stripe is still working on the first.
func (s *shop) clickTwice(name string, status int) {
	gate := s.Server.Hold(sim.UpdateSubscription)
	first := s.start(name, "")
	<-gate.Arrived()
	second := s.start(name, "")
	pawltest.Eventually(s, "the second has reached Stripe", func() bool { return s.Server.Calls(sim.UpdateSubscription) > 1 })
	gate.Release()
	first().Expect(s, status)
	second().Expect(s, status)
	stripetest.Equal(s, "invoices", len(s.inStripe().Invoices), 2)
}

// interrupt leaves a call stored and unanswered, as a crash does. It never reached Stripe.
func (s *shop) interrupt(name string) {
	s.Server.Unavailable(sim.UpdateSubscription, sim.Always)
	s.put(name, "").Expect(s, 503, "code", `"stripe_unavailable"`)
	s.Server.Heal()
	s.pawl = s.newInstance()
}

// ageSlot makes the stored call too old to be repeated.
func (s *shop) ageSlot() {
	s.Exec("UPDATE pawl.item_changes SET started_at = started_at - interval '1 minute' WHERE subscription_id = '" + s.id + "'")
}

func TestNobodyPaysTwice(t *testing.T) {
	run(t, sim.Basil, map[string]func(*shop){
		"two clicks": func(s *shop) {
			s.subscribe(sim.Order{Price: "price_pro"})
			s.clickTwice("storage", 200)
			s.wantItems("price_pro:1 price_storage:1")
			s.wantCharges(2)
		},
		"two clicks try a declined card once": func(s *shop) {
			s.subscribe(sim.Order{Price: "price_basic"})
			s.decline()
			s.clickTwice("pro", 402)
		},
		"a change that is overtaken starts again from what the other left": func(s *shop) {
			s.subscribe(sim.Order{Price: "price_pro", Flexible: true})
			gate := s.Server.HoldReply(sim.GetSubscription)
			yearly := s.start("storage", `{"price": "storage_yearly"}`)
			<-gate.Arrived()
			s.put("storage", "").Expect(s, 200, "limits.gigabytes", "50")
			gate.Release()
			yearly().Expect(s, 200, "limits.gigabytes", "50")
			s.wantItems("price_pro:1 price_storage_year:1")
		},
		"every reply is lost": func(s *shop) {
			s.subscribe(sim.Order{Price: "price_basic"})
			s.Server.LoseReply(sim.UpdateSubscription, sim.Always)
			for range 2 {
				s.put("pro", "").Expect(s, 200, "plan", `"pro"`)
			}
			s.wantCharges(2)
		},
		"Stripe fails after the work, and before it": func(s *shop) {
			s.subscribe(sim.Order{Price: "price_basic"})
			s.Server.FailAfterWork(sim.UpdateSubscription, 1)
			s.put("pro", "").Expect(s, 200, "plan", `"pro"`)
			s.Server.Fail(sim.UpdateSubscription, 1)
			s.put("storage", "").Expect(s, 503)
			s.put("storage", "").Expect(s, 200, "add_ons.0", `"storage"`)
			s.wantCharges(3)
		},
		"a replayed answer does not bring back what has ended since": func(s *shop) {
			s.subscribe(sim.Order{Price: "price_basic"})
			s.Check(s.During(sim.UpdateSubscription, func() error {
				s.put("pro", "").Expect(s, 503)
				return nil
			}, func() { s.Server.Unavailable(sim.GetSubscription, sim.Always) }))
			s.Server.Heal()
			sim.Must(s.Stripe.Cancel(s.id))
			s.put("pro", "").Expect(s, 409, "code", `"subscription_ended"`)
			s.WantPlan(s.user, "")
			s.wantCharges(2)
		},
		"a retry after a crash completes the stored call, and a different change waits for it": func(s *shop) {
			s.subscribe(sim.Order{Price: "price_basic"})
			s.interrupt("pro")
			different := s.start("storage", "")
			s.put("pro", "").Expect(s, 200, "plan", `"pro"`)
			different().Expect(s, 200, "plan", `"pro"`, "add_ons.0", `"storage"`)
			s.wantCharges(3)
		},
		"a call that was given up is never sent, and holds up no cancellation": func(s *shop) {
			s.subscribe(sim.Order{Price: "price_basic"})
			s.interrupt("pro")
			s.post("cancel", "").Expect(s, 200)
			s.ageSlot()
			s.put("storage", "").Expect(s, 200, "plan", `"basic"`)
			s.wantItems("price_basic:1 price_storage:1")
		},
	})
}
