package billing_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/schema"
)

var ninetyDays = store.Override{Subscription: "sub_A", Protect: &rules.Protection{Start: day(0), Days: 90}}

func (f fixture) expectDeadline(until schema.Time, reason rules.Reason) {
	f.t.Helper()
	if got := f.entitlement("user_1"); schema.TimeOf(got.AccessUntil) != until || got.Reason != reason {
		f.t.Errorf("the deadline is %s (%s), want %s (%s)", got.AccessUntil, got.Reason, until, reason)
	}
}

func TestProtectingRaisesAShortenedDeadline(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.apply(snapshot{User: "user_1", Status: "canceled", At: day(5)}.Event("evt_1"))

	differences, err := f.ApplyOverrides(t.Context(), []store.Override{ninetyDays}, true)
	if err != nil || len(differences) == 0 {
		t.Errorf("a dry run shows %v, %v", differences, err)
	}
	f.expectDeadline(day(5), rules.ReasonEnded)
	f.override(ninetyDays)
	f.expectDeadline(day(90), rules.ReasonProtected)
	f.override(store.Override{Subscription: "sub_A", Unprotect: true})
	f.expectDeadline(day(5), rules.ReasonEnded)
}

func TestTheDatabaseHoldsTheFloorAgainstAnyWriter(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.apply(snapshot{User: "user_1", At: day(0), End: day(30)}.Event("evt_1"))
	f.override(ninetyDays)
	for _, deadline := range []string{"NULL", "access_until - interval '1 second'"} {
		_, err := f.pool.Exec(t.Context(), "UPDATE pawl.subscriptions SET access_until = "+deadline)
		if err == nil || !strings.Contains(err.Error(), "protected_deadline_is_never_shortened") {
			t.Errorf("setting the deadline to %s: %v", deadline, err)
		}
		_, err = f.pool.Exec(t.Context(), "UPDATE pawl.users SET access_until = "+deadline)
		if err == nil || !strings.Contains(err.Error(), "protected_access_is_never_shortened") {
			t.Errorf("setting the user's deadline to %s: %v", deadline, err)
		}
	}
}

func TestRepairMendsEachDerivedRow(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.apply(snapshot{User: "user_1", At: day(0), End: day(30)}.Event("evt_1"))
	f.override(ninetyDays)
	for table, damage := range map[string]string{
		"subscriptions": "UPDATE pawl.subscriptions SET protected_until = NULL, access_until = '2040-01-02Z'",
		"customers":     "UPDATE pawl.customers SET user_id = 'user_2'",
		"users":         "UPDATE pawl.users SET protected_until = NULL, access_until = '2040-01-02Z'",
		"workspaces":    "DELETE FROM pawl.workspaces",
	} {
		_, err := f.pool.Exec(t.Context(), damage)
		f.check(err)
		for _, apply := range []bool{false, true} {
			if found := f.repair(apply); !slices.ContainsFunc(found, func(d store.Difference) bool {
				return d.Table == table && d.BelowFloor == (table == "subscriptions")
			}) {
				t.Errorf("after %s, repair (apply: %t) finds %+v", damage, apply, found)
			}
		}
		if found := f.repair(false); len(found) > 0 {
			t.Errorf("after mending %s, repair still finds %+v", table, found)
		}
		f.expectDeadline(day(90), rules.ReasonProtected)
	}
}
