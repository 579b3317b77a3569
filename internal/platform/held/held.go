// Package held keeps work that has met an obstacle, such as an application's lock on a
// workspace, so that all other work can go on. Unlike a dead letter, it needs no operator:
// a Retrier tries it until it goes through.
//
// Each stream has a queue, and the rows that a job had to leave out have one more. Within a
// queue, the entries of one key are released in the order in which they were held.
package held

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/schema"
)

// A Queue is the name of a stream, or Rows.
type Queue string

// Rows is the queue of the rows that are to be derived again.
const Rows Queue = "rows"

// Max is how many entries a queue takes. An obstacle that stops more is an outage, and the rest wait where they are.
const Max = 10_000

const (
	// batchSize is how many entries of one key are tried together.
	batchSize = 64
	// failuresPerRound keeps an obstacle that stops many keys from keeping the database busy.
	failuresPerRound = 50
	// After a try that fails, its key rests for restFactor times as long as the try took, and at least for minRest.
	restFactor = 10
	minRest    = time.Second
)

// Add holds messages within tx. The cause is empty for those that only wait behind others of their key.
func Add(ctx context.Context, tx *db.Tx, queue Queue, cause string, messages ...schema.Message) error {
	if len(messages) == 0 {
		return nil
	}
	count, err := tx.CountHeld(ctx, string(queue))
	if err != nil {
		return fmt.Errorf("count what is held: %w", err)
	}
	if count+int64(len(messages)) > Max {
		return fmt.Errorf("%d entries of %s are held already, so more must wait for their obstacle to go; see `pawl status`", count, queue)
	}
	for _, m := range messages {
		entry := db.HoldParams{Stream: string(queue), Key: []byte(m.Key), Body: m.Body, StoredAt: m.StoredAt, Cause: cause}
		if err := tx.Later.Hold(ctx, entry); err != nil {
			return err
		}
	}
	return nil
}

// Among returns those of the keys that have held entries.
func Among(ctx context.Context, q *db.Queries, queue Queue, keys []string) (map[string]bool, error) {
	asked := make([][]byte, len(keys))
	for i, key := range keys {
		asked[i] = []byte(key)
	}
	found, err := q.ListHeldKeysAmong(ctx, string(queue), asked)
	if err != nil {
		return nil, fmt.Errorf("read the held keys: %w", err)
	}
	isHeld := make(map[string]bool, len(found))
	for _, key := range found {
		isHeld[string(key)] = true
	}
	return isHeld, nil
}

// A Take removes entries from their queue within tx. Their effect must commit in the
// same transaction, so that none is lost or has its effect twice.
type Take func(ctx context.Context, tx *db.Tx) error

// A Retrier releases a queue's entries once their obstacles are gone. Several may work on one queue.
type Retrier struct {
	Pool  db.Database
	Queue Queue
	// Release gives messages of one key their effect, in one transaction that also calls take.
	Release func(ctx context.Context, messages []schema.Message, take Take) error
	// Reject does the like for a message that is itself at fault. If it is nil, such a message stays held.
	Reject func(ctx context.Context, message schema.Message, cause string, take Take) error
}

var (
	// errStillHeld ends the tries at a key, because its later entries must not overtake the one that failed.
	errStillHeld = errors.New("still held")
	errTaken     = errors.New("another instance has released the entries")
)

// Retry tries the keys that are due, beginning with the one that has waited longest.
func (r Retrier) Retry(ctx context.Context) error {
	keys, err := db.New(r.Pool).ListDueHeldKeys(ctx, string(r.Queue))
	if err != nil {
		return fmt.Errorf("read the held keys: %w", err)
	}
	failures := 0
	for _, key := range keys {
		err := r.retryKey(db.Impatiently(ctx), key)
		switch {
		case errors.Is(err, errStillHeld), errors.Is(err, errTaken):
			failures++
		case err != nil:
			return err
		}
		if failures == failuresPerRound {
			break
		}
	}
	return nil
}

// retryKey goes on until the key has no entry left, since only then do its new events stop following the held ones.
func (r Retrier) retryKey(ctx context.Context, key []byte) error {
	queries := db.New(r.Pool)
	message := func(entry db.ListHeldOfKeyRow) schema.Message {
		return schema.Message{Key: string(key), Body: entry.Body, StoredAt: entry.StoredAt}
	}
	var triedAt time.Time
	release := func(ctx context.Context, entries []db.ListHeldOfKeyRow) error {
		triedAt = time.Now()
		messages := make([]schema.Message, len(entries))
		for i, entry := range entries {
			messages[i] = message(entry)
		}
		return r.Release(ctx, messages, take(entries...))
	}
	setAside := func(ctx context.Context, entry db.ListHeldOfKeyRow, verdict db.Verdict, cause string) error {
		if verdict == db.Fault && r.Reject != nil {
			return r.Reject(ctx, message(entry), cause, take(entry))
		}
		rest := max(minRest, restFactor*time.Since(triedAt))
		if err := queries.HoldAgain(ctx, cause, rest.Seconds(), entry.ID); err != nil {
			return err
		}
		return errStillHeld
	}
	for released := 0; released < Max; released += batchSize {
		entries, err := queries.ListHeldOfKey(ctx, string(r.Queue), key, batchSize)
		if err != nil || len(entries) == 0 {
			return err
		}
		if err := db.Isolate(ctx, r.Pool, entries, release, setAside); err != nil {
			return err
		}
	}
	return nil
}

func take(entries ...db.ListHeldOfKeyRow) Take {
	ids := make([]int64, len(entries))
	for i, entry := range entries {
		ids[i] = entry.ID
	}
	return func(ctx context.Context, tx *db.Tx) error {
		taken, err := tx.ReleaseHeld(ctx, ids)
		if err == nil && int(taken) != len(ids) {
			return errTaken
		}
		return err
	}
}
