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
	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/stripe/stripesync"
	"github.com/pawl/pawl/schema"
)

func (w *world) reconcile(apply bool) (stripesync.ReconcileReport, error) {
	return w.Reconcile(w.ctx, stripesync.ReconcileOptions{Apply: apply, MaxRevocations: 5})
}

// wantFindings compares findings, each written as "kind user".
func (w *world) wantFindings(findings []stripesync.Finding, want ...string) {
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
	equal(w, "findings", strings.Join(got, "\n"), strings.Join(want, "\n"))
}

func TestEachKindOfDriftIsFoundAndCleared(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for _, user := range []string{"sound", "canceled", "upgraded", "leaving", "refunded", "moved", "renamed", "twice", "limited", "floored", "edited", "failing"} {
		w.subscribe(user, user, "price_basic")
	}
	must(w.stripe.Subscribe(stripesim.Order{Price: "price_pro", TestClock: true, Metadata: stripesim.Metadata{"user_id": "unlisted"}}))
	w.deliver()
	protection := &rules.Protection{Start: schema.Time(time.Now().Unix()), Days: 90}
	must(w.writer.ApplyOverrides(w.ctx, []store.Override{{Subscription: "sub_floored", Protect: protection}}, false))
	w.wantFindings(must(w.reconcile(false)).Findings)

	w.subscribe("unheard", "unheard", "price_pro")
	w.subscribe("second", "twice", "price_pro")
	must(w.stripe.Cancel("sub_canceled"))
	must(w.stripe.ChangePlan("sub_upgraded", stripesim.Change{Price: "price_pro"}))
	must(w.stripe.CancelAtPeriodEnd("sub_leaving"))
	must(w.stripe.FailRenewal("sub_failing"))
	must(w.stripe.Refund(w.latestCharge("sub_refunded"), 0))
	must(w.stripe.SetMetadata("sub_moved", stripesim.Metadata{"user_id": "heir"}))
	renamed := must(w.stripe.SetCustomerMetadata(w.stripe.Subscription("sub_renamed").Customer, stripesim.Metadata{"user_id": "other"}))
	w.lose()
	w.exec(`UPDATE pawl.workspaces SET limits = '{"monthly": 7}' WHERE owner_id = 'limited'`)
	w.exec(`UPDATE pawl.subscriptions SET protected_until = NULL, access_until = period_end + '24h' WHERE id = 'sub_floored'`)
	w.exec(`UPDATE pawl.subscriptions SET price_interval = 'week' WHERE id = 'sub_edited'`)

	changes := w.count("pawl.changes")
	report := must(w.reconcile(false))
	w.wantFindings(report.Findings,
		"live_only_in_stripe unheard", "live_only_in_stripe twice", "duplicate_subscription twice", "live_only_here canceled",
		"live_only_here refunded", "revoked_but_billing refunded", "plan_mismatch upgraded", "subscription_drift leaving",
		"subscription_drift failing", "ownership_mismatch moved", "ownership_mismatch renamed", "limit_mismatch limited",
		"below_floor floored", "derived_mismatch floored", "subscription_drift floored", "derived_mismatch edited")
	equal(t, "revocations", report.Revocations, 3)
	equal(t, "changes without --apply", w.count("pawl.changes"), changes)
	w.wantPlan("canceled", "basic")

	report = must(w.reconcile(true))
	equal(t, "mended", len(report.Mended), 12)
	w.wantFindings(report.Findings, "duplicate_subscription twice", "revoked_but_billing refunded", "ownership_mismatch heir", "ownership_mismatch renamed")
	for user, plan := range map[string]string{"unheard": "pro", "canceled": "", "refunded": "", "upgraded": "pro", "moved": "", "heir": "basic", "unlisted": "pro", "twice": "basic"} {
		w.wantPlan(user, plan)
	}
	equal(t, "the floor", w.entitlement("floored").Reason, rules.ReasonProtected)
	equal(t, "wrong limits", w.count(`pawl.workspaces WHERE limits = '{"monthly": 7}'`), 0)

	// What is left needs a person.
	must(w.stripe.Cancel("sub_second"))
	must(w.stripe.Cancel("sub_refunded"))
	w.deliver()
	must(w.writer.ApplyOverrides(w.ctx, []store.Override{{Subscription: "sub_moved", Link: "heir"}, {Customer: renamed.ID, Link: "renamed"}}, false))
	w.wantFindings(must(w.reconcile(false)).Findings)
	equal(t, "stored findings", w.count("pawl.findings"), 0)
}

func TestASubscriptionThatStripeDisownsIsEndedButNotForGood(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.subscribe("a", "ann", "price_pro")
	w.deliver()
	right, account := w.Syncer, w.stripe
	w.useNewAccount()
	must(w.stripe.Cancel(w.subscribe("other", "olga", "price_pro").ID))
	w.stripe.Advance(time.Minute)

	w.wantFindings(must(w.reconcile(true)).Mended, "live_only_here ann")
	w.wantPlan("ann", "")
	equal(t, "status", *w.entitlement("ann").Status, "missing")

	w.Syncer = right
	account.Advance(2 * time.Minute)
	w.wantFindings(must(w.reconcile(true)).Mended, "live_only_in_stripe ann")
	w.wantPlan("ann", "pro")
}

func TestReconcileStopsWhenStripeLooksWrong(t *testing.T) {
	for name, test := range map[string]struct {
		plant func(*world)
		error string
	}{
		"a wrong key":     {func(w *world) { w.Syncer = w.newSyncer("sk_test_wrong") }, "does not accept the API key"},
		"an empty list":   {func(w *world) { w.useNewAccount() }, "is empty"},
		"another account": {func(w *world) { w.useNewAccount(); w.subscribe("other", "olga", "price_pro") }, "none of the subscriptions"},
		"a listing that breaks off": {func(w *world) {
			for i := range 100 {
				w.subscribe(fmt.Sprint("new", i), fmt.Sprint("new", i), "price_pro")
			}
			w.server.BreakListing(stripesim.ListSubscriptions, 1)
		}, "broke off after 100"},
		"too many missing": {func(w *world) { w.useNewAccount(); w.subscribeMany(1) }, "cap of 5"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.subscribeMany(8)
			w.deliver()
			test.plant(w)
			w.stripe.Advance(time.Minute)
			events := w.count("pawl.stripe_events")
			_, err := w.reconcile(true)
			w.wantError(err, test.error)
			equal(t, "events", w.count("pawl.stripe_events"), events)
			equal(t, "findings and successes", w.count("pawl.findings")+w.count("pawl.reconciliation WHERE succeeded_at IS NOT NULL"), 0)
		})
	}
}

func TestPastTheCapFindingsAreShownAndNothingIsApplied(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.subscribeMany(8)
	w.deliver()
	for i := range 6 {
		must(w.stripe.Cancel(fmt.Sprint("sub_", i)))
	}
	w.lose()
	report, err := w.reconcile(true)
	w.wantError(err, "6 subscriptions would lose access, over the cap of 5")
	equal(t, "findings", len(report.Findings), 6)
	equal(t, "users with access", w.count("pawl.entitlements WHERE has_access"), 8)
	equal(t, "successes", w.count("pawl.reconciliation WHERE succeeded_at IS NOT NULL"), 0)

	w.wantFindings(must(w.Reconcile(w.ctx, stripesync.ReconcileOptions{Apply: true, MaxRevocations: 6})).Findings)
	equal(t, "users with access", w.count("pawl.entitlements WHERE has_access"), 2)
}

func TestAChangeDuringReconciliationIsNoDrift(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.subscribeMany(2)
	w.deliver()
	var report stripesync.ReconcileReport
	w.check(w.during(stripesim.ListSubscriptions, func() (err error) {
		report, err = w.reconcile(true)
		return err
	}, func() {
		must(w.stripe.Cancel("sub_0"))
		must(w.stripe.ChangePlan("sub_1", stripesim.Change{Price: "price_basic"}))
		w.subscribe("new", "nell", "price_pro")
		w.deliver()
	}))
	w.wantFindings(slices.Concat(report.Findings, report.Mended))
	w.wantPlan("user1", "basic")
}

func TestOneInstanceReconcilesWhenItIsDue(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.subscribe("a", "ann", "price_pro")
	w.deliver()
	const day = 24 * time.Hour
	tick := func(syncer *stripesync.Syncer) (calls int) {
		before := w.server.Calls(stripesim.AnyRoute)
		var instances errgroup.Group
		for range 4 {
			instances.Go(func() error { return syncer.ReconcileIfDue(w.ctx, day) })
		}
		w.check(instances.Wait())
		return w.server.Calls(stripesim.AnyRoute) - before
	}
	equal(t, "runs on the first day", tick(w.Syncer), 0)

	w.exec("UPDATE pawl.reconciliation SET ended_at = now() - interval '25h'")
	equal(t, "runs that fail", tick(w.newSyncer("sk_test_wrong")), 1)
	equal(t, "runs straight after a failure", tick(w.Syncer), 0)

	w.exec("UPDATE pawl.reconciliation SET ended_at = now() - interval '2h'")
	equal(t, "runs hours after a failure", tick(w.Syncer), 1)
	equal(t, "successes", w.count("pawl.reconciliation WHERE succeeded_at IS NOT NULL"), 1)
	w.exec("UPDATE pawl.reconciliation SET ended_at = now() - interval '2h'")
	equal(t, "runs hours after a success", tick(w.Syncer), 0)
}

func TestALostRefundIsFoundWithoutACallForEachSubscription(t *testing.T) {
	inBothShapes(t, func(w *world) {
		w.subscribeMany(30)
		unlisted := must(w.stripe.Subscribe(stripesim.Order{Price: "price_pro", TestClock: true, Metadata: stripesim.Metadata{"user_id": "unlisted"}}))
		w.deliver()
		must(w.stripe.Refund(w.latestCharge("sub_0"), 0))
		must(w.stripe.Refund(w.latestCharge("sub_1"), 100))
		must(w.stripe.Refund(w.latestCharge(unlisted.ID), 0))
		w.lose()

		w.wantFindings(must(w.reconcile(true)).Findings, "revoked_but_billing user0", "revoked_but_billing unlisted")
		equal(w, "users with access", w.count("pawl.entitlements WHERE has_access"), 29)
		if calls := w.server.Calls(stripesim.AnyRoute); calls > 9 {
			w.Errorf("it took %d calls", calls)
		}
	})
}
