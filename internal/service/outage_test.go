package service_test

import (
	"strings"
	"testing"
	"time"

	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/testkit/natstest"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/pgtest"
	"github.com/pawl/pawl/internal/testkit/scenario"
)

func TestAppliedEventsAreNoBacklogWhilePostgreSQLIsDown(t *testing.T) {
	t.Parallel()
	postgres := pgtest.NewServer(t)
	p := pawltest.Start(t, func(c *service.Config) { c.DatabaseURL = postgres.URL() })
	p.Deliver(scenario.Named("failure-after-cancellation").Steps[0].Event)
	// Asking for the status would show it the cursors.
	pawltest.Eventually(t, "the event to be applied", func() bool { return p.Ask("SELECT count(*)::text FROM pawl.stripe_events") == "1" })
	if err := postgres.Crash(); err != nil {
		t.Fatal(err)
	}
	if p.Metric("pawl_database_up") != 0 || p.Metric(`pawl_stream_bytes{stream="stripe"}`) == 0 {
		t.Error("the outage or the stream's size is not reported")
	}
	if metrics := p.Get("/metrics").Body; strings.Contains(metrics, "pawl_partition_backlog") {
		t.Errorf("a backlog is reported without the cursors:\n%s", metrics)
	}
}

func TestAnIngressAloneReportsWhetherNATSIsUp(t *testing.T) {
	t.Parallel()
	nats := natstest.Start(t)
	p := pawltest.Start(t, func(c *service.Config) { c.Roles, c.NATS.URL = service.Roles{Ingress: true}, nats.URL() })
	expect := func(what string, up float64) {
		t.Helper()
		pawltest.Eventually(t, what, func() bool { return p.Metric("pawl_nats_up") == up })
	}
	expect("NATS to be up", 1)
	nats.Stop()
	expect("NATS to be down", 0)
	nats.Restart()
	expect("NATS to be up again", 1)
}

func TestAFrozenDatabaseDoesNotHoldUpTheExit(t *testing.T) {
	t.Parallel()
	postgres := pgtest.NewServer(t)
	p := pawltest.Start(t, func(c *service.Config) { c.DatabaseURL = postgres.URL() })
	p.Settle()
	if err := postgres.Freeze(); err != nil {
		t.Fatal(err)
	}
	// This leaves a query that timed out, whose connection the pool would wait 15 seconds for.
	if p.Metric("pawl_database_up") != 0 {
		t.Error("the outage is not reported")
	}
	began := time.Now()
	p.Stop()
	if took := time.Since(began); took > 12*time.Second {
		t.Errorf("it stopped after %s", took)
	}
	if err := postgres.Thaw(); err != nil {
		t.Fatal(err)
	}
}
