package consumers_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pawl/pawl/internal/platform/held"
	"github.com/pawl/pawl/internal/testkit/pawltest"
)

// obstructing returns a journal that cannot apply the messages that start with "stuck" until free is set.
func obstructing(free *atomic.Bool) journal {
	return journal{func(body string) error {
		if strings.HasPrefix(body, "stuck") && !free.Load() {
			return &pgconn.PgError{Code: "P0001", Message: "not now"}
		}
		return nil
	}}
}

func (r *rig) await(query, want string) {
	r.t.Helper()
	pawltest.Eventually(r.t, query+" to give "+want, func() bool { return r.ask(query) == want })
}

const countHeld = "SELECT count(*) FROM pawl.held_events"

func TestHeldEventsKeepTheirOrderOverARestart(t *testing.T) {
	r := newRig(t)
	var free atomic.Bool
	r.publish("1", "stuck", "2")
	stop := r.run("one", obstructing(&free))
	r.await(countHeld, "2")
	stop()
	r.run("twin", obstructing(&free))
	r.run("twin", obstructing(&free))
	r.publish("refused\x00", "3")
	r.await(countHeld, "4")
	free.Store(true)
	r.expect("1 stuck 2 3")
	r.await("SELECT count(*) FROM pawl.dead_letters", "1")
}

func TestAFullQueueLeavesEventsInTheStream(t *testing.T) {
	r := newRig(t)
	_, err := r.pool.Exec(t.Context(), `INSERT INTO pawl.held_events (stream, key, body, stored_at, cause, retry_at)
		SELECT 'stripe', 'another', '', now(), 'earlier', 'infinity' FROM generate_series(1, $1)`, held.Max-1)
	r.check(err)
	var free atomic.Bool
	r.publish("1", "stuck", "2", "3")
	r.run("one", obstructing(&free))
	// By the second failure of "stuck", the worker has met those behind it.
	r.await("SELECT count(*) FROM pawl.held_events WHERE key = 'a' AND retry_at IS NOT NULL", "1")
	if got := r.ask(countHeld); got != fmt.Sprint(held.Max) {
		t.Errorf("%s events are held", got)
	}
	free.Store(true)
	r.expect("1 stuck 2 3")
}

func TestAnEventThatCannotFinishInTimeStopsNobodyElse(t *testing.T) {
	r := newRig(t)
	var free atomic.Bool
	// The slow event computes until the runner ends its transaction as stalled.
	slow := journal{func(body string) error {
		const open = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND state = 'idle in transaction'"
		if body == "slow" {
			pawltest.Eventually(t, "the transaction to be ended", func() bool { return free.Load() || r.ask(open) == "0" })
		}
		return nil
	}}
	r.publish("slow")
	r.run("one", slow)
	r.await(countHeld, "1")
	const others = 20 // Some of them share its partition.
	for i := range others {
		_, err := r.js.Publish(t.Context(), fmt.Sprint("pawl.stripe.key", i), []byte("quick"))
		r.check(err)
	}
	r.await("SELECT count(*) FROM pawl.changes WHERE source = 'quick'", fmt.Sprint(others))
	if cause := r.ask("SELECT cause FROM pawl.held_events"); !strings.HasPrefix(cause, "it had not finished") {
		t.Errorf("the cause is %q", cause)
	}
	free.Store(true)
	pawltest.Eventually(t, "the slow event", func() bool {
		// A try that has failed by now would rest for a minute.
		_, err := r.pool.Exec(t.Context(), "UPDATE pawl.held_events SET retry_at = now()")
		r.check(err)
		return r.ask("SELECT count(*) FROM pawl.changes WHERE source = 'slow'") == "1"
	})
}
