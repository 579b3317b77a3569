package taskclient

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/pawl/pawl/schema"
)

// NewNATS returns a client that publishes straight to the stream. The connection
// must be allowed to publish to pawl.tasks.*, and to subscribe to its inbox and
// to pawl.receipts.*.
func NewNATS(conn *nats.Conn) (*Client, error) {
	js, err := jetstream.New(conn)
	if err != nil {
		return nil, err
	}
	return &Client{natsProducer{js}.attempt}, nil
}

type natsProducer struct{ js jetstream.JetStream }

func (p natsProducer) attempt(ctx context.Context, body []byte, wait time.Duration) (*schema.Receipt, error) {
	// The stream takes anything, so this is the last chance to spare a dead letter.
	event, err := schema.DecodeTaskEvent(body, "")
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrRefused, err)
	}
	subject, err := schema.StreamTasks.Subject(event.UserID)
	if err != nil {
		return nil, err
	}
	message := nats.NewMsg(subject)
	message.Data = body
	if wait == 0 {
		return nil, p.store(ctx, message)
	}

	token := rand.Text()
	message.Header.Set(schema.HeaderReceipt, token)
	receiptSubject, err := schema.ReceiptSubject(token)
	if err != nil {
		return nil, err
	}
	receipts, err := p.js.Conn().SubscribeSync(receiptSubject)
	if err != nil {
		return nil, err
	}
	defer func() { _ = receipts.Unsubscribe() }() // It fails only if the connection is gone.
	if err := p.store(ctx, message); err != nil {
		return nil, err
	}

	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	answer, err := receipts.NextMsgWithContext(ctx)
	if err != nil {
		return nil, nil // The event is stored all the same.
	}
	var receipt schema.Receipt
	return &receipt, json.Unmarshal(answer.Data, &receipt)
}

func (p natsProducer) store(ctx context.Context, message *nats.Msg) error {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	_, err := p.js.PublishMsg(ctx, message)
	return err
}
