package billing

import (
	"context"
	"fmt"
	"slices"

	"github.com/klauspost/compress/s2"

	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/schema"
)

// reread merges the next page of kept payloads into the facts again, because a newer version
// takes more from an event than the one that first read it. Nothing is derived until all are
// read, or a user could lose access for a moment by a half-read history.
func (w *Writer) reread(ctx context.Context, after string) (busy bool, err error) {
	rows, err := db.New(w.config.Pool).PageKeptStripeEvents(ctx, after, pageSize)
	if err != nil {
		return false, fmt.Errorf("list the kept payloads: %w", err)
	}
	var ids []string
	var events []*event
	for _, row := range rows {
		body, _ := s2.Decode(nil, row.Payload) // A damaged one is then no event, and is passed over.
		ids, events = append(ids, row.ID), append(events, decode(schema.Message{Key: row.About, Body: body}))
	}
	var next *string
	if len(rows) == pageSize {
		next = &ids[pageSize-1]
	}

	err = db.InTx(ctx, w.config.Pool, func(tx *db.Tx) error {
		b := w.newBatch(tx, store.SourceUpgrade, events)
		b.factsOnly = true
		if err := w.lockPolicy(ctx, b); err != nil {
			return err
		}
		positions, err := tx.LockRecomputation(ctx)
		if busy = len(positions) == 0 || positions[0].RereadAfter == nil || *positions[0].RereadAfter != after; err != nil || busy {
			return err
		}
		// An erasure may have come between, and what it removed must not come back.
		kept, err := tx.LockKeptStripeEvents(ctx, ids)
		if err != nil {
			return fmt.Errorf("lock the events: %w", err)
		}
		var taken, abouts []string
		for position, e := range events {
			if _, found := slices.BinarySearch(kept, e.ID); found && e.taken() && e.Related == nil {
				b.file(e, causes{position})
				taken, abouts = append(taken, e.ID), append(abouts, e.about())
			}
		}
		b.events = nil // They keep the outcomes that they had, unless they had no rule.
		if err := tx.Later.MarkIgnoredStripeEventsApplied(ctx, taken, abouts); err != nil {
			return err
		}
		if err := b.run(ctx); err != nil {
			return err
		}
		return tx.Later.AdvanceReread(ctx, next)
	})
	return busy, err
}
