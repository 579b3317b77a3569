package consumers_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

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

func TestABusyKeyIsReleasedWhileItsEventsKeepComing(t *testing.T) {
	r := newRig(t)
	var free atomic.Bool
	r.publish("stuck")
	r.run("one", obstructing(&free))
	r.await(countHeld, "1")
	r.publish("more")
	r.await(countHeld, "2")
	// However slowly the test runs, the newest event has only just arrived.
	_, err := r.pool.Exec(t.Context(), "UPDATE pawl.held_events SET tried_at = now() + interval '1 hour' WHERE cause = ''")
	r.check(err)
	free.Store(true)
	r.expect("stuck more")
}

func TestAnObstacleForTooManyKeysLeavesEventsInTheStream(t *testing.T) {
	r := newRig(t)
	const keys, holdable = 600, 2 * 256 // The rig has two partitions.
	for i := range keys {
		_, err := r.js.Publish(t.Context(), fmt.Sprint("pawl.stripe.key", i), []byte("stuck"))
		r.check(err)
	}
	var free atomic.Bool
	r.run("one", obstructing(&free))
	r.await(countHeld, fmt.Sprint(holdable))
	free.Store(true)
	r.await("SELECT count(*) FROM pawl.changes WHERE source = 'stuck'", fmt.Sprint(keys))
}
