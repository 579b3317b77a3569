package doctor

import (
	"context"
	"strings"

	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/ops/status"
	"github.com/pawl/pawl/migrations"
)

const oldestPostgreSQL = 15_00_00

// examineDatabase returns the stored policy, or nil if it cannot be read.
func (r *Report) examineDatabase(ctx context.Context, url string) *rules.Policy {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	t := r.section("database")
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
	err = migrations.Check(ctx, pool)
	if err == nil {
		stored, err = policy.Load(ctx, pool)
	}
	if err != nil {
		fix := "Run `pawl migrate` with the newest Pawl, as the user who owns the schema pawl."
		if db.IsUnavailable(err) {
			fix = "Check that PostgreSQL, and any pooler before it, is up, and run `pawl doctor` again."
		}
		t.add(Failed, fix, "%v", err)
		return nil
	}
	const day = 24 * 3600
	if clock, err := db.New(pool).GetSandboxClock(ctx); err == nil && clock.SecondsAhead >= day {
		t.add(Warning, "Before you use it with the real Stripe, start `pawl dev --simulate` on it and run `pawl sim reset`.",
			"A sandbox has moved this database's clock ahead. Days: %d.", clock.SecondsAhead/day)
	}
	t.okIfSilent("PostgreSQL %s, migrated.", settings.Version)
	r.examinePipeline(ctx, db.New(pool))
	return stored
}

// examinePipeline reports the status's concerns, as far as the database shows them.
func (r *Report) examinePipeline(ctx context.Context, queries *db.Queries) {
	consumers := r.section("consumers")
	events := r.section("events")
	s := status.NewReader(queries).Read(ctx)
	if s.DatabaseErr != nil {
		consumers.add(Failed, "Check the database user's rights on the schema pawl.", "%v", s.DatabaseErr)
		return
	}
	for _, concern := range s.Concerns {
		t := events
		result := Failed
		switch concern.Kind {
		case status.NoConsumer:
			t = consumers
			result = Warning
		case status.RivalStreams, status.JobFailing:
			t = consumers
		case status.DeadLetters:
			result = Warning
		default:
		}
		t.add(result, concern.Remedy, "%s", concern.Summary)
	}
	consumers.okIfSilent("Events are being applied.")
	events.okIfSilent("None is known to be lost, held or dead.")
}
