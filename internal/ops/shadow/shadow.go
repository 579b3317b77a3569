// Package shadow builds a second, private copy of Pawl's schema inside one transaction.
//
// The transaction renames the real schemas and creates new ones under the usual names. Until it
// commits, nobody else sees that, and renaming a schema locks none of its tables. So migrations and
// the billing writer run unchanged on the copy, while a running Pawl goes on using the real tables.
package shadow

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pawl/pawl/migrations"
)

// A Schema is one of the two that hold Pawl's tables, by its name within the transaction.
type Schema string

// The schemas.
const (
	Copy Schema = "pawl"
	Real Schema = "pawl_real"
)

// The time limit also holds for a restore's table locks, behind which the application's queries wait.
const lock = "SET LOCAL lock_timeout = '10s'; SELECT pg_advisory_xact_lock(hashtextextended('pawl.migrations', 0))"

// Advisory locks belong to the database, not to a schema. All of Pawl's take their keys from
// hashtextextended, so a function that hides it gives the copy locks of its own.
const begin = `
SET LOCAL statement_timeout = 0;
DO $$ BEGIN
    IF to_regnamespace('pawl') IS NOT NULL THEN ALTER SCHEMA pawl RENAME TO pawl_real; END IF;
    IF to_regnamespace('pawl_api') IS NOT NULL THEN ALTER SCHEMA pawl_api RENAME TO pawl_api_real; END IF;
END $$;
CREATE SCHEMA pawl;
CREATE TABLE pawl.migrations ();

CREATE SCHEMA pawl_shadow;
CREATE FUNCTION pawl_shadow.hashtextextended(text, bigint) RETURNS bigint LANGUAGE sql RETURN pg_catalog.hashtextextended($1, $2 + 1);
SET LOCAL search_path = pawl_shadow, pg_catalog;`

const end = `
SET LOCAL client_min_messages = warning;
DROP SCHEMA pawl, pawl_api, pawl_shadow CASCADE;
ALTER SCHEMA pawl_real RENAME TO pawl;
ALTER SCHEMA pawl_api_real RENAME TO pawl_api;`

// A Shadow is that transaction. The caller must end it with Rollback or Commit.
type Shadow struct {
	pgx.Tx
	// version is the last migration that the copy has.
	version int64
}

// Begin starts a Shadow whose copy has no tables yet. A real migration waits until it ends.
func Begin(ctx context.Context, pool *pgxpool.Pool, isolation pgx.TxIsoLevel) (*Shadow, error) {
	tx, err := pool.BeginTx(ctx, pgx.TxOptions{IsoLevel: isolation})
	if err != nil {
		return nil, err
	}
	return start(ctx, tx)
}

// Within is Begin inside the caller's transaction. What the Shadow commits takes effect when that does.
func Within(ctx context.Context, outer pgx.Tx) (*Shadow, error) {
	tx, err := outer.Begin(ctx)
	if err != nil {
		return nil, err
	}
	return start(ctx, tx)
}

func start(ctx context.Context, tx pgx.Tx) (_ *Shadow, err error) {
	defer func() {
		if err != nil {
			_ = tx.Rollback(ctx) // If this fails, the connection is closed, which rolls back as well.
		}
	}()
	if _, err := tx.Exec(ctx, lock); err != nil {
		return nil, fmt.Errorf("wait for another migration, preview or restore: %w", err)
	}
	if _, err := tx.Exec(ctx, begin); err != nil {
		return nil, fmt.Errorf("make a private copy of the schema pawl, which takes the role that owns it: %w", err)
	}
	return &Shadow{Tx: tx}, nil
}

// Commit drops the copy, and keeps what was done to the real tables.
func (s *Shadow) Commit(ctx context.Context) error {
	if _, err := s.Exec(ctx, end); err != nil {
		return fmt.Errorf("drop the private copy: %w", err)
	}
	return s.Tx.Commit(ctx)
}

// MigrateTo brings the copy up to a version.
func (s *Shadow) MigrateTo(ctx context.Context, version int64) error {
	if version > migrations.Latest() {
		return fmt.Errorf("it is at version %d, which this binary does not know; use the Pawl that wrote it, or a newer one", version)
	}
	if version <= s.version {
		return nil
	}
	if err := migrations.Apply(ctx, s.Tx, s.version, version); err != nil {
		return fmt.Errorf("the private copy: %w", err)
	}
	s.version = version
	return nil
}

// IsCurrent reports whether the copy is at this binary's version.
func (s *Shadow) IsCurrent() bool { return s.version == migrations.Latest() }

// Migrate brings the copy up to this binary's version, and returns how many migrations that took.
func (s *Shadow) Migrate(ctx context.Context) (applied int, err error) {
	applied = int(migrations.Latest() - s.version)
	return applied, s.MigrateTo(ctx, migrations.Latest())
}
