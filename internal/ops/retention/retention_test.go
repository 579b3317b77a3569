package retention_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/ops/retention"
	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/scenario"
)

func TestPruningChangesNoEntitlementAndKeepsGoodCursors(t *testing.T) {
	t.Parallel()
	p := pawltest.Start(t)
	history := scenario.Named("protection-holds")
	behind := p.Get("/v1/changes?after=latest").Get("next").Str
	p.Play(history.Steps...)
	p.Must(http.MethodPost, "/v1/tasks/events", `{"id":"r1","type":"day.clock_in","user_id":"u","day":"2026-10-01"}`, "Prefer", "wait=30")
	p.Exec(`INSERT INTO pawl.changes (user_id, version, source, causes, before, after) SELECT 'u', n, '', '[]', '{}', '{}' FROM generate_series(1, 2500) n;
		INSERT INTO pawl.stripe_events (id, type, about, source, outcome, detail, received_at, payload)
			SELECT 'evt_n' || n, '', '', '', 'applied', '', now(), 'x' FROM generate_series(1, 2500) n;
		UPDATE pawl.changes SET recorded_at = recorded_at - interval '2 days' WHERE id > 0;
		UPDATE pawl.changes SET recorded_at = 'epoch' WHERE id = 0;
		UPDATE pawl.stripe_events SET consumed_at = now() - interval '2 days';
		UPDATE pawl.task_requests SET created_at = now() - interval '2 days'`)
	caughtUp, before := p.Get("/v1/changes?after=latest").Get("next").Str, p.Entitlement("user_1")
	p.Play(scenario.Named("failure-after-cancellation").Copy("new").Steps...)

	const kept = `SELECT (count(*), count(payload), (SELECT count(*) FROM pawl.changes WHERE user_id <> ''), (SELECT count(*) FROM pawl.task_requests)) FROM pawl.stripe_events`
	all := p.Ask(kept)
	if err := retention.New(db.New(p.Pool), 0, nil).Prune(t.Context()); err != nil || p.Ask(kept) != all {
		t.Errorf("with no retention, %s became %s: %v", all, p.Ask(kept), err)
	}
	var instances errgroup.Group
	for range 3 {
		instances.Go(func() error { return retention.New(db.New(p.Pool), 24*time.Hour, nil).Prune(t.Context()) })
	}
	if err := instances.Wait(); err != nil {
		t.Fatal(err)
	}
	if got := p.Ask(kept); got != "(2505,2,1,1)" {
		t.Errorf("events, payloads, changes and task requests: %s", got)
	}
	if got := p.Get("/v1/changes?after=" + caughtUp).Get("changes.#.user_id").Raw; got != `["user_1_new"]` {
		t.Errorf("a reader who had caught up got %s", got)
	}
	if got := p.Call(http.MethodGet, "/v1/changes?after="+behind, "").Status; got != http.StatusGone {
		t.Errorf("a reader who missed changes got %d", got)
	}

	p.Play(history.Steps...)
	if diff := cmp.Diff(before, p.Entitlement("user_1")); diff != "" || p.Ask(kept) != "(2505,2,1,1)" {
		t.Errorf("events sent again were not repeats: %s %s", p.Ask(kept), diff)
	}
}

func TestTheServicePrunes(t *testing.T) {
	t.Parallel()
	p := pawltest.Start(t, func(c *service.Config) { c.Retention = time.Millisecond })
	p.Play(scenario.Named("checkout-alone").Steps...)
	pawltest.Eventually(t, "the payload to go", func() bool { return p.Metric(`pawl_retention_pruned_total{kind="payloads"}`) == 1 })
}
