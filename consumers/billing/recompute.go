package billing

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/platform/db"
)

// A walk is a position in a pass over every derived row: customers, subscriptions,
// purchases and then users, each in the order of their ids.
type walk struct {
	stage int32
	after string
}

const (
	stageCustomers = iota
	stageSubscriptions
	stagePurchases
	stageUsers
	stageDone
)

// maxSiblings bounds the subscriptions that join a page because their user has one on it.
const maxSiblings = 4 * pageSize

// fill puts the next page into the batch and returns the position after it.
func (w walk) fill(ctx context.Context, b *batch) (walk, error) {
	b.thorough = true
	var ids []string
	var err error
	switch w.stage {
	case stageCustomers:
		ids, err = b.tx.PageCustomerIDs(ctx, w.after, pageSize)
		for _, id := range ids {
			b.customers.touch(id, nil)
		}
	case stageSubscriptions:
		ids, err = b.tx.PageSubscriptionIDs(ctx, w.after, pageSize)
		// A user's subscriptions go together, or the feed would show a step between the old answer and the new.
		siblings, siblingsErr := b.tx.ListSiblingSubscriptionIDs(ctx, ids, maxSiblings)
		err = cmp.Or(err, siblingsErr)
		for _, id := range slices.Concat(ids, siblings) {
			b.subscriptions.touch(id, nil)
		}
	case stagePurchases:
		ids, err = b.tx.PagePurchaseIDs(ctx, w.after, pageSize)
		for _, id := range ids {
			b.purchases.touch(id, nil)
		}
	case stageUsers:
		ids, err = b.tx.PageUserIDs(ctx, w.after, pageSize)
		for _, id := range ids {
			b.touchUser(id, nil)
		}
	}
	if err != nil {
		return w, fmt.Errorf("list the next rows: %w", err)
	}
	if len(ids) < pageSize {
		return walk{stage: w.stage + 1}, nil
	}
	return walk{w.stage, ids[len(ids)-1]}, nil
}

// Repair compares every derived row with what its facts give, a page at a time
// beside live traffic, and hands each page's differences to found. With apply,
// it mends them. Without, it may report a difference more than once.
func (w *Writer) Repair(ctx context.Context, apply bool, found func([]store.Difference)) error {
	for at := (walk{}); at.stage != stageDone; {
		var differences []store.Difference
		err := w.transact(ctx, store.SourceRepair, !apply, func(b *batch) (err error) {
			b.differences = &differences
			at, err = at.fill(ctx, b)
			return err
		})
		if err != nil {
			return err
		}
		found(differences)
	}
	return nil
}

// Recompute works through a change of policy, or an upgrade. Its position commits
// with each page, so any instance carries on where another stopped.
func (w *Writer) Recompute(ctx context.Context) error {
	for {
		pending, err := db.New(w.config.Pool).GetRecomputation(ctx)
		if err != nil || len(pending) == 0 {
			return err
		}
		var busy bool
		if after := pending[0].RereadAfter; after != nil {
			busy, err = w.reread(ctx, *after)
		} else {
			busy, err = w.recomputePage(ctx, store.Source(pending[0].Source))
		}
		if err != nil || busy {
			return err
		}
	}
}

// recomputePage reports busy if another instance is at work on the next page.
func (w *Writer) recomputePage(ctx context.Context, source store.Source) (busy bool, err error) {
	err = w.transact(ctx, source, false, func(b *batch) error {
		positions, err := b.tx.LockRecomputation(ctx)
		if busy = len(positions) == 0; err != nil || busy {
			return err
		}
		next, err := walk{positions[0].Stage, positions[0].AfterID}.fill(ctx, b)
		if err != nil {
			return err
		}
		if next.stage == stageDone {
			return b.tx.Later.FinishRecomputation(ctx)
		}
		return b.tx.Later.AdvanceRecomputation(ctx, next.stage, next.after)
	})
	return busy, err
}

// Sweep records each deadline that has passed as a change. Stripe sends nothing for it.
func (w *Writer) Sweep(ctx context.Context) error {
	for {
		due, err := db.New(w.config.Pool).ListDueUserIDs(ctx, pageSize)
		if err != nil || len(due) == 0 {
			return err
		}
		err = w.transact(ctx, store.SourceDeadline, false, func(b *batch) error {
			for _, id := range due {
				b.touchUser(id, nil)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
}
