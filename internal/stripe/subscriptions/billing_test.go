package subscriptions_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	sim "github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/stripetest"
)

func (s *shop) checkOut(plan string) pawltest.Answer {
	return ask(s.pawl, http.MethodPost, "/v1/checkout", `{"user_id": "`+s.user+`", "plan": "`+plan+`", "success_url": "https://app.test"}`)
}

func TestWhenAChangeIsBilled(t *testing.T) {
	inBothModes(t, map[string]func(*shop){
		"with the next invoice": func(s *shop) {
			s.subscribe(sim.Order{Price: "price_basic"})
			s.halfway()
			s.put("pro", `{"bill": "next_invoice"}`).Expect(s, 200, "plan", `"pro"`)
			s.wantCharges(1)
			stripetest.Equal(s, "a month of pro, and half the difference", s.renew(), 2750)
		},
		"never": func(s *shop) {
			s.subscribe(sim.Order{Price: "price_basic"})
			s.put("pro", `{"bill": "none", "preview": true}`).Expect(s, 200, "total", "0")
			s.put("pro", `{"bill": "none"}`).Expect(s, 200, "plan", `"pro"`)
			stripetest.Equal(s, "the renewal", s.renew(), 2000)
		},
		"each invoice is what its preview said": func(s *shop) {
			taxes := map[string][]sim.TaxRate{"price_team": {s.Stripe.AddTaxRate(20)}}
			s.subscribe(sim.Order{Price: "price_team", Quantity: 500, ItemTaxRates: taxes})
			s.halfway()
			s.putAsPreviewed("team", `"quantity": 900`)
			for seats := range 6 { // They leave more lines waiting than a preview shows at once.
				s.put("team", fmt.Sprintf(`{"quantity": %d, "bill": "next_invoice"}`, 910+seats)).Expect(s, 200)
			}
			s.putAsPreviewed("team", `"quantity": 1000`)
			s.putAsPreviewed("storage", `"quantity": 100`)
			stripetest.Equal(s, "the new item is taxed", s.latestInvoice().Lines[0].Tax > 0, true)
			s.putAsPreviewed("team", `"quantity": 200`)
			s.putAsPreviewed("team", `"price": "team_yearly"`)
			now := s.inStripe()
			stripetest.Equal(s, "the end of the new period", now.PeriodEnd, s.latestInvoice().Created.AddDate(1, 0, 0))
		},
		"an unbilled upgrade earns no credit": func(s *shop) {
			s.subscribe(sim.Order{Price: "price_basic"})
			s.halfway()
			s.put("pro", `{"bill": "none"}`).Expect(s, 200)
			if !s.flexible { // In flexible mode Stripe itself credits only what it billed.
				s.put("team", "").Expect(s, 409, "code", `"not_paid_up"`)
				s.put("team", `{"bill": "next_invoice"}`).Expect(s, 409, "code", `"not_paid_up"`)
				s.put("pro", `{"price": "pro_yearly"}`).Expect(s, 409, "code", `"not_paid_up"`)
				s.checkOut("basic").Expect(s, 409, "code", `"not_paid_up"`)
				s.put("basic", `{"bill": "none"}`).Expect(s, 200)
			}
			s.put("basic", "").Expect(s, 200)
			stripetest.Equal(s, "the credit", s.Stripe.Customer(s.inStripe().Customer).Credit, 0)
		},
		"an upgrade that waits for its invoice can be undone": func(s *shop) {
			s.subscribe(sim.Order{Price: "price_basic"})
			s.put("pro", `{"bill": "next_invoice"}`).Expect(s, 200)
			s.put("basic", "").Expect(s, 200)
			stripetest.Equal(s, "the invoice for five seconds of pro", s.latestInvoice().Total, 0)
		},
		"a debtor is not sent to confirm a change in the portal": func(s *shop) {
			s.subscribe(sim.Order{Price: "price_pro"})
			s.checkOut("basic").Expect(s, 200, "kind", `"portal"`)
			sim.Must(s.Stripe.FailRenewal(s.id))
			s.checkOut("basic").Expect(s, 409, "code", `"not_paid_up"`)
			s.checkOut("pro").Expect(s, 200, "kind", `"portal"`)
		},
	})
}

func TestUsageIsBilledBeforeItsItemGoes(t *testing.T) {
	// Each story begins with 500 calls at 2 cents, and checks all that is billed afterwards, with any renewal.
	story := func(action, body string, want int64) func(*shop) {
		return func(s *shop) {
			started := s.subscribe(sim.Order{Price: "price_pro", AddOns: []string{"price_calls"}})
			s.Stripe.Advance(time.Minute)
			sim.Must(s.Stripe.ReportUsage(sim.MeterEvent{EventName: "calls", Customer: started.Customer, Value: 500}))
			s.Stripe.Advance(time.Minute)
			method := http.MethodPut
			if action == "cancel" {
				method = http.MethodPost
			}
			for range 2 {
				s.call(method, action, body).Expect(s, 200)
			}
			if !s.inStripe().Ended() {
				s.renew()
			}
			var billed int64
			for _, id := range s.inStripe().Invoices[1:] {
				billed += s.Stripe.Invoice(id).Total
			}
			stripetest.Equal(s, "what was billed", billed, want)
		}
	}
	inBothModes(t, map[string]func(*shop){
		"canceling at once":        story("cancel", `{"at": "now"}`, 1000),
		"swapping the meter":       story("items/calls", `{"price": "price_bulk_calls"}`, 3000),
		"removing it":              story("items/calls", `{"quantity": 0}`, 3000),
		"removing it with no bill": story("items/calls", `{"quantity": 0, "bill": "none"}`, 3000),
		"removing it later":        story("items/calls", `{"quantity": 0, "at": "period_end"}`, 3000),
	})
}

func TestTheTwentyFirstInvoiceOfADay(t *testing.T) {
	run(t, sim.Basil, map[string]func(*shop){
		"is refused, and holds up nothing else": func(s *shop) {
			s.subscribe(sim.Order{Price: "price_team"})
			for seats := range int64(19) {
				sim.Must(s.Stripe.ChangePlan(s.id, sim.Change{Quantity: seats + 2}))
			}
			s.Stripe.Advance(time.Minute)
			s.put("team", `{"quantity": 30}`).Expect(s, 409, "code", `"too_many_changes"`)
			s.put("team", `{"quantity": 30, "bill": "next_invoice"}`).Expect(s, 200, "limits.seats", "30")
		},
	})
}

func TestTrialsAndDiscounts(t *testing.T) {
	inBothModes(t, map[string]func(*shop){
		"a trial is ended once, also after a cancellation": func(s *shop) {
			s.subscribe(sim.Order{Price: "price_pro", TrialDays: 14})
			s.post("cancel", "").Expect(s, 200)
			s.post("end-trial", `{"preview": true}`).Expect(s, 200, "amount_due", "2000", "resumes", "true")
			s.Server.LoseReply(sim.UpdateSubscription, sim.Always)
			for range 2 {
				s.post("end-trial", "").Expect(s, 200, "status", `"active"`, "cancel_at", "null")
			}
			s.wantCharges(1)
		},
		"with a declined card it goes on": func(s *shop) {
			s.subscribe(sim.Order{Price: "price_pro", TrialDays: 14})
			s.decline()
			s.post("end-trial", "").Expect(s, 402, "code", `"payment_pending"`)
			stripetest.Equal(s, "the status", s.inStripe().Status, sim.Trialing)
		},
		"a discount does not start again, and outlasts a downgrade": func(s *shop) {
			coupon := s.Stripe.AddCoupon(sim.Coupon{ID: "stay", PercentOff: 50, Duration: sim.Repeating, Months: 2})
			s.Stripe.AddPromotionCode(sim.PromotionCode{Code: "STAY50", Coupon: coupon})
			s.subscribe(sim.Order{Price: "price_pro"})
			s.put("basic", later).Expect(s, 200)
			s.call(http.MethodPut, "discount", `{"promotion_code": " stay50 "}`).Expect(s, 200)
			given := s.inStripe().Discount.ID
			s.call(http.MethodPut, "discount", `{"promotion_code": "STAY50"}`).Expect(s, 200)
			s.call(http.MethodPut, "discount", `{"coupon": "stay"}`).Expect(s, 200)
			stripetest.Equal(s, "the discount", s.inStripe().Discount.ID, given)
			stripetest.Equal(s, "half of basic", s.renew(), 250)
			s.call(http.MethodDelete, "discount", "").Expect(s, 200)
			stripetest.Equal(s, "all of basic", s.renew(), 500)
		},
		"a wrong discount names its field": func(s *shop) {
			s.subscribe(sim.Order{Price: "price_pro"})
			s.call(http.MethodPut, "discount", `{"coupon": "none"}`).Expect(s, 400, "field", `"coupon"`)
			for _, body := range []string{`{}`, `{"promotion_code": "NONE"}`, `{"coupon": "a", "promotion_code": "b"}`} {
				s.call(http.MethodPut, "discount", body).Expect(s, 400, "field", `"promotion_code"`)
			}
			stripetest.Equal(s, "events", len(s.Stripe.Events()), 0)
		},
	})
}
