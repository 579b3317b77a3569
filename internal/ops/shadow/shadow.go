// Package shadow builds a second, private copy of Pawl's schema inside one transaction.
//
// The transaction renames the real schemas and creates new ones under the usual names. Until it
// commits, nobody else sees that, and renaming a schema locks none of its tables. So migrations and
// the billing writer run unchanged on the copy, while a running Pawl goes on using the real tables.
package shadow

import (
	"context"
	"fmt"
	"io/fs"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/pressly/goose/v3"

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
	if _, err = tx.Exec(ctx, lock); err != nil {
		err = fmt.Errorf("wait for another migration, preview or restore: %w", err)
	} else if _, err = tx.Exec(ctx, begin); err != nil {
		err = fmt.Errorf("make a private copy of the schema pawl, which takes the role that owns it: %w", err)
	}
	if err != nil {
		_ = tx.Rollback(ctx) // If this fails, the connection is closed, which rolls back as well.
		return nil, err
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

type script struct {
	version int64
	sql     []byte
}

// scripts can ignore errors, because the files are compiled in and every test migrates with them.
func scripts() (all []script) {
	names, _ := fs.Glob(migrations.Source(), "*.sql")
	for _, name := range names {
		version, _ := goose.NumericComponent(name)
		sql, _ := fs.ReadFile(migrations.Source(), name)
		all = append(all, script{version, sql})
	}
	return all
}

// MigrateTo brings the copy up to a version.
func (s *Shadow) MigrateTo(ctx context.Context, version int64) error {
	for _, m := range scripts() {
		if s.version < m.version && m.version <= version {
			if _, err := s.Exec(ctx, string(m.sql)); err != nil {
				return fmt.Errorf("apply migration %d to the private copy: %w", m.version, err)
			}
			s.version = m.version
		}
	}
	if s.version < version {
		return fmt.Errorf("it is at version %d, which this binary does not know; use the Pawl that wrote it, or a newer one", version)
	}
	return nil
}

// IsCurrent reports whether the copy is at this binary's version.
func (s *Shadow) IsCurrent() bool {
	all := scripts()
	return s.version == all[len(all)-1].version
}

// Migrate brings the copy up to this binary's version, and returns how many migrations that took.
func (s *Shadow) Migrate(ctx context.Context) (applied int, err error) {
	for _, m := range scripts() {
		if m.version > s.version && err == nil {
			applied, err = applied+1, s.MigrateTo(ctx, m.version)
		}
	}
	return applied, err
}
