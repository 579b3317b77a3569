package consumers

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pawl/pawl/internal/platform/db"
	"github.com/pawl/pawl/internal/platform/deadletter"
	"github.com/pawl/pawl/internal/platform/stream"
	"github.com/pawl/pawl/schema"
)

const (
	batchTimeout = 20 * time.Second
	// stopGrace is how long a batch under way may take to commit once its worker is told to stop.
	stopGrace = 2 * time.Second
)

// An applyFunc gives messages their effect and returns their receipts.
type applyFunc func(context.Context, *db.Tx, []schema.Message) ([]schema.Receipt, error)

// apply commits a batch. If an event is at fault, it splits the batch until that
// event stands alone, and sets it aside. Any other failure is the caller's to retry.
func (w *worker) apply(ctx context.Context, batch []stream.Delivery) error {
	var err error
	if i := slices.IndexFunc(batch, func(d stream.Delivery) bool { return d.Damage != "" }); i >= 0 {
		err = fault(batch[i].Damage)
	} else {
		err = w.commit(ctx, batch, w.config.Applier.Apply)
	}
	cause, isFault := faultOf(err)
	if !isFault {
		return err
	}
	if half := len(batch) / 2; half > 0 {
		if err := w.apply(ctx, batch[:half]); err != nil {
			return err
		}
		return w.apply(ctx, batch[half:])
	}

	err = w.commit(ctx, batch, func(ctx context.Context, tx *db.Tx, messages []schema.Message) ([]schema.Receipt, error) {
		receipt, err := w.config.Applier.Reject(ctx, tx, messages[0], cause)
		return []schema.Receipt{receipt}, err
	})
	if _, isFault := faultOf(err); !isFault {
		return err
	}
	// Even recording it fails, so only its bytes are kept.
	return w.commit(ctx, batch, func(context.Context, *db.Tx, []schema.Message) ([]schema.Receipt, error) {
		return []schema.Receipt{{Outcome: schema.OutcomeDead, Detail: cause}}, nil
	})
}

// A fault is a failure that would recur however often the event were tried.
type fault string

func (f fault) Error() string { return string(f) }

// faultOf tells an event's own fault from an outage, which must never make a dead letter.
func faultOf(err error) (cause string, isFault bool) {
	if f, ok := errors.AsType[fault](err); ok {
		return string(f), true
	}
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	// Data exception, integrity violation, program limit exceeded.
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok && !connecting && slices.Contains([]string{"22", "23", "54"}, pgErr.Code[:2]) {
		return fmt.Sprintf("the database refused it: %s (SQLSTATE %s)", pgErr.Message, pgErr.Code), true
	}
	return "", false
}

// commit runs one transaction that holds the cursor, the events' effects and their dead letters.
func (w *worker) commit(running context.Context, batch []stream.Delivery, apply applyFunc) error {
	if err := running.Err(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(running), batchTimeout)
	defer cancel()
	defer context.AfterFunc(running, func() { time.AfterFunc(stopGrace, cancel) })()

	messages := make([]schema.Message, len(batch))
	for i := range batch {
		messages[i] = batch[i].Message
	}
	end := batch[len(batch)-1].Cursor
	var receipts []schema.Receipt
	err := db.InTx(ctx, w.config.Pool, func(tx *db.Tx) (err error) {
		defer func() {
			if value := recover(); value != nil {
				w.log.Error().Bytes("stack", debug.Stack()).Msg("applying a batch panicked")
				err = fault(fmt.Sprint("a bug in Pawl: panic: ", value))
			}
		}()
		if err := w.move(ctx, tx.Queries, end); err != nil {
			return err
		}
		if receipts, err = apply(ctx, tx, messages); err != nil {
			return err
		}
		return deadletter.Record(ctx, tx, w.config.Stream.Kind(), messages, receipts)
	})
	if err != nil {
		return err
	}
	w.cursor = end
	w.announce(batch, receipts)
	return nil
}

func (w *worker) announce(batch []stream.Delivery, receipts []schema.Receipt) {
	now := time.Now()
	w.metrics.batchSize.Observe(float64(len(batch)))
	for i, receipt := range receipts {
		w.metrics.count(receipt, now.Sub(batch[i].StoredAt))
		if receipt.Outcome == schema.OutcomeDead && !receipt.Duplicate {
			// The cause may quote the event, so it stays in the database.
			w.log.Warn().Str("event", receipt.ID).Int64("sequence", batch[i].Cursor.Sequence).
				Msg("an event cannot be applied; see `pawl dead-letters list`")
		}
		if token := batch[i].ReceiptToken; token != "" {
			if err := w.config.Stream.SendReceipt(token, receipt); err != nil {
				w.log.Debug().Err(err).Msg("could not send a receipt")
			}
		}
	}
}
