package consumers

import (
	"context"
	"fmt"
	"time"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/platform/loss"
	"github.com/pawl/pawl/internal/platform/stream"
	"github.com/pawl/pawl/schema"
)

// recordLoss records, within tx, that events stored after the given stamp may be gone.
func (r *Runner) recordLoss(ctx context.Context, tx *db.Tx, stamp int64, earliest time.Time, detail string) error {
	since := earliest
	if stamp != 0 {
		since = time.Unix(0, stamp)
	}
	lost := loss.New(r.config.Stream.Kind(), loss.Events, since, detail)
	tx.AfterCommit(func() {
		lost.Log(r.log)
		r.metrics.gaps.Inc()
	})
	return loss.Record(ctx, tx.Later, lost)
}

// replaceOthers records a loss for each earlier stream that this one has taken the place of. Nobody can
// tell what the earlier one still held: it went on accepting events even while PostgreSQL was down.
func (r *Runner) replaceOthers(ctx context.Context, info *stream.Info, atOnce bool) error {
	kind := r.config.Stream.Kind()
	return db.InTx(ctx, r.config.Pool, func(tx *db.Tx) error {
		replaced, err := tx.ReplaceOtherStreams(ctx, string(kind), info.ID, atOnce)
		if err != nil {
			return err
		}
		for _, old := range replaced {
			// No catch-up clears a loss of task events, so an installation that has never had one is spared the alarm.
			if kind != schema.StreamStripe && !old.KindInUse {
				continue
			}
			const detail = "the stream was replaced by a new one, as happens when it or --data-dir is deleted"
			if err := r.recordLoss(ctx, tx, old.AppliedStamp, old.RegisteredAt, detail); err != nil {
				return err
			}
		}
		return nil
	})
}

// audit checks that no message vanished from the middle of the stream.
//
// NATS silently skips a message that it cannot read, and a reader of one partition cannot tell, because
// the other partitions' messages leave gaps in its sequence numbers anyway. But the stream as a whole has no
// gaps. So whenever all cursors have come to rest at one place, the partitions together must
// have consumed as many messages as the cursors have moved since the last time.
func (r *Runner) audit(ctx context.Context, info *stream.Info) error {
	a, err := r.queries.GetAudit(ctx, info.ID)
	if err != nil {
		return fmt.Errorf("audit the cursors: %w", err)
	}
	last := a.AuditedSequence
	audited := last != nil && *last == a.Lowest && a.AuditedCount == a.Consumed
	if audited || a.Lowest != a.Highest {
		return nil
	}
	next := db.SaveAuditParams{StreamID: info.ID, Sequence: &a.Lowest, Count: a.Consumed, Stamp: a.Stamp}
	return db.InTx(ctx, r.config.Pool, func(tx *db.Tx) error {
		if err := tx.Later.SaveAudit(ctx, next); err != nil || last == nil {
			return err
		}
		if missing := (a.Lowest - *last) - (a.Consumed - a.AuditedCount); missing > 0 {
			return r.recordLoss(ctx, tx, a.AuditedStamp, info.Created,
				fmt.Sprintf("%d of the stream's messages could not be read, as happens when its files are damaged", missing))
		}
		return nil
	})
}

// skipLoss records a loss that the cursor points into, and moves the cursor to where the stream can be read from.
func (w *worker) skipLoss(ctx context.Context, to stream.Cursor, stamp int64, info *stream.Info, detail string) error {
	err := db.InTx(ctx, w.config.Pool, func(tx *db.Tx) error {
		if err := w.move(ctx, tx.Queries, to, 0); err != nil {
			return err
		}
		// The counts no longer add up, and this loss must not be reported a second time for that.
		if err := tx.Later.SaveAudit(ctx, db.SaveAuditParams{StreamID: w.streamID}); err != nil {
			return err
		}
		return w.recordLoss(ctx, tx, stamp, info.Created, detail)
	})
	if err == nil {
		w.setCursor(to)
	}
	return err
}
