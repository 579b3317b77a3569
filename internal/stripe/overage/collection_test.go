package overage_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/pawl/pawl/internal/billing/rules"
	sim "github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/stripe/stripesync"
	"github.com/pawl/pawl/internal/testkit/stripetest"
)

// oweUsage leaves Ann with 60 cents of usage on the meter.
func (s *shop) oweUsage() sim.Subscription {
	started := s.subscribe("ann")
	s.use("ann", 130)
	s.sendAfter(5 * time.Minute)
	return started
}

func (s *shop) cancelNow() {
	s.Helper()
	s.call(http.MethodPost, "/v1/users/ann/subscription/cancel", `{"at": "now"}`).Expect(s, 200, "status", `"canceled"`)
}

func (s *shop) letStripeRun(d time.Duration) {
	s.Stripe.Advance(d)
	s.Stripe.RunDue()
	s.pass(time.Minute)
}

func (s *shop) lastInvoice() sim.Invoice {
	return s.Stripe.Invoice(s.Stripe.Subscription("sub_ann").LatestInvoice)
}

// wantUncollected expects a finding that names Ann's last invoice, until that is paid.
func (s *shop) wantUncollected() {
	s.Helper()
	s.letStripeRun(2 * time.Hour)
	s.wantFinding(rules.CollectionStopped, "not collecting the invoice "+s.lastInvoice().ID+" of sub_ann")
	sim.Must(s.Stripe.PayInvoice(s.lastInvoice().ID))
	s.pass(time.Minute)
	s.wantFinding(rules.CollectionStopped, "")
}

func TestBilledUsageIsCollectedOrTold(t *testing.T) {
	tell(t, map[string]func(*shop){
		"Pawl's cancellation collects a last invoice that Stripe would hold": func(s *shop) {
			s.Stripe.SetQuirks(sim.LastInvoicesAreHeld)
			s.oweUsage()
			s.cancelNow()
			s.wantFinding(rules.CollectionStopped, "")
			s.letStripeRun(2 * time.Hour)
			stripetest.Equal(s, "the cents collected", s.Stripe.CashKept(s.lastInvoice().ID), 60)
		},
		"the call after the cancellation is never made": func(s *shop) {
			s.Stripe.SetQuirks(sim.LastInvoicesAreHeld)
			s.oweUsage()
			s.Server.Unavailable(sim.UpdateInvoice, sim.Always)
			s.cancelNow()
			s.wantUncollected()
		},
		"invoices cannot be read, and the cancellation goes ahead": func(s *shop) {
			s.Stripe.SetQuirks(sim.LastInvoicesAreHeld)
			s.oweUsage()
			s.Server.Forbid(sim.ListInvoices)
			s.cancelNow()
			_, err := s.Reconcile(s.Ctx, stripesync.ReconcileOptions{})
			s.WantError(err, "permissions")
			s.Server.Heal()
			s.wantUncollected()
		},
		"a cancellation at the period's end": func(s *shop) {
			s.Stripe.SetQuirks(sim.LastInvoicesAreHeld)
			end := s.oweUsage().PeriodEnd
			sim.Must(s.Stripe.CancelAtPeriodEnd("sub_ann"))
			s.Stripe.SetTime(end)
			s.wantUncollected()
		},
		"a cancellation elsewhere while the renewal is a draft": func(s *shop) {
			s.Stripe.SetTime(s.oweUsage().PeriodEnd)
			s.letStripeRun(time.Minute)
			s.wantFinding(rules.CollectionStopped, "")
			sim.Must(s.Stripe.Cancel("sub_ann"))
			s.wantUncollected()
		},
		"a last invoice that needs 3-D Secure": func(s *shop) {
			s.Stripe.SetQuirks(sim.LastInvoicesAreHeld)
			s.oweUsage()
			s.cancelNow()
			sim.Must(s.Stripe.RequireAction(s.lastInvoice().ID))
			s.wantFinding(rules.CollectionStopped, "")
			s.pass(14 * day)
			s.wantUncollected()
		},
		"an unpaid fee in advance goes with its subscription": func(s *shop) {
			s.Stripe.SetTime(s.subscribe("ann").PeriodEnd)
			renewal := sim.Must(s.Stripe.FailRenewal("sub_ann")).LatestInvoice
			s.pass(time.Hour)
			s.cancelNow()
			stripetest.Equal(s, "its collection is off", s.Stripe.Invoice(renewal).Held, true)
			s.wantFinding(rules.CollectionStopped, "")
		},
		"another subscription's end stops the retries": func(s *shop) {
			s.Stripe.SetQuirks(sim.CancelingStopsAllRetries)
			started := s.subscribe("ann")
			other := sim.Must(s.Stripe.Subscribe(sim.Order{Price: "price_pro_year", Customer: started.Customer}))
			s.Stripe.SetTime(started.PeriodEnd)
			sim.Must(s.Stripe.FailRenewal("sub_ann"))
			s.pass(time.Hour)
			s.wantFinding(rules.CollectionStopped, "")
			sim.Must(s.Stripe.Cancel(other.ID))
			s.wantUncollected()
		},
	})
}
