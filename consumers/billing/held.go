package billing

import (
	"context"
	"fmt"
	"slices"

	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
)

// The sweep, a recomputation and a repair each work through many rows in one transaction. If one
// row meets an obstacle, such as an application's lock on a workspace, that row is held: it is noted in
// pawl.held_rows and left out, so that the job can go on. RetryHeld derives it once the obstacle is gone.
const (
	// maxHeldRows is where an obstacle counts as an outage, and the job waits for it.
	maxHeldRows = 1000
	// heldRetrySeconds is the least time between two tries at a row.
	heldRetrySeconds = 1
	// failuresPerRound bounds the tries that one call of RetryHeld spends on rows that stay held.
	failuresPerRound = 50
)

// A rowID names one derived row.
type rowID struct {
	kind rowKind
	id   string
}

type rowKind string

const (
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
func (w *Writer) deriveOrHold(ctx context.Context, source store.Source, rows []rowID) (held int, err error) {
	derive := func(ctx context.Context, rows []rowID) error {
		return w.transact(ctx, source, func(b *batch) error {
			b.touchRows(rows)
			return nil
		})
	}
	err = db.Isolate(ctx, w.config.Pool, rows, derive, func(ctx context.Context, r rowID, _ db.Verdict, cause string) error {
		held++
		return w.hold(ctx, source, r, cause)
	})
	return held, err
}

func (w *Writer) hold(ctx context.Context, source store.Source, r rowID, cause string) error {
	queries := db.New(w.config.Pool)
	summary, err := queries.SummarizeHeldRows(ctx)
	if err != nil {
		return err
	}
	if len(summary) > 0 && summary[0].Total >= maxHeldRows {
		return fmt.Errorf("%d rows are held already, and the %s %q is in the way too: %s", maxHeldRows, r.kind, r.id, cause)
	}
	return queries.HoldRow(ctx, db.HoldRowParams{Kind: string(r.kind), ID: r.id, Source: string(source), Cause: cause})
}

// withoutHeld leaves out the rows that RetryHeld looks after.
func withoutHeld(ctx context.Context, q *db.Queries, rows []rowID) ([]rowID, error) {
	held, err := q.ListHeldRows(ctx)
	skip := make(map[rowID]bool, len(held))
	for _, h := range held {
		skip[rowID{rowKind(h.Kind), h.ID}] = true
	}
	return slices.DeleteFunc(rows, func(r rowID) bool { return skip[r] }), err
}

// RetryHeld derives the rows that a job had to leave out, if their obstacles are gone.
func (w *Writer) RetryHeld(ctx context.Context) error {
	queries := db.New(w.config.Pool)
	due, err := queries.ListDueHeldRows(ctx, heldRetrySeconds, maxHeldRows)
	for failures := 0; err == nil && len(due) > 0 && failures < failuresPerRound; due = due[1:] {
		held := due[0]
		release := func(ctx context.Context) error {
			return w.transact(ctx, store.Source(held.Source), func(b *batch) error {
				b.touchRows([]rowID{{rowKind(held.Kind), held.ID}})
				return b.tx.Later.ReleaseHeldRow(ctx, held.Kind, held.ID)
			})
		}
		err = db.Attempt(db.Impatiently(ctx), w.config.Pool, release, func(ctx context.Context, _ db.Verdict, cause string) error {
			failures++
			return queries.HoldRow(ctx, db.HoldRowParams{Kind: held.Kind, ID: held.ID, Source: held.Source, Cause: cause})
		})
	}
	return err
}
