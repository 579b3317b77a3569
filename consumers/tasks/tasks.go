// Package tasks applies task events from the stream. The rules themselves are SQL functions, in the migrations, so
// that a client that calls PostgreSQL directly runs the same code.
package tasks

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/tidwall/gjson"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/platform/stream"
	"github.com/pawl/pawl/schema"
)

// An Applier applies batches of task events. Its zero value works, and counts nothing.
type Applier struct{ results *prometheus.CounterVec }

// storedEvent is an element of the array that pawl.apply_task_events takes.
type storedEvent struct {
	schema.TaskEvent
	StoredAt time.Time `json:"stored_at"`
}

// Apply applies messages in order, in one round trip, and returns a receipt for
// each. A malformed message is dead; a refused one is applied, with the action rejected.
func (a Applier) Apply(ctx context.Context, tx *db.Tx, messages []schema.Message) ([]schema.Receipt, error) {
	receipts := make([]schema.Receipt, len(messages))
	events := make([]storedEvent, 0, len(messages))
	positions := make([]int, 0, len(messages))
	for i, message := range messages {
		if err := rememberToken(ctx, tx, message); err != nil {
			return nil, err
		}
		event, err := decode(message)
		if err != nil {
			receipts[i] = dead(message, err.Error())
			continue
		}
		events = append(events, storedEvent{event, message.StoredAt.UTC().Truncate(time.Microsecond)})
		positions = append(positions, i)
	}
	if len(events) == 0 {
		return receipts, nil
	}

	batch, err := json.Marshal(events)
	if err != nil {
		return nil, fmt.Errorf("encode task events: %w", err)
	}
	answer, err := tx.ApplyTaskEvents(ctx, batch)
	if err != nil {
		return nil, fmt.Errorf("apply task events: %w", err)
	}
	var results []schema.Receipt
	if err := json.Unmarshal(answer, &results); err != nil {
		return nil, fmt.Errorf("read task results: %w", err)
	}
	for i, result := range results {
		result.ID = events[i].ID
		result.Outcome = schema.OutcomeApplied
		receipts[positions[i]] = result
	}
	tx.AfterCommit(func() { a.count(results) })
	return receipts, nil
}

// Reject returns the receipt of a message that failed on its own. Its id is not
// remembered, so the event is judged afresh if it returns.
func (Applier) Reject(ctx context.Context, tx *db.Tx, message schema.Message, cause string) (schema.Receipt, error) {
	return dead(message, cause), rememberToken(ctx, tx, message)
}

// rememberToken lets an erasure find a message whose producer escaped the user's id otherwise than Pawl does.
func rememberToken(ctx context.Context, tx *db.Tx, message schema.Message) error {
	usual := message.Token == "" || message.Token == stream.Token(message.Key)
	if usual || schema.CheckID(message.Key) != nil {
		return nil //nolint:nilerr // What is no user's id cannot be asked for in an erasure.
	}
	return tx.Later.RememberTaskSubjectToken(ctx, message.Key, []byte(message.Token))
}

func decode(message schema.Message) (schema.TaskEvent, error) {
	event, err := schema.DecodeTaskEvent(message.Body, "")
	// Only the subject orders a user's events, and NATS permissions see nothing else.
	if err == nil && event.UserID != message.Key {
		err = errors.New("user_id differs from the user in the subject")
	}
	return event, err
}

func dead(message schema.Message, cause string) schema.Receipt {
	receipt := schema.Receipt{Outcome: schema.OutcomeDead, Detail: cause}
	// An id that could not be stored as it stands is no id.
	if id := gjson.GetBytes(message.Body, "id").Str; id == db.Text(id, schema.MaxKeyBytes) {
		receipt.ID = id
	}
	return receipt
}
