package overage_test

import (
	"net/http"
	"testing"
	"time"

	sim "github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/stripe/checkout"
	"github.com/pawl/pawl/internal/stripe/duplicates"
	"github.com/pawl/pawl/internal/stripe/subscriptions"
	"github.com/pawl/pawl/internal/testkit/stripetest"
)

func TestUsageIsBilled(t *testing.T) {
	tell(t, map[string]func(*shop){
		"every five minutes, and at the period's end": func(s *shop) {
			end := s.subscribe("ann").PeriodEnd
			s.use("ann", 130)
			s.use("ann", 20)
			s.sendAfter(0)
			s.wantEvents("sub_ann", "[]")
			s.wantMismatchNow("")
			s.sendAfter(3 * time.Minute)
			s.use("ann", -10)
			s.sendAfter(5 * time.Minute)
			s.Stripe.SetTime(end.Add(-2 * time.Minute))
			s.use("ann", 1)
			s.Stripe.SetTime(end)
			draft := sim.Must(s.Stripe.EndPeriod("sub_ann")).LatestInvoice
			s.sendAfter(0)
			s.wantEvents("sub_ann", "[50 -10 1]")
			sim.Must(s.Stripe.PayInvoice(draft))
			s.wantBilled("sub_ann", 82)
			s.pass(time.Hour)
			s.wantMismatch("")
			stripetest.Equal(s, "reports that are read again", s.Count("pawl.usage_reports WHERE NOT audited"), 0)
		},
		"a free first tier is no second allowance": func(s *shop) {
			s.subscribe("ann", onTeam)
			for range 2 {
				s.use("ann", 1030)
				s.sendAfter(5 * time.Minute)
				s.use("ann", 5)
				s.sendAfter(5 * time.Minute)
				s.renew("sub_ann")
			}
			s.wantEvents("sub_ann", "[1000 30 5 1000 30 5]")
			s.wantBilled("sub_ann", 70)
			s.wantMismatch("")
		},
		"nor when its plan comes back, in flexible mode": func(s *shop) { s.leaveAndReturn(true) },
		"nor when its plan comes back, in classic mode":  func(s *shop) { s.leaveAndReturn(false) },
		"a swap in the Dashboard and back gives it again, and that is told": func(s *shop) {
			item := s.subscribe("ann", onTeam).Items[1].ID
			s.use("ann", 1030)
			s.sendAfter(5 * time.Minute)
			for _, price := range []string{"price_tokens", "price_team_tokens"} {
				sim.Must(s.Stripe.ChangePlan("sub_ann", sim.Change{Item: item, Price: price}))
				s.pass(time.Minute)
			}
			s.use("ann", 5)
			s.sendAfter(5 * time.Minute)
			s.renew("sub_ann")
			s.wantBilled("sub_ann", 30)
			s.wantMismatch("free tiers hold 1005 units, 5 more than the 1000")
		},
		"before a cancellation": func(s *shop) {
			s.subscribe("ann")
			s.use("ann", 130)
			s.call(http.MethodPost, "/v1/users/ann/subscription/cancel", `{"at": "now"}`).Expect(s, 200)
			s.wantBilled("sub_ann", 60)
			s.wantMismatch("")
		},
		"a cancellation in the Dashboard drops it, and that is told": func(s *shop) {
			s.subscribe("ann")
			s.use("ann", 130)
			s.sendAfter(5 * time.Minute)
			sim.Must(s.Stripe.Cancel("sub_ann"))
			s.wantMismatch("The invoices bill 0 units, 30 fewer")
		},
		"before a duplicate goes": func(s *shop) {
			s.subscribe("ann")
			s.use("ann", 130)
			s.Subscribe("again", "ann", "price_pro")
			s.keep("sub_again")
			s.wantBilled("sub_ann", 60)
			s.wantMismatch("")
		},
		"once, if the duplicates share a customer": func(s *shop) {
			customer := s.subscribe("ann").Customer
			s.subscribe("ann", func(o *sim.Order) {
				o.ID = "sub_again"
				o.Customer = customer
			})
			s.use("ann", 130)
			s.keep("sub_again")
			s.renew("sub_again")
			s.wantBilled("sub_ann", 0)
			s.wantBilled("sub_again", 60)
		},
	})
}

// leaveAndReturn has overage on team, before and after a spell on pro within the same period.
func (s *shop) leaveAndReturn(flexible bool) {
	s.subscribe("ann", onTeam, func(o *sim.Order) { o.Flexible = flexible })
	s.use("ann", 1030)
	s.change("pro", `{}`)
	s.change("team", `{}`)
	s.use("ann", 5)
	s.sendAfter(5 * time.Minute)
	s.renew("sub_ann")
	s.wantEvents("sub_ann", "[1000 30 1000 5]")
	s.wantBilled("sub_ann", 35)
	s.wantMismatch("")
}

func (s *shop) keep(id string) {
	resolver := duplicates.New(s.Pool, s.Writer, s.client)
	s.Check(resolver.Resolve(s.Ctx, sim.Must(resolver.Plan(s.Ctx, duplicates.Options{User: "ann", Keep: id}))))
}

func (s *shop) buy(user, price string) (subscription string) {
	s.Helper()
	answer := s.call(http.MethodPost, "/v1/checkout", `{"user_id": "`+user+`", "price": "`+price+`", "success_url": "https://app.test"}`)
	answer.Expect(s, 200)
	defer s.pass(time.Minute)
	return sim.Must(s.Stripe.PayCheckout(answer.Get("session_id").Str)).Subscription
}

func (s *shop) addAwaitedMeters() {
	guard := checkout.New(checkout.Config{Pool: s.Pool, Writer: s.Writer, Stripe: s.client})
	s.Check(subscriptions.New(subscriptions.Config{Pool: s.Pool, Stripe: s.client, Checkout: guard}).AddAwaitedMeters(s.Ctx))
	s.pass(time.Minute)
}

func (s *shop) change(plan, body string) {
	s.Helper()
	s.call(http.MethodPut, "/v1/users/ann/subscription/items/"+plan, body).Expect(s, 200)
}

func (s *shop) changePlans(flexible bool) {
	s.subscribe("ann", func(o *sim.Order) { o.Flexible = flexible })
	s.use("ann", 130)
	s.Server.Unavailable(sim.CreateMeterEvent, sim.Always)
	s.call(http.MethodPut, "/v1/users/ann/subscription/items/team", `{}`).Expect(s, 503)
	s.Server.Heal()
	s.change("team", `{}`)
	s.wantPrices("sub_ann", "price_team price_team_tokens")
	s.use("ann", 875)
	s.sendAfter(5 * time.Minute)
	s.change("basic", `{"at": "period_end"}`)
	s.renew("sub_ann")
	s.wantPrices("sub_ann", "price_basic")
	s.wantBilled("sub_ann", 30*2+5)
	s.wantMismatch("")
}

func TestThePriceGoesWithThePlan(t *testing.T) {
	tell(t, map[string]func(*shop){
		"at Checkout, or just after it for a year": func(s *shop) {
			s.wantPrices(s.buy("ann", "price_pro"), "price_pro price_tokens")
			yearly := s.buy("bob", "price_pro_year")
			s.wantPrices(yearly, "price_pro_year")
			s.Subscribe("older", "cy", "price_pro")
			s.Server.Fail(sim.UpdateSubscription, 1)
			s.addAwaitedMeters()
			s.addAwaitedMeters()
			s.wantPrices(yearly, "price_pro_year price_tokens")
			s.wantPrices("sub_older", "price_pro")
			s.use("bob", 101)
			s.addAwaitedMeters()
			stripetest.Equal(s, "subscriptions that wait", s.Count("pawl.meter_attempts"), 0)
		},
		"after an upgrade in the portal": func(s *shop) {
			id := s.buy("ann", "price_basic")
			s.call(http.MethodPost, "/v1/checkout", `{"user_id": "ann", "plan": "pro", "success_url": "https://app.test"}`).Expect(s, 200)
			sim.Must(s.Stripe.ConfirmUpdate(s.Stripe.PortalSessions()[0].ID))
			s.pass(time.Minute)
			s.addAwaitedMeters()
			s.wantPrices(id, "price_pro price_tokens")
		},
		"through changes in flexible mode": func(s *shop) { s.changePlans(true) },
		"through changes in classic mode":  func(s *shop) { s.changePlans(false) },
		"to a year, where the billing mode allows it": func(s *shop) {
			s.subscribe("ann")
			s.use("ann", 130)
			s.change("pro", `{"price": "price_pro_year"}`)
			s.wantPrices("sub_ann", "price_pro_year price_tokens")
			s.renew("sub_ann")
			s.wantBilled("sub_ann", 60)
			s.wantMismatch("")

			s.subscribe("bob", func(o *sim.Order) { o.Flexible = false })
			s.call(http.MethodPut, "/v1/users/bob/subscription/items/pro", `{"price": "price_pro_year"}`).Expect(s, 200)
			s.wantPrices("sub_bob", "price_pro_year")
		},
	})
}
