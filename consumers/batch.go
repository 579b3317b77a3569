package consumers

import (
	"context"
	"slices"
	"time"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/platform/deadletter"
	"github.com/pawl/pawl/internal/platform/stream"
	"github.com/pawl/pawl/schema"
)

const (
	batchTimeout = 20 * time.Second
	// stopGrace is how long a batch under way may take to commit once its worker is told to stop.
	stopGrace = 2 * time.Second
)

// A takeFunc takes events off their queue within tx, and returns those that are to have their effect now.
// The queue is the stream, or that of the held events.
type takeFunc func(ctx context.Context, tx *db.Tx) ([]stream.Delivery, error)

// apply commits a batch from the stream. An event that is at fault becomes a dead letter, and
// one that meets an obstacle is held. An outage is returned, and the caller tries again.
func (w *worker) apply(ctx context.Context, batch []stream.Delivery) error {
	try := func(ctx context.Context, batch []stream.Delivery) error {
		if i := slices.IndexFunc(batch, func(d stream.Delivery) bool { return d.Damage != "" }); i >= 0 {
			return db.FaultError(batch[i].Damage)
		}
		return w.commit(ctx, batch, w.config.Applier.Apply)
	}
	return db.Isolate(ctx, w.config.Pool, batch, try, func(ctx context.Context, d stream.Delivery, verdict db.Verdict, cause string) error {
		if verdict == db.Obstacle {
			return w.hold(ctx, d, cause)
		}
		return w.reject(cause, func(apply deadletter.ApplyFunc) error { return w.commit(ctx, []stream.Delivery{d}, apply) })
	})
}

// reject makes a dead letter of the one event that commit hands to apply.
func (r *Runner) reject(cause string, commit func(apply deadletter.ApplyFunc) error) error {
	err := commit(func(ctx context.Context, tx *db.Tx, messages []schema.Message) ([]schema.Receipt, error) {
		receipt, err := r.config.Applier.Reject(ctx, tx, messages[0], cause)
		return []schema.Receipt{receipt}, err
	})
	if verdict, _ := db.Judge(err); verdict != db.Fault {
		return err
	}
	// Even recording it fails, so only its bytes are kept.
	return commit(func(context.Context, *db.Tx, []schema.Message) ([]schema.Receipt, error) {
		return []schema.Receipt{{Outcome: schema.OutcomeDead, Detail: cause}}, nil
	})
}

// commit moves the cursor past a batch, and applies all that need not wait behind held events.
func (w *worker) commit(ctx context.Context, batch []stream.Delivery, apply deadletter.ApplyFunc) error {
	return w.advance(ctx, batch, apply, func(ctx context.Context, tx *db.Tx) ([]stream.Delivery, error) {
		return w.holdFollowers(ctx, tx, batch)
	})
}

// advance moves the cursor past a batch, and applies the events that pick returns.
func (w *worker) advance(ctx context.Context, batch []stream.Delivery, apply deadletter.ApplyFunc, pick takeFunc) error {
	end := batch[len(batch)-1].Cursor
	err := w.transact(ctx, apply, func(ctx context.Context, tx *db.Tx) ([]stream.Delivery, error) {
		if err := w.move(ctx, tx.Queries, end, len(batch)); err != nil {
			return nil, err
		}
		return pick(ctx, tx)
	})
	if err != nil {
		return err
	}
	w.setCursor(end)
	return nil
}

// transact runs one transaction in which take removes events from their queue and apply gives them
// their effect. Because the two commit together, no crash can lose an event or apply it twice.
func (r *Runner) transact(running context.Context, apply deadletter.ApplyFunc, take takeFunc) error {
	if err := running.Err(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(running), batchTimeout)
	defer cancel()
	defer context.AfterFunc(running, func() { time.AfterFunc(stopGrace, cancel) })()

	return db.InTx(ctx, r.config.Pool, func(tx *db.Tx) error {
		batch, err := take(ctx, tx)
		if err != nil || len(batch) == 0 {
			return err
		}
		messages := make([]schema.Message, len(batch))
		for i := range batch {
			messages[i] = batch[i].Message
		}
		receipts, err := apply(ctx, tx, messages)
		if err != nil {
			return err
		}
		tx.AfterCommit(func() { r.announce(batch, receipts) })
		return deadletter.Record(ctx, tx, r.config.Stream.Kind(), messages, receipts)
	})
}

func (r *Runner) announce(batch []stream.Delivery, receipts []schema.Receipt) {
	now := time.Now()
	r.metrics.batchSize.Observe(float64(len(batch)))
	for i, receipt := range receipts {
		r.metrics.count(receipt, now.Sub(batch[i].StoredAt))
		if receipt.Outcome == schema.OutcomeDead && !receipt.Duplicate {
			// The cause may quote the event, so it stays in the database.
			r.log.Warn().Str("event", receipt.ID).Int64("sequence", batch[i].Cursor.Sequence).
				Msg("an event cannot be applied; see `pawl dead-letters list`")
		}
		if token := batch[i].ReceiptToken; token != "" {
			if err := r.config.Stream.SendReceipt(token, receipt); err != nil {
				r.log.Debug().Err(err).Msg("could not send a receipt")
			}
		}
	}
}
