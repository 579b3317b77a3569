package stream

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/nats-io/nats.go"

	"github.com/pawl/pawl/schema"
)

// PublishAndWait is Publish, followed by a wait for the event to be applied.
// If no receipt comes in time it returns nil and no error: the event is stored.
func (p *Publisher) PublishAndWait(ctx context.Context, key string, body []byte, wait time.Duration) (*schema.Receipt, error) {
	waiting, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	token := rand.Text()
	subject, err := schema.ReceiptSubject(token)
	if err != nil {
		return nil, err
	}
	answers := make(chan *nats.Msg, 1)
	subscription, err := p.stream.conn.ChanSubscribe(subject, answers)
	if err != nil {
		return nil, err
	}
	defer subscription.Unsubscribe() //nolint:errcheck // It fails only on a closed connection.

	if err := p.publish(ctx, key, body, nats.Header{schema.HeaderReceipt: {token}}); err != nil {
		return nil, err
	}
	select {
	case answer := <-answers:
		if receipt := new(schema.Receipt); json.Unmarshal(answer.Data, receipt) == nil {
			return receipt, nil
		}
	case <-waiting.Done():
	}
	return nil, nil
}

// SendReceipt tells a publisher the outcome of its message. It is a courtesy:
// one who misses it repeats the event, and gets the same result.
func (s *Stream) SendReceipt(token string, receipt schema.Receipt) error {
	subject, err := schema.ReceiptSubject(token)
	if err != nil {
		return err
	}
	body, err := json.Marshal(receipt, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	return s.conn.Publish(subject, body)
}
