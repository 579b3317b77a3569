package consumers

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/platform/deadletter"
	"github.com/pawl/pawl/internal/platform/stream"
	"github.com/pawl/pawl/schema"
)

// An event that meets an obstacle, such as an application's lock on its workspace, is held:
// the transaction that moves the cursor past it copies it to pawl.held_events. Later events of the
// same key follow it there, so the key keeps its order while the rest of the partition goes on.
// Between batches the worker tries each key's held events again, the oldest first.
const (
	// A partition holds at most this much. An obstacle that stops more is an outage, and events wait in the stream.
	maxHeldKeys   = 256
	maxHeldEvents = 10_000
	// heldRetrySeconds is the least time between two tries at a key.
	heldRetrySeconds = 1
	// heldBudget is how long one round of tries may keep the partition's other events waiting.
	heldBudget = 500 * time.Millisecond
	// heldBatch is how many events of one key are tried together.
	heldBatch = 64
)

var errTaken = errors.New("another instance has applied the held events")

func (w *worker) hold(ctx context.Context, d stream.Delivery, cause string) error {
	if err := w.advance(ctx, []stream.Delivery{d}, func(stream.Delivery) (string, bool) { return cause, true }, nil); err != nil {
		return fmt.Errorf("%w: %s", err, cause)
	}
	// The cause may quote the application's data, so it stays in the database.
	w.log.Warn().Int64("sequence", d.Cursor.Sequence).Msg("an event is held until its obstacle is gone; see `pawl status`")
	return nil
}

func (w *worker) checkRoomToHold(more []db.HoldEventParams) error {
	if len(more) == 0 {
		return nil
	}
	events := len(more)
	for _, count := range w.held {
		events += count
	}
	if isNewKey := w.held[string(more[0].Key)] == 0; events > maxHeldEvents || isNewKey && len(w.held) >= maxHeldKeys {
		return errors.New("the partition holds as many events as it may, and waits for their obstacle to go")
	}
	return nil
}

// retryHeld learns which keys have held events, and tries those that are due. It does so once a tick.
func (w *worker) retryHeld(ctx context.Context) error {
	if time.Since(w.heldReadAt) < tick || w.rest.resting.Load() && len(w.held) == 0 && !w.heldReadAt.IsZero() {
		return nil
	}
	reading, cancel := context.WithTimeout(ctx, tickTimeout)
	defer cancel()
	keys, err := w.queries.ListHeldKeys(reading, db.ListHeldKeysParams{
		Stream: string(w.config.Stream.Kind()), Partition: w.partition, Partitions: w.partitions, RetrySeconds: heldRetrySeconds,
	})
	if err != nil {
		return fmt.Errorf("read the held events: %w", err)
	}
	w.held = make(map[string]int, len(keys))
	for _, key := range keys {
		w.held[string(key.Key)] = int(key.Events)
	}
	deadline := time.Now().Add(heldBudget)
	for _, key := range keys {
		for more := key.Due; more && time.Now().Before(deadline); {
			if more, err = w.retryKey(db.Impatiently(ctx), key.Key); err != nil {
				return err
			}
		}
	}
	w.heldReadAt = time.Now()
	return nil
}

// errStillHeld ends the tries at a key, because its later events must not overtake the one that failed.
var errStillHeld = errors.New("still held")

// retryKey tries a key's oldest held events, and reports whether it is worth going on with that key.
func (w *worker) retryKey(ctx context.Context, key []byte) (more bool, _ error) {
	rows, err := w.queries.ListHeldEvents(ctx, string(w.config.Stream.Kind()), key, heldBatch)
	if err != nil || len(rows) == 0 {
		return false, err
	}
	try := func(ctx context.Context, rows []db.ListHeldEventsRow) error {
		return w.release(ctx, key, rows, w.config.Applier.Apply)
	}
	err = db.Isolate(ctx, w.config.Pool, rows, try, func(ctx context.Context, row db.ListHeldEventsRow, verdict db.Verdict, cause string) error {
		if verdict == db.Fault {
			return w.reject(cause, func(apply deadletter.ApplyFunc) error { return w.release(ctx, key, []db.ListHeldEventsRow{row}, apply) })
		}
		if err := w.queries.HoldEventAgain(ctx, cause, row.ID); err != nil {
			return err
		}
		return errStillHeld
	})
	if errors.Is(err, errStillHeld) {
		return false, nil
	}
	return len(rows) == heldBatch, err
}

// release applies held events in the transaction that deletes them.
func (w *worker) release(ctx context.Context, key []byte, rows []db.ListHeldEventsRow, apply deadletter.ApplyFunc) error {
	ids, batch := make([]int64, len(rows)), make([]stream.Delivery, len(rows))
	for i, row := range rows {
		ids[i], batch[i].Message = row.ID, schema.Message{Key: string(key), Body: row.Body, StoredAt: row.StoredAt}
	}
	err := w.transact(ctx, batch, apply, func(ctx context.Context, tx *db.Tx) error {
		released, err := tx.ReleaseHeldEvents(ctx, ids)
		if err == nil && int(released) != len(ids) {
			return errTaken
		}
		return err
	})
	if err != nil {
		return err
	}
	if w.held[string(key)] -= len(rows); w.held[string(key)] <= 0 {
		delete(w.held, string(key))
	}
	return nil
}
