package subscriptions_test

import (
	"net/http"
	"strconv"
	"testing"

	sim "github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/testkit/stripetest"
)

func TestChangesOfItems(t *testing.T) {
	inBothShapes(t, map[string]func(*shop){
		"a team grows, buys storage and shrinks": func(s *shop) {
			s.subscribe(sim.Order{Price: "price_basic"})
			s.put("team", `{"quantity": 3}`).Expect(s, 200, "plan", `"team"`, "limits.seats", "3")
			s.put("team", `{"quantity": 5}`).Expect(s, 200, "limits.seats", "5")
			s.put("storage", `{"quantity": 2}`).Expect(s, 200, "limits.gigabytes", "100", "add_ons.0", `"storage"`)
			s.put("team", "").Expect(s, 200, "limits.seats", "5")
			s.wantItems("price_team:5 price_storage:2")
			s.wantCharges(4)
			for range 2 {
				s.put("storage", `{"quantity": 0}`).Expect(s, 200, "add_ons.#", "0")
			}
			s.put("pro", "").Expect(s, 200, "plan", `"pro"`)
			s.wantItems("price_pro:1")
			s.wantCharges(4)
			s.Deliver()
			s.WantPlan(s.user, "pro")
		},
		"a yearly subscriber stays yearly": func(s *shop) {
			s.subscribe(sim.Order{Price: "price_pro_year"})
			s.put("team", `{"quantity": 4}`).Expect(s, 200, "interval", `"year"`)
			s.put("storage", "").Expect(s, 200)
			s.wantItems("price_team_year:4 price_storage_year:1")
		},
		"add-ons follow the plan to another interval": func(s *shop) {
			s.subscribe(sim.Order{Price: "price_team", Quantity: 3, AddOns: []string{"price_storage"}})
			s.put("team", `{"price": "team_yearly"}`).Expect(s, 200, "interval", `"year"`, "limits.seats", "3")
			s.wantItems("price_team_year:3 price_storage_year:1")
		},
		"intervals mix only in flexible mode": func(s *shop) {
			year := s.subscribe(sim.Order{Price: "price_pro_year", Flexible: true}).PeriodEnd
			s.put("support", "").Expect(s, 200, "add_ons.0", `"support"`, "current_period_end", stamp(year))
			classic := s.subscribe(sim.Order{Price: "price_pro_year"})
			s.put("support", `{"subscription_id": "`+classic.ID+`"}`).Expect(s, 400, "code", `"stripe_refused"`)
		},
		"a declined upgrade waits for its payment": func(s *shop) {
			s.subscribe(sim.Order{Price: "price_basic"})
			s.decline()
			for range 2 {
				s.put("pro", "").Expect(s, 402, "code", `"payment_pending"`)
				s.WantPlan(s.user, "basic")
			}
			s.Deliver()
			s.WantPlan(s.user, "basic")
			stripetest.Equal(s, "the status", s.inStripe().Status, sim.Active)
			sim.Must(s.Stripe.SetDeclining(s.inStripe().Customer, false)) // It pays every invoice that is open.
			s.put("pro", "").Expect(s, 200, "plan", `"pro"`)
			s.wantCharges(2)
		},
		"a bank debit is trusted until it fails": func(s *shop) {
			s.subscribe(sim.Order{Price: "price_basic", Customer: s.Stripe.AddCustomer(sim.Customer{PaysByDebit: true}).ID})
			for range 2 {
				s.put("pro", "").Expect(s, 200, "plan", `"pro"`)
			}
			s.wantCharges(2)
			sim.Must(s.Stripe.FailInvoice(s.inStripe().LatestInvoice))
			s.Deliver()
			s.WantPlan(s.user, "basic")
		},
		"a hidden price is sold only to a request that allows it": func(s *shop) {
			s.subscribe(sim.Order{Price: "price_basic"})
			s.put("pro", `{"price": "price_old"}`).Expect(s, 400, "field", `"price"`)
			s.put("pro", `{"price": "price_old", "allow_hidden": true}`).Expect(s, 200, "plan", `"pro"`)
			s.put("pro", `{"quantity": 2}`).Expect(s, 200)
			s.wantItems("price_old:2")
		},
		"an add-on is sold only with its plans": func(s *shop) {
			s.subscribe(sim.Order{Price: "price_basic"})
			s.put("sso", "").Expect(s, 409, "code", `"plan_required"`)
			s.put("team", "").Expect(s, 200)
			s.put("sso", "").Expect(s, 200, "add_ons.0", `"sso"`)
		},
	})
}

func TestWhatAChangeCosts(t *testing.T) {
	run(t, sim.Basil, map[string]func(*shop){
		"a preview gives the amount and changes nothing": func(s *shop) {
			// With the clock at the period's start, all of the difference is due.
			s.Stripe.SetTime(s.subscribe(sim.Order{Price: "price_pro"}).PeriodStart)
			preview := func(name, fields string) []string {
				answer := ask(s.pawl, http.MethodPut, s.path("items/"+name), `{"preview": true`+fields+`}`)
				return []string{answer.Get("total").Raw, answer.Get("amount_due").Raw, answer.Get("currency").Str}
			}
			stripetest.Equal(s, "five seats", [3]string(preview("team", `, "quantity": 5`)), [3]string{"3000", "3000", "usd"})
			stripetest.Equal(s, "a downgrade", [3]string(preview("basic", "")), [3]string{"-1500", "0", "usd"})
			stripetest.Equal(s, "no change", [3]string(preview("pro", "")), [3]string{"0", "0", "usd"})
			stripetest.Equal(s, "events", len(s.Stripe.Events()), 0)
		},
		"a trial goes on, and nothing is due": func(s *shop) {
			s.subscribe(sim.Order{Price: "price_basic", TrialDays: 14})
			s.put("pro", `{"preview": true}`).Expect(s, 200, "amount_due", "0")
			s.put("pro", "").Expect(s, 200, "plan", `"pro"`, "status", `"trialing"`)
			s.wantCharges(0)
		},
		"a debt is not traded for a credit": func(s *shop) {
			sim.Must(s.Stripe.FailRenewal(s.subscribe(sim.Order{Price: "price_pro"}).ID))
			s.put("basic", "").Expect(s, 409, "code", `"not_paid_up"`)
			sim.Must(s.Stripe.MarkUncollectible(s.inStripe().LatestInvoice)) // Stripe calls it active again.
			s.put("basic", "").Expect(s, 409, "code", `"not_paid_up"`)
			s.wantItems("price_pro:1")
		},
		"nor is a refund": func(s *shop) {
			s.subscribe(sim.Order{Price: "price_pro"})
			sim.Must(s.Stripe.Refund(s.LatestCharge(s.id), 2000))
			s.Deliver()
			s.put("basic", "").Expect(s, 409, "code", `"not_paid_up"`)
		},
		"nor is the refund of an add-on": func(s *shop) {
			sim.Must(s.Stripe.Renew(s.subscribe(sim.Order{Price: "price_pro_year", AddOns: []string{"price_support"}, Flexible: true}).ID))
			sim.Must(s.Stripe.Refund(s.LatestCharge(s.id), 900))
			s.Deliver()
			s.put("support", `{"quantity": 0}`).Expect(s, 409, "code", `"not_paid_up"`)
			s.put("storage", "").Expect(s, 200)
		},
		"nor is a bank debit on its way": func(s *shop) {
			s.subscribe(sim.Order{Price: "price_basic", Customer: s.Stripe.AddCustomer(sim.Customer{PaysByDebit: true}).ID})
			debited := sim.Must(s.Stripe.ChangePlan(s.id, sim.Change{Price: "price_team", Debited: true})).LatestInvoice
			s.Deliver()
			s.put("basic", "").Expect(s, 409, "code", `"not_paid_up"`)
			s.put("pro", "").Expect(s, 200, "plan", `"pro"`)
			sim.Must(s.Stripe.PayInvoice(s.inStripe().LatestInvoice))
			s.put("basic", "").Expect(s, 409, "code", `"not_paid_up"`)
			sim.Must(s.Stripe.PayInvoice(debited))
			s.Deliver()
			s.put("basic", "").Expect(s, 200, "plan", `"basic"`)
		},
		"a pending update does not hold up a downgrade": func(s *shop) {
			s.subscribe(sim.Order{Price: "price_team"})
			s.decline()
			s.put("pro", "").Expect(s, 402, "code", `"payment_pending"`)
			s.put("basic", "").Expect(s, 200, "plan", `"basic"`)
		},
		"a decline that cannot wait changes nothing": func(s *shop) {
			s.subscribe(sim.Order{Price: "price_basic", Customer: s.Stripe.AddCustomer(sim.Customer{PaysByDebit: true, Declines: true}).ID})
			s.put("pro", "").Expect(s, 402, "code", `"payment_declined"`)
			s.wantItems("price_basic:1")
		},
		"an add-on with its own subscription is changed there": func(s *shop) {
			s.subscribe(sim.Order{Price: "price_pro"})
			own := s.subscribe(sim.Order{Price: "price_storage"})
			s.put("storage", `{"quantity": 3}`).Expect(s, 200, "limits.gigabytes", "150")
			stripetest.Equal(s, "a credit is previewed", s.put("storage", `{"quantity": 0, "preview": true}`).Get("total").Int() < -800, true)
			for range 2 {
				s.put("storage", `{"quantity": 0}`).Expect(s, 200, "add_ons.#", "0", "plan", `"pro"`)
			}
			s.wantItems("price_pro:1")
			stripetest.Equal(s, "its status", s.Stripe.Subscription(own.ID).Status, sim.Canceled)
			stripetest.Equal(s, "a credit is given", s.Stripe.Customer(own.Customer).Credit > 800, true)
		},
		"an add-on that was just bought in Checkout is not added again": func(s *shop) {
			s.subscribe(sim.Order{Price: "price_pro"})
			opened := ask(s.pawl, http.MethodPost, "/v1/checkout", `{"user_id": "`+s.user+`", "plan": "support", "success_url": "https://app.test"}`)
			sim.Must(s.Stripe.PayCheckout(opened.Get("session_id").Str))
			s.put("support", "").Expect(s, 200, "add_ons.0", `"support"`)
			s.wantCharges(2)
		},
		"bad input names its field": func(s *shop) {
			s.post("cancel", "").Expect(s, 404, "code", `"no_subscription"`)
			s.subscribe(sim.Order{Price: "price_pro"})
			s.post("cancel", `{"at": "tomorrow"}`).Expect(s, 400, "field", `"at"`)
			s.post("resume", `{"subscription_id": "sub_another"}`).Expect(s, 400, "field", `"subscription_id"`)
			for _, test := range [][3]string{
				{"gold", "", "name"}, {"free", "", "name"}, {"team", `{"seats": 2}`, "seats"}, {"team", `{"price": "price_pro"}`, "price"},
				{"team", `{"quantity": 0}`, "quantity"}, {"storage", `{"quantity": -1}`, "quantity"},
				{"team", `{"quantity": 1000000}`, "quantity"}, {"team", `{"quantity": 1.5}`, "quantity"}, {"team", `{"preview": "yes"}`, "preview"},
				{"team", `{"bill": "later"}`, "bill"}, {"team", `{"at": "noon"}`, "at"}, {"team", `{"at": "period_end", "bill": "now"}`, "bill"},
				{"pro", `{"price": "pro_yearly", "bill": "none"}`, "bill"}, {"team", `{"proration_date": "2020-01-01T00:00:00Z"}`, "proration_date"},
				{"team", `{"proration_date": 5}`, "proration_date"},
			} {
				s.put(test[0], test[1]).Expect(s, 400, "field", strconv.Quote(test[2]))
			}
			stripetest.Equal(s, "events", len(s.Stripe.Events()), 0)
		},
	})
}
