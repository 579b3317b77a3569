package stripesync_test

import (
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/dev/stripesim"
)

// fetchAll lets the waits pass and fetches, until nothing is pending.
func (w *world) fetchAll() {
	w.Helper()
	for round := 0; w.count("pawl.fetches") > 0; round++ {
		if round == 6 {
			w.Fatal("the fetches never settle")
		}
		w.exec("UPDATE pawl.fetches SET due_at = now()")
		w.check(w.FetchDue(w.ctx))
		w.stripe.Advance(2 * time.Second)
	}
}

func TestFetcherReadsWhatThinEventsPointAt(t *testing.T) {
	inBothShapes(t, func(w *world) {
		w.stripe.SetFormat(stripesim.Format{Thin: true})
		w.subscribe("a", "ann", "price_pro")
		debit := must(w.stripe.OpenCheckout(stripesim.CheckoutParams{Order: stripesim.Order{Price: "price_pro"}, ClientReferenceID: "bob"}))
		must(w.stripe.DebitCheckout(debit.ID))
		must(w.stripe.SettleDebit(debit.ID, false))
		w.deliver()
		w.wantPlan("ann", "")
		w.fetchAll()
		w.wantPlan("ann", "pro")
		equal(w, "failed checkouts", w.count("pawl.checkouts WHERE state = 'failed'"), 1)
		w.wantPlan("bob", "")

		must(w.stripe.Refund(w.latestCharge("sub_a"), 0))
		w.deliver()
		w.fetchAll()
		equal(w, "reason", w.entitlement("ann").Reason, rules.ReasonRevoked)
	})
}

func TestABurstOfThinEventsIsOneRead(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.stripe.SetFormat(stripesim.Format{Thin: true})
	w.subscribe("a", "ann", "price_pro")
	must(w.stripe.CancelAtPeriodEnd("sub_a"))
	must(w.stripe.KeepSubscription("sub_a"))
	w.deliver("customer.subscription.created", "customer.subscription.updated")
	equal(t, "requests", w.count("pawl.fetches"), 3)
	w.fetchAll()
	equal(t, "calls", w.server.Calls(stripesim.AnyRoute), 1)
}

func TestFetcherSettlesATie(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.subscribe("a", "ann", "price_basic")
	w.deliver()
	// There and back within a second: each event describes the other.
	must(w.stripe.ChangePlan("sub_a", stripesim.Change{Price: "price_pro"}))
	must(w.stripe.ChangePlan("sub_a", stripesim.Change{Price: "price_basic"}))
	w.deliver()
	equal(t, "ties", w.count("pawl.fetches WHERE reason = 'ambiguous_tie'"), 1)
	w.fetchAll()
	w.wantPlan("ann", "basic")
	equal(t, "settled by a fetch", w.count("pawl.subscriptions WHERE event_id LIKE 'fetch%'"), 1)
	equal(t, "calls", w.server.Calls(stripesim.AnyRoute), 1)
}

func TestFetcherCompletesCutLists(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.stripe.SetFormat(stripesim.Format{Shape: stripesim.BeforeBasil, CutLists: true})
	w.server.CutLists(0)
	must(w.stripe.Subscribe(stripesim.Order{Price: "price_basic", AddOns: []string{"price_pro"}, Metadata: stripesim.Metadata{"user_id": "ann"}}))
	w.deliver()
	equal(t, "cut lists", w.count("pawl.fetches WHERE reason = 'cut_list'"), 2)
	w.fetchAll()
	w.wantPlan("ann", "pro")
}

func TestFetcherWaitsForStragglersBeforeAsking(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.subscribe("a", "ann", "price_pro")
	w.deliver("invoice.paid")
	w.check(w.FetchDue(w.ctx))
	equal(t, "calls before it is due", w.server.Calls(stripesim.AnyRoute), 0)
	w.fetchAll()
	w.wantPlan("ann", "pro")
}

func TestFetcherFindsTheSubscriptionOfARefund(t *testing.T) {
	inBothShapes(t, func(w *world) {
		w.subscribe("a", "ann", "price_pro")
		w.subscribe("b", "bob", "price_pro")
		lastMonth := w.latestCharge("sub_b")
		w.stripe.Advance(time.Minute)
		must(w.stripe.Renew("sub_b"))
		must(w.stripe.Refund(w.latestCharge("sub_a"), 0))
		must(w.stripe.Refund(lastMonth, 0))
		w.deliver("customer.subscription.created", "customer.subscription.updated", "charge.refunded")
		w.wantPlan("ann", "pro")
		w.fetchAll()
		w.wantPlan("ann", "")
		w.wantPlan("bob", "pro")
	})
}

func TestFetcherBacksOffAndRecovers(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.subscribe("a", "ann", "price_pro")
	w.deliver("invoice.paid")
	refused := w.newSyncer("sk_test_revoked")
	for _, wait := range []time.Duration{2 * time.Second, 4 * time.Second, 8 * time.Second} {
		var began, due, ended time.Time
		w.check(w.pool.QueryRow(w.ctx, "UPDATE pawl.fetches SET due_at = now() RETURNING now()").Scan(&began))
		w.wantError(refused.FetchDue(w.ctx), "does not accept the API key")
		w.check(w.pool.QueryRow(w.ctx, "SELECT due_at, now() FROM pawl.fetches").Scan(&due, &ended))
		if due.Before(began.Add(wait)) || due.After(ended.Add(wait)) {
			t.Errorf("put off by %s, want %s", due.Sub(ended), wait)
		}
	}
	w.server.RateLimit(stripesim.GetSubscription, 1)
	w.fetchAll()
	w.wantPlan("ann", "pro")
}

func TestFetcherGivesUpOnWhatStripeDoesNotHave(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.subscribe("a", "ann", "price_pro")
	w.deliver("invoice.paid")
	w.useNewAccount()
	w.fetchAll()
	equal(t, "calls", w.server.Calls(stripesim.AnyRoute), 4)
}

func TestSeveralFetchersReadEachObjectOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.subscribeMany(40)
	w.deliver("invoice.paid")
	w.exec("UPDATE pawl.fetches SET due_at = now()")
	var instances errgroup.Group
	for range 3 {
		syncer := w.newSyncer(w.stripe.APIKey())
		instances.Go(func() error { return syncer.FetchDue(w.ctx) })
	}
	w.check(instances.Wait())
	equal(t, "calls", w.server.Calls(stripesim.AnyRoute), 40)
	equal(t, "active", w.count("pawl.subscriptions WHERE status = 'active'"), 40)
}

func TestARequestRenewedDuringItsFetchIsFetchedAgain(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.stripe.SetFormat(stripesim.Format{Shape: stripesim.BeforeBasil, CutLists: true})
	w.subscribe("a", "ann", "price_basic")
	w.deliver("customer.subscription.created")
	w.check(w.during(stripesim.GetSubscription, func() error { return w.FetchDue(w.ctx) }, func() {
		w.stripe.Advance(time.Minute)
		must(w.stripe.ChangePlan("sub_a", stripesim.Change{Price: "price_pro"}))
		w.deliver("customer.subscription.updated")
	}))
	w.fetchAll()
	w.wantPlan("ann", "pro")
}
