package stripesync_test

import (
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/testkit/stripetest"
)

// fetchAll lets the waits pass and fetches, until nothing is pending.
func fetchAll(w *stripetest.World) {
	w.Helper()
	for round := 0; w.Count("pawl.fetches") > 0; round++ {
		if round == 6 {
			w.Fatal("the fetches never settle")
		}
		w.Exec("UPDATE pawl.fetches SET due_at = now()")
		w.Check(w.FetchDue(w.Ctx))
		w.Stripe.Advance(2 * time.Second)
	}
}

func TestFetcherReadsWhatThinEventsPointAt(t *testing.T) {
	stripetest.InBothShapes(t, func(w *stripetest.World) {
		w.Stripe.SetFormat(stripesim.Format{Thin: true})
		w.Subscribe("a", "ann", "price_pro")
		debit := stripesim.Must(w.Stripe.OpenCheckout(stripesim.CheckoutParams{Order: stripesim.Order{Price: "price_pro"}, ClientReferenceID: "bob"}))
		stripesim.Must(w.Stripe.DebitCheckout(debit.ID))
		stripesim.Must(w.Stripe.SettleDebit(debit.ID, false))
		w.Deliver()
		w.WantPlan("ann", "")
		fetchAll(w)
		w.WantPlan("ann", "pro")
		stripetest.Equal(w, "failed checkouts", w.Count("pawl.checkouts WHERE state = 'failed'"), 1)
		w.WantPlan("bob", "")

		stripesim.Must(w.Stripe.Refund(w.LatestCharge("sub_a"), 0))
		w.Deliver()
		fetchAll(w)
		stripetest.Equal(w, "reason", w.Entitlement("ann").Reason, rules.ReasonRevoked)
	})
}

func TestABurstOfThinEventsIsOneRead(t *testing.T) {
	t.Parallel()
	w := stripetest.New(t)
	w.Stripe.SetFormat(stripesim.Format{Thin: true})
	w.Subscribe("a", "ann", "price_pro")
	stripesim.Must(w.Stripe.CancelAtPeriodEnd("sub_a"))
	stripesim.Must(w.Stripe.KeepSubscription("sub_a"))
	w.Deliver("customer.subscription.created", "customer.subscription.updated")
	stripetest.Equal(t, "requests", w.Count("pawl.fetches"), 3)
	fetchAll(w)
	stripetest.Equal(t, "calls", w.Server.Calls(stripesim.AnyRoute), 1)
}

func TestFetcherSettlesATie(t *testing.T) {
	t.Parallel()
	w := stripetest.New(t)
	w.Subscribe("a", "ann", "price_basic")
	w.Deliver()
	// There and back within a second: each event describes the other.
	stripesim.Must(w.Stripe.ChangePlan("sub_a", stripesim.Change{Price: "price_pro"}))
	stripesim.Must(w.Stripe.ChangePlan("sub_a", stripesim.Change{Price: "price_basic"}))
	w.Deliver()
	stripetest.Equal(t, "ties", w.Count("pawl.fetches WHERE reason = 'ambiguous_tie'"), 1)
	fetchAll(w)
	w.WantPlan("ann", "basic")
	stripetest.Equal(t, "settled by a fetch", w.Count("pawl.subscriptions WHERE event_id LIKE 'fetch%'"), 1)
	stripetest.Equal(t, "reads of it", w.Server.Calls(stripesim.GetSubscription), 1)
}

func TestAFetchDoesNotReadOldInvoices(t *testing.T) {
	t.Parallel()
	w := stripetest.New(t)
	w.Subscribe("a", "ann", "price_basic")
	for range 6 {
		stripesim.Must(w.Stripe.Renew("sub_a"))
	}
	w.Deliver()
	w.Exec("UPDATE pawl.invoices SET facts = '[]' WHERE id IN (SELECT id FROM pawl.invoices ORDER BY horizon LIMIT 4)")
	w.Stripe.SetFormat(stripesim.Format{Thin: true})
	stripesim.Must(w.Stripe.CancelAtPeriodEnd("sub_a"))
	w.Deliver()
	fetchAll(w)
	stripetest.Equal(t, "cancellations", w.Count("pawl.subscriptions WHERE cancel_at IS NOT NULL"), 1)
}

func TestFetcherCompletesCutLists(t *testing.T) {
	t.Parallel()
	w := stripetest.New(t)
	w.Stripe.SetFormat(stripesim.Format{Shape: stripesim.BeforeBasil, CutLists: true})
	w.Server.CutLists(0)
	stripesim.Must(w.Stripe.Subscribe(stripesim.Order{Price: "price_basic", AddOns: []string{"price_pro"}, Metadata: stripesim.Metadata{"user_id": "ann"}}))
	w.Deliver()
	stripetest.Equal(t, "cut lists", w.Count("pawl.fetches WHERE reason = 'cut_list'"), 2)
	fetchAll(w)
	w.WantPlan("ann", "pro")
}

func TestFetcherWaitsForStragglersBeforeAsking(t *testing.T) {
	t.Parallel()
	w := stripetest.New(t)
	w.Subscribe("a", "ann", "price_pro")
	w.Deliver("invoice.paid")
	w.Check(w.FetchDue(w.Ctx))
	stripetest.Equal(t, "calls before it is due", w.Server.Calls(stripesim.AnyRoute), 0)
	fetchAll(w)
	w.WantPlan("ann", "pro")
}

func TestFetcherFindsTheSubscriptionOfARefund(t *testing.T) {
	stripetest.InBothShapes(t, func(w *stripetest.World) {
		w.Subscribe("a", "ann", "price_pro")
		w.Subscribe("b", "bob", "price_pro")
		lastMonth := w.LatestCharge("sub_b")
		w.Stripe.Advance(time.Minute)
		stripesim.Must(w.Stripe.Renew("sub_b"))
		stripesim.Must(w.Stripe.Refund(w.LatestCharge("sub_a"), 0))
		stripesim.Must(w.Stripe.Refund(lastMonth, 0))
		w.Deliver("customer.subscription.created", "customer.subscription.updated", "charge.refunded")
		w.WantPlan("ann", "pro")
		fetchAll(w)
		w.WantPlan("ann", "")
		w.WantPlan("bob", "pro")
	})
}

func TestFetcherBacksOffAndRecovers(t *testing.T) {
	t.Parallel()
	w := stripetest.New(t)
	w.Subscribe("a", "ann", "price_pro")
	w.Deliver("invoice.paid")
	refused := w.NewSyncer("sk_test_revoked")
	for _, wait := range []time.Duration{2 * time.Second, 4 * time.Second, 8 * time.Second} {
		var began, due, ended time.Time
		w.Check(w.Pool.QueryRow(w.Ctx, "UPDATE pawl.fetches SET due_at = now() RETURNING now()").Scan(&began))
		w.WantError(refused.FetchDue(w.Ctx), "does not accept the API key")
		w.Check(w.Pool.QueryRow(w.Ctx, "SELECT due_at, now() FROM pawl.fetches").Scan(&due, &ended))
		if due.Before(began.Add(wait)) || due.After(ended.Add(wait)) {
			t.Errorf("put off by %s, want %s", due.Sub(ended), wait)
		}
	}
	w.Server.RateLimit(stripesim.GetSubscription, 1)
	fetchAll(w)
	w.WantPlan("ann", "pro")
}

func TestFetcherGivesUpOnWhatStripeDoesNotHave(t *testing.T) {
	t.Parallel()
	w := stripetest.New(t)
	w.Subscribe("a", "ann", "price_pro")
	w.Deliver("invoice.paid")
	w.UseNewAccount()
	fetchAll(w)
	stripetest.Equal(t, "calls", w.Server.Calls(stripesim.AnyRoute), 4)
}

func TestSeveralFetchersReadEachObjectOnce(t *testing.T) {
	t.Parallel()
	w := stripetest.New(t)
	w.SubscribeMany(40)
	w.Deliver("invoice.paid")
	w.Exec("UPDATE pawl.fetches SET due_at = now()")
	var instances errgroup.Group
	for range 3 {
		syncer := w.NewSyncer(w.Stripe.APIKey())
		instances.Go(func() error { return syncer.FetchDue(w.Ctx) })
	}
	w.Check(instances.Wait())
	stripetest.Equal(t, "calls", w.Server.Calls(stripesim.AnyRoute), 40)
	stripetest.Equal(t, "active", w.Count("pawl.subscriptions WHERE status = 'active'"), 40)
}

func TestARequestRenewedDuringItsFetchIsFetchedAgain(t *testing.T) {
	t.Parallel()
	w := stripetest.New(t)
	w.Stripe.SetFormat(stripesim.Format{Shape: stripesim.BeforeBasil, CutLists: true})
	w.Subscribe("a", "ann", "price_basic")
	w.Deliver("customer.subscription.created")
	w.Check(w.During(stripesim.GetSubscription, func() error { return w.FetchDue(w.Ctx) }, func() {
		w.Stripe.Advance(time.Minute)
		stripesim.Must(w.Stripe.ChangePlan("sub_a", stripesim.Change{Price: "price_pro"}))
		w.Deliver("customer.subscription.updated")
	}))
	fetchAll(w)
	w.WantPlan("ann", "pro")
}
