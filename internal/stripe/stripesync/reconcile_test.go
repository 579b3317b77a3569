package stripesync_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/stripe/stripeaccount"
	"github.com/pawl/pawl/internal/stripe/stripesync"
	"github.com/pawl/pawl/internal/testkit/stripetest"
	"github.com/pawl/pawl/schema"
)

func reconcile(w *stripetest.World, apply bool) (stripesync.ReconcileReport, error) {
	return w.Reconcile(w.Ctx, stripesync.ReconcileOptions{Apply: apply, MaxRevocations: 5})
}

// wantFindings compares findings, each written as "kind user".
func wantFindings(w *stripetest.World, findings []stripesync.Finding, want ...string) {
	w.Helper()
	var got []string
	for _, f := range findings {
		got = append(got, f.Kind+" "+*f.UserID)
		if !slices.Contains(rules.FindingKinds, f.Kind) {
			w.Errorf("%s is not among rules.FindingKinds", f.Kind)
		}
	}
	slices.Sort(got)
	slices.Sort(want)
	stripetest.Equal(w, "findings", strings.Join(got, "\n"), strings.Join(want, "\n"))
}

func TestEachKindOfDriftIsFoundAndCleared(t *testing.T) {
	t.Parallel()
	w := stripetest.New(t)
	for _, user := range []string{"sound", "canceled", "upgraded", "leaving", "refunded", "moved", "renamed", "twice", "limited", "floored", "edited", "failing"} {
		w.Subscribe(user, user, "price_basic")
	}
	stripesim.Must(w.Stripe.Subscribe(stripesim.Order{Price: "price_pro", TestClock: true, Metadata: stripesim.Metadata{"user_id": "unlisted"}}))
	w.Deliver()
	protection := &rules.Protection{Start: schema.Time(time.Now().Unix()), Days: 90}
	stripesim.Must(w.Writer.ApplyOverrides(w.Ctx, []store.Override{{Subscription: "sub_floored", Protect: protection}}, false))
	wantFindings(w, stripesim.Must(reconcile(w, false)).Findings)

	w.Subscribe("unheard", "unheard", "price_pro")
	w.Subscribe("second", "twice", "price_pro")
	stripesim.Must(w.Stripe.Cancel("sub_canceled"))
	stripesim.Must(w.Stripe.ChangePlan("sub_upgraded", stripesim.Change{Price: "price_pro"}))
	stripesim.Must(w.Stripe.CancelAtPeriodEnd("sub_leaving"))
	stripesim.Must(w.Stripe.FailRenewal("sub_failing"))
	stripesim.Must(w.Stripe.Refund(w.LatestCharge("sub_refunded"), 0))
	stripesim.Must(w.Stripe.SetMetadata("sub_moved", stripesim.Metadata{"user_id": "heir"}))
	renamed := stripesim.Must(w.Stripe.SetCustomerMetadata(w.Stripe.Subscription("sub_renamed").Customer, stripesim.Metadata{"user_id": "other"}))
	w.Lose()
	w.Exec(`UPDATE pawl.workspaces SET limits = '{"monthly": 7}' WHERE owner_id = 'limited'`)
	w.Exec(`UPDATE pawl.subscriptions SET protected_until = NULL, access_until = period_end + '24h' WHERE id = 'sub_floored'`)
	w.Exec(`UPDATE pawl.subscriptions SET price_interval = 'week' WHERE id = 'sub_edited'`)

	changes := w.Count("pawl.changes")
	report := stripesim.Must(reconcile(w, false))
	wantFindings(w, report.Findings,
		"live_only_in_stripe unheard", "live_only_in_stripe twice", "duplicate_subscription twice", "live_only_here canceled",
		"live_only_here refunded", "revoked_but_billing refunded", "plan_mismatch upgraded", "subscription_drift leaving",
		"subscription_drift failing", "ownership_mismatch moved", "ownership_mismatch renamed", "limit_mismatch limited",
		"below_floor floored", "derived_mismatch floored", "derived_mismatch floored", "subscription_drift floored", "derived_mismatch edited")
	stripetest.Equal(t, "revocations", report.Revocations, 3)
	stripetest.Equal(t, "changes without --apply", w.Count("pawl.changes"), changes)
	w.WantPlan("canceled", "basic")

	report = stripesim.Must(reconcile(w, true))
	stripetest.Equal(t, "mended", len(report.Mended), 13)
	wantFindings(w, report.Findings, "duplicate_subscription twice", "revoked_but_billing refunded", "ownership_mismatch heir", "ownership_mismatch renamed")
	for user, plan := range map[string]string{"unheard": "pro", "canceled": "", "refunded": "", "upgraded": "pro", "moved": "", "heir": "basic", "unlisted": "pro", "twice": "pro"} {
		w.WantPlan(user, plan)
	}
	stripetest.Equal(t, "the floor", w.Entitlement("floored").Reason, rules.ReasonProtected)
	stripetest.Equal(t, "wrong limits", w.Count(`pawl.workspaces WHERE limits = '{"monthly": 7}'`), 0)

	// What is left needs a person.
	stripesim.Must(w.Stripe.Cancel("sub_second"))
	stripesim.Must(w.Stripe.Cancel("sub_refunded"))
	w.Deliver()
	stripesim.Must(w.Writer.ApplyOverrides(w.Ctx, []store.Override{{Subscription: "sub_moved", Link: "heir"}, {Customer: renamed.ID, Link: "renamed"}}, false))
	wantFindings(w, stripesim.Must(reconcile(w, false)).Findings)
	stripetest.Equal(t, "stored findings", w.Count("pawl.findings"), 0)
}

func TestASubscriptionThatStripeDisownsIsEndedButNotForGood(t *testing.T) {
	t.Parallel()
	w := stripetest.New(t)
	w.Subscribe("a", "ann", "price_pro")
	w.Deliver()
	right, account := w.Syncer, w.Stripe
	w.UseNewAccount()
	w.Server.Configure(stripesim.Settings{AccountID: "acct_chosen"})
	w.Check(stripeaccount.Choose(w.Ctx, db.New(w.Pool), false, "acct_chosen"))
	stripesim.Must(w.Stripe.Cancel(w.Subscribe("other", "olga", "price_pro").ID))
	w.Stripe.Advance(time.Minute)

	wantFindings(w, stripesim.Must(reconcile(w, true)).Mended, "live_only_here ann")
	w.WantPlan("ann", "")
	stripetest.Equal(t, "status", *w.Entitlement("ann").Status, "missing")

	w.Syncer = right
	account.Advance(2 * time.Minute)
	wantFindings(w, stripesim.Must(reconcile(w, true)).Mended, "live_only_in_stripe ann")
	w.WantPlan("ann", "pro")
}

func TestReconcileStopsWhenStripeLooksWrong(t *testing.T) {
	for name, test := range map[string]struct {
		plant func(*stripetest.World)
		error string
	}{
		"a wrong key":     {func(w *stripetest.World) { w.Syncer = w.NewSyncer("sk_test_wrong") }, "does not accept the API key"},
		"an empty list":   {func(w *stripetest.World) { w.UseNewAccount() }, "is empty"},
		"another account": {func(w *stripetest.World) { w.UseNewAccount(); w.Subscribe("other", "olga", "price_pro") }, "none of the subscriptions"},
		"a listing that breaks off": {func(w *stripetest.World) {
			for i := range 100 {
				w.Subscribe(fmt.Sprint("new", i), fmt.Sprint("new", i), "price_pro")
			}
			w.Server.BreakListing(stripesim.ListSubscriptions, 1)
		}, "broke off after 100"},
		"too many missing": {func(w *stripetest.World) { w.UseNewAccount(); w.SubscribeMany(1) }, "cap of 5"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := stripetest.New(t)
			w.SubscribeMany(8)
			w.Deliver()
			test.plant(w)
			w.Stripe.Advance(time.Minute)
			events := w.Count("pawl.stripe_events")
			_, err := reconcile(w, true)
			w.WantError(err, test.error)
			stripetest.Equal(t, "events", w.Count("pawl.stripe_events"), events)
			stripetest.Equal(t, "findings and successes", w.Count("pawl.findings")+w.Count("pawl.reconciliation WHERE succeeded_at IS NOT NULL"), 0)
		})
	}
}

func TestPastTheCapFindingsAreShownAndNothingIsApplied(t *testing.T) {
	t.Parallel()
	w := stripetest.New(t)
	w.SubscribeMany(8)
	w.Deliver()
	for i := range 6 {
		stripesim.Must(w.Stripe.Cancel(fmt.Sprint("sub_", i)))
	}
	w.Lose()
	report, err := reconcile(w, true)
	w.WantError(err, "6 subscriptions would lose access, over the cap of 5")
	stripetest.Equal(t, "findings", len(report.Findings), 6)
	stripetest.Equal(t, "users with access", w.Count("pawl.entitlements WHERE has_access"), 8)
	stripetest.Equal(t, "successes", w.Count("pawl.reconciliation WHERE succeeded_at IS NOT NULL"), 0)

	wantFindings(w, stripesim.Must(w.Reconcile(w.Ctx, stripesync.ReconcileOptions{Apply: true, MaxRevocations: 6})).Findings)
	stripetest.Equal(t, "users with access", w.Count("pawl.entitlements WHERE has_access"), 2)
}

func TestAChangeDuringReconciliationIsNoDrift(t *testing.T) {
	t.Parallel()
	w := stripetest.New(t)
	w.SubscribeMany(2)
	w.Deliver()
	var report stripesync.ReconcileReport
	w.Check(w.During(stripesim.ListSubscriptions, func() (err error) {
		report, err = reconcile(w, true)
		return err
	}, func() {
		stripesim.Must(w.Stripe.Cancel("sub_0"))
		stripesim.Must(w.Stripe.ChangePlan("sub_1", stripesim.Change{Price: "price_basic"}))
		w.Subscribe("new", "nell", "price_pro")
		w.Deliver()
	}))
	wantFindings(w, slices.Concat(report.Findings, report.Mended))
	w.WantPlan("user1", "basic")
}

func TestOneInstanceReconcilesWhenItIsDue(t *testing.T) {
	t.Parallel()
	w := stripetest.New(t)
	w.Subscribe("a", "ann", "price_pro")
	w.Deliver()
	const day = 24 * time.Hour
	tick := func(syncer *stripesync.Syncer) (calls int) {
		before := w.Server.Calls(stripesim.AnyRoute)
		var instances errgroup.Group
		for range 4 {
			instances.Go(func() error { return syncer.ReconcileIfDue(w.Ctx, day) })
		}
		w.Check(instances.Wait())
		return w.Server.Calls(stripesim.AnyRoute) - before
	}
	stripetest.Equal(t, "runs on the first day", tick(w.Syncer), 0)

	w.Exec("UPDATE pawl.reconciliation SET ended_at = now() - interval '25h'")
	stripetest.Equal(t, "runs that fail", tick(w.NewSyncer("sk_test_wrong")), 1)
	stripetest.Equal(t, "runs straight after a failure", tick(w.Syncer), 0)

	w.Exec("UPDATE pawl.reconciliation SET ended_at = now() - interval '2h'")
	stripetest.Equal(t, "runs hours after a failure", tick(w.Syncer), 1)
	stripetest.Equal(t, "successes", w.Count("pawl.reconciliation WHERE succeeded_at IS NOT NULL"), 1)
	w.Exec("UPDATE pawl.reconciliation SET ended_at = now() - interval '2h'")
	stripetest.Equal(t, "runs hours after a success", tick(w.Syncer), 0)
}

func TestALostRefundIsFoundWithoutACallForEachSubscription(t *testing.T) {
	stripetest.InBothShapes(t, func(w *stripetest.World) {
		w.SubscribeMany(30)
		unlisted := stripesim.Must(w.Stripe.Subscribe(stripesim.Order{Price: "price_pro", TestClock: true, Metadata: stripesim.Metadata{"user_id": "unlisted"}}))
		w.Deliver()
		stripesim.Must(w.Stripe.Refund(w.LatestCharge("sub_0"), 0))
		stripesim.Must(w.Stripe.Refund(w.LatestCharge("sub_1"), 100))
		stripesim.Must(w.Stripe.Refund(w.LatestCharge(unlisted.ID), 0))
		w.Lose()

		wantFindings(w, stripesim.Must(reconcile(w, true)).Findings, "revoked_but_billing user0", "revoked_but_billing unlisted")
		stripetest.Equal(w, "users with access", w.Count("pawl.entitlements WHERE has_access"), 29)
		if calls := w.Server.Calls(stripesim.AnyRoute); calls > 9 {
			w.Errorf("it took %d calls", calls)
		}
	})
}
