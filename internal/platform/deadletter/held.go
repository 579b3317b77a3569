package deadletter

import (
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/schema"
)

// Held returns the row of a held event. Unlike a dead letter, a held event
// needs no operator: the worker of its partition tries it until it goes through.
func Held(stream schema.Stream, partition int32, message schema.Message, cause string) db.HoldEventParams {
	return db.HoldEventParams{
		Stream: string(stream), Partition: partition, Key: []byte(message.Key), Body: message.Body, StoredAt: message.StoredAt, Cause: cause,
	}
}
