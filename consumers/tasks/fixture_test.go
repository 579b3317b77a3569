package tasks_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pawl/pawl/consumers/tasks"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/testkit/dbtest"
	"github.com/pawl/pawl/internal/testkit/pgtest"
	"github.com/pawl/pawl/migrations"
	"github.com/pawl/pawl/schema"
)

const monday, tuesday = "2025-03-03", "2025-03-04"

// at returns a time counted from Monday's midnight, such as "9h30m".
func at(sinceMidnight string) time.Time {
	offset, err := time.ParseDuration(sinceMidnight)
	if err != nil {
		panic(err)
	}
	return time.Date(2025, 3, 3, 0, 0, 0, 0, time.UTC).Add(offset)
}

type fixture struct {
	testing.TB
	pool *pgxpool.Pool
}

// PostgREST's roles, with default privileges that hand them everything new.
var supabaseSetup = createRole("anon") + createRole("authenticated") + `
	ALTER DEFAULT PRIVILEGES GRANT ALL ON SCHEMAS TO anon, authenticated;
	ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO anon, authenticated;
	ALTER DEFAULT PRIVILEGES GRANT ALL ON SEQUENCES TO anon, authenticated;
	ALTER DEFAULT PRIVILEGES GRANT ALL ON FUNCTIONS TO anon, authenticated;`

// Roles belong to the server, which may outlive a test run.
func createRole(name string) string {
	return "DO $$ BEGIN CREATE ROLE " + name + "; EXCEPTION WHEN duplicate_object OR unique_violation THEN END $$;"
}

func newFixture(t testing.TB) fixture { return fixture{t, dbtest.Open(t, newDatabase(t))} }

func newDatabase(t testing.TB) (url string) {
	return pgtest.NewDatabaseFrom(t, "supabase", func(url string) error {
		pool, err := db.Open(t.Context(), url)
		if err != nil {
			return err
		}
		defer pool.Close()
		if _, err := pool.Exec(t.Context(), supabaseSetup); err != nil {
			return err
		}
		_, err = migrations.Up(t.Context(), pool)
		return err
	})
}

func (f fixture) exec(sql string, args ...any) {
	f.Helper()
	if _, err := f.pool.Exec(f.Context(), sql, args...); err != nil {
		f.Fatal(err)
	}
}

// lines returns a query's one column.
func (f fixture) lines(sql string, args ...any) []string {
	f.Helper()
	rows, _ := f.pool.Query(f.Context(), sql, args...)
	lines, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		f.Fatal(err)
	}
	return lines
}

func (f fixture) equal(got []string, want ...string) {
	f.Helper()
	if diff := cmp.Diff(strings.Join(want, "\n"), strings.Join(got, "\n")); diff != "" {
		f.Fatalf("(-want +got):\n%s", diff)
	}
}

// entries lists a user's entries as "Mon 09:00-10:00 3600 Review", or "Mon 10:00- Review" while open.
func (f fixture) entries(user string) []string {
	f.Helper()
	return f.lines(`
		SELECT concat_ws(' ', to_char(day, 'Dy'),
			concat(to_char(started_at AT TIME ZONE 'UTC', 'HH24:MI-'), to_char(ended_at AT TIME ZONE 'UTC', 'HH24:MI')),
			duration_sec, task)
		FROM pawl.work_entries e JOIN pawl.work_days d ON d.id = e.day_id
		WHERE e.user_id = $1 ORDER BY started_at, ended_at, ordinal`, user)
}

// everything lists all that a refusal or a repeat must leave alone.
func (f fixture) everything() []string {
	f.Helper()
	return f.lines(`
		SELECT d::text FROM pawl.work_days d UNION ALL SELECT e::text FROM pawl.work_entries e
		UNION ALL SELECT s::text FROM pawl.task_suggestions s
		UNION ALL SELECT u::text FROM pawl.task_users u WHERE isfinite(boundary) ORDER BY 1`)
}

var requestIDs atomic.Int64

// event has a fresh id and belongs to u1. It has no time of its own if when is empty.
func event(kind schema.TaskType, day, task, when string) schema.TaskEvent {
	e := schema.TaskEvent{ID: fmt.Sprint("r", requestIDs.Add(1)), Type: kind, UserID: "u1", Day: day, Task: task}
	if when != "" {
		e.OccurredAt = at(when)
	}
	return e
}

func switchTo(day, task, when string) schema.TaskEvent {
	return event(schema.TaskSwitch, day, task, when)
}
func clockIn(day, when string) schema.TaskEvent  { return event(schema.TaskClockIn, day, "", when) }
func clockOut(day, when string) schema.TaskEvent { return event(schema.TaskClockOut, day, "", when) }

func insert(day, task, from, to string) schema.TaskEvent {
	e := event(schema.TaskInsert, day, task, "")
	e.StartedAt, e.EndedAt = at(from), at(to)
	return e
}

func remove(day, from, to string) schema.TaskEvent {
	e := insert(day, "", from, to)
	e.Type = schema.TaskDelete
	return e
}

func stored(storedAt time.Time, events ...schema.TaskEvent) []schema.Message {
	messages := make([]schema.Message, len(events))
	for i, e := range events {
		body, err := json.Marshal(e)
		if err != nil {
			panic(err)
		}
		messages[i] = schema.Message{Key: e.UserID, Body: body, StoredAt: storedAt}
	}
	return messages
}

func (f fixture) apply(messages []schema.Message) (receipts []schema.Receipt, err error) {
	err = db.InTx(f.Context(), f.pool, func(tx *db.Tx) error {
		receipts, err = tasks.Applier{}.Apply(f.Context(), tx, messages)
		return err
	})
	return receipts, err
}

// send applies one batch and returns each event's code, or else its action.
func (f fixture) send(events ...schema.TaskEvent) []string {
	f.Helper()
	return f.sendAt(time.Now(), events...)
}

func (f fixture) sendAt(storedAt time.Time, events ...schema.TaskEvent) []string {
	f.Helper()
	receipts, err := f.apply(stored(storedAt, events...))
	if err != nil {
		f.Fatal(err)
	}
	results := make([]string, len(receipts))
	for i, r := range receipts {
		if r.ID != events[i].ID || r.Outcome != schema.OutcomeApplied || (r.Action == schema.ActionRejected) != (r.Code != "") {
			f.Fatalf("event %+v got the receipt %+v", events[i], r)
		}
		if results[i] = r.Action; r.Code != "" {
			results[i] = r.Code
		}
		if r.Duplicate {
			results[i] += " again"
		}
	}
	return results
}

// A caller is the role and claims that PostgREST sets for a request.
type caller struct{ role, claims string }

func signedIn(user string) caller {
	return caller{"authenticated", fmt.Sprintf(`{"sub": %q, "role": "authenticated"}`, user)}
}

// query runs one statement as PostgREST does, and returns its one value as text.
func (f fixture) query(as caller, sql string, args ...any) (value string, err error) {
	err = pgx.BeginFunc(f.Context(), f.pool, func(tx pgx.Tx) error {
		if err := as.enter(f.Context(), tx); err != nil {
			return err
		}
		return tx.QueryRow(f.Context(), sql, args...).Scan(&value)
	})
	return value, err
}

func (c caller) enter(ctx context.Context, tx pgx.Tx) error {
	_, err := tx.Exec(ctx, "SELECT set_config('role', $1, true), set_config('request.jwt.claims', $2, true)", c.role, c.claims)
	return err
}

// denied stands for any missing privilege. Which is named first depends on whether
// the connection has prepared the statement before.
const denied = "permission denied"

// answer is query's value, or the error's message.
func (f fixture) answer(as caller, sql string, args ...any) string {
	f.Helper()
	value, err := f.query(as, sql, args...)
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok {
		message, _, _ := strings.Cut(pgErr.Message, " for ")
		return message
	} else if err != nil {
		f.Fatal(err)
	}
	return value
}

func (f fixture) expect(want string, as caller, sql string, args ...any) {
	f.Helper()
	if got := f.answer(as, sql, args...); got != want {
		f.Errorf("%s as %v: got %q, want %q", sql, as, got, want)
	}
}

func (f fixture) dayID(user, day string) string {
	f.Helper()
	return f.lines("SELECT id::text FROM pawl.work_days WHERE user_id = $1 AND day = $2", user, day)[0]
}

// awaitBlocked returns once n connections wait for a lock.
func (f fixture) awaitBlocked(n int) {
	f.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if len(f.lines("SELECT '' FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'")) >= n {
			return
		}
	}
	f.Fatalf("fewer than %d connections wait for a lock", n)
}

// hold runs sql in a transaction and leaves that open.
func (f fixture) hold(sql string) pgx.Tx {
	f.Helper()
	tx, err := f.pool.Begin(f.Context())
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { _ = tx.Rollback(context.Background()) })
	if _, err := tx.Exec(f.Context(), sql); err != nil {
		f.Fatal(err)
	}
	return tx
}

func (f fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}
