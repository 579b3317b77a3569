// Package migrations holds Pawl's database schema and brings a database up to it.
package migrations

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
)

//go:embed *.sql
var files embed.FS

const versionTable = "pawl.migrations"

// Up applies the migrations that the database lacks and returns how many there
// were. Several processes may call it at once. It refuses a database that a
// newer Pawl has migrated.
func Up(ctx context.Context, pool *pgxpool.Pool) (int, error) {
	if err := Check(ctx, pool); !errors.Is(err, errBehind) {
		return 0, err
	}

	// The lock belongs to a transaction, on a connection of its own, because
	// goose's connection-level lock does not hold behind a transaction pooler.
	locker, err := pgx.ConnectConfig(ctx, pool.Config().ConnConfig)
	if err != nil {
		return 0, err
	}
	defer locker.Close(context.WithoutCancel(ctx))
	if _, err := locker.Exec(ctx, "BEGIN; SELECT pg_advisory_xact_lock(hashtextextended('pawl.migrations', 0))"); err != nil {
		return 0, fmt.Errorf("wait for another migration: %w", err)
	}
	if _, err := pool.Exec(ctx, "CREATE SCHEMA IF NOT EXISTS pawl"); err != nil {
		return 0, fmt.Errorf("create the schema pawl: %w", err)
	}

	conn := stdlib.OpenDBFromPool(pool)
	defer conn.Close()
	provider, err := goose.NewProvider(goose.DialectPostgres, conn, files,
		goose.WithTableName(versionTable), goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return 0, err
	}
	applied, err := provider.Up(ctx)
	if err != nil {
		return 0, fmt.Errorf("migrate: %w", err)
	}
	return len(applied), Check(ctx, pool)
}

var errBehind = errors.New("the database lacks migrations; run `pawl migrate`")

// Check returns an error unless the database is at exactly this binary's version.
func Check(ctx context.Context, pool *pgxpool.Pool) error {
	names, err := fs.Glob(files, "*.sql")
	if err != nil {
		return err
	}
	want, err := goose.NumericComponent(names[len(names)-1])
	if err != nil {
		return err
	}

	var have int64
	// Row-level security hides every row from a role that has grants but does not own the tables.
	var hidden bool
	var role, owner string
	err = pool.QueryRow(ctx, `
		SELECT (SELECT coalesce(max(version_id), 0) FROM `+versionTable+`), row_security_active(oid), current_user, pg_get_userbyid(relowner)
		FROM pg_catalog.pg_class WHERE oid = '`+versionTable+`'::regclass`).Scan(&have, &hidden, &role, &owner)
	const undefinedTable, undefinedSchema = "42P01", "3F000"
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok && (pgErr.Code == undefinedTable || pgErr.Code == undefinedSchema) {
		return errBehind
	}
	switch {
	case err != nil:
		return fmt.Errorf("read the database's version: %w", err)
	case hidden:
		return fmt.Errorf("the role %q does not own Pawl's tables, so row-level security hides their rows from it; connect as %q, or as a member of that role", role, owner)
	case have > want:
		return fmt.Errorf("the database is at version %d, newer than this binary's %d; upgrade Pawl", have, want)
	case have < want:
		return errBehind
	}
	return nil
}
