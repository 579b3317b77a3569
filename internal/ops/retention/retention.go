// Package retention deletes payloads, changes and request records that are older than --retention. It never
// touches the billing facts, so it changes no entitlement.
package retention

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/pawl/pawl/internal/db"
)

const (
	// batchRows is the most that one statement prunes.
	batchRows = 1000
	// shortestMemory is how long the records that make a repeat harmless are kept, however short the retention.
	shortestMemory = 35 * 24 * time.Hour
	// usageHistory covers any 13 months.
	usageHistory = 397 * 24 * time.Hour
)

// A Pruner may run in several instances at once.
type Pruner struct {
	queries *db.Queries
	jobs    []job
}

type job struct {
	name string
	keep time.Duration
	// prune removes up to limit rows. It is called again while it removes that many.
	prune  func(ctx context.Context, before time.Time, limit int32) (int64, error)
	pruned prometheus.Counter
}

// New returns a Pruner that keeps things for the given time, or for good if that is zero. The registry may be nil.
func New(queries *db.Queries, keep time.Duration, registry prometheus.Registerer) *Pruner {
	p := &Pruner{queries: queries}
	pruned := promauto.With(registry).NewCounterVec(prometheus.CounterOpts{
		Name: "pawl_retention_pruned_total", Help: "Payloads and rows removed because they had passed the retention.",
	}, []string{"kind"})
	for _, c := range []job{
		{name: "payloads", keep: keep, prune: queries.PrunePayloads},
		{name: "changes", keep: keep, prune: p.pruneChanges},
		{name: "task_requests", keep: max(keep, shortestMemory), prune: queries.PruneTaskRequests},
		{name: "usage_requests", keep: max(keep, shortestMemory), prune: queries.PruneUsageRequests},
		{name: "usage_counts", keep: max(keep, usageHistory), prune: queries.PruneUsageCounts},
		{name: "usage_windows", keep: max(keep, usageHistory), prune: queries.PruneUsageWindows},
		{name: "usage_reports", keep: max(keep, shortestMemory), prune: queries.PruneUsageReports},
		{name: "checkout_sessions", keep: max(keep, shortestMemory), prune: queries.PruneCheckoutSessions},
		{name: "delivered_notices", keep: keep, prune: queries.PruneDeliveredNotices},
		{name: "undelivered_notices", keep: max(keep, shortestMemory), prune: queries.PruneUndeliveredNotices},
		{name: "notice_marks", keep: max(keep, shortestMemory), prune: queries.PruneNoticeMarks},
		{name: "item_changes", keep: max(keep, shortestMemory), prune: queries.PruneItemChanges},
		{name: "erasures", keep: max(keep, shortestMemory), prune: queries.PruneErasures},
	} {
		if c.pruned = pruned.WithLabelValues(c.name); keep > 0 {
			p.jobs = append(p.jobs, c)
		}
	}
	return p
}

// Prune removes all that has expired, each batch in a transaction of its own.
func (p *Pruner) Prune(ctx context.Context) error {
	now, err := p.queries.GetClock(ctx) // The clock that stamped the rows.
	if err != nil {
		return err
	}
	for _, c := range p.jobs {
		for rows := int64(batchRows); rows == batchRows; {
			if rows, err = c.prune(ctx, now.Add(-c.keep), batchRows); err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			c.pruned.Add(float64(rows))
		}
	}
	return nil
}

// pruneChanges deletes the oldest changes. It keeps the newest expired row, with its contents blanked, because a
// cursor is valid only while its row exists. A reader whose cursor is on that row has missed nothing, and should
// not get a 410.
func (p *Pruner) pruneChanges(ctx context.Context, before time.Time, limit int32) (int64, error) {
	expired, err := p.queries.ListOldestChanges(ctx, limit+1)
	if i := slices.IndexFunc(expired, func(c db.ListOldestChangesRow) bool { return !c.RecordedAt.Before(before) }); i >= 0 {
		expired = expired[:i]
	}
	if err != nil || len(expired) == 0 {
		return 0, err
	}
	edge := expired[len(expired)-1].ID
	// Delete the older rows before blanking this one. Otherwise a reader whose cursor is still on an older row
	// would skip the blanked change without being told.
	deleted, err := p.queries.DeleteChangesBefore(ctx, edge)
	if err == nil {
		_, err = p.queries.BlankChanges(ctx, []int64{edge})
	}
	return deleted, err
}
