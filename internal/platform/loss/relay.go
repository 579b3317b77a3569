package loss

import (
	"context"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"

	"github.com/pawl/pawl/schema"
)

// subject is where an ingress that has no database reports its losses to the consumers.
const subject = "pawl.losses"

// Send reports a loss to one of the processes that Receive, and returns once that has recorded it.
func Send(ctx context.Context, conn *nats.Conn, l Loss) error {
	body, err := json.Marshal(l)
	if err != nil {
		return err
	}
	if _, err := conn.RequestWithContext(ctx, subject, body); err != nil {
		return fmt.Errorf("report on the NATS subject %s: %w", subject, err)
	}
	return nil
}

// Receive passes the losses that others Send to record, until conn closes.
// If record fails there is no answer, and the sender tries again.
func Receive(conn *nats.Conn, record func(Loss) error) error {
	_, err := conn.QueueSubscribe(subject, "consumers", func(message *nats.Msg) {
		var l Loss
		if json.Unmarshal(message.Data, &l) == nil && l.isValid() && record(l) == nil {
			_ = message.Respond(nil) // The sender then reports it twice, which is harmless.
		}
	})
	return err
}

func (l Loss) isValid() bool {
	return (l.Stream == schema.StreamStripe || l.Stream == schema.StreamTasks) && slices.Contains([]Kind{Events, Signatures}, l.Kind) && l.Occurrences > 0
}
