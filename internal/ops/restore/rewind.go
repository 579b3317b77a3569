package restore

import (
	"context"
	"fmt"
	"time"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/ops/shadow"
	"github.com/pawl/pawl/internal/platform/loss"
)

// Each user whose entitlement the backup changes, or lacks, is to be told again. Their version
// is raised at once, as the writer would raise it, since the application may read it in SQL before a Pawl has started.
const restateChanged = `
INSERT INTO pawl.restatements AS r (user_id, told_version)
SELECT id, max(version) FROM (
    SELECT id, greatest(backup.version, live.version) AS version FROM pawl.users backup FULL JOIN pawl_real.users live USING (id)
    WHERE coalesce(backup.version, 0) <> coalesce(live.version, 0)
    UNION ALL SELECT user_id, told_version FROM pawl_real.restatements
) told GROUP BY id
ON CONFLICT (user_id) DO UPDATE SET told_version = greatest(r.told_version, excluded.told_version);

INSERT INTO pawl.users (id, version, phases)
SELECT user_id, greatest(told_version + 1, (extract(epoch FROM clock_timestamp()) * 1000000)::bigint), jsonb_build_array(default_phase)
FROM pawl.restatements, pawl.policy
ON CONFLICT (id) DO UPDATE SET version = excluded.version`

// A backup of a database that never had a change has only the mark of the year 1970.
const backupTime = `SELECT greatest((SELECT max(mark) FROM pawl.journal_marks), (SELECT recorded_at FROM pawl.changes ORDER BY id DESC LIMIT 1))`

// noteRewind records in the copy that the database has gone back. The journal would tell Pawl too, but it may be lost with the streams.
func noteRewind(ctx context.Context, s *shadow.Shadow) error {
	if _, err := s.Exec(ctx, restateChanged); err != nil {
		return fmt.Errorf("note whose entitlements go back: %w", err)
	}
	// Stripe may have had a report that is open again, and would not take further uses under its id.
	if err := db.New(s).SealAllReports(ctx); err != nil {
		return fmt.Errorf("seal the usage reports: %w", err)
	}
	var since time.Time
	if err := s.QueryRow(ctx, backupTime).Scan(&since); err != nil {
		return fmt.Errorf("read the backup's time: %w", err)
	}
	return loss.Record(ctx, db.New(s), loss.NewRewind(since, "`pawl restore`"))
}
