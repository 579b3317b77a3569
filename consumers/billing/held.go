package billing

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/platform/held"
	"github.com/pawl/pawl/schema"
)

// The sweep, a recomputation and a repair each work through many rows in one transaction. If one row
// meets an obstacle, such as an application's lock on a workspace, that row is held and left out, so
// that the job can go on. It is held as a message with the row's key, whose body is the job's source.

// A rowID names one derived row.
type rowID struct {
	kind rowKind
	id   string
}

// key is the form in which the view pawl.held_rows expects a row's name.
func (r rowID) key() string { return string(r.kind) + ":" + r.id }

func rowWithKey(key string) rowID {
	kind, id, _ := strings.Cut(key, ":")
	return rowID{rowKind(kind), id}
}

type rowKind string

const (
	invoiceRow      rowKind = "invoice"
	customerRow     rowKind = "customer"
	subscriptionRow rowKind = "subscription"
	purchaseRow     rowKind = "purchase"
	userRow         rowKind = "user"
)

func rowsOf(kind rowKind, ids []string) []rowID {
	rows := make([]rowID, len(ids))
	for i, id := range ids {
		rows[i] = rowID{kind, id}
	}
	return rows
}

// touchRows has the batch derive the rows afresh. A passing deadline gives no reason to doubt what is stored. The other jobs do.
func (b *batch) touchRows(rows []rowID) {
	recheck := b.source != store.SourceDeadline
	for _, r := range rows {
		switch r.kind {
		case invoiceRow:
			b.invoices.touch(r.id, nil)
		case customerRow:
			b.customers.touch(r.id, nil)
		case subscriptionRow:
			b.subscriptions.touch(r.id, nil).recheck = recheck
		case purchaseRow:
			b.purchases.touch(r.id, nil).recheck = recheck
		case userRow:
			b.touchUser(r.id, nil).recheck = recheck
		}
	}
}

// deriveOrHold derives the rows, holds each that stands in the way, and returns how many it held.
func (w *Writer) deriveOrHold(ctx context.Context, source store.Source, rows []rowID) (count int, err error) {
	derive := func(ctx context.Context, rows []rowID) error {
		return w.transact(ctx, source, func(b *batch) error {
			b.touchRows(rows)
			return nil
		})
	}
	err = db.Isolate(ctx, w.config.Pool, rows, derive, func(ctx context.Context, r rowID, _ db.Verdict, cause string) error {
		count++
		return w.hold(ctx, source, r, cause)
	})
	return count, err
}

// hold holds a row, unless it is held already.
func (w *Writer) hold(ctx context.Context, source store.Source, r rowID, cause string) error {
	return db.InTx(ctx, w.config.Pool, func(tx *db.Tx) error {
		free, err := withoutHeld(ctx, tx.Queries, []rowID{r})
		if err != nil || len(free) == 0 {
			return err
		}
		return held.Add(ctx, tx, held.Rows, cause, schema.Message{Key: r.key(), Body: []byte(source), StoredAt: time.Now()})
	})
}

// withoutHeld leaves out the rows that RetryHeld looks after.
func withoutHeld(ctx context.Context, q *db.Queries, rows []rowID) ([]rowID, error) {
	keys := make([]string, len(rows))
	for i, r := range rows {
		keys[i] = r.key()
	}
	isHeld, err := held.Among(ctx, q, held.Rows, keys)
	return slices.DeleteFunc(rows, func(r rowID) bool { return isHeld[r.key()] }), err
}

// RetryHeld derives the rows that a job had to leave out, if their obstacles are gone.
func (w *Writer) RetryHeld(ctx context.Context) error {
	release := func(ctx context.Context, messages []schema.Message, take held.Take) error {
		first := messages[0] // Any others name the same row.
		return w.transact(ctx, store.Source(first.Body), func(b *batch) error {
			b.touchRows([]rowID{rowWithKey(first.Key)})
			return take(ctx, b.tx)
		})
	}
	return held.Retrier{Pool: w.config.Pool, Queue: held.Rows, Release: release}.Retry(ctx)
}
