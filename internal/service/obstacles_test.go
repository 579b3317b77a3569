package service_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/pawl/pawl/consumers/billing"
	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/ops/override"
	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/scenario"
	"github.com/pawl/pawl/internal/testkit/stripetest"
)

// subscribed returns an event that puts a user on a plan, as of some day. It is paid for until day 300.
func subscribed(user, plan string, day int) []byte {
	return scenario.Snapshot{
		ID: "sub_" + user, Customer: "cus_" + user, User: user, Price: "price_" + plan, At: scenario.Day(day), End: scenario.Day(300),
	}.Event(fmt.Sprint("evt_", user, day))
}

func awaitPlan(t *testing.T, p *pawltest.Pawl, user, plan string) {
	t.Helper()
	pawltest.Eventually(t, user+" to be on "+plan, func() bool { return p.Ask("SELECT plan FROM pawl.entitlement($1)", user) == plan })
}

// refuse adds an application's trigger on the workspaces, and returns what removes it.
func refuse(p *pawltest.Pawl, body string) (remove func()) {
	p.Exec(`CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN ` + body + `; RETURN new; END $$;
		CREATE TRIGGER refuse BEFORE INSERT OR UPDATE ON pawl.workspaces FOR EACH ROW EXECUTE FUNCTION refuse()`)
	return func() { p.Exec("DROP FUNCTION refuse CASCADE") }
}

const refuseAnn = "IF new.owner_id = 'ann' THEN RAISE 'not for ann'; END IF"

func onePartition(c *service.Config) { c.Partitions = 1 }

func TestOneUsersObstacleStopsNobodyElse(t *testing.T) {
	t.Parallel()
	lock := func(query string) func(*testing.T, *pawltest.Pawl) func() {
		return func(t *testing.T, p *pawltest.Pawl) func() {
			tx, err := p.Pool.Begin(t.Context())
			check(t, err)
			remove := func() { _ = tx.Rollback(t.Context()) } // The second call fails, harmlessly.
			t.Cleanup(remove)
			_, err = tx.Exec(t.Context(), query)
			check(t, err)
			return remove
		}
	}
	for name, obstruct := range map[string]func(*testing.T, *pawltest.Pawl) (remove func()){
		"a trigger that raises": func(_ *testing.T, p *pawltest.Pawl) func() { return refuse(p, refuseAnn) },
		"a trigger that trips over its data": func(_ *testing.T, p *pawltest.Pawl) func() {
			return refuse(p, "IF new.owner_id = 'ann' THEN PERFORM new.owner_id::uuid; END IF")
		},
		"a trigger that raises the code of an outage": func(_ *testing.T, p *pawltest.Pawl) func() {
			return refuse(p, "IF new.owner_id = 'ann' THEN RAISE configuration_limit_exceeded; END IF")
		},
		"a trigger whose table is gone": func(_ *testing.T, p *pawltest.Pawl) func() {
			return refuse(p, "IF new.owner_id = 'ann' THEN DELETE FROM dropped; END IF")
		},
		"a locked workspace": lock("SELECT FROM pawl.workspaces WHERE owner_id = 'ann' FOR UPDATE"),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := pawltest.Start(t, onePartition)
			p.Deliver(subscribed("ann", "pro", 0))
			p.Settle()
			remove := obstruct(t, p)
			p.Deliver(subscribed("ann", "basic", 1), subscribed("bob", "pro", 1), subscribed("ann", "basic", 2), subscribed("cy", "pro", 1))
			awaitPlan(t, p, "bob", "pro")
			awaitPlan(t, p, "cy", "pro")
			awaitConcerns(t, p, "held_events")
			stripetest.Equal(t, "held and pending", p.Get("/v1/status").Get("[held,pending]").Raw, "[2,2]")

			remove()
			awaitConcerns(t, p)
			stripetest.Equal(t, "ann's plan", *p.Entitlement("ann").Plan, "basic")
		})
	}
}

func TestAnObstacleForEveryoneMakesNoDeadLetter(t *testing.T) {
	t.Parallel()
	p := pawltest.Start(t)
	p.Exec("ALTER TABLE pawl.workspaces ADD CONSTRAINT closed CHECK (false)")
	p.Deliver(subscribed("ann", "pro", 0), subscribed("bob", "pro", 0))
	writer := billing.New(billing.Config{Pool: p.Pool})
	_, err := writer.ApplyEvents(t.Context(), store.SourceCatchUp, [][]byte{subscribed("cy", "pro", 0)})
	check(t, err)
	if _, err := writer.ApplyEvents(t.Context(), store.SourceSync, [][]byte{subscribed("dee", "pro", 0)}); err == nil {
		t.Error("a caller that acts on the result was not told that its event had no effect")
	}
	pawltest.Eventually(t, "three held events", func() bool { return p.Metric("pawl_held_events") == 3 })
	awaitConcerns(t, p, "held_events")
	p.Exec("ALTER TABLE pawl.workspaces DROP CONSTRAINT closed")
	awaitConcerns(t, p)
	stripetest.Equal(t, "users with access", p.Ask("SELECT count(*) FROM pawl.entitlements WHERE has_access"), "3")
}

func TestTheJobsGoOnPastAnObstacle(t *testing.T) {
	t.Parallel()
	p := pawltest.Start(t)
	p.Deliver(subscribed("ann", "pro", 0), subscribed("bob", "pro", 0))
	p.Settle()
	limitsOf := func(user string) string { return p.Ask("SELECT limits FROM pawl.workspaces WHERE owner_id = $1", user) }
	// step does something that changes both workspaces, while ann's cannot be written.
	step := func(job string, do func()) {
		t.Helper()
		before, remove := limitsOf("bob"), refuse(p, refuseAnn)
		do()
		pawltest.Eventually(t, job+" to reach bob", func() bool { return limitsOf("bob") != before })
		p.Settle()
		awaitConcerns(t, p, "held_rows")
		remove()
		awaitConcerns(t, p)
		stripetest.Equal(t, "ann's limits after "+job, limitsOf("ann"), limitsOf("bob"))
	}

	step("the recomputation", func() {
		_, _, err := policy.Store(t.Context(), p.Pool, policy.Settings{
			Catalog: pawltest.Catalog(t, "plans:\n  pro: {prices: [price_pro], limits: {projects: 77}}\n  basic: {prices: [price_basic]}\n"),
		})
		check(t, err)
	})
	p.Exec(`UPDATE pawl.workspaces SET limits = '{"wrong": 1}'`)
	step("the repair", func() {
		report, err := override.Repair(t.Context(), p.Pool, true)
		check(t, err)
		if len(report.Obstacles) == 0 || len(report.Differences) != 1 {
			t.Errorf("the repair reports %+v", report)
		}
	})
	step("the sweep", func() {
		later := time.Unix(int64(scenario.Day(400)), 0).Format(time.RFC3339)
		p.Exec("CREATE OR REPLACE FUNCTION pawl.now() RETURNS timestamptz LANGUAGE sql STABLE RETURN '" + later + "'::timestamptz")
	})
}
