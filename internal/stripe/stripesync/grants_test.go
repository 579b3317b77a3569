package stripesync_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/stripe/stripesync"
	"github.com/pawl/pawl/internal/testkit/stripetest"
)

func TestPurchasesComeInByEveryPath(t *testing.T) {
	for path, bringIn := range map[string]func(*stripetest.World){
		"import": func(w *stripetest.World) {
			stripetest.Equal(w, "purchases", stripesim.Must(w.Import(w.Ctx, stripesync.ImportOptions{})).Purchases, 5)
		},
		"catch-up": func(w *stripetest.World) { stripesim.Must(w.CatchUp(w.Ctx, time.Time{}, func(int) {})) },
		"reconciliation": func(w *stripetest.World) {
			wantFindings(w, stripesim.Must(reconcile(w, true)).Mended, "live_only_in_stripe owner", "live_only_in_stripe passer", "live_only_in_stripe undone")
			wantFindings(w, stripesim.Must(reconcile(w, false)).Findings)
		},
		"thin events": func(w *stripetest.World) { w.Deliver(); fetchAll(w) },
	} {
		t.Run(path, func(t *testing.T) {
			t.Parallel()
			w := stripetest.New(t)
			w.SellEverything()
			w.Stripe.SetFormat(stripesim.Format{Thin: path == "thin events"})
			w.Purchase("owner", "lifetime", "price_life")
			w.Purchase("passer", "pass", "price_pass")
			w.Purchase("shopper", "a mug", "price_pass")
			stripesim.Must(w.Stripe.Refund(w.Purchase("refunded", "lifetime", "price_life"), 0))
			stripesim.Must(w.Stripe.CloseDispute(stripesim.Must(w.Stripe.OpenDispute(w.Purchase("disputed", "pass", "price_pass"))).ID, stripesim.DisputeLost))
			stripesim.Must(w.Stripe.CancelRefund(stripesim.Must(w.Stripe.StartRefund(w.Purchase("undone", "lifetime", "price_life"), 0)).ID))
			w.Stripe.Advance(time.Minute)

			bringIn(w)
			for user, plan := range map[string]string{"owner": "lifetime", "passer": "pass", "undone": "lifetime", "shopper": "", "refunded": "", "disputed": ""} {
				w.WantPlan(user, plan)
			}
		})
	}
}

func TestReconciliationFollowsRefundsBothWays(t *testing.T) {
	stripetest.InBothShapes(t, func(w *stripetest.World) {
		w.SellEverything()
		w.Subscribe("a", "subscriber", "price_pro")
		w.Subscribe("b", "bounced", "price_pro")
		lost := w.Purchase("refunded", "lifetime", "price_life")
		start := func(charge string) string { return stripesim.Must(w.Stripe.StartRefund(charge, 0)).ID }
		canceled := []string{start(w.LatestCharge("sub_a")), start(w.Purchase("buyer", "lifetime", "price_life"))}
		failed := start(w.LatestCharge("sub_b"))
		w.Deliver()
		w.WantPlan("subscriber", "")
		w.WantPlan("buyer", "")

		for _, id := range canceled {
			stripesim.Must(w.Stripe.CancelRefund(id))
		}
		stripesim.Must(w.Stripe.FailRefund(failed))
		stripesim.Must(w.Stripe.Refund(lost, 0))
		w.Lose()
		report := stripesim.Must(reconcile(w, true))
		wantFindings(w, report.Mended, "live_only_in_stripe subscriber", "live_only_in_stripe buyer", "live_only_here refunded")
		wantFindings(w, report.Findings, "refund_failed bounced", "revoked_but_billing bounced")
		stripetest.Equal(w, "revocations", report.Revocations, 1)
		for user, plan := range map[string]string{"subscriber": "pro", "buyer": "lifetime", "refunded": "", "bounced": ""} {
			w.WantPlan(user, plan)
		}
	})
}

func TestFetcherFindsThePurchaseOfARefund(t *testing.T) {
	t.Parallel()
	w := stripetest.New(t)
	w.SellEverything()
	stripesim.Must(w.Stripe.Refund(w.Purchase("ann", "lifetime", "price_life"), 0))
	w.Deliver("charge.refunded")
	fetchAll(w)
	stripetest.Equal(t, "the reason", w.Entitlement("ann").Reason, rules.ReasonRevoked)
}

func TestReconciliationSeesAddOnsAndNoOtherProduct(t *testing.T) {
	t.Parallel()
	w := stripetest.New(t)
	w.SellEverything()
	w.Subscribe("a", "ann", "price_pro")
	w.Deliver()
	stripesim.Must(w.Stripe.AddItem("sub_a", stripesim.Change{Price: "price_storage", Quantity: 2}))
	w.Subscribe("sso", "ann", "price_sso")
	w.Subscribe("other", "ann", "price_other")
	w.Lose()

	report := stripesim.Must(reconcile(w, true))
	wantFindings(w, report.Mended, "plan_mismatch ann", "live_only_in_stripe ann")
	wantFindings(w, report.Findings)
	stripetest.Equal(t, "add-ons", fmt.Sprint(w.Entitlement("ann").AddOns, w.Entitlement("ann").Limits["gigabytes"]), "[sso storage] 100")
}

// A yearly plan is paid for, and then the invoice for its monthly add-on fails until Stripe gives up.
func TestPaidTimeIsFoundInEarlierInvoices(t *testing.T) {
	for _, then := range []stripesim.Status{stripesim.Unpaid, stripesim.Canceled} {
		t.Run(string(then), func(t *testing.T) {
			stripetest.InBothShapes(t, func(w *stripetest.World) {
				w.SellEverything()
				w.Stripe.SetDunning(stripesim.Dunning{Retries: []time.Duration{time.Hour}, Then: then})
				order := stripesim.Order{Price: "price_pro_year", AddOns: []string{"price_storage"}, Metadata: stripesim.Metadata{"user_id": "ann"}}
				subscription := stripesim.Must(w.Stripe.Subscribe(order))
				w.Stripe.Advance(time.Minute)
				stripesim.Must(w.Stripe.FailRenewal(subscription.ID))
				stripetest.Equal(w, "the status", stripesim.Must(w.Stripe.Retry(subscription.ID, false)).Status, then)
				w.Lose()

				stripesim.Must(w.Import(w.Ctx, stripesync.ImportOptions{}))
				w.WantPlan("ann", "pro")
				stripetest.Equal(w, "the end of access", *w.Entitlement("ann").AccessUntil, subscription.Items[0].PeriodEnd.Add(24*time.Hour))
			})
		})
	}
}

func TestReconciliationFillsInWhatOlderFactsLack(t *testing.T) {
	t.Parallel()
	w := stripetest.New(t)
	w.Subscribe("a", "ann", "price_pro")
	debit := stripesim.Must(w.Stripe.OpenCheckout(stripesim.CheckoutParams{Order: stripesim.Order{Price: "price_pro"}, ClientReferenceID: "bob"}))
	stripesim.Must(w.Stripe.PayCheckout(debit.ID))
	failing := stripesim.Must(w.Stripe.FailRenewal(w.Stripe.Checkout(debit.ID).Subscription))
	stripesim.Must(w.Stripe.MarkUncollectible(failing.LatestInvoice))
	w.Deliver("customer.subscription.created", "checkout.session.completed", "invoice.paid", "invoice.marked_uncollectible")
	stripesim.Must(w.Import(w.Ctx, stripesync.ImportOptions{}))
	owing := *w.Entitlement("bob").AccessUntil
	w.Stripe.Advance(time.Minute)

	// Version 1 kept no line's item, and nothing of a written-off invoice's failure.
	w.Exec(`UPDATE pawl.invoices SET facts = ((facts::jsonb #- '{lines,0,id}') - '{version,reason,attempted,failures}'::text[])::json`)
	w.Check(w.Writer.Repair(w.Ctx, true, func([]store.Difference) {}))
	lenient := *w.Entitlement("bob").AccessUntil
	stripetest.Equal(t, "the lost failure lengthens access", lenient.After(owing), true)

	changes := w.Count("pawl.changes")
	wantFindings(w, stripesim.Must(reconcile(w, false)).Findings, "subscription_drift bob", "active_but_unpaid bob")
	stripetest.Equal(t, "changes without --apply", w.Count("pawl.changes"), changes)
	stripetest.Equal(t, "ann's invoices of version 1", w.Count("pawl.invoices WHERE subscription_id = 'sub_a' AND facts -> 'version' IS NULL"), 0)
	stripesim.Must(reconcile(w, true))
	stripetest.Equal(t, "bob's access", *w.Entitlement("bob").AccessUntil, owing)
	stripetest.Equal(t, "invoices of version 1", w.Count("pawl.invoices WHERE facts -> 'version' IS NULL"), 0)
}
