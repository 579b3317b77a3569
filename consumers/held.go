package consumers

import (
	"context"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/platform/deadletter"
	"github.com/pawl/pawl/internal/platform/held"
	"github.com/pawl/pawl/internal/platform/stream"
	"github.com/pawl/pawl/schema"
)

func (r *Runner) queue() held.Queue { return held.Queue(r.config.Stream.Kind()) }

// hold moves the cursor past an event that has met an obstacle, and holds it in the same transaction.
func (w *worker) hold(ctx context.Context, d stream.Delivery, cause string) error {
	err := w.advance(ctx, []stream.Delivery{d}, nil, func(ctx context.Context, tx *db.Tx) ([]stream.Delivery, error) {
		return nil, held.Add(ctx, tx, w.queue(), cause, d.Message)
	})
	if err != nil {
		return err
	}
	// The cause may quote the application's data, so it stays in the database.
	w.log.Warn().Int64("sequence", d.Cursor.Sequence).Msg("an event is held until its obstacle is gone; see `pawl status`")
	return nil
}

// holdFollowers holds the events whose key already has held ones, so that the key keeps its order, and
// returns the others. A damaged event will never have an effect, so it need not wait.
func (w *worker) holdFollowers(ctx context.Context, tx *db.Tx, batch []stream.Delivery) (free []stream.Delivery, _ error) {
	keys := make([]string, len(batch))
	for i, d := range batch {
		keys[i] = d.Key
	}
	isHeld, err := held.Among(ctx, tx.Queries, w.queue(), keys)
	if err != nil {
		return nil, err
	}
	if len(isHeld) == 0 {
		return batch, nil
	}
	var followers []schema.Message
	for _, d := range batch {
		if isHeld[d.Key] && d.Damage == "" {
			followers = append(followers, d.Message)
		} else {
			free = append(free, d)
		}
	}
	return free, held.Add(ctx, tx, w.queue(), "", followers...)
}

// retryHeld runs beside the workers, so that a slow try delays no other event.
func (r *Runner) retryHeld(ctx context.Context) error {
	if r.rest.resting.Load() {
		return nil // A Runner rests only while nothing is held.
	}
	release := func(ctx context.Context, messages []schema.Message, take held.Take, apply deadletter.ApplyFunc) error {
		batch := make([]stream.Delivery, len(messages))
		for i, message := range messages {
			batch[i].Message = message
		}
		return r.transact(ctx, apply, func(ctx context.Context, tx *db.Tx) ([]stream.Delivery, error) { return batch, take(ctx, tx) })
	}
	return held.Retrier{
		Pool:  r.config.Pool,
		Queue: r.queue(),
		Release: func(ctx context.Context, messages []schema.Message, take held.Take) error {
			return release(ctx, messages, take, r.config.Applier.Apply)
		},
		Reject: func(ctx context.Context, message schema.Message, cause string, take held.Take) error {
			return r.reject(cause, func(apply deadletter.ApplyFunc) error { return release(ctx, []schema.Message{message}, take, apply) })
		},
	}.Retry(ctx)
}
