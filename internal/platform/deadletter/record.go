// Package deadletter keeps the events that could not be applied. Each is stored with its
// bytes and the cause, so that the rest of its partition can go on, and waits there until
// an operator retries or discards it, or the same event arrives again and goes through.
package deadletter

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/schema"
)

const maxCauseBytes = 1000

// Record keeps each message whose receipt is dead, with its bytes and the cause,
// and clears the dead letters of the events that have now gone through.
func Record(ctx context.Context, tx *db.Tx, stream schema.Stream, messages []schema.Message, receipts []schema.Receipt) error {
	dead := db.KeepDeadLettersParams{Stream: string(stream)}
	settled := db.ClearDeadLettersParams{Stream: string(stream), IdsArePerKey: stream == schema.StreamTasks}
	for i, receipt := range receipts {
		message, id := messages[i], db.Text(receipt.ID, schema.MaxKeyBytes)
		switch {
		case receipt.Outcome == schema.OutcomeDead:
			digest := sha256.Sum256(fmt.Appendf(nil, "%q%s", message.Key, message.Body))
			dead.Keys = append(dead.Keys, []byte(message.Key))
			dead.EventIds = append(dead.EventIds, id)
			dead.Bodies = append(dead.Bodies, message.Body)
			dead.Digests = append(dead.Digests, digest[:])
			dead.Causes = append(dead.Causes, db.Text(receipt.Detail, maxCauseBytes))
			dead.StoredAt = append(dead.StoredAt, message.StoredAt)
		case id != "":
			settled.Keys = append(settled.Keys, []byte(message.Key))
			settled.EventIds = append(settled.EventIds, id)
		}
	}
	if len(dead.Keys) > 0 {
		if err := tx.Later.KeepDeadLetters(ctx, dead); err != nil {
			return err
		}
	}
	if len(settled.Keys) == 0 {
		return nil
	}
	return tx.Later.ClearDeadLetters(ctx, settled)
}
