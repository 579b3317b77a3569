package tasks_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"golang.org/x/sync/errgroup"

	"github.com/pawl/pawl/schema"
)

func (f fixture) switchDirectly(user, day, task string) error {
	_, err := f.query(signedIn(user), "SELECT pawl_api.switch_task((pawl_api.clock_in($1)->>'day_id')::uuid, $2, $2)::text", day, task)
	return err
}

// expectSwitches checks that n switches were judged, and that those that started are the entries.
func (f fixture) expectSwitches(n int) {
	f.Helper()
	// An event that waited over 2 s behind a direct call is rightly refused.
	f.equal(f.lines(`SELECT count(*)::text FROM pawl.task_requests WHERE type = 'task.switch'
		AND (action = 'started' OR code = 'OUT_OF_ORDER' AND stored_at IS NOT NULL)`), fmt.Sprint(n))
	f.equal(f.lines("SELECT id::text FROM pawl.work_entries ORDER BY id"),
		f.lines("SELECT entry_id::text FROM pawl.task_requests WHERE action = 'started' ORDER BY entry_id")...)
	f.expectSeamless()
}

// expectSeamless checks that each entry ends as its user's next one starts.
func (f fixture) expectSeamless() {
	f.Helper()
	f.equal(f.lines(`
		SELECT e::text FROM (
			SELECT *, lead(started_at) OVER (PARTITION BY user_id ORDER BY ordinal) AS next_start FROM pawl.work_entries
		) e WHERE ended_at IS DISTINCT FROM next_start OR duration_sec < 0`))
}

func TestConsumersAndDirectCallersRace(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		days    []string
		existed bool
	}{
		"one day":   {[]string{monday}, true},
		"two days":  {[]string{monday, tuesday}, true},
		"a new day": {[]string{monday}, false},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			const workers, rounds = 6, 12
			var racers errgroup.Group
			users := []string{"u1", "u2", "u3"}
			batch := func(order []string, e schema.TaskEvent) (events []schema.TaskEvent) {
				for _, e.UserID = range order {
					events = append(events, e)
				}
				return events
			}
			if c.existed {
				for _, day := range c.days {
					f.send(batch(users, clockIn(day, "9h"))...)
				}
			}

			gate := f.hold("LOCK pawl.task_users")
			for worker := range workers {
				// Half of the batches name the users in the opposite order.
				order := slices.Clone(users)
				if worker%4 == 0 {
					slices.Reverse(order)
				}
				racers.Go(func() (err error) {
					for round := 0; round < rounds && err == nil; round++ {
						day, task := c.days[(worker/2+round)%len(c.days)], fmt.Sprint(worker, "/", round)
						if worker%2 == 0 {
							_, err = f.apply(stored(time.Now(), batch(order, switchTo(day, task, ""))...))
						} else {
							err = f.switchDirectly(users[round%len(users)], day, task)
						}
					}
					return err
				})
			}
			f.awaitBlocked(workers)
			f.must(gate.Rollback(t.Context()))
			f.must(racers.Wait())

			f.expectSwitches(workers / 2 * rounds * (len(users) + 1))
			f.equal(f.lines("SELECT count(*)::text FROM pawl.work_days"), fmt.Sprint(len(users)*len(c.days)))
			f.equal(f.lines("SELECT user_id FROM pawl.work_entries WHERE ended_at IS NULL ORDER BY 1"), users...)
		})
	}
}

func TestACallerThatWaitedUsesTheTimeAfterTheLock(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.send(switchTo(monday, "Review", "9h"))
	day := f.dayID("u1", monday)
	for _, table := range []string{"task_users", "work_days"} {
		lock := f.hold("SELECT FROM pawl." + table + " FOR UPDATE")
		var waiter errgroup.Group
		waiter.Go(func() error {
			_, err := f.query(signedIn("u1"), "SELECT pawl_api.switch_task($1, $2)::text", day, table)
			return err
		})
		f.awaitBlocked(1)
		var released time.Time
		f.must(lock.QueryRow(t.Context(), "SELECT clock_timestamp()").Scan(&released))
		f.must(lock.Commit(t.Context()))
		f.must(waiter.Wait())
		f.equal(f.lines("SELECT task FROM pawl.work_entries WHERE started_at > $1", released), table)
	}
}

func TestACallerWithAnOldSnapshotMustRetry(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.send(clockIn(monday, "12h"))
	day := f.dayID("u1", monday)
	err := pgx.BeginTxFunc(t.Context(), f.pool, pgx.TxOptions{IsoLevel: pgx.RepeatableRead}, func(tx pgx.Tx) error {
		f.must(signedIn("u1").enter(t.Context(), tx))
		f.send(insert(monday, "Call", "9h", "10h"))
		_, err := tx.Exec(t.Context(), "SELECT pawl_api.insert_task($1, 'Mail', $2, $3)", day, at("9h"), at("10h"))
		return err
	})
	const serializationFailure = "40001"
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); !ok || pgErr.Code != serializationFailure {
		t.Fatalf("got %v", err)
	}
}

func TestAnEventThatWaitedForAnErasureStartsAfresh(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.send(switchTo(monday, "Review", "12h"))
	erasure := f.hold("SELECT pawl.erase_task_history('u1')")
	var waiter errgroup.Group
	waiter.Go(func() error {
		_, err := f.apply(stored(time.Now(), switchTo(monday, "Mail", "9h")))
		return err
	})
	f.awaitBlocked(1)
	f.must(erasure.Commit(t.Context()))
	f.must(waiter.Wait())
	f.equal(f.entries("u1"), "Mon 09:00- Mail")
}
