// Package restore puts a backup's rows into Pawl's tables. It drops no table, view or function,
// so the foreign keys, views, policies and grants that an application has built on them stay.
package restore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/ops/shadow"
	"github.com/pawl/pawl/internal/ops/status"
	"github.com/pawl/pawl/migrations"
)

// A Report describes a backup and, if it was applied, what was left of the newer rows.
type Report struct {
	Applied bool `json:"applied"`
	// Version is the last migration that the backup had.
	Version  int64 `json:"version"`
	Livemode bool  `json:"livemode"`
	Users    int64 `json:"users"`
	// NewestEventAt is when the backup's last Stripe event was received.
	NewestEventAt *time.Time `json:"newest_event_at"`
	// Kept counts, by table, the rows that the backup lacks and that stay because the application may refer to them.
	Kept map[string]int64 `json:"kept"`
}

var errRunning = errors.New("a Pawl is still applying events; stop every instance, and allow one that was killed ten seconds")

// Restore loads a dump in SQL into a private copy of the schema, and migrates that to this version.
// With apply, the copy's rows then replace the real ones. All of it is one transaction.
func Restore(ctx context.Context, pool *pgxpool.Pool, file io.ReaderAt, apply bool) (Report, error) {
	backup, err := readDump(file)
	if err != nil {
		return Report{}, fmt.Errorf("the backup: %w", err)
	}
	if !apply {
		return inspect(ctx, pool, backup)
	}
	if err := checkStopped(ctx, pool); err != nil {
		return Report{}, err
	}
	// The real tables are migrated in the same transaction, so a backup that is refused leaves them at their version.
	var report Report
	_, err = migrations.UpIf(ctx, pool, func(tx pgx.Tx) (err error) {
		report, err = replace(ctx, tx, backup)
		return err
	})
	return report, err
}

func inspect(ctx context.Context, pool *pgxpool.Pool, backup *dump) (Report, error) {
	s, err := shadow.Begin(ctx, pool, pgx.ReadCommitted)
	if err != nil {
		return Report{}, err
	}
	defer s.Rollback(ctx) //nolint:errcheck // If it fails, the connection is closed, which rolls back as well.
	return loadAndDescribe(ctx, s, backup)
}

// replace leaves the rollback after an error to the owner of tx.
func replace(ctx context.Context, tx pgx.Tx, backup *dump) (Report, error) {
	s, err := shadow.Within(ctx, tx)
	if err != nil {
		return Report{}, err
	}
	report, err := loadAndDescribe(ctx, s, backup)
	if err != nil {
		return Report{}, err
	}
	if err := checkMode(ctx, s, report.Livemode); err != nil {
		return Report{}, err
	}
	if err := noteRewind(ctx, s); err != nil {
		return Report{}, err
	}
	if report.Kept, err = replaceRows(ctx, s); err != nil {
		return Report{}, err
	}
	report.Applied = true
	return report, s.Commit(ctx)
}

func loadAndDescribe(ctx context.Context, s *shadow.Shadow, backup *dump) (Report, error) {
	if err := load(ctx, s, backup); err != nil {
		return Report{}, fmt.Errorf("the backup: %w", err)
	}
	report := Report{Version: backup.version}
	err := s.QueryRow(ctx, "SELECT livemode, (SELECT count(*) FROM pawl.users), (SELECT max(received_at) FROM pawl.stripe_events) FROM pawl.policy").
		Scan(&report.Livemode, &report.Users, &report.NewestEventAt)
	return report, err
}

// checkMode refuses a backup of the other Stripe mode, unless the database is as good as new.
func checkMode(ctx context.Context, s *shadow.Shadow, livemode bool) error {
	var hasUsers, clockMoved bool
	err := s.QueryRow(ctx, "SELECT EXISTS (SELECT FROM pawl_real.users), pawl_real.now() <> statement_timestamp() FROM pawl_real.policy WHERE livemode <> $1", livemode).
		Scan(&hasUsers, &clockMoved)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return nil
	case hasUsers:
		return errors.New("the database has users in one Stripe mode, and the backup is of the other; check --database-url and the file")
	case clockMoved: // No trigger fires for the restored rows, so nothing would put it back.
		return errors.New("the backup is of live mode, and the database is a sandbox's whose clock has moved; check --database-url, or run `pawl sim reset`")
	}
	return err
}

// checkStopped refuses a database in which a Pawl is at work. One that sleeps and merely cannot be
// reached from here comes to no harm: it wakes as it starts, from what the database then holds.
func checkStopped(ctx context.Context, pool *pgxpool.Pool) error {
	var used bool
	if err := pool.QueryRow(ctx, "SELECT to_regclass('pawl.instances') IS NOT NULL").Scan(&used); err != nil || !used {
		return err
	}
	consumers, err := status.ReadConsumers(ctx, db.New(pool))
	if err == nil && len(consumers.Alive) > 0 {
		return errRunning
	}
	return err
}

func load(ctx context.Context, s *shadow.Shadow, backup *dump) error {
	if err := s.MigrateTo(ctx, backup.version); err != nil {
		return err
	}
	tables, err := s.Tables(ctx)
	if err != nil {
		return err
	}
	if err := s.Refill(ctx, shadow.Copy, tables, func() error {
		for _, t := range tables {
			block, found := backup.tables[t.Name]
			if !found {
				return lacks(t.Name)
			}
			statement := fmt.Sprintf("COPY %s (%s) FROM stdin", shadow.Copy.Table(t.Name), block.columns)
			rows := io.NewSectionReader(block.rows, 0, block.rows.Size()) // A deadlock has the transaction tried again.
			if _, err := s.Conn().PgConn().CopyFrom(ctx, rows, statement); err != nil {
				return fmt.Errorf("load pawl.%s: %w", t.Name, err)
			}
		}
		return nil
	}); err != nil {
		return err
	}
	for name, last := range backup.sequences {
		if _, err := s.Exec(ctx, "SELECT setval(to_regclass($1), $2)", shadow.Copy.Table(name), last); err != nil {
			return fmt.Errorf("set pawl.%s: %w", name, err)
		}
	}
	_, err = s.Migrate(ctx)
	return err
}
