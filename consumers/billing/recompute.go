package billing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/platform/held"
)

// A walk is a position in a pass over every derived row: invoices, customers, subscriptions,
// purchases and then users, each in the order of their ids.
type walk struct {
	stage int32
	after string
}

const (
	// A change of policy starts at stage 0, since no policy moves an invoice's horizon.
	stageInvoices = iota - 1
	stageCustomers
	stageSubscriptions
	stagePurchases
	stageUsers
	stageDone
)

// maxSiblings bounds the subscriptions that join a page because their user has one on it.
const maxSiblings = 4 * pageSize

// page returns the rows that follow the position, and the position after them.
func (w walk) page(ctx context.Context, q *db.Queries) (rows []rowID, next walk, err error) {
	var ids []string
	switch w.stage {
	case stageInvoices:
		ids, err = q.PageInvoiceIDs(ctx, w.after, pageSize)
		rows = rowsOf(invoiceRow, ids)
	case stageCustomers:
		ids, err = q.PageCustomerIDs(ctx, w.after, pageSize)
		rows = rowsOf(customerRow, ids)
	case stageSubscriptions:
		ids, err = q.PageSubscriptionIDs(ctx, w.after, pageSize)
		// A user's subscriptions go together, or the feed would show a step between the old answer and the new.
		siblings, siblingsErr := q.ListSiblingSubscriptionIDs(ctx, ids, maxSiblings)
		err = cmp.Or(err, siblingsErr)
		rows = rowsOf(subscriptionRow, slices.Compact(slices.Sorted(slices.Values(slices.Concat(ids, siblings)))))
	case stagePurchases:
		ids, err = q.PagePurchaseIDs(ctx, w.after, pageSize)
		rows = rowsOf(purchaseRow, ids)
	case stageUsers:
		ids, err = q.PageUserIDs(ctx, w.after, pageSize)
		rows = rowsOf(userRow, ids)
	}
	if err != nil {
		return nil, w, fmt.Errorf("list the next rows: %w", err)
	}
	if len(ids) < pageSize {
		return rows, walk{stage: w.stage + 1}, nil
	}
	return rows, walk{w.stage, ids[len(ids)-1]}, nil
}

// Repair compares every derived row with what its facts give, a page at a time
// beside live traffic, and hands each page's differences to found. With apply,
// it mends them. Without, it may report a difference more than once.
// It goes on past a row that meets an obstacle, and ends with an error that names such rows.
func (w *Writer) Repair(ctx context.Context, apply bool, found func([]store.Difference)) error {
	compare := func(ctx context.Context, rows []rowID) error {
		differences, err := w.transactAndCompare(ctx, store.SourceRepair, !apply, func(b *batch) error {
			b.touchRows(rows)
			return nil
		})
		if err == nil {
			found(differences)
		}
		return err
	}
	var obstacles store.Obstacles
	leaveOut := func(ctx context.Context, r rowID, _ db.Verdict, cause string) error {
		obstacles = append(obstacles, store.Obstacle{Kind: string(r.kind), ID: r.id, Cause: cause})
		switch {
		case apply:
			return w.hold(ctx, store.SourceRepair, r, cause)
		case len(obstacles) > held.Max:
			return fmt.Errorf("over %d rows cannot be checked: %s", held.Max, cause)
		}
		return nil
	}
	for at := (walk{stage: stageInvoices}); at.stage != stageDone; {
		rows, next, err := at.page(ctx, db.New(w.config.Pool))
		if err != nil {
			return err
		}
		if err := db.Isolate(ctx, w.config.Pool, rows, compare, leaveOut); err != nil {
			return err
		}
		at = next
	}
	if len(obstacles) > 0 {
		return obstacles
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
//
// A page commits together with the position after it, so it cannot be split. If it fails, its rows
// are derived apart from the position, which holds those in the way. The next call then leaves them out.
func (w *Writer) recomputePage(ctx context.Context, source store.Source) (busy bool, err error) {
	var rows []rowID
	whole := func(ctx context.Context) error {
		return w.transact(ctx, source, func(b *batch) error {
			positions, err := b.tx.LockRecomputation(ctx)
			if err != nil {
				return err
			}
			busy = len(positions) == 0
			if busy {
				return nil
			}
			at := walk{positions[0].Stage, positions[0].AfterID}
			var next walk
			if rows, next, err = at.page(ctx, b.tx.Queries); err != nil {
				return err
			}
			if rows, err = withoutHeld(ctx, b.tx.Queries, rows); err != nil {
				return err
			}
			b.touchRows(rows)
			if next.stage == stageDone {
				return b.tx.Later.FinishRecomputation(ctx)
			}
			return b.tx.Later.AdvanceRecomputation(ctx, next.stage, next.after)
		})
	}
	err = db.Attempt(ctx, w.config.Pool, whole, func(ctx context.Context, _ db.Verdict, cause string) error {
		count, err := w.deriveOrHold(ctx, source, rows)
		if err == nil && count == 0 {
			return errors.New(cause)
		}
		return err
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
		if _, err := w.deriveOrHold(ctx, store.SourceDeadline, rowsOf(userRow, due)); err != nil {
			return err
		}
	}
}
