package subscriptions_test

import (
	"net/http"
	"testing"
	"time"

	sim "github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/testkit/stripetest"
)

func TestPawlIsSafeIfStripeBehavesTheOtherWay(t *testing.T) {
	debitor := func(s *shop) {
		s.subscribe(sim.Order{Price: "price_basic", Customer: s.Stripe.AddCustomer(sim.Customer{PaysByDebit: true}).ID})
	}
	run(t, sim.Basil, map[string]func(*shop){
		"a change that waits for a debit is collected once": func(s *shop) {
			s.Stripe.SetQuirks(sim.DebitsWait)
			debitor(s)
			for _, plan := range []string{"pro", "pro", "team"} {
				s.put(plan, "").Expect(s, 402, "code", `"payment_pending"`)
			}
			s.wantCharges(2)
			sim.Must(s.Stripe.PayInvoice(s.inStripe().LatestInvoice))
			s.Deliver()
			s.WantPlan(s.user, "pro")
		},
		"past due during a debit keeps what was paid": func(s *shop) {
			s.Stripe.SetQuirks(sim.DebitsArePastDue)
			debitor(s)
			for range 2 {
				s.put("pro", "").Expect(s, 200, "has_access", "true")
			}
			s.wantCharges(2)
			sim.Must(s.Stripe.PayInvoice(s.inStripe().LatestInvoice))
			s.Deliver()
			s.WantPlan(s.user, "pro")
		},
		"an update that Stripe keeps waiting is withdrawn": func(s *shop) {
			s.Stripe.SetQuirks(sim.UpdatesKeepWaiting)
			s.subscribe(sim.Order{Price: "price_basic", AddOns: []string{"price_storage"}})
			s.decline()
			for _, decision := range [][3]string{{http.MethodPut, "items/storage", `{"quantity": 0}`}, {http.MethodPost, "cancel", `{"at": "now"}`}} {
				s.put("pro", "").Expect(s, 402, "code", `"payment_pending"`)
				waiting := s.inStripe().PendingUpdate.Invoice
				s.call(decision[0], decision[1], decision[2]).Expect(s, 200)
				stripetest.Equal(s, "the invoice after "+decision[1], s.Stripe.Invoice(waiting).Status, sim.InvoiceVoid)
			}
		},
		"a renewal that is dated now is not shown as due": func(s *shop) {
			s.Stripe.SetQuirks(sim.PreviewsAreDatedNow)
			s.subscribe(sim.Order{Price: "price_basic"})
			s.halfway()
			s.put("pro", `{"preview": true, "bill": "next_invoice"}`).Expect(s, 200, "amount_due", "0")
			s.put("pro", `{"preview": true}`).Expect(s, 200, "amount_due", "750")
		},
		"with no preview nothing is charged, and canceling works": func(s *shop) {
			s.Stripe.SetQuirks(sim.SchedulesBlockPreviews)
			s.subscribe(sim.Order{Price: "price_pro"})
			s.put("basic", `{"at": "period_end"}`).Expect(s, 200)
			stripetest.Equal(s, "a refusal", s.put("pro", `{"quantity": 2}`).Status >= 400, true)
			s.wantCharges(1)
			s.put("pro", `{"quantity": 1}`).Expect(s, 200)
			s.put("pro", `{"quantity": 2}`).Expect(s, 200)
			s.post("cancel", "").Expect(s, 200)
		},
		"another subscription's debt is still collected": func(s *shop) {
			s.Stripe.SetQuirks(sim.CancelingStopsAllRetries)
			plan := s.subscribe(sim.Order{Price: "price_pro"})
			s.subscribe(sim.Order{Price: "price_storage_year", Customer: plan.Customer})
			s.Stripe.SetTime(plan.PeriodEnd)
			sim.Must(s.Stripe.FailRenewal(s.id))
			s.Deliver()
			graceEnd := *s.Entitlement(s.user).AccessUntil
			s.Stripe.Advance(time.Hour)
			s.Server.LoseReply(sim.CancelSubscription, 1)
			s.put("storage", `{"quantity": 0, "bill": "none"}`).Expect(s, 200)
			s.Deliver()
			stripetest.Equal(s, "a planned retry", !s.latestInvoice().NextAttempt.IsZero(), true)
			stripetest.Equal(s, "the end of access", s.Entitlement(s.user).AccessUntil.Equal(graceEnd), true)

			// The debt of a subscription that is canceled itself stays out of collection.
			s.post("cancel", `{"at": "now"}`).Expect(s, 200)
			s.subscribe(sim.Order{Price: "price_basic", Customer: plan.Customer})
			s.post("cancel", `{"at": "now"}`).Expect(s, 200)
			stripetest.Equal(s, "a planned retry once it has ended", !s.latestInvoice().NextAttempt.IsZero(), false)
		},
		"a Checkout whose invoice was paid is not offered again": func(s *shop) {
			s.Stripe.SetQuirks(sim.CheckoutInvoicesArePayable)
			order := `{"user_id": "` + s.user + `", "plan": "pro", "success_url": "https://app.test"}`
			session := ask(s.pawl, http.MethodPost, "/v1/checkout", order).Get("session_id").Str
			s.id = sim.Must(s.Stripe.DeclineCheckout(session)).Declined
			sim.Must(s.Stripe.PayInvoice(s.inStripe().LatestInvoice))
			s.Deliver()
			s.WantPlan(s.user, "pro")
			ask(s.pawl, http.MethodPost, "/v1/checkout", order).Expect(s, 200, "kind", `"portal"`)
			stripetest.Equal(s, "the session", s.Stripe.Checkout(session).Status, sim.CheckoutExpired)
		},
		"a counted attempt at 3-D Secure is a failure too": func(s *shop) {
			s.Stripe.SetQuirks(sim.AuthenticationCounts)
			s.Stripe.SetTime(s.subscribe(sim.Order{Price: "price_pro"}).PeriodEnd)
			renewed := sim.Must(s.Stripe.EndPeriod(s.id))
			sim.Must(s.Stripe.RequireAction(renewed.LatestInvoice))
			s.Deliver()
			stripetest.Equal(s, "access for the unpaid period", s.Entitlement(s.user).AccessUntil.After(renewed.PeriodEnd), false)
			s.put("basic", "").Expect(s, 409, "code", `"not_paid_up"`)
		},
		"an interval that restarts by itself is billed as previewed": func(s *shop) {
			s.Stripe.SetQuirks(sim.IntervalsRestart)
			s.subscribe(sim.Order{Price: "price_pro", Flexible: true})
			s.halfway()
			s.putAsPreviewed("pro", `"price": "price_pro_year"`).Expect(s, 200, "total", "19000")
		},
	})
}
