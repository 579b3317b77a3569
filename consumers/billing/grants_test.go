package billing_test

import (
	"errors"
	"fmt"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/testkit/scenario"
	"github.com/pawl/pawl/schema"
)

const inEffect = "SELECT concat_ws(' ', plan, add_ons, limits ->> 'monthly') FROM pawl.entitlement('user_1')"

func grant(key, plan string, quantity int64, until schema.Time) store.Override {
	return store.Override{User: "user_1", GrantKey: key, Grant: &rules.ManualGrant{Plan: plan, Quantity: quantity, Until: until}}
}

func purchase(n int, plan, user string, at schema.Time) []byte {
	return scenario.Event(fmt.Sprint("evt_cs", n), "checkout.session.completed", at, fmt.Sprintf(
		`{"id":"cs_%d","mode":"payment","payment_status":"paid","amount_total":1000,"payment_intent":"pi_%[1]d","customer":"cus_1","client_reference_id":%q,"metadata":{"plan":%q}}`,
		n, user, plan))
}

func TestEachGrantEndsByTheClock(t *testing.T) {
	t.Parallel()
	f := newAccessFixture(t)
	f.setClock(day(0).UTC())
	f.apply(snapshot{User: "user_1", Price: "price_basic", At: day(0), End: day(29)}.Event("evt_1"))
	f.override(grant("gift", "pro", 1, day(10)), grant("extra", "boost", 2, day(20)))

	walk := func(atEachEnd func()) {
		for _, step := range []struct {
			at   schema.Time
			want string
		}{{day(10) - 1, "pro {boost} 11000"}, {day(10), "basic {boost} 2000"}, {day(20), "basic {} 1000"}, {day(30), "free {} 50"}} {
			f.setClock(step.at.UTC())
			f.expect(step.want, inEffect)
			atEachEnd()
		}
	}
	walk(func() {}) // Nothing writes, as if Pawl were stopped.
	walk(func() { f.check(f.Sweep(t.Context())) })
	f.expect(`1 ["evt_1"] free > basic; 2 ["grant"] basic > pro; 3 ["deadline"] pro > basic; 4 ["deadline"] basic > basic; 5 ["deadline"] basic > free`, feed, "user_1")
	f.expect(`user_1 {"monthly": 50} user_1:admin`, workspaces)
	f.expect("subscription basic, manual boost, manual pro", "SELECT string_agg(source || ' ' || plan, ', ' ORDER BY until DESC) FROM pawl.grants WHERE NOT running")
}

func TestABadGrantChangesNothing(t *testing.T) {
	t.Parallel()
	f := newAccessFixture(t)
	var overrides []store.Override
	for i := range 600 { // The bad one is on the second page.
		overrides = append(overrides, grant(fmt.Sprint(i), "pro", 1, day(10)))
	}
	_, err := f.ApplyOverrides(t.Context(), append(overrides, grant("last", "gold", 1, day(10))), false)
	if bad, ok := errors.AsType[*rules.GrantError](err); !ok || bad.Field != "plan" {
		t.Errorf("got %v, want an error about the plan", err)
	}
	f.expect("0", "SELECT count(*) FROM pawl.users")
}

func TestAnAddOnThatLeavesTheFileGivesNoAccess(t *testing.T) {
	t.Parallel()
	f := newAccessFixture(t)
	f.override(grant("extra", "boost", 1, rules.NoEnd))
	f.set(policy.Settings{Catalog: f.catalog(withFreePlan)})
	f.expect("false", "SELECT has_access FROM pawl.entitlement('user_1')")
	f.expect("free {} 50", inEffect)
}

func TestPurchasesRunEndToEnd(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.set(policy.Settings{Catalog: f.catalog(scenario.AccessPlans + "  burst: {one_time: 10d, limits: {monthly: 7}}\n")})
	f.setClock(day(5).UTC())
	f.expectOutcomes("applied, applied, applied, applied, ignored",
		purchase(1, "pass", "user_1", day(0)), purchase(2, "pass", "user_1", day(2)),
		purchase(3, "burst", "user_1", day(3)), purchase(4, "burst", "user_1", day(4)), purchase(5, "pro", "user_1", day(4)))
	f.expectDeadline(day(60), rules.ReasonPurchase)
	f.expect("pass {burst} 2007", inEffect)
	f.setClock(day(22).UTC())
	f.expect("pass {burst} 2007", inEffect)
	f.setClock(day(23).UTC())
	f.expect("pass {} 2000", inEffect)

	f.apply(scenario.Refund{Intent: "pi_1", At: day(23)}.Event("evt_refund"))
	f.expectDeadline(day(32), rules.ReasonPurchase)
	f.apply(scenario.Dispute{Charge: "ch_2", Intent: "pi_2", Status: "lost", At: day(24)}.Event("evt_dispute"))
	f.expectDeadline(day(24), rules.ReasonRevoked)
	f.expect("0", "SELECT count(*) FROM pawl.fetches")
}

func TestAPurchaseFindsItsOwner(t *testing.T) {
	t.Parallel()
	f := newAccessFixture(t)
	const holders = "SELECT string_agg(user_id, ' ') FROM pawl.entitlements WHERE plan = 'lifetime'"
	f.apply(purchase(1, "lifetime", "", day(0)))
	f.expect("unowned_purchase ", findings)
	f.apply(scenario.Customer{User: "user_1", At: day(1)}.Event("evt_1"))
	f.expect("user_1", holders)
	f.expect("null", findings)
	f.override(store.Override{Purchase: "cs_1", Link: "user_2"})
	f.expect("user_2", holders)

	_, err := f.pool.Exec(t.Context(), "UPDATE pawl.purchases SET user_id = 'user_3'")
	f.check(err)
	if found := f.repair(true); len(found) == 0 || found[0].Table != "purchases" {
		t.Errorf("repair finds %+v", found)
	}
	f.expect("user_2", holders)
}

func TestAPriceKeepsItsNewestLookupKeyOnEverySubscription(t *testing.T) {
	t.Parallel()
	f := newAccessFixture(t)
	keyed := func(subscription, price, key string, at schema.Time) []byte {
		return scenario.Event(fmt.Sprint("evt_", subscription, at), "customer.subscription.updated", at, fmt.Sprintf(
			`{"id":%q,"status":"active","current_period_end":%d,"items":[{"price":{"id":%q,"lookup_key":%q}}]}`, subscription, day(30), price, key))
	}
	const plan = "SELECT plan FROM pawl.entitlement('user_1')"
	f.apply(snapshot{User: "user_1", Price: "price_old", At: day(0), End: day(30)}.Event("evt_1"))
	f.expect("price_old", plan)
	f.apply(keyed("sub_B", "price_old", "pro_monthly", day(1)))
	f.expect("pro", plan)
	f.apply(keyed("sub_B", "price_old", "pro_monthly", day(5)))
	f.apply(keyed("sub_C", "price_old", "renamed", day(3)))
	f.expect("pro", plan)
	f.apply(keyed("sub_C", "price_old", "renamed", day(6)))
	f.expect("renamed", plan)

	// Each of these needs the policy's exclusive lock, having first shared it.
	var writers errgroup.Group
	for i := range 8 {
		writers.Go(func() error {
			_, err := f.ApplyEvents(t.Context(), store.SourceWebhook, [][]byte{keyed(fmt.Sprint("sub_", i), fmt.Sprint("price_", i%2), "pro_monthly", day(7))})
			return err
		})
	}
	f.check(writers.Wait())
}

func TestALookupKeyThatChangesNoPlanLeavesOtherSubscriptionsAlone(t *testing.T) {
	t.Parallel()
	f := newAccessFixture(t)
	f.apply(snapshot{User: "user_1", Price: "price_pro", At: day(0), End: day(30)}.Event("evt_1"))
	// Deriving the row again would undo this.
	_, err := f.pool.Exec(t.Context(), "UPDATE pawl.subscriptions SET quantity = 99")
	f.check(err)
	f.apply(scenario.Event("evt_2", "customer.subscription.updated", day(1), fmt.Sprintf(
		`{"id":"sub_B","status":"active","current_period_end":%d,"items":[{"price":{"id":"price_pro","lookup_key":"negotiated"}}]}`, day(30))))
	f.expect("negotiated", "SELECT lookup_key FROM pawl.lookup_keys WHERE price_id = 'price_pro'")
	f.expect("99", "SELECT quantity FROM pawl.subscriptions WHERE user_id = 'user_1'")
}

func TestAddOnsAreDuplicatesOnlyIfTheyAddNothing(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.set(policy.Settings{Catalog: f.catalog(scenario.AccessPlans + "  sso: {prices: [price_sso], features: [sso]}\n")})
	subscribe := func(id, price string, at int) {
		f.apply(snapshot{ID: id, User: "user_1", Price: price, At: day(at), End: day(30)}.Event("evt_" + id))
	}
	subscribe("sub_A", "price_boost", 0)
	subscribe("sub_B", "price_boost", 1)
	subscribe("sub_C", "price_sso", 2)
	f.expect("null", findings)
	f.expect("free {boost,sso} 1050", inEffect)
	subscribe("sub_D", "price_sso", 3)
	f.expect("duplicate_subscription sub_D", findings)
}

func TestLimitsStopAtUnlimited(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.set(policy.Settings{Catalog: f.catalog("plans: {max: {limits: {monthly: unlimited}}, pro: {limits: {seats: 3}}}\nadd_ons: {boost: {per_unit: {monthly: 500}}}")})
	f.override(grant("a", "max", 1, day(1)), grant("b", "pro", 1, day(1)), grant("c", "boost", 9, day(1)))
	f.expect(`{"seats": 3, "monthly": 9007199254740991}`, "SELECT limits FROM pawl.entitlement('user_1')")
}
