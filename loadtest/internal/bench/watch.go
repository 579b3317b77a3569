package bench

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pawl/pawl/loadtest/internal/drive"
	"github.com/pawl/pawl/loadtest/internal/workload"
)

// watchInterval is the most that looking adds to a latency.
const watchInterval = 5 * time.Millisecond

// watchChanges records how long after it was due each event's change could be read.
func watchChanges(ctx context.Context, pool *pgxpool.Pool, load drive.Load, ended <-chan struct{}, visible *drive.Latencies) error {
	// Each earlier event made at most one change.
	var last int64
	if err := pool.QueryRow(ctx, "SELECT least(max(id), $1) FROM pawl.changes", load.First).Scan(&last); err != nil {
		return err
	}
	for ticks, over := time.Tick(watchInterval), false; !over; {
		select {
		case <-ended:
			over = true
		case <-ticks:
		}
		var cause string
		rows, _ := pool.Query(ctx, "SELECT id, json_array_elements_text(causes) FROM pawl.changes WHERE id > $1 ORDER BY id", last) // ForEachRow reports the error.
		if _, err := pgx.ForEachRow(rows, []any{&last, &cause}, func() error {
			if n, ok := workload.EventNumber(cause); ok && n >= load.First {
				visible.Record(time.Since(load.Due(n)))
			}
			return nil
		}); err != nil {
			return err
		}
	}
	return nil
}
