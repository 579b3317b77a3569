package billing_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/scenario"
	"github.com/pawl/pawl/schema"
)

const (
	workspaces = `SELECT string_agg(concat_ws(' ', owner_id, limits, (SELECT string_agg(user_id || ':' || role, ',' ORDER BY user_id)
		FROM pawl.workspace_members WHERE workspace_id = w.id)), '; ' ORDER BY owner_id) FROM pawl.workspaces w`
	findings = "SELECT string_agg(kind || ' ' || subscription_id, ', ' ORDER BY kind) FROM pawl.findings"
	feed     = `SELECT string_agg(concat_ws(' ', place, causes, before->>'plan', '>', after->>'plan'), '; ' ORDER BY id)
		FROM (SELECT *, rank() OVER (ORDER BY version) AS place FROM pawl.changes WHERE user_id = $1) c`
	changeCount = `SELECT count(*) FROM pawl.changes WHERE user_id = $1`

	withFreePlan = scenario.Plans + "  free: {limits: {monthly: 50}}\ndefault_plan: free\n"
)

func TestAWorkspaceFollowsThePlan(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.apply(snapshot{User: "user_1", Price: "price_basic", At: day(0), End: day(30)}.Event("evt_1"))
	f.expect(`user_1 {"monthly": 1000} user_1:admin`, workspaces)
	id := f.ask("SELECT id FROM pawl.workspaces")
	_, err := f.pool.Exec(t.Context(), "INSERT INTO pawl.workspace_members (workspace_id, user_id) VALUES ($1, 'user_2')", id)
	f.check(err)

	f.apply(snapshot{User: "user_1", At: day(1), Start: day(0), End: day(30)}.Event("evt_2"))
	f.apply(snapshot{User: "user_1", At: day(2), Start: day(0), End: day(30)}.Event("evt_changes_nothing"))
	f.expect(`user_1 {"monthly": 10000} user_1:admin,user_2:member`, workspaces)

	f.setClock(day(4).UTC())
	f.apply(snapshot{User: "user_1", Status: "canceled", At: day(3)}.Event("evt_3"), snapshot{ID: "sub_B", Price: "price_basic", At: day(4), End: day(34)}.Event("evt_4"))
	f.expect(`user_1 {"monthly": 1000} user_1:admin,user_2:member`, workspaces)
	f.expect(id, "SELECT id FROM pawl.workspaces")
	f.expect(`1 ["evt_1"] > basic; 2 ["evt_2"] basic > pro; 3 ["evt_3","evt_4"] pro > basic`, feed, "user_1")
}

func TestAPassingDeadlineIsAChange(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.set(policy.Settings{Catalog: f.catalog(withFreePlan), Leeway: new(time.Duration)})
	now := schema.Time(time.Now().Unix())
	f.apply(snapshot{User: "user_1", At: now - 60, End: day(0)}.Event("evt_1"))
	f.apply(snapshot{User: "user_1", At: now, End: now + 2}.Event("evt_2"))

	pawltest.Eventually(t, "the deadline to pass", func() bool { return !f.entitlement("user_1").HasAccess })
	if got := f.entitlement("user_1"); *got.Plan != "free" || got.Limits["monthly"] != 50 || *got.SubscribedPlan != "pro" {
		t.Errorf("before any sweep, the entitlement is %+v", got)
	}
	f.check(f.Sweep(t.Context()))
	f.check(f.Sweep(t.Context()))
	f.expect(`user_1 {"monthly": 50} user_1:admin`, workspaces)
	f.expect("1", `SELECT count(*) FROM pawl.changes WHERE (before->>'has_access')::boolean AND NOT (after->>'has_access')::boolean`)
}

func TestFindingsOpenAndClose(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	events := 0
	then := func(want string, event interface{ Event(string) []byte }) {
		t.Helper()
		events++
		f.apply(event.Event(fmt.Sprint("evt_", events)))
		f.expect(want, findings)
	}
	then("unowned_subscription sub_A", snapshot{At: day(0), End: day(30)})
	then("null", scenario.Customer{User: "user_1", At: day(0)})
	then("unknown_price sub_A", snapshot{Price: "price_new", At: day(1), End: day(30)})
	if got := f.entitlement("user_1"); !got.HasAccess || *got.Plan != "price_new" {
		t.Errorf("with an unknown price, the entitlement is %+v", got)
	}
	then("ownership_mismatch sub_A", snapshot{User: "user_2", At: day(2), End: day(30)})
	f.override(store.Override{Customer: "cus_1", Link: "user_1"})
	f.expect("null", findings)
	if f.entitlement("user_2").HasAccess || !f.entitlement("user_1").HasAccess {
		t.Error("the operator's link did not move the access")
	}
	then("duplicate_subscription sub_B", snapshot{ID: "sub_B", At: day(3), End: day(33)})
	then("null", snapshot{ID: "sub_B", Status: "canceled", At: day(4)})
	then("null", invoice{Charge: "ch_1", At: day(0), End: day(30)})
	then("revoked_but_billing sub_A", scenario.Refund{At: day(5)})
	then("null", snapshot{Status: "canceled", At: day(6)})
}

func TestAChangeOfPolicyReachesEveryUser(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	const users = 1100 // over two pages
	var events [][]byte
	for i := range users {
		events = append(events, scenario.Suffixed(snapshot{User: "user_1", At: day(0), End: day(30)}.Event("evt_1"), fmt.Sprint(i)))
	}
	f.apply(events...)
	f.set(policy.Settings{Leeway: new(48 * time.Hour), Catalog: f.catalog("plans: {max: {prices: [price_pro], limits: {seats: 3}}}")})
	f.expect(fmt.Sprint(users), `SELECT count(*) FROM pawl.entitlements e JOIN pawl.workspaces w ON owner_id = user_id
		WHERE plan = 'max' AND access_until = $1 AND (SELECT count(*) FROM pawl.changes c WHERE c.user_id = e.user_id) = 2 AND w.limits = '{"seats": 3}'`, day(32).UTC())

	f.set(policy.Settings{UserKeys: []string{"org_id"}})
	f.expect("0", "SELECT count(*) FROM pawl.entitlements WHERE has_access")
}
