package main

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pawl/pawl/internal/ops/eventfile"
	"github.com/pawl/pawl/internal/testkit/dbtest"
	"github.com/pawl/pawl/internal/testkit/natstest"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/pgtest"
	"github.com/pawl/pawl/internal/testkit/scenario"
)

// renewals is a load in which each sender renews its own subscriptions, a day
// at a time. It never sends an event twice, so one that is lost stays lost.
type renewals struct {
	sent         atomic.Int64
	mu           sync.Mutex
	acknowledged []string
}

const (
	renewalSenders = 16
	maxRenewals    = 200_000
)

// send keeps delivering until stop is called or the webhook fails.
func (load *renewals) send(p *process) (stop func() (failures int64)) {
	ctx, cancel := context.WithCancel(p.t.Context())
	var senders sync.WaitGroup
	var failed atomic.Int64
	for sender := range renewalSenders {
		senders.Go(func() {
			for n := int(load.sent.Add(1)); ctx.Err() == nil && n < maxRenewals; n = int(load.sent.Add(1)) {
				id, who := fmt.Sprintf("evt_%06d", n), fmt.Sprint(sender)
				event := scenario.Snapshot{ID: "sub_" + who, Customer: "cus_" + who, User: who, At: scenario.Day(n), End: scenario.Day(n + 1)}.Event(id)
				if eventfile.Deliver(p.t.Context(), p.HTTP, p.WebhookURL(), pawltest.WebhookSecret, event) != nil {
					failed.Add(1)
					return
				}
				load.mu.Lock()
				load.acknowledged = append(load.acknowledged, id)
				load.mu.Unlock()
			}
		})
	}
	return func() int64 { cancel(); senders.Wait(); return failed.Load() }
}

// await waits for so many more acknowledgements.
func (load *renewals) await(t *testing.T, more int) {
	t.Helper()
	count := func() int {
		load.mu.Lock()
		defer load.mu.Unlock()
		return len(load.acknowledged)
	}
	target := count() + more
	pawltest.Eventually(t, "more acknowledgements", func() bool { return count() >= target })
}

// audit relies on each renewal changing its user: applied in order and once, it is the cause of exactly one change.
func (load *renewals) audit(t *testing.T, pool *pgxpool.Pool) {
	t.Helper()
	var wrong, disordered, dead int
	if err := pool.QueryRow(t.Context(), `
		WITH causes AS (SELECT c.id, c.user_id, e.cause, e.n FROM pawl.changes c, json_array_elements_text(c.causes) WITH ORDINALITY e (cause, n))
		SELECT (SELECT count(*) FROM unnest($1::text[]) cause LEFT JOIN (SELECT cause, count(*) FROM causes GROUP BY 1) seen USING (cause)
		        WHERE seen.count IS DISTINCT FROM 1),
		       (SELECT count(*) FROM (SELECT cause <= lag(cause) OVER (PARTITION BY user_id ORDER BY id, n) AS back FROM causes WHERE cause = ANY($1)) c WHERE back),
		       (SELECT count(*) FROM pawl.dead_letters)`, load.acknowledged).Scan(&wrong, &disordered, &dead); err != nil {
		t.Fatal(err)
	}
	if wrong+disordered+dead > 0 {
		t.Errorf("of %d acknowledged events, %d were not applied exactly once and %d out of order; there are %d dead letters", len(load.acknowledged), wrong, disordered, dead)
	}
}

func TestNothingAcknowledgedIsLostInACrash(t *testing.T) {
	t.Parallel()
	postgres := pgtest.NewServer(t)
	args := serveArgs("--database-url", postgres.URL(), "--data-dir", t.TempDir())
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	var load renewals
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM, syscall.SIGKILL} {
		p := launch(t, args...)
		stop := load.send(p)
		load.await(t, 300)
		p.end(signal)
		stop()
	}

	p := launch(t, args...)
	stop := load.send(p)
	load.await(t, 300)
	must(postgres.Crash())
	load.await(t, 300)
	if failures := stop(); failures > 0 {
		t.Errorf("%d events were refused because PostgreSQL was down", failures)
	}
	p.end(syscall.SIGKILL)

	// A start within the outage stores events too.
	p = launch(t, args...)
	stop = load.send(p)
	load.await(t, 100)
	if ready, read := p.Do("GET", p.Public+"/readyz", ""), p.Call("GET", "/v1/users/1/entitlement", ""); ready.Status != http.StatusOK || read.Status != http.StatusServiceUnavailable {
		t.Errorf("with PostgreSQL down, /readyz answers %d and the API %d", ready.Status, read.Status)
	}
	stop()
	must(postgres.Restart(t.Context()))
	p.Settle()
	load.audit(t, dbtest.Open(t, postgres.URL()))
}

func TestAFrozenInstanceIsFencedOut(t *testing.T) {
	t.Parallel()
	database := dbtest.NewURL(t)
	pool := dbtest.Open(t, database)
	args := serveArgs("--database-url", database, "--nats-url", natstest.Start(t).URL())
	frozen := launch(t, args...)
	holds := func(query string) func() bool {
		return func() (ok bool) { return pool.QueryRow(t.Context(), "SELECT "+query).Scan(&ok) == nil && ok }
	}
	var load renewals
	stop := load.send(frozen)
	load.await(t, 100)

	// The lock catches the first instance in the middle of its batches, with their cursors and rows locked.
	lock, err := pool.Begin(t.Context())
	if err == nil {
		_, err = lock.Exec(t.Context(), "LOCK pawl.users IN EXCLUSIVE MODE")
	}
	if err != nil {
		t.Fatal(err)
	}
	pawltest.Eventually(t, "a batch to wait", holds("EXISTS (SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'relation')"))
	stop()
	frozen.signal(syscall.SIGSTOP)
	if err := lock.Rollback(t.Context()); err != nil {
		t.Fatal(err)
	}

	other := launch(t, args...)
	stop = load.send(other)
	load.await(t, 200)
	stop()
	other.Settle()

	stop = load.send(other)
	frozen.signal(syscall.SIGCONT)
	pawltest.Eventually(t, "both to own partitions", holds("count(DISTINCT owner) = 2 FROM pawl.leases WHERE expires_at > now()"))
	load.await(t, 200)
	stop()
	frozen.Settle()
	load.audit(t, pool)
	for _, p := range []*process{frozen, other} {
		if repeats := p.Metric(`pawl_consumer_events_total{outcome="duplicate",stream="stripe"}`); repeats > 0 {
			t.Errorf("%v events got past the cursor a second time", repeats)
		}
	}
}
