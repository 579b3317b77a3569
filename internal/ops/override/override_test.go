package override_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pawl/pawl/consumers/billing"
	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/ops/override"
	"github.com/pawl/pawl/internal/testkit/dbtest"
	"github.com/pawl/pawl/internal/testkit/scenario"
)

// subscribe returns a database in which the users have the subscriptions sub_000, sub_001 and so on.
func subscribe(t *testing.T, users ...string) *pgxpool.Pool {
	t.Helper()
	pool := dbtest.New(t)
	if _, _, err := policy.Store(t.Context(), pool, policy.Settings{Livemode: new(false)}); err != nil {
		t.Fatal(err)
	}
	var events [][]byte
	for i, user := range users {
		snapshot := scenario.Snapshot{ID: fmt.Sprintf("sub_%03d", i), Customer: "cus_" + user, User: user, At: scenario.Day(0), Start: scenario.Day(0), End: scenario.Day(30)}
		events = append(events, snapshot.Event(fmt.Sprint("evt_", i)))
	}
	if _, err := billing.New(billing.Config{Pool: pool}).ApplyEvents(t.Context(), store.SourceImport, events); err != nil {
		t.Fatal(err)
	}
	return pool
}

func TestALoweredFloorIsCountedAndADryRunForetellsIt(t *testing.T) {
	t.Parallel()
	pool := subscribe(t, "ann")
	for _, step := range []struct {
		name       string
		protection *rules.Protection
		lowered    int
	}{
		{"a first floor", &rules.Protection{Start: scenario.Day(0), Days: 90}, 0},
		{"more days", &rules.Protection{Start: scenario.Day(0), Days: 120}, 0},
		{"fewer days from a much later start", &rules.Protection{Start: scenario.Day(100), Days: 30}, 0},
		{"an earlier start", &rules.Protection{Start: scenario.Day(99), Days: 30}, 1},
		{"no start", &rules.Protection{Days: 900}, 1},
		{"a start again", &rules.Protection{Start: scenario.Day(0), Days: 1}, 0},
		{"lifted", nil, 1},
	} {
		overrides := []store.Override{{Subscription: "sub_000", Protect: step.protection, Unprotect: step.protection == nil}}
		foretold, err := override.Apply(t.Context(), pool, overrides, true)
		if err != nil {
			t.Fatal(err)
		}
		done, err := override.Apply(t.Context(), pool, overrides, false)
		if err != nil {
			t.Fatal(err)
		}
		if done.FloorsLowered != step.lowered {
			t.Errorf("%s: %d floors lowered, want %d", step.name, done.FloorsLowered, step.lowered)
		}
		foretold.DryRun = false
		if diff := cmp.Diff(foretold, done); diff != "" {
			t.Errorf("%s (-dry run +real):\n%s", step.name, diff)
		}
	}
}

func TestAGiftYieldsToALongerOneThatCameSinceItWasChecked(t *testing.T) {
	t.Parallel()
	pool := subscribe(t, "ann")
	protect := func(days int) []store.Override {
		return []store.Override{{Subscription: "sub_000", Protect: &rules.Protection{Start: scenario.Day(0), Days: days}}}
	}
	month, err := override.AsGifts(t.Context(), db.New(pool), protect(30))
	if err != nil || len(month.Overrides) != 1 {
		t.Fatalf("got %+v, %v", month, err)
	}
	if _, err := override.Apply(t.Context(), pool, protect(365), false); err != nil {
		t.Fatal(err)
	}
	if late, err := override.Apply(t.Context(), pool, month.Overrides, false); err != nil || len(late.Changes) > 0 {
		t.Errorf("the month changed %+v, %v", late.Changes, err)
	}
}

// Repair works in pages of 500. Ann has a damaged subscription on the first page and a sound one on the second.
func TestADryRepairListsWhatARealOneFixesAcrossPages(t *testing.T) {
	t.Parallel()
	users := []string{"ann"}
	for i := range 500 {
		users = append(users, fmt.Sprint("user", i))
	}
	pool := subscribe(t, append(users, "ann")...)
	if _, err := pool.Exec(t.Context(), "UPDATE pawl.subscriptions SET access_until = access_until + interval '1 year' WHERE id = 'sub_000'"); err != nil {
		t.Fatal(err)
	}
	repair := func(apply bool) []store.Difference {
		report, err := override.Repair(t.Context(), pool, apply)
		if err != nil {
			t.Fatal(err)
		}
		return report.Differences
	}
	listed, fixed := repair(false), repair(true)
	if len(fixed) != 1 || fixed[0].ID != "sub_000" || fixed[0].Field != "access_until" {
		t.Errorf("fixed %+v, want only the deadline of sub_000", fixed)
	}
	if diff := cmp.Diff(listed, fixed); diff != "" {
		t.Errorf("(-dry run +real):\n%s", diff)
	}
}
