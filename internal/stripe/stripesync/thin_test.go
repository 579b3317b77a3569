package stripesync_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"

	"github.com/pawl/pawl/internal/app/billingpage"
	"github.com/pawl/pawl/internal/billing/notices"
	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
	sim "github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/testkit/stripetest"
)

const day = 24 * time.Hour

// twins are two databases that follow one account: one by snapshots, and one by thin events.
type twins struct {
	*sim.Account
	snapshots, thin *stripetest.World
	user            string
}

func newTwins(t *testing.T) twins {
	snapshots := stripetest.New(t)
	snapshots.SellEverything()
	thin := stripetest.New(t)
	thin.SellEverything()
	thin.Stripe = snapshots.Stripe
	thin.Server = snapshots.Server
	thin.Syncer = thin.NewSyncer(thin.Stripe.APIKey())
	for _, w := range []*stripetest.World{snapshots, thin} {
		sim.Must(notices.SetURLs(w.Ctx, w.Pool, []string{"http://app.test/notices"}))
	}
	return twins{Account: snapshots.Stripe, snapshots: snapshots, thin: thin}
}

func (c twins) subscribe(order sim.Order) sim.Subscription {
	order.Metadata = sim.Metadata{"user_id": c.user}
	s := sim.Must(c.Subscribe(order))
	c.deliver()
	return s
}

// reachRenewal moves to the end of the period, and returns the draft of the next one's invoice.
func (c twins) reachRenewal(s sim.Subscription) (invoice string) {
	c.SetTime(s.PeriodEnd)
	invoice = sim.Must(c.EndPeriod(s.ID)).LatestInvoice
	c.deliver()
	c.Advance(time.Hour)
	return invoice
}

// deliver sends the events so far to both databases. The thin ones are fetched a little later.
func (c twins) deliver() {
	events := c.TakeEvents()
	c.Advance(5 * time.Second)
	for _, w := range []*stripetest.World{c.snapshots, c.thin} {
		w.Exec("CREATE OR REPLACE FUNCTION pawl.now() RETURNS timestamptz LANGUAGE sql STABLE RETURN '" + c.Now().Format(time.RFC3339) + "'::timestamptz")
		var bodies [][]byte
		for _, event := range events {
			event.Format.Thin = w == c.thin
			bodies = append(bodies, event.Payload())
		}
		sim.Must(w.Writer.ApplyEvents(w.Ctx, store.SourceWebhook, bodies))
		fetchAll(w)
		w.Check(notices.TellOverdue(w.Ctx, w.Pool))
	}
}

// expect delivers, and checks that both databases show the same, which is summed up as
// "plan (reason), the number of invoices to pay; the open findings; the payment notices so far".
func (c twins) expect(want string) {
	w := c.snapshots
	w.Helper()
	c.deliver()
	summary, bySnapshots := c.shown(c.snapshots)
	_, byThinEvents := c.shown(c.thin)
	stripetest.Equal(w, c.user, summary, want)
	if byThinEvents != bySnapshots {
		w.Errorf("%s, at %q:\nthin events give %s\nsnapshots give   %s", c.user, want, byThinEvents, bySnapshots)
	}
}

func (c twins) shown(w *stripetest.World) (summary, whole string) {
	page := sim.Must(billingpage.Read(w.Ctx, db.New(w.Pool), sim.Must(policy.Load(w.Ctx, w.Pool)), c.user))
	var findings, types, told string
	w.Check(w.Pool.QueryRow(w.Ctx, `
		SELECT (SELECT coalesce(string_agg(kind, ' ' ORDER BY kind), '-') FROM pawl.findings WHERE user_id = $1),
		       coalesce(string_agg(type, ' ' ORDER BY number) FILTER (WHERE type IN ('payment.failed', 'payment.recovered')), '-'),
		       coalesce(string_agg(id || type || data, ' ' ORDER BY type, data ->> 'at', number), '')
		FROM pawl.notices WHERE user_id = $1 AND type <> 'entitlement.changed'`, c.user).Scan(&findings, &types, &told))
	links := 0
	for _, invoice := range page.UnpaidInvoices {
		if invoice.PayURL != nil && strings.Contains(told, *invoice.PayURL) {
			links++
		}
	}
	summary = fmt.Sprintf("%s (%s), %d to pay; %s; %s", *page.Plan, page.Reason, links, findings, strings.ReplaceAll(types, "payment.", ""))
	return summary, fmt.Sprintf("%s %s %s", sim.Must(json.Marshal(page)), findings, told)
}

// transfers checks the notices so far of money that came or went back, each as its type, its amount and its metadata's order.
func (c twins) transfers(want string) {
	w := c.snapshots
	w.Helper()
	var got string
	w.Check(w.Pool.QueryRow(w.Ctx, `
		SELECT coalesce(string_agg(concat_ws(' ', substr(type, 9), data ->> 'amount', data -> 'metadata' ->> 'order'), ', ' ORDER BY number), '')
		FROM pawl.notices WHERE user_id = $1 AND type IN ('payment.succeeded', 'payment.refunded')`, c.user).Scan(&got))
	stripetest.Equal(w, c.user, got, want)
}

var thinStories = map[string]func(twins){
	"a payment and two refunds": func(c twins) {
		s := sim.Must(c.Subscribe(sim.Order{Price: "price_pro", Metadata: sim.Metadata{"user_id": c.user, "order": "A7"}}))
		c.expect("pro (active), 0 to pay; -; -")
		sim.Must(c.Refund(c.Invoice(s.LatestInvoice).Charge, 300))
		c.Advance(time.Second)
		sim.Must(c.Refund(c.Invoice(s.LatestInvoice).Charge, 200))
		c.expect("pro (active), 0 to pay; -; -")
		c.transfers("succeeded 2000 A7, refunded 300 A7, refunded 200 A7")
	},
	"a coupon whose terms no event spells out": func(c twins) {
		c.SetFormat(sim.Format{Shape: sim.Basil})
		c.subscribe(sim.Order{Price: "price_pro", Coupon: c.AddCoupon(sim.Coupon{PercentOff: 25}).ID})
		c.expect("pro (active), 0 to pay; -; -")
		if _, page := c.shown(c.snapshots); gjson.Get(page, "subscription.next_payment.amount").Int() != 1500 {
			c.snapshots.Errorf("want a next payment of 1500 in %s", page)
		}
	},
	"3-D Secure": func(c twins) {
		invoice := c.reachRenewal(c.subscribe(sim.Order{Price: "price_pro"}))
		sim.Must(c.RequireAction(invoice))
		c.expect("pro (grace), 1 to pay; -; failed")
		sim.Must(c.PayInvoice(invoice))
		c.expect("pro (active), 0 to pay; -; failed recovered")
	},
	"a debit that fails after ten days": func(c twins) {
		invoice := c.reachRenewal(c.subscribe(sim.Order{Price: "price_pro"}))
		sim.Must(c.DebitInvoice(invoice))
		c.expect("pro (active), 0 to pay; -; -")
		c.Advance(10 * day)
		c.SetDunning(sim.Dunning{Then: sim.PastDue})
		sim.Must(c.FailInvoice(invoice))
		c.expect("pro (grace), 1 to pay; -; failed")
	},
	"a card that fails twice": func(c twins) {
		invoice := c.reachRenewal(c.subscribe(sim.Order{Price: "price_pro"}))
		c.SetDunning(sim.Dunning{Retries: []time.Duration{3 * day, 5 * day}})
		sim.Must(c.FailInvoice(invoice))
		c.expect("pro (grace), 1 to pay; -; failed")
		c.SetTime(c.Invoice(invoice).NextAttempt)
		sim.Must(c.FailInvoice(invoice))
		c.expect("pro (grace), 1 to pay; -; failed failed")
	},
	"an emailed invoice that is paid late, and sent back": func(c twins) {
		s := c.subscribe(sim.Order{Price: "price_pro_year", DaysUntilDue: 14})
		sim.Must(c.FinalizeInvoice(s.LatestInvoice))
		c.expect("pro (active), 0 to pay; -; -")
		c.Advance(14*day + time.Hour)
		sim.Must(c.MissDueDate(s.LatestInvoice))
		c.expect("pro (grace), 1 to pay; -; failed")
		sim.Must(c.PayOutOfBand(s.LatestInvoice))
		c.expect("pro (active), 0 to pay; -; failed recovered")
		sim.Must(c.IssueCreditNote(sim.CreditNote{Invoice: s.LatestInvoice, OutOfBand: 5000}))
		c.expect("pro (active), 0 to pay; -; failed recovered")
		sim.Must(c.IssueCreditNote(sim.CreditNote{Invoice: s.LatestInvoice, OutOfBand: 15000}))
		c.expect("free (revoked), 0 to pay; revoked_but_billing; failed recovered")
		c.transfers("refunded 5000, refunded 15000")
	},
	"no address for the tax": func(c twins) {
		invoice := c.reachRenewal(c.subscribe(sim.Order{Price: "price_pro"}))
		sim.Must(c.FailFinalization(invoice))
		c.expect("pro (active), 0 to pay; invoice_not_finalized; -")
		sim.Must(c.PayInvoice(invoice))
		c.expect("pro (active), 0 to pay; -; -")
	},
	"a dispute that is won on appeal": func(c twins) {
		s := c.subscribe(sim.Order{Price: "price_pro"})
		dispute := sim.Must(c.OpenDispute(c.Invoice(s.LatestInvoice).Charge)).ID
		c.expect("pro (active), 0 to pay; dispute_open; -")
		sim.Must(c.CloseDispute(dispute, sim.DisputeLost))
		c.expect("free (revoked), 0 to pay; revoked_but_billing; -")
		sim.Must(c.MoveDispute(dispute, sim.DisputeAppealOpen))
		c.expect("free (revoked), 0 to pay; revoked_but_billing; -")
		sim.Must(c.CloseDispute(dispute, sim.DisputeWon))
		c.expect("pro (active), 0 to pay; -; -")
	},
	"a scheduled downgrade": func(c twins) {
		sim.Must(c.ScheduleChange(c.subscribe(sim.Order{Price: "price_pro"}).ID, sim.Change{Price: "price_basic"}))
		c.expect("pro (active), 0 to pay; -; -")
	},
	"a pass from a Payment Link": func(c twins) {
		session := sim.Must(c.OpenCheckout(sim.CheckoutParams{Order: sim.Order{Price: "price_pass"}, ClientReferenceID: c.user, PaymentLink: "plink_1"}))
		c.Advance(10 * time.Minute)
		sim.Must(c.PayCheckout(session.ID))
		c.expect("pass (purchase), 0 to pay; -; -")
		c.transfers(fmt.Sprint("succeeded ", c.Price("price_pass").Amount))
	},
}

func TestThinEventsGiveWhatSnapshotsDo(t *testing.T) {
	t.Parallel()
	c := newTwins(t)
	for user, story := range thinStories {
		c.user = user
		story(c)
	}
}
