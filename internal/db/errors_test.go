package db_test

import (
	"context"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/testkit/dbtest"
)

func TestWhatIsToBlameForAnError(t *testing.T) {
	const inTrigger = "PL/pgSQL function audit() line 3"
	for name, test := range map[string]struct {
		err  pgconn.PgError
		want db.Verdict
	}{
		"a newer Pawl has migrated":     {pgconn.PgError{Code: "55000", Routine: "exec_stmt_raise", Where: inTrigger}, db.Outage},
		"a table is gone":               {pgconn.PgError{Code: "42P01", Where: inTrigger}, db.Outage},
		"a column is gone":              {pgconn.PgError{Code: "42703"}, db.Outage},
		"Pawl lacks a privilege":        {pgconn.PgError{Code: "42501"}, db.Outage},
		"a standby":                     {pgconn.PgError{Code: "25006"}, db.Outage},
		"a full pooler":                 {pgconn.PgError{Code: "XX000"}, db.Outage},
		"a trigger lacks a privilege":   {pgconn.PgError{Code: "42501", Where: inTrigger}, db.Obstacle},
		"a trigger raises a data error": {pgconn.PgError{Code: "23514", Routine: "exec_stmt_raise"}, db.Obstacle},
		"a lock":                        {pgconn.PgError{Code: "55P03"}, db.Obstacle},
		"a NUL in text":                 {pgconn.PgError{Code: "22021"}, db.Fault},
	} {
		if got, _ := db.Judge(&test.err); got != test.want {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}

func TestALockedRowIsAnObstacleAndALockedTableAnOutage(t *testing.T) {
	t.Parallel()
	pool := dbtest.New(t)
	for lock, isObstacle := range map[string]bool{"SELECT FROM pawl.changes FOR UPDATE": true, "LOCK pawl.changes IN SHARE MODE": false} {
		holder, err := pool.Begin(t.Context())
		if err == nil {
			_, err = holder.Exec(t.Context(), lock)
		}
		if err != nil {
			t.Fatal(err)
		}
		write := func(ctx context.Context) error {
			return db.InTx(ctx, pool, func(tx *db.Tx) error {
				// The limit on lock waits takes effect with the first statement, after that has been parsed.
				if _, err := tx.CountDeadLetters(ctx); err != nil {
					return err
				}
				_, err := tx.DeleteChangesBefore(ctx, 1)
				return err
			})
		}
		setAside := false
		err = db.Attempt(db.Impatiently(t.Context()), pool, write, func(context.Context, db.Verdict, string) error { setAside = true; return nil })
		if setAside != isObstacle || (err == nil) != isObstacle {
			t.Errorf("%s: set aside is %t, and the error %v", lock, setAside, err)
		}
		if err := holder.Rollback(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
}
