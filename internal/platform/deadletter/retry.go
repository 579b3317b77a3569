package deadletter

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/schema"
)

// An ApplyFunc gives messages their effect within tx, and returns their receipts.
type ApplyFunc func(ctx context.Context, tx *db.Tx, messages []schema.Message) ([]schema.Receipt, error)

// A Retrier sends dead letters through their stream's applier again. It needs only the database.
type Retrier struct {
	Pool          *pgxpool.Pool
	Stripe, Tasks ApplyFunc
}

// Retry applies a letter as of the time at which it was first stored. The letter is deleted in the transaction
// that applies it. If it fails again it stays, with the new cause.
func (r Retrier) Retry(ctx context.Context, id int64) (schema.Receipt, error) {
	queries := db.New(r.Pool)
	letter, err := Open(ctx, queries, id)
	if err != nil {
		return schema.Receipt{}, err
	}
	apply := r.Stripe
	if letter.Stream == schema.StreamTasks {
		apply = r.Tasks
	}
	messages := []schema.Message{{Key: letter.Key, Body: []byte(letter.Body), StoredAt: letter.StoredAt}}

	var receipts []schema.Receipt
	err = db.InTx(ctx, r.Pool, func(tx *db.Tx) (err error) {
		if receipts, err = apply(ctx, tx, messages); err != nil {
			return err
		}
		// A letter that was discarded or erased meanwhile must leave no effect.
		if receipts[0].Outcome == schema.OutcomeDead {
			return stillThere(tx.FailDeadLetterAgain(ctx, db.Text(receipts[0].Detail, maxCauseBytes), id))
		}
		if err := stillThere(tx.DeleteDeadLetters(ctx, []int64{id})); err != nil {
			return err
		}
		return Record(ctx, tx, letter.Stream, messages, receipts)
	})
	switch {
	case err == nil:
		return receipts[0], nil
	case errors.Is(err, ErrUnknown) || db.IsOutage(err) || ctx.Err() != nil:
		return schema.Receipt{}, err
	}
	receipt := schema.Receipt{ID: letter.EventID, Outcome: schema.OutcomeDead, Detail: db.Text(err.Error(), maxCauseBytes)}
	return receipt, stillThere(queries.FailDeadLetterAgain(ctx, receipt.Detail, id))
}

func stillThere(rows int64, err error) error {
	if err == nil && rows == 0 {
		return ErrUnknown
	}
	return err
}

// Describe says in a few words how a retry ended.
func Describe(receipt schema.Receipt) string {
	switch {
	case receipt.Outcome == schema.OutcomeDead:
		return "still dead: " + receipt.Detail
	case receipt.Code != "":
		return fmt.Sprintf("%s: %s", receipt.Action, receipt.Code)
	case receipt.Action+receipt.Detail != "":
		return fmt.Sprintf("%s: %s", receipt.Outcome, receipt.Action+receipt.Detail)
	}
	return string(receipt.Outcome)
}
