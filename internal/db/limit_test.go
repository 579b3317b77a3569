package db_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/testkit/dbtest"
)

func TestAStatementLimitBoundsEachStatement(t *testing.T) {
	t.Parallel()
	pool := dbtest.New(t)
	ctx := db.WithStatementLimit(t.Context(), time.Second)
	hold, err := pool.Begin(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if _, err := hold.Exec(t.Context(), "LOCK pawl.dead_letters"); err != nil {
		t.Fatal(err)
	}
	count := func(q *db.Queries) error {
		_, err := q.CountDeadLetters(ctx)
		return err
	}
	inTx := func() error { return db.InTx(ctx, pool, func(tx *db.Tx) error { return count(tx.Queries) }) }
	for what, err := range map[string]error{"alone": count(db.New(pool)), "in a transaction": inTx()} {
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%s: got %v", what, err)
		}
	}
	// The context has outlived its limit twice, and still serves.
	if err := errors.Join(hold.Rollback(t.Context()), count(db.New(pool)), inTx()); err != nil {
		t.Error(err)
	}
}
