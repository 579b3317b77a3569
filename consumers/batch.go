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

// A commitFunc runs one transaction that takes events off their queue, which
// is the stream or the table of held events, and gives them their effect with apply.
type commitFunc func(apply deadletter.ApplyFunc) error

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

// reject makes a dead letter of the one event that commit takes.
func (w *worker) reject(cause string, commit commitFunc) error {
	err := commit(func(ctx context.Context, tx *db.Tx, messages []schema.Message) ([]schema.Receipt, error) {
		receipt, err := w.config.Applier.Reject(ctx, tx, messages[0], cause)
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

// commit moves the cursor past a batch. An event whose key already has held events queues
// up behind those, unless it is damaged and so will never have an effect.
func (w *worker) commit(ctx context.Context, batch []stream.Delivery, apply deadletter.ApplyFunc) error {
	return w.advance(ctx, batch, func(d stream.Delivery) (string, bool) { return "", w.held[d.Key] > 0 && d.Damage == "" }, apply)
}

// advance moves the cursor past a batch, holds the events that mustHold picks, and applies the rest.
func (w *worker) advance(
	ctx context.Context, batch []stream.Delivery, mustHold func(stream.Delivery) (cause string, hold bool), apply deadletter.ApplyFunc,
) error {
	var free []stream.Delivery
	var held []db.HoldEventParams
	for _, d := range batch {
		if cause, hold := mustHold(d); hold {
			held = append(held, deadletter.Held(w.config.Stream.Kind(), w.partition, d.Message, cause))
		} else {
			free = append(free, d)
		}
	}
	if err := w.checkRoomToHold(held); err != nil {
		return err
	}
	end := batch[len(batch)-1].Cursor
	err := w.transact(ctx, free, apply, func(ctx context.Context, tx *db.Tx) error {
		if err := w.move(ctx, tx.Queries, end, len(batch)); err != nil {
			return err
		}
		for _, event := range held {
			if err := tx.Later.HoldEvent(ctx, event); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	w.setCursor(end)
	for _, event := range held {
		w.held[string(event.Key)]++
	}
	return nil
}

// transact runs one transaction in which take removes events from their queue and apply gives them
// their effect. Because the two commit together, no crash can lose an event or apply it twice.
func (w *worker) transact(running context.Context, batch []stream.Delivery, apply deadletter.ApplyFunc, take func(context.Context, *db.Tx) error) error {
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
	var receipts []schema.Receipt
	err := db.InTx(ctx, w.config.Pool, func(tx *db.Tx) (err error) {
		if err := take(ctx, tx); err != nil || len(messages) == 0 {
			return err
		}
		if receipts, err = apply(ctx, tx, messages); err != nil {
			return err
		}
		return deadletter.Record(ctx, tx, w.config.Stream.Kind(), messages, receipts)
	})
	if err == nil && len(batch) > 0 {
		w.announce(batch, receipts)
	}
	return err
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
