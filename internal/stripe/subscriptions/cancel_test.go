package subscriptions_test

import (
	"net/http"
	"strconv"
	"testing"
	"time"

	sim "github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/testkit/stripetest"
)

// cancelsAndResumes expects the subscription to be set to end with its first item's period, and then not to be.
func cancelsAndResumes(s *shop) {
	end := s.inStripe().Items[0].PeriodEnd
	for range 2 {
		s.post("cancel", "").Expect(s, 200, "has_access", "true", "cancel_at", stamp(end), "access_until", stamp(end))
	}
	stripetest.Equal(s, "cancel_at in Stripe", s.inStripe().CancelAt, end)
	resumes(s)
	stripetest.Equal(s, "updates", s.Server.Calls(sim.UpdateSubscription), 2)
}

func resumes(s *shop) {
	for range 2 {
		s.post("resume", "").Expect(s, 200, "has_access", "true", "cancel_at", "null")
	}
	s.Deliver()
	stripetest.Equal(s, "cancel_at after the webhooks", s.Entitlement(s.user).CancelAt, nil)
	stripetest.Equal(s, "the status after a renewal", sim.Must(s.Stripe.Renew(s.id)).Status, sim.Active)
}

func TestCancelAndResume(t *testing.T) {
	inBothShapes(t, map[string]func(*shop){
		"classic":  func(s *shop) { s.subscribe(sim.Order{Price: "price_pro"}); cancelsAndResumes(s) },
		"flexible": func(s *shop) { s.subscribe(sim.Order{Price: "price_pro", Flexible: true}); cancelsAndResumes(s) },
		"a paid year is kept beside a monthly add-on": func(s *shop) {
			s.subscribe(sim.Order{Price: "price_pro_year", AddOns: []string{"price_support"}, Flexible: true})
			cancelsAndResumes(s)
		},
		"a yearly add-on does not keep a monthly plan renewing": func(s *shop) {
			s.subscribe(sim.Order{Price: "price_pro", AddOns: []string{"price_storage_year"}, Flexible: true})
			cancelsAndResumes(s)
		},
		"an end date that it had before comes back": func(s *shop) {
			started := s.subscribe(sim.Order{Price: "price_pro"})
			term := sim.Must(s.Stripe.CancelAt(s.id, started.PeriodEnd.AddDate(1, 0, 0))).CancelAt
			s.post("cancel", "").Expect(s, 200, "cancel_at", stamp(started.PeriodEnd))
			for range 2 {
				s.post("resume", "").Expect(s, 200, "cancel_at", stamp(term))
			}
		},
		"now, with a schedule and a lost reply": func(s *shop) {
			sim.Must(s.Stripe.ScheduleChange(s.subscribe(sim.Order{Price: "price_pro"}).ID, sim.Change{Price: "price_basic"}))
			s.Server.LoseReply(sim.CancelSchedule, 1)
			for range 2 {
				s.post("cancel", `{"at": "now"}`).Expect(s, 200, "has_access", "false", "status", `"canceled"`, "plan", `"free"`)
			}
			s.post("resume", "").Expect(s, 409, "code", `"subscription_ended"`)
			s.put("team", "").Expect(s, 409, "code", `"subscription_ended"`)
		},
	})
}

func TestAMerchantsEndDateIsKept(t *testing.T) {
	inBothModes(t, map[string]func(*shop){
		"in each of its periods": func(s *shop) {
			s.subscribe(sim.Order{Price: "price_basic"})
			s.halfway()
			term := sim.Must(s.Stripe.CancelAt(s.id, s.secondPeriodEnd())).CancelAt
			s.Stripe.Advance(time.Minute)
			s.post("resume", "").Expect(s, 200, "cancel_at", stamp(term))
			s.put("storage", later).Expect(s, 409, "code", `"has_schedule"`)
			s.renew()
			stripetest.Equal(s, "the end of the last period", s.inStripe().PeriodEnd, term)
			s.post("cancel", "").Expect(s, 200)
			s.post("resume", "").Expect(s, 409, "code", `"has_schedule"`)
			s.putAsPreviewed("pro", `"quantity": 1`).Expect(s, 200, "resumes", "false")
			stripetest.Equal(s, "cancel_at in Stripe", s.inStripe().CancelAt, term)
		},
		"for a single period": func(s *shop) {
			started := sim.Must(s.Stripe.Subscribe(sim.Order{Price: "price_pro_year", Flexible: s.flexible, Metadata: sim.Metadata{"user_id": s.user}}))
			s.id = sim.Must(s.Stripe.CancelAt(started.ID, started.PeriodEnd)).ID
			s.Deliver()
			s.halfway()
			s.post("resume", "").Expect(s, 409, "code", `"has_schedule"`)
			stripetest.Equal(s, "cancel_at in Stripe", s.inStripe().CancelAt, started.PeriodEnd)
		},
		"but not a cancellation in the portal": func(s *shop) {
			started := s.subscribe(sim.Order{Price: "price_pro"})
			s.halfway()
			if s.flexible {
				sim.Must(s.Stripe.CancelAt(s.id, started.PeriodEnd))
			} else {
				sim.Must(s.Stripe.CancelAtPeriodEnd(s.id))
			}
			s.Stripe.Advance(time.Minute)
			resumes(s)
		},
	})
}

// secondPeriodEnd is for a monthly plan. A day that a month lacks falls on its last.
func (s *shop) secondPeriodEnd() time.Time {
	start := s.inStripe().PeriodStart
	end := start.AddDate(0, 2, 0)
	if end.Day() != start.Day() {
		return end.AddDate(0, 0, -end.Day())
	}
	return end
}

func TestWhatIsCanceled(t *testing.T) {
	run(t, sim.Basil, map[string]func(*shop){
		"each answer is current, also within one second": func(s *shop) {
			end := stamp(s.subscribe(sim.Order{Price: "price_pro"}).PeriodEnd)
			for range 2 {
				ask(s.pawl, http.MethodPost, s.path("cancel"), "").Expect(s, 200, "cancel_at", end)
				ask(s.pawl, http.MethodPost, s.path("resume"), "").Expect(s, 200, "cancel_at", "null")
			}
		},
		"of two plans, only the one that is named": func(s *shop) {
			s.subscribe(sim.Order{Price: "price_pro"})
			second := s.subscribe(sim.Order{Price: "price_basic"})
			s.post("cancel", `{"at": "now"}`).Expect(s, 409, "code", `"several_subscriptions"`)
			for range 2 {
				s.post("cancel", `{"at": "now", "subscription_id": "`+s.id+`"}`).Expect(s, 200, "plan", `"basic"`, "subscription_id", strconv.Quote(second.ID))
			}
		},
		"a paused subscription ends at once": func(s *shop) {
			sim.Must(s.Stripe.EndPeriod(s.subscribe(sim.Order{Price: "price_pro", TrialDays: 7, NoCard: true}).ID))
			s.post("cancel", "").Expect(s, 200, "status", `"canceled"`)
		},
		"not one that has passed to another user": func(s *shop) {
			sim.Must(s.Stripe.SetMetadata(s.subscribe(sim.Order{Price: "price_pro"}).ID, sim.Metadata{"user_id": "heir"}))
			s.post("cancel", `{"at": "now"}`).Expect(s, 404, "code", `"no_subscription"`)
			stripetest.Equal(s, "the status", s.inStripe().Status, sim.Active)
		},
		"a guest may cancel, and may not spend the payer's money": func(s *shop) {
			payer := s.Stripe.AddCustomer(sim.Customer{Metadata: sim.Metadata{"user_id": "payer"}})
			s.subscribe(sim.Order{Price: "price_basic", Customer: payer.ID})
			s.put("pro", "").Expect(s, 409, "code", `"not_customer_owner"`)
			s.post("cancel", "").Expect(s, 200)
			s.post("resume", "").Expect(s, 409, "code", `"not_customer_owner"`)
			s.wantCharges(1)
		},
		"a refusal is passed on": func(s *shop) {
			s.subscribe(sim.Order{Price: "price_pro"})
			s.Server.Forbid(sim.UpdateSubscription)
			s.post("cancel", "").Expect(s, 502, "code", `"stripe_refused"`)
		},
	})
}

func TestComingBack(t *testing.T) {
	inBothModes(t, map[string]func(*shop){
		"a paid upgrade resumes": func(s *shop) {
			s.subscribe(sim.Order{Price: "price_basic"})
			s.post("cancel", "").Expect(s, 200)
			s.putAsPreviewed("pro", `"quantity": 1`).Expect(s, 200, "resumes", "true")
			stripetest.Equal(s, "the renewal", s.renew(), 2000)
			s.WantPlan(s.user, "pro")
		},
		"the portal is not asked to sell an upgrade that would be lost": func(s *shop) {
			s.subscribe(sim.Order{Price: "price_basic"})
			s.checkOut("pro").Expect(s, 200)
			s.post("cancel", "").Expect(s, 200)
			s.checkOut("pro").Expect(s, 200)
			visits := s.Stripe.PortalSessions()
			stripetest.Equal(s, "the price to confirm, before and after", [2]string{visits[0].Change.Price, visits[1].Change.Price}, [2]string{"price_pro", ""})
		},
		"a declined upgrade, a downgrade and an unbilled change do not": func(s *shop) {
			end := stamp(s.subscribe(sim.Order{Price: "price_team"}).PeriodEnd)
			s.post("cancel", "").Expect(s, 200)
			s.decline()
			s.put("pro", "").Expect(s, 402, "code", `"payment_declined"`)
			s.put("basic", `{"preview": true}`).Expect(s, 200, "resumes", "false")
			s.put("basic", "").Expect(s, 200, "cancel_at", end)
			s.put("pro", `{"bill": "none"}`).Expect(s, 200, "cancel_at", end)
			s.put("basic", `{"at": "period_end"}`).Expect(s, 409, "code", `"set_to_cancel"`)
		},
		"a cancellation withdraws a change that waits for payment": func(s *shop) {
			s.subscribe(sim.Order{Price: "price_basic"})
			s.decline()
			s.put("pro", "").Expect(s, 402, "code", `"payment_pending"`)
			s.post("cancel", "").Expect(s, 200)
			stripetest.Equal(s, "its invoice", s.latestInvoice().Status, sim.InvoiceVoid)
		},
		"a paused subscription runs again once it is paid for": func(s *shop) {
			s.Stripe.SetTime(s.subscribe(sim.Order{Price: "price_pro", TrialDays: 7, NoCard: true}).TrialEnd)
			sim.Must(s.Stripe.EndPeriod(s.id))
			s.Stripe.Advance(time.Minute)
			s.decline()
			for range 2 {
				s.post("resume", "").Expect(s, 402, "code", `"payment_pending"`)
			}
			stripetest.Equal(s, "invoices, with the trial's", len(s.inStripe().Invoices), 2)
			sim.Must(s.Stripe.VoidInvoice(s.inStripe().LatestInvoice))
			sim.Must(s.Stripe.SetDeclining(s.inStripe().Customer, false))
			s.Server.LoseReply(sim.PayInvoice, sim.Always)
			for range 2 {
				s.post("resume", "").Expect(s, 200, "has_access", "true")
			}
			stripetest.Equal(s, "the status", s.inStripe().Status, sim.Active)
			s.wantCharges(1)
		},
	})
}
