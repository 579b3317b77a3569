package doctor

import (
	"context"
	"strings"

	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/platform/db"
	"github.com/pawl/pawl/migrations"
	"github.com/pawl/pawl/schema"
)

const oldestPostgreSQL = 15_00_00

// examineDatabase returns the stored policy, or nil if it cannot be read.
func (r *Report) examineDatabase(ctx context.Context, url string) *rules.Policy {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	t := r.topic("database")
	if url == "" {
		t.add(Failed, "Give --database-url, or the --data-dir of a running `pawl dev`.", "No database is named.")
		return nil
	}
	pool, err := db.Open(ctx, url)
	var settings db.GetDatabaseSettingsRow
	if err == nil {
		defer pool.Close()
		settings, err = db.New(pool).GetDatabaseSettings(ctx)
	}
	if err != nil {
		t.add(Failed, "Check --database-url, and that PostgreSQL is running.", "%s", strings.Join(strings.Fields(err.Error()), " "))
		return nil
	}

	if settings.VersionNumber < oldestPostgreSQL {
		t.add(Failed, "Upgrade to PostgreSQL 15 or later.", "PostgreSQL %s is too old.", settings.Version)
	}
	if settings.ReadOnly {
		t.add(Failed, "Point --database-url at the primary.", "The database is read-only.")
	}
	if !settings.Fsync || !settings.SynchronousCommit {
		t.add(Warning, "Set fsync = on and synchronous_commit = on.", "PostgreSQL confirms commits that a power cut could lose.")
	}
	var stored *rules.Policy
	if err = migrations.Check(ctx, pool); err == nil {
		stored, err = policy.Load(ctx, pool)
	}
	if err != nil {
		t.add(Failed, "Run `pawl migrate` with the newest Pawl, as the user who owns the schema pawl.", "%v", err)
		return nil
	}
	t.otherwise("PostgreSQL %s, migrated.", settings.Version)
	r.examineConsumers(ctx, db.New(pool))
	return stored
}

func (r *Report) examineConsumers(ctx context.Context, queries *db.Queries) {
	t := r.topic("consumers")
	// No stream has an empty id, so every one that is being read counts.
	switch read, err := queries.CountRivalStreams(ctx, string(schema.StreamStripe), ""); {
	case err != nil:
		t.add(Failed, "Check the database user's rights on the schema pawl.", "%v", err)
	case read == 0:
		t.add(Warning, "Run `pawl serve` with the consumers role.", "No process is applying events.")
	case read > 1:
		t.add(Failed, "Run one instance, or give them all the same --nats-url.", "%d different streams feed this database.", read)
	default:
		t.otherwise("Events are being applied.")
	}
}
