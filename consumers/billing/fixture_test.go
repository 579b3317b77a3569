package billing_test

import (
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pawl/pawl/consumers/billing"
	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/testkit/dbtest"
	"github.com/pawl/pawl/internal/testkit/scenario"
	"github.com/pawl/pawl/schema"
)

// A fixture is a writer on a database of its own, in test mode, with scenario.Plans.
type fixture struct {
	*billing.Writer
	t    testing.TB
	pool *pgxpool.Pool
}

func newFixture(t testing.TB) fixture {
	pool := dbtest.New(t)
	f := fixture{billing.New(billing.Config{Pool: pool}), t, pool}
	f.set(policy.Settings{Livemode: new(false), Catalog: f.catalog(scenario.Plans)})
	return f
}

// newAccessFixture has scenario.AccessPlans.
func newAccessFixture(t testing.TB) fixture {
	f := newFixture(t)
	f.set(policy.Settings{Catalog: f.catalog(scenario.AccessPlans)})
	return f
}

// setClock stops the clock by which the database judges access.
func (f fixture) setClock(now *time.Time) {
	f.t.Helper()
	_, err := f.pool.Exec(f.t.Context(), "CREATE OR REPLACE FUNCTION pawl.now() RETURNS timestamptz LANGUAGE sql STABLE RETURN '"+now.Format(time.RFC3339)+"'::timestamptz")
	f.check(err)
}

func (f fixture) in(t testing.TB) fixture {
	f.t = t
	return f
}

func (f fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f fixture) catalog(plans string) *rules.Catalog {
	f.t.Helper()
	catalog, err := policy.ParsePlans([]byte(plans))
	f.check(err)
	return &catalog
}

// set changes the policy, however drastically, and works the change through.
func (f fixture) set(settings policy.Settings) {
	f.t.Helper()
	settings.AllowModeChange = true
	settings.AllowDroppedPlans = true
	settings.AllowOwnerChange = true
	_, _, err := policy.Store(f.t.Context(), f.pool, settings)
	f.check(err)
	f.check(f.Recompute(f.t.Context()))
}

// apply applies events in one batch.
func (f fixture) apply(events ...[]byte) []schema.Receipt {
	f.t.Helper()
	receipts, err := f.ApplyEvents(f.t.Context(), store.SourceWebhook, events)
	f.check(err)
	return receipts
}

func (f fixture) override(overrides ...store.Override) []store.Difference {
	f.t.Helper()
	differences, err := f.ApplyOverrides(f.t.Context(), overrides, false)
	f.check(err)
	return differences
}

// take takes steps in order. Events that follow each other share a batch.
func (f fixture) take(steps ...scenario.Step) {
	f.t.Helper()
	var events [][]byte
	for _, step := range steps {
		if step.Event != nil {
			events = append(events, step.Event)
			continue
		}
		f.apply(events...)
		events = nil
		if step.GrantKey != "" {
			f.override(store.Override{User: step.User, GrantKey: step.GrantKey, Grant: &rules.ManualGrant{Plan: step.Plan, Quantity: 1, Until: schema.TimeOf(step.Until)}})
			continue
		}
		f.override(store.Override{Subscription: step.Subscription, Protect: &rules.Protection{Start: schema.TimeOf(step.StartedAt), Days: step.Days}})
	}
	f.apply(events...)
}

func (f fixture) entitlement(user string) rules.Entitlement {
	f.t.Helper()
	entitlement, err := store.Entitlement(f.t.Context(), db.New(f.pool), user)
	f.check(err)
	return entitlement
}

// ask returns a query's one value as text.
func (f fixture) ask(query string, args ...any) (value string) {
	f.t.Helper()
	f.check(f.pool.QueryRow(f.t.Context(), "SELECT coalesce(("+query+")::text, 'null')", args...).Scan(&value))
	return value
}

func (f fixture) expect(want, query string, args ...any) {
	f.t.Helper()
	if got := f.ask(query, args...); got != want {
		f.t.Errorf("%s\n got %s\nwant %s", query, got, want)
	}
}

func (f fixture) repair(apply bool) (all []store.Difference) {
	f.t.Helper()
	f.check(f.Repair(f.t.Context(), apply, func(found []store.Difference) { all = append(all, found...) }))
	return all
}
