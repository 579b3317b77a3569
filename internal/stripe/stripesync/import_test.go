package stripesync_test

import (
	"context"
	"testing"
	"time"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/stripe/stripesync"
	"github.com/pawl/pawl/schema"
)

func TestImportFindsOwnersWhereverTheyAreNamed(t *testing.T) {
	inBothShapes(t, func(w *world) {
		w.subscribe("a", "ann", "price_pro")
		customer := w.stripe.AddCustomer(stripesim.Customer{Metadata: stripesim.Metadata{"user_id": "bob"}})
		must(w.stripe.Subscribe(stripesim.Order{Customer: customer.ID, Price: "price_basic", TrialDays: 14}))
		buy := func(user string, order stripesim.Order) string {
			return must(w.stripe.PayCheckout(must(w.stripe.OpenCheckout(stripesim.CheckoutParams{Order: order, ClientReferenceID: user})).ID)).Subscription
		}
		buy("cat", stripesim.Order{Price: "price_pro"})
		must(w.stripe.Cancel(buy("dan", stripesim.Order{Price: "price_pro"})))
		buy("eve", stripesim.Order{Price: "price_pro", TestClock: true})
		w.subscribe("f", "fay", "price_pro")
		failing := w.stripe.Invoice(must(w.stripe.FailRenewal("sub_f")).LatestInvoice)
		w.lose()

		planned := must(w.Import(w.ctx, stripesync.ImportOptions{DryRun: true}))
		equal(w, "dry run", planned, stripesync.ImportReport{DryRun: true, Subscriptions: 5, New: 5, Live: 3, Unnamed: 1, Checkouts: 3})
		for _, table := range []string{"stripe_events", "subscriptions", "customers", "import_position"} {
			equal(w, table+" after a dry run", w.count("pawl."+table), 0)
		}

		equal(w, "report", must(w.Import(w.ctx, stripesync.ImportOptions{})), stripesync.ImportReport{Subscriptions: 5, New: 5, Live: 3, Unnamed: 1, Checkouts: 2})
		for user, plan := range map[string]string{"ann": "pro", "bob": "basic", "cat": "pro", "dan": "", "eve": "", "fay": "pro"} {
			w.wantPlan(user, plan)
		}
		equal(w, "the end of grace", *w.entitlement("fay").AccessUntil, failing.NextAttempt.Add(24*time.Hour))
		equal(w, "changes from elsewhere", w.count("pawl.changes WHERE id > 0 AND source <> 'import'"), 0)
		equal(w, "findings and fetches", w.count("pawl.findings")+w.count("pawl.fetches"), 0)

		changes := w.count("pawl.changes")
		w.stripe.Advance(time.Minute)
		equal(w, "new the second time", must(w.Import(w.ctx, stripesync.ImportOptions{})).New, 0)
		equal(w, "changes after a second import", w.count("pawl.changes"), changes)
	})
}

func TestImportKnowsWhatWentBack(t *testing.T) { inBothShapes(t, importKnowsWhatWentBack) }

func importKnowsWhatWentBack(w *world) {
	for _, user := range []string{"refunded", "partly", "lost", "won", "upgraded"} {
		w.subscribe(user, user, "price_basic")
	}
	must(w.stripe.Refund(w.latestCharge("sub_refunded"), 0))
	must(w.stripe.Refund(w.latestCharge("sub_partly"), 100))
	must(w.stripe.CloseDispute(must(w.stripe.OpenDispute(w.latestCharge("sub_lost"))).ID, stripesim.DisputeLost))
	must(w.stripe.CloseDispute(must(w.stripe.OpenDispute(w.latestCharge("sub_won"))).ID, stripesim.DisputeWon))
	w.stripe.Advance(time.Minute)
	must(w.stripe.ChangePlan("sub_upgraded", stripesim.Change{Price: "price_pro", Proration: stripesim.InvoiceNow}))
	must(w.stripe.Refund(w.latestCharge("sub_upgraded"), 0))
	w.lose()

	equal(w, "live", must(w.Import(w.ctx, stripesync.ImportOptions{})).Live, 3)
	for user, plan := range map[string]string{"refunded": "", "partly": "basic", "lost": "", "won": "basic", "upgraded": "pro"} {
		w.wantPlan(user, plan)
	}
	equal(w, "reason", w.entitlement("refunded").Reason, rules.ReasonRevoked)
}

func TestImportCarriesOnWithListCallsAlone(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.subscribeMany(230)
	w.lose()
	stopAfterAPage := func(options stripesync.ImportOptions) stripesync.ImportReport {
		ctx, stop := context.WithCancel(w.ctx)
		defer stop()
		options.Progress = func(int) { stop() }
		report, err := w.Import(ctx, options)
		w.wantError(err, "broke off after 100")
		return report
	}
	stopAfterAPage(stripesync.ImportOptions{})
	equal(t, "restarted", stopAfterAPage(stripesync.ImportOptions{Restart: true}), stripesync.ImportReport{Subscriptions: 100, Live: 100})

	equal(t, "resumed", must(w.Import(w.ctx, stripesync.ImportOptions{})), stripesync.ImportReport{Resumed: true, Subscriptions: 130, New: 130, Live: 130})
	equal(t, "users with access", w.count("pawl.entitlements WHERE has_access"), 230)
	equal(t, "pages of subscriptions", w.server.Calls(stripesim.ListSubscriptions), 4)
	equal(t, "calls", w.server.Calls(stripesim.AnyRoute), 5)
	equal(t, "positions left", w.count("pawl.import_position"), 0)
}

func TestImportLosesToNewerWebhooks(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.subscribe("a", "ann", "price_basic")
	w.subscribe("b", "bob", "price_basic")
	w.subscribe("c", "cat", "price_basic")
	w.lose()
	w.check(w.during(stripesim.ListSubscriptions, func() error {
		_, err := w.Import(w.ctx, stripesync.ImportOptions{})
		return err
	}, func() {
		must(w.stripe.ChangePlan("sub_a", stripesim.Change{Price: "price_pro"}))
		must(w.stripe.Cancel("sub_b"))
		w.deliver()
	}))
	w.wantPlan("ann", "pro")
	w.wantPlan("bob", "")
	w.wantPlan("cat", "basic")
	equal(t, "stale snapshots", w.count("pawl.stripe_events WHERE source = 'import' AND outcome = 'stale'"), 2)
}

func TestCatchUpAppliesWhatNeverCame(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.subscribe("old", "olga", "price_pro")
	w.stripe.Advance(time.Minute)
	since := w.stripe.Now()
	w.subscribeMany(30)
	w.stripe.Advance(time.Minute)
	must(w.stripe.Cancel("sub_0"))
	must(w.stripe.Refund(w.latestCharge("sub_1"), 0))

	// Each subscription has five events that Pawl reads, and the first snapshot of sub_0 comes after its last.
	equal(t, "report", must(w.CatchUp(w.ctx, since, func(int) {})), stripesync.CatchUpReport{Listed: 152, Applied: 151, Stale: 1})
	equal(t, "users with access", w.count("pawl.entitlements WHERE has_access"), 28)
	w.wantPlan("olga", "")
	equal(t, "changes from elsewhere", w.count("pawl.changes WHERE id > 0 AND source <> 'catch_up'"), 0)
	equal(t, "again", must(w.CatchUp(w.ctx, since, func(int) {})), stripesync.CatchUpReport{Listed: 152, Known: 152})
}

func BenchmarkImport(b *testing.B) {
	const subscriptions = 20_000
	for range b.N {
		b.StopTimer()
		w := newWorld(b)
		w.subscribeMany(subscriptions)
		w.lose()
		b.StartTimer()
		equal(b, "imported", must(w.Import(w.ctx, stripesync.ImportOptions{})).Live, subscriptions)
		b.ReportMetric(float64(w.server.Calls(stripesim.AnyRoute)), "calls/op")
	}
}

func TestARefundedUpgradeCostsAnEndedSubscriptionNoProtection(t *testing.T) {
	inBothShapes(t, func(w *world) {
		w.subscribe("a", "ann", "price_basic")
		w.stripe.Advance(time.Minute)
		must(w.stripe.ChangePlan("sub_a", stripesim.Change{Price: "price_pro", Proration: stripesim.InvoiceNow}))
		must(w.stripe.Refund(w.latestCharge("sub_a"), 0))
		must(w.stripe.Cancel("sub_a"))
		w.lose()

		must(w.Import(w.ctx, stripesync.ImportOptions{}))
		protection := &rules.Protection{Start: schema.Time(time.Now().Unix()), Days: 90}
		must(w.writer.ApplyOverrides(w.ctx, []store.Override{{Subscription: "sub_a", Protect: protection}}, false))
		equal(w, "reason", w.entitlement("ann").Reason, rules.ReasonProtected)
	})
}
