// Package dbtest gives a test a migrated database of its own.
package dbtest

import (
	"context"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/testkit/pgtest"
	"github.com/pawl/pawl/migrations"
)

// NewURL returns the URL of a fresh, migrated database.
func NewURL(t testing.TB) string {
	t.Helper()
	return pgtest.NewDatabaseFrom(t, "migrated", func(url string) error {
		pool, err := db.Open(context.Background(), url)
		if err != nil {
			return err
		}
		defer pool.Close()
		_, err = migrations.Up(context.Background(), pool)
		return err
	})
}

// New returns a pool on a fresh, migrated database.
func New(t testing.TB) *pgxpool.Pool {
	t.Helper()
	return Open(t, NewURL(t)+"&pool_max_conns=16") // Tests of races hold many connections at once.
}

// Open returns a pool that is closed when the test ends.
func Open(t testing.TB, url string) *pgxpool.Pool {
	t.Helper()
	pool, err := db.Open(context.Background(), url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(pool.Close)
	return pool
}
