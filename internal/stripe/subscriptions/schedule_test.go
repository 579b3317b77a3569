package subscriptions_test

import (
	"net/http"
	"testing"

	sim "github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/testkit/stripetest"
)

const later = `{"at": "period_end"}`

func (s *shop) wantSchedule(want bool) {
	s.Helper()
	stripetest.Equal(s, "a schedule is attached", s.inStripe().Schedule.ID != "", want)
}

// fixedTerm sells pro for two months with tax, of which the first is at half price.
func (s *shop) fixedTerm() {
	half := s.Stripe.AddCoupon(sim.Coupon{PercentOff: 50})
	s.subscribe(sim.Order{Price: "price_pro", Coupon: half.ID, TaxRates: []sim.TaxRate{s.Stripe.AddTaxRate(10)}})
	sim.Must(s.Stripe.ScheduleChange(s.id, sim.Change{}))
	sim.Must(s.Stripe.EditSchedule(s.id, func(schedule *sim.Schedule) {
		schedule.Phases[1].Discount = sim.Discount{}
		schedule.Cancels = true
	}))
}

func TestAMerchantsScheduleIsKept(t *testing.T) {
	inBothModes(t, map[string]func(*shop){
		"a fixed term outlasts all that a user can ask": func(s *shop) {
			s.fixedTerm()
			end := s.inStripe().PeriodEnd
			s.put("pro", "").Expect(s, 200)
			s.put("team", "").Expect(s, 409, "code", `"has_schedule"`)
			s.put("basic", later).Expect(s, 409, "code", `"has_schedule"`)
			s.call(http.MethodDelete, "discount", "").Expect(s, 409, "code", `"has_schedule"`)
			for range 2 {
				s.post("cancel", "").Expect(s, 200, "cancel_at", stamp(end))
			}
			s.put("team", `{"quantity": 9}`).Expect(s, 409, "code", `"has_schedule"`)
			for range 2 {
				s.post("resume", "").Expect(s, 200, "cancel_at", "null")
			}
			stripetest.Equal(s, "the second month, with no coupon", s.renew(), 2200)
			s.post("resume", "").Expect(s, 409, "code", `"has_schedule"`)
			s.renew()
			stripetest.Equal(s, "the status after the term", s.inStripe().Status, sim.Canceled)
		},
		"a canceled term ends with the period": func(s *shop) {
			s.fixedTerm()
			s.post("cancel", "").Expect(s, 200)
			s.renew()
			stripetest.Equal(s, "the status", s.inStripe().Status, sim.Canceled)
			s.wantCharges(1)
		},
		"a planned rise in price stays": func(s *shop) {
			sim.Must(s.Stripe.ScheduleChange(s.subscribe(sim.Order{Price: "price_basic"}).ID, sim.Change{Price: "price_pro"}))
			s.put("basic", "").Expect(s, 200)
			s.put("storage", "").Expect(s, 409, "code", `"has_schedule"`)
			stripetest.Equal(s, "the renewal", s.renew(), 2000)
			s.put("storage", "").Expect(s, 200)
		},
	})
}

func TestChangesAtThePeriodsEnd(t *testing.T) {
	inBothModes(t, map[string]func(*shop){
		"a downgrade waits, and keeps the discount and the tax": func(s *shop) {
			coupon := s.Stripe.AddCoupon(sim.Coupon{PercentOff: 50, Duration: sim.Repeating, Months: 2})
			taxes := map[string][]sim.TaxRate{"price_pro": {s.Stripe.AddTaxRate(10)}}
			end := s.subscribe(sim.Order{Price: "price_pro", Coupon: coupon.ID, ItemTaxRates: taxes}).PeriodEnd
			s.put("basic", `{"at": "period_end", "preview": true}`).Expect(s, 200, "total", "0", "effective_at", stamp(end))
			s.wantSchedule(false)
			for range 2 {
				s.put("basic", later).Expect(s, 200, "plan", `"pro"`)
			}
			s.wantCharges(1)
			stripetest.Equal(s, "the second month", s.renew(), 275)
			s.WantPlan(s.user, "basic")
			stripetest.Equal(s, "the third, after the coupon", s.renew(), 550)
			s.wantSchedule(false)
		},
		"asking for the present item takes back only its own change": func(s *shop) {
			s.subscribe(sim.Order{Price: "price_team", Quantity: 5, AddOns: []string{"price_storage"}})
			s.put("team", `{"quantity": 2, "at": "period_end"}`).Expect(s, 200)
			s.put("storage", `{"quantity": 0, "at": "period_end"}`).Expect(s, 200, "limits.gigabytes", "50")
			s.put("team", `{"preview": true}`).Expect(s, 200, "drops_schedule", "true")
			s.put("team", "").Expect(s, 200)
			s.put("support", `{"preview": true}`).Expect(s, 200, "drops_schedule", "false")
			s.put("support", "").Expect(s, 200)
			s.renew()
			s.wantItems("price_team:5 price_support:1")
		},
		"the portal's move to monthly is the user's to take back": func(s *shop) {
			sim.Must(s.Stripe.ScheduleChange(s.subscribe(sim.Order{Price: "price_pro_year"}).ID, sim.Change{Price: "price_pro"}))
			s.put("pro", "").Expect(s, 200)
			s.wantSchedule(false)
		},
		"a new interval begins with its phase, and add-ons follow": func(s *shop) {
			s.subscribe(sim.Order{Price: "price_pro"})
			s.renew()
			s.put("pro", `{"price": "pro_yearly", "at": "period_end"}`).Expect(s, 200)
			s.put("storage", "").Expect(s, 200)
			stripetest.Equal(s, "a whole year of both", s.renew(), 23000)
		},
		"a trial goes on": func(s *shop) {
			s.subscribe(sim.Order{Price: "price_pro", TrialDays: 7})
			s.put("basic", later).Expect(s, 200, "status", `"trialing"`)
			stripetest.Equal(s, "the first month", s.renew(), 500)
		},
		"it outlasts a cancellation and a declined upgrade": func(s *shop) {
			s.subscribe(sim.Order{Price: "price_pro"})
			s.put("basic", later).Expect(s, 200)
			s.post("cancel", "").Expect(s, 200)
			s.post("resume", "").Expect(s, 200, "cancel_at", "null")
			s.decline()
			s.put("team", `{"quantity": 5}`).Expect(s, 402, "code", `"payment_declined"`)
			sim.Must(s.Stripe.SetDeclining(s.inStripe().Customer, false))
			stripetest.Equal(s, "the renewal", s.renew(), 500)
		},
		"a paid upgrade undoes it and the cancellation, also after a crash": func(s *shop) {
			s.subscribe(sim.Order{Price: "price_pro"})
			s.put("basic", later).Expect(s, 200)
			s.post("cancel", "").Expect(s, 200)
			s.Server.Unavailable(sim.ReleaseSchedule, sim.Always)
			s.put("team", `{"quantity": 5}`).Expect(s, 503)
			s.Server.Heal()
			s.ageSlot()
			s.put("team", `{"quantity": 5}`).Expect(s, 200, "cancel_at", "null")
			s.wantCharges(2)
			stripetest.Equal(s, "the renewal", s.renew(), 5000)
		},
		"an add-on's own subscription is canceled, and kept again": func(s *shop) {
			end := s.subscribe(sim.Order{Price: "price_storage"}).PeriodEnd
			s.put("storage", `{"quantity": 0, "at": "period_end"}`).Expect(s, 200, "limits.gigabytes", "50")
			stripetest.Equal(s, "its end", s.inStripe().CancelAt, end)
			s.put("storage", "").Expect(s, 200)
			stripetest.Equal(s, "it renews", s.inStripe().CancelAt.IsZero(), true)
		},
		"asking for the present item withdraws a change that waits for payment": func(s *shop) {
			s.subscribe(sim.Order{Price: "price_basic", AddOns: []string{"price_storage"}})
			s.decline()
			s.put("pro", "").Expect(s, 402, "code", `"payment_pending"`)
			s.put("storage", "").Expect(s, 200)
			stripetest.Equal(s, "the invoice, after a request for another item", s.latestInvoice().Status, sim.InvoiceOpen)
			s.put("basic", "").Expect(s, 200, "plan", `"basic"`)
			stripetest.Equal(s, "the invoice", s.latestInvoice().Status, sim.InvoiceVoid)
		},
	})
}
