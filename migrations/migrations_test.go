package migrations_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/pawl/pawl/internal/testkit/dbtest"
	"github.com/pawl/pawl/internal/testkit/pgtest"
	"github.com/pawl/pawl/migrations"
)

func TestInstancesThatStartTogetherMigrateOnce(t *testing.T) {
	url := pgtest.NewDatabase(t)
	if err := migrations.Check(t.Context(), dbtest.Open(t, url)); err == nil || !strings.Contains(err.Error(), "pawl migrate") {
		t.Errorf("an empty database passes the check with %v", err)
	}
	var applied atomic.Int64
	var instances errgroup.Group
	for range 6 {
		pool := dbtest.Open(t, url)
		instances.Go(func() error {
			n, err := migrations.Up(t.Context(), pool)
			applied.Add(int64(n))
			return err
		})
	}
	files, _ := filepath.Glob("*.sql")
	if err := instances.Wait(); err != nil || int(applied.Load()) != len(files) {
		t.Errorf("applied %d of %d migrations: %v", applied.Load(), len(files), err)
	}
}

func TestANewerDatabaseIsRefused(t *testing.T) {
	pool := dbtest.New(t)
	if _, err := pool.Exec(t.Context(), "INSERT INTO pawl.migrations (version_id, is_applied) VALUES (9999, true)"); err != nil {
		t.Fatal(err)
	}
	if _, err := migrations.Up(t.Context(), pool); err == nil || !strings.Contains(err.Error(), "newer than this binary") {
		t.Errorf("got %v", err)
	}
}

// A host that grants its API roles every table must still show them nothing.
func TestEveryTableHasRowLevelSecurity(t *testing.T) {
	var open []string
	err := dbtest.New(t).QueryRow(t.Context(), `SELECT array(SELECT schemaname || '.' || tablename FROM pg_tables
		WHERE schemaname NOT IN ('pg_catalog', 'information_schema') AND (schemaname <> 'pawl' OR NOT rowsecurity))`).Scan(&open)
	if err != nil || len(open) > 0 {
		t.Errorf("tables outside the schema pawl, or without row-level security: %v, %v", open, err)
	}
}

// A file's place in the list is its version.
func TestTheFilesAreNumberedWithoutGapsOrRepeats(t *testing.T) {
	files, _ := filepath.Glob("*.sql")
	for i, name := range files {
		if want := fmt.Sprintf("%05d_", i+1); !strings.HasPrefix(name, want) {
			t.Errorf("%s must begin with %s", name, want)
		}
	}
}
