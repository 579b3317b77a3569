package overage_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/pawl/pawl/internal/db"
	sim "github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/stripe/overage"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/stripetest"
)

func (s *shop) reportAge() time.Duration {
	registry := prometheus.NewRegistry()
	registry.MustRegister(overage.Gauge(db.New(s.Pool)))
	return time.Duration(sim.Must(registry.Gather())[0].Metric[0].Gauge.GetValue()) * time.Second
}

func TestNeverTwiceAndNeverSilentlyShort(t *testing.T) {
	tell(t, map[string]func(*shop){
		"replies are lost, and Stripe limits the rate": func(s *shop) {
			s.subscribe("ann")
			s.use("ann", 130)
			s.Server.LoseReply(sim.CreateMeterEvent, sim.Always)
			s.sendAfter(5 * time.Minute)
			s.Server.Heal()
			s.use("ann", 4)
			s.Server.RateLimit(sim.CreateMeterEvent, 4)
			s.sendAfter(5 * time.Minute)
			s.sendAfter(time.Minute)
			s.wantEvents("sub_ann", "[30 4]")
			stripetest.Equal(s, "the reports' age", s.reportAge(), 0)
			s.wantMismatch("")
		},
		"Stripe takes a report, fails, and is down for two days": func(s *shop) {
			s.subscribe("ann")
			s.use("ann", 130)
			s.Server.FailAfterWork(sim.CreateMeterEvent, 1)
			s.Server.Unavailable(sim.CreateMeterEvent, sim.Always)
			s.sendAfter(5 * time.Minute)
			s.use("ann", 30)
			s.sendAfter(12 * time.Hour)
			s.use("ann", -7)
			s.pass(36 * time.Hour)
			stripetest.Equal(s, "the reports' age in days", s.reportAge()/day, 2)
			s.wantMismatch("holds 30 units, 23 fewer than the 53")
			s.Server.Heal()
			s.sendAfter(0)
			s.wantEvents("sub_ann", "[30 30 -7]")
			s.wantMismatch("")
		},
		"an old report arrives just now, and the summary lags": func(s *shop) {
			s.subscribe("ann")
			s.use("ann", 130)
			s.Stripe.SetSummaryLag(10 * time.Minute)
			s.Server.FailAfterWork(sim.CreateMeterEvent, 1)
			s.sendAfter(2 * day)
			s.sendAfter(time.Minute)
			s.wantEvents("sub_ann", "[30]")
			stripetest.Equal(s, "the reports' age", s.reportAge(), 0)
			s.wantMismatchNow("")
		},
		"a restore reopens a report":              func(s *shop) { s.reopen(s.backUp, time.Hour) },
		"a failover reopens a report":             func(s *shop) { s.reopen(s.stallStandby, time.Hour) },
		"a restore reopens one that is forgotten": func(s *shop) { s.reopen(s.backUp, 2*day) },
		"a restore loses all reports, with the free tier's": func(s *shop) {
			s.subscribe("ann", onTeam)
			s.use("ann", 1000)
			restore := s.backUp()
			s.use("ann", 40)
			s.sendAfter(5 * time.Minute)
			s.pass(2 * day)
			restore()
			s.wantMismatch("holds 1040 units, 1040 more than the 0")
			s.use("ann", 3)
			s.sendAfter(5 * time.Minute)
			s.wantEvents("sub_ann", "[1000 40 3]")
			s.wantMismatch("holds 1043 units, 40 more than the 1003")
		},
		"a report comes after its invoice, and retention does not hide that": func(s *shop) {
			s.subscribe("ann")
			s.use("ann", 130)
			s.renew("sub_ann")
			s.sendAfter(0)
			sim.Must(db.New(s.Pool).PruneUsageReports(s.Ctx, s.Stripe.Now(), 100))
			s.wantMismatch("The invoices bill 0 units, 30 fewer than the 30")
		},
		"a use slips in while a change carries the usage over as an amount": func(s *shop) {
			s.subscribe("ann", func(o *sim.Order) { o.Flexible = false })
			s.use("ann", 130)
			change := func() error {
				s.change("team", `{}`)
				return nil
			}
			s.Check(s.During(sim.UpdateSubscription, change, func() { s.Exec("SELECT pawl.consume('ann', 'tokens', 4)") }))
			s.sendAfter(5 * time.Minute)
			s.renew("sub_ann")
			s.wantMismatch("The invoices bill 30 units, 4 fewer than the 34")
		},
		"a report is too old for Stripe": func(s *shop) {
			s.subscribe("ann")
			s.use("ann", 130)
			s.sendAfter(36 * day)
			stripetest.Equal(s, "the reports' age", s.reportAge(), 0)
			s.wantMismatch("holds 0 units, 30 fewer than the 30")
		},
		"a price that cannot be billed and a deleted customer hold up nobody else": func(s *shop) {
			s.subscribe("ann")
			s.subscribe("bob", onTeam)
			gone := s.subscribe("cy").Customer
			s.use("ann", 110)
			s.use("bob", 1020)
			s.use("cy", 130)
			s.Stripe.SetPrice(sim.Price{ID: "price_team_tokens", Meter: s.Stripe.AddMeter(sim.Meter{Inactive: true}).ID})
			sim.Must(s.Stripe.DeleteCustomer(gone))
			s.sendAfter(day)
			s.wantEvents("sub_ann", "[10]")
			stripetest.Equal(s, "reports that wait", s.Count("pawl.usage_reports WHERE sent_at IS NULL AND problem LIKE '%deactivated'"), 1)
			stripetest.Equal(s, "reports that are given up", s.Count("pawl.usage_reports WHERE abandoned"), 1)
			s.wantMismatch("counted 20 units, and cannot compare them")
			s.wantMismatch("counted 30 units, and cannot compare them")
		},
		"an invoice's usage is beyond the lines that come with it": func(s *shop) {
			s.subscribe("ann")
			s.use("ann", 130)
			s.sendAfter(5 * time.Minute)
			s.renew("sub_ann")
			s.Server.CutLists(1)
			s.wantMismatch("")
			stripetest.Equal(s, "reports that are read again", s.Count("pawl.usage_reports WHERE NOT audited"), 0)
		},
		"Stripe keeps failing for one customer, and the others are compared": func(s *shop) {
			s.subscribe("ann")
			s.subscribe("bob")
			s.use("ann", 130)
			s.call(http.MethodPost, "/v1/users/ann/subscription/cancel", `{"at": "now"}`).Expect(s, 200)
			s.use("bob", 107)
			s.pass(time.Hour)
			// Only Ann's period is over, so only her invoices are asked for.
			s.Server.Fail(sim.ListInvoices, sim.Always)
			findings := sim.Must(s.reporter.Audit(s.Ctx))
			if len(findings) != 2 {
				s.Fatalf("want a finding for each, got %v", findings)
			}
			stripetest.Equal(s, findings[0].Detail, strings.Contains(findings[0].Detail, "counted 30 units, and cannot compare them"), true)
			stripetest.Equal(s, findings[1].Detail, strings.Contains(findings[1].Detail, "holds 0 units, 7 fewer"), true)
			s.Server.Heal()
			s.sendAfter(0)
			s.wantMismatch("")
		},
		"an outage is no finding for each customer": func(s *shop) {
			for i := range 21 {
				s.subscribe(fmt.Sprint("user", i))
			}
			s.Server.Fail(sim.ListMeterSummaries, sim.Always)
			_, err := s.reporter.Audit(s.Ctx)
			s.WantError(err, "with 500")
		},
		"a call that hangs and a transaction that lasts hold up nobody else": func(s *shop) {
			for _, user := range []string{"ann", "bob", "cy"} {
				s.subscribe(user)
			}
			s.use("cy", 101)
			slow := sim.Must(s.Pool.Begin(s.Ctx))
			sim.Must(slow.Exec(s.Ctx, "SELECT pawl.consume('cy', 'tokens', 1)"))
			s.use("ann", 110)
			s.pass(5 * time.Minute)
			s.Check(s.During(sim.CreateMeterEvent, func() error { return s.reporter.SendDue(s.Ctx) }, func() {
				s.use("bob", 120)
				s.pass(5 * time.Minute)
				pawltest.Eventually(s, "Bob's report", func() bool { return s.Count("pawl.usage_reports WHERE user_id = 'bob' AND sent_at IS NOT NULL") == 1 })
			}))
			s.Check(slow.Commit(s.Ctx))
			s.sendAfter(0)
			s.wantEvents("sub_cy", "[2]")
		},
	})
}

// reopen has a report grow and go to Stripe after a backup, which is restored after a while.
func (s *shop) reopen(backUp func() (goBack func()), after time.Duration) {
	s.subscribe("ann")
	s.use("ann", 110)
	restore := backUp()
	s.use("ann", 5)
	s.sendAfter(5 * time.Minute)
	s.pass(after)
	restore()
	s.use("ann", 2)
	s.sendAfter(5 * time.Minute)
	s.wantEvents("sub_ann", "[15 2]")
	s.wantMismatch("holds 17 units, 5 more than the 12")
}
