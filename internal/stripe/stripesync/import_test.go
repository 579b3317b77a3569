package stripesync_test

import (
	"context"
	"testing"
	"time"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/stripe/stripesync"
	"github.com/pawl/pawl/internal/testkit/stripetest"
	"github.com/pawl/pawl/schema"
)

func TestImportFindsOwnersWhereverTheyAreNamed(t *testing.T) {
	stripetest.InBothShapes(t, func(w *stripetest.World) {
		w.Subscribe("a", "ann", "price_pro")
		customer := w.Stripe.AddCustomer(stripesim.Customer{Metadata: stripesim.Metadata{"user_id": "bob"}})
		stripesim.Must(w.Stripe.Subscribe(stripesim.Order{Customer: customer.ID, Price: "price_basic", TrialDays: 14}))
		buy := func(user string, order stripesim.Order) string {
			return stripesim.Must(w.Stripe.PayCheckout(stripesim.Must(w.Stripe.OpenCheckout(stripesim.CheckoutParams{Order: order, ClientReferenceID: user})).ID)).Subscription
		}
		buy("cat", stripesim.Order{Price: "price_pro"})
		stripesim.Must(w.Stripe.Cancel(buy("dan", stripesim.Order{Price: "price_pro"})))
		buy("eve", stripesim.Order{Price: "price_pro", TestClock: true})
		w.Stripe.SetTime(w.Subscribe("f", "fay", "price_pro").PeriodEnd)
		failing := w.Stripe.Invoice(stripesim.Must(w.Stripe.FailRenewal("sub_f")).LatestInvoice)
		w.Lose()

		planned := stripesim.Must(w.Import(w.Ctx, stripesync.ImportOptions{DryRun: true}))
		stripetest.Equal(w, "dry run", planned, stripesync.ImportReport{DryRun: true, Subscriptions: 5, New: 5, Live: 3, Unnamed: 1, Checkouts: 3, Customers: 1})
		for _, table := range []string{"stripe_events", "subscriptions", "customers", "import_position"} {
			stripetest.Equal(w, table+" after a dry run", w.Count("pawl."+table), 0)
		}

		stripetest.Equal(w, "report", stripesim.Must(w.Import(w.Ctx, stripesync.ImportOptions{})), stripesync.ImportReport{Subscriptions: 5, New: 5, Live: 3, Unnamed: 1, Checkouts: 2, Customers: 1})
		for user, plan := range map[string]string{"ann": "pro", "bob": "basic", "cat": "pro", "dan": "", "eve": "", "fay": "pro"} {
			w.WantPlan(user, plan)
		}
		stripetest.Equal(w, "the end of grace", *w.Entitlement("fay").AccessUntil, failing.NextAttempt.Add(24*time.Hour))
		stripetest.Equal(w, "changes from elsewhere", w.Count("pawl.changes WHERE id > 0 AND source <> 'import'"), 0)
		stripetest.Equal(w, "findings and fetches", w.Count("pawl.findings")+w.Count("pawl.fetches"), 0)

		changes := w.Count("pawl.changes")
		w.Stripe.Advance(time.Minute)
		stripetest.Equal(w, "new the second time", stripesim.Must(w.Import(w.Ctx, stripesync.ImportOptions{})).New, 0)
		stripetest.Equal(w, "changes after a second import", w.Count("pawl.changes"), changes)
	})
}

func TestImportKnowsWhatWentBack(t *testing.T) { stripetest.InBothShapes(t, importKnowsWhatWentBack) }

func importKnowsWhatWentBack(w *stripetest.World) {
	for _, user := range []string{"refunded", "partly", "lost", "won", "upgraded"} {
		w.Subscribe(user, user, "price_basic")
	}
	stripesim.Must(w.Stripe.Refund(w.LatestCharge("sub_refunded"), 0))
	stripesim.Must(w.Stripe.Refund(w.LatestCharge("sub_partly"), 100))
	stripesim.Must(w.Stripe.CloseDispute(stripesim.Must(w.Stripe.OpenDispute(w.LatestCharge("sub_lost"))).ID, stripesim.DisputeLost))
	stripesim.Must(w.Stripe.CloseDispute(stripesim.Must(w.Stripe.OpenDispute(w.LatestCharge("sub_won"))).ID, stripesim.DisputeWon))
	w.Stripe.Advance(time.Minute)
	stripesim.Must(w.Stripe.ChangePlan("sub_upgraded", stripesim.Change{Price: "price_pro", Proration: stripesim.InvoiceNow}))
	stripesim.Must(w.Stripe.Refund(w.LatestCharge("sub_upgraded"), 0))
	w.Lose()

	stripetest.Equal(w, "live", stripesim.Must(w.Import(w.Ctx, stripesync.ImportOptions{})).Live, 3)
	for user, plan := range map[string]string{"refunded": "", "partly": "basic", "lost": "", "won": "basic", "upgraded": "pro"} {
		w.WantPlan(user, plan)
	}
	stripetest.Equal(w, "reason", w.Entitlement("refunded").Reason, rules.ReasonRevoked)
}

func TestImportCarriesOnWithListCallsAlone(t *testing.T) {
	t.Parallel()
	w := stripetest.New(t)
	w.SubscribeMany(230)
	w.Lose()
	stopAfterAPage := func(options stripesync.ImportOptions) stripesync.ImportReport {
		ctx, stop := context.WithCancel(w.Ctx)
		defer stop()
		options.Progress = func(int) { stop() }
		report, err := w.Import(ctx, options)
		w.WantError(err, "broke off after 100")
		return report
	}
	stopAfterAPage(stripesync.ImportOptions{})
	stripetest.Equal(t, "restarted", stopAfterAPage(stripesync.ImportOptions{Restart: true}), stripesync.ImportReport{Subscriptions: 100, Live: 100})

	stripetest.Equal(t, "resumed", stripesim.Must(w.Import(w.Ctx, stripesync.ImportOptions{})), stripesync.ImportReport{Resumed: true, Subscriptions: 130, New: 130, Live: 130})
	stripetest.Equal(t, "users with access", w.Count("pawl.entitlements WHERE has_access"), 230)
	stripetest.Equal(t, "pages of subscriptions", w.Server.Calls(stripesim.ListSubscriptions), 4)
	stripetest.Equal(t, "calls", w.Server.Calls(stripesim.AnyRoute), 8)
	stripetest.Equal(t, "positions left", w.Count("pawl.import_position"), 0)
}

func TestImportLosesToNewerWebhooks(t *testing.T) {
	t.Parallel()
	w := stripetest.New(t)
	w.Subscribe("a", "ann", "price_basic")
	w.Subscribe("b", "bob", "price_basic")
	w.Subscribe("c", "cat", "price_basic")
	w.Lose()
	w.Check(w.During(stripesim.ListSubscriptions, func() error {
		_, err := w.Import(w.Ctx, stripesync.ImportOptions{})
		return err
	}, func() {
		stripesim.Must(w.Stripe.ChangePlan("sub_a", stripesim.Change{Price: "price_pro"}))
		stripesim.Must(w.Stripe.Cancel("sub_b"))
		w.Deliver()
	}))
	w.WantPlan("ann", "pro")
	w.WantPlan("bob", "")
	w.WantPlan("cat", "basic")
	stripetest.Equal(t, "stale snapshots", w.Count("pawl.stripe_events WHERE source = 'import' AND outcome = 'stale'"), 2)
}

func TestCatchUpAppliesWhatNeverCame(t *testing.T) {
	t.Parallel()
	w := stripetest.New(t)
	w.Subscribe("old", "olga", "price_pro")
	w.Stripe.Advance(time.Minute)
	since := w.Stripe.Now()
	w.SubscribeMany(30)
	w.Stripe.Advance(time.Minute)
	stripesim.Must(w.Stripe.Cancel("sub_0"))
	stripesim.Must(w.Stripe.Refund(w.LatestCharge("sub_1"), 0))

	// Each subscription has five events that Pawl reads and an invoice.finalized with no due date,
	// a refund has two, and the first snapshot of sub_0 comes after its last.
	stripetest.Equal(t, "report", stripesim.Must(w.CatchUp(w.Ctx, since, func(int) {})), stripesync.CatchUpReport{Listed: 183, Applied: 152, Stale: 1, Ignored: 30})
	stripetest.Equal(t, "users with access", w.Count("pawl.entitlements WHERE has_access"), 28)
	w.WantPlan("olga", "")
	stripetest.Equal(t, "changes from elsewhere", w.Count("pawl.changes WHERE id > 0 AND source <> 'catch_up'"), 0)
	stripetest.Equal(t, "again", stripesim.Must(w.CatchUp(w.Ctx, since, func(int) {})), stripesync.CatchUpReport{Listed: 183, Known: 153, Ignored: 30})
}

func BenchmarkImport(b *testing.B) {
	const subscriptions = 20_000
	for range b.N {
		b.StopTimer()
		w := stripetest.New(b)
		w.SubscribeMany(subscriptions)
		w.Lose()
		b.StartTimer()
		stripetest.Equal(b, "imported", stripesim.Must(w.Import(w.Ctx, stripesync.ImportOptions{})).Live, subscriptions)
		b.ReportMetric(float64(w.Server.Calls(stripesim.AnyRoute)), "calls/op")
	}
}

func TestARefundedUpgradeCostsAnEndedSubscriptionNoProtection(t *testing.T) {
	stripetest.InBothShapes(t, func(w *stripetest.World) {
		w.Subscribe("a", "ann", "price_basic")
		w.Stripe.Advance(time.Minute)
		stripesim.Must(w.Stripe.ChangePlan("sub_a", stripesim.Change{Price: "price_pro", Proration: stripesim.InvoiceNow}))
		stripesim.Must(w.Stripe.Refund(w.LatestCharge("sub_a"), 0))
		stripesim.Must(w.Stripe.Cancel("sub_a"))
		w.Lose()

		stripesim.Must(w.Import(w.Ctx, stripesync.ImportOptions{}))
		protection := &rules.Protection{Start: schema.Time(time.Now().Unix()), Days: 90}
		stripesim.Must(w.Writer.ApplyOverrides(w.Ctx, []store.Override{{Subscription: "sub_a", Protect: protection}}, false))
		stripetest.Equal(w, "reason", w.Entitlement("ann").Reason, rules.ReasonProtected)
	})
}
