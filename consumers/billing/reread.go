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
		ids = append(ids, row.ID)
		events = append(events, decode(schema.Message{Key: row.About, Body: body}))
	}
	var next *string
	if len(rows) == pageSize {
		next = &ids[pageSize-1]
	}

	err = db.InTx(ctx, w.config.Pool, func(tx *db.Tx) error {
		b := w.newBatch(tx, store.SourceUpgrade)
		// The recomputation that follows reaches the subscriptions of any price whose plan changes.
		if _, err := b.admit(ctx, events); err != nil {
			return err
		}
		positions, err := tx.LockRecomputation(ctx)
		if err != nil {
			return err
		}
		busy = len(positions) == 0 || !standsAt(positions[0].RereadAfter, after)
		if busy {
			return nil
		}
		if err := b.fileAgain(ctx, ids); err != nil {
			return err
		}
		if err := inOrder(ctx, b.merge, b.saveFacts); err != nil {
			return err
		}
		return tx.Later.AdvanceReread(ctx, next)
	})
	return busy, err
}

func standsAt(position *string, id string) bool { return position != nil && *position == id }

// fileAgain files the events with these ids. They keep the outcomes that they had, unless they had no rule.
func (b *batch) fileAgain(ctx context.Context, ids []string) error {
	// An erasure may have come between, and what it removed must not come back.
	kept, err := b.tx.LockKeptStripeEvents(ctx, ids)
	if err != nil {
		return fmt.Errorf("lock the events: %w", err)
	}
	var taken, abouts []string
	for position, e := range b.events {
		_, isKept := slices.BinarySearch(kept, e.ID)
		hasFacts := e.taken() && e.Related == nil
		if isKept && hasFacts {
			b.file(e, causes{position})
			taken = append(taken, e.ID)
			abouts = append(abouts, e.about())
		}
	}
	return b.tx.Later.MarkIgnoredStripeEventsApplied(ctx, taken, abouts)
}

// saveFacts takes the place of derive and save. It leaves every owner and every subscription's state as it is stored.
func (b *batch) saveFacts(ctx context.Context) error {
	for _, c := range b.locked.customers {
		c.owner = c.storedOwner
	}
	var ids []string
	var facts [][]byte
	for _, s := range b.locked.subscriptions {
		if s.changed {
			ids = append(ids, s.id)
			facts = append(facts, s.encoded)
		}
	}
	if err := b.tx.Later.SaveSubscriptionFacts(ctx, ids, facts); err != nil {
		return err
	}
	return inOrder(ctx, b.saveCustomers, b.savePurchases)
}
