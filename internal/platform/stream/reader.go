package stream

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/klauspost/compress/s2"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/semaphore"

	"github.com/pawl/pawl/schema"
)

// A Reader holds at most this much ahead of its caller, and asks the server for pullBytes at a time.
const (
	readAheadMessages = 512
	readAheadBytes    = 8 << 20
	pullBytes         = 4 << 20
)

// A Delivery is a message read from a partition.
type Delivery struct {
	schema.Message
	Cursor Cursor
	// ReceiptToken is set if the publisher wants to be told the outcome.
	ReceiptToken string
	// Damage, if set, says why Body is the stored bytes and not the event.
	Damage string
}

// A Reader reads one partition in order. Unlike the client library's ordered
// consumer it never resumes by itself, because after a recreated or rolled-back
// stream that would skip messages silently. After any doubt it fails for good.
type Reader struct {
	conn       *nats.Conn
	reconnects uint64
	deliveries chan Delivery
	room       *semaphore.Weighted
	// alive ends, with the cause, when the reader fails.
	alive     context.Context
	fail      context.CancelCauseFunc
	delivered uint64
	stop      func()
}

// Read starts reading a partition of the stream that info describes, after the cursor.
func (s *Stream) Read(ctx context.Context, info *Info, partition int, after Cursor) (*Reader, error) {
	if err := s.approach(ctx, info, partition, after); err != nil {
		return nil, err
	}
	r := &Reader{
		conn: s.conn, reconnects: s.conn.Stats().Reconnects,
		deliveries: make(chan Delivery, readAheadMessages), room: semaphore.NewWeighted(readAheadBytes),
	}
	consumer, remove, err := temporaryConsumer(ctx, info, jetstream.ConsumerConfig{
		FilterSubject: s.filter(partition), DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: uint64(after.Sequence + 1),
	})
	if err != nil {
		return nil, fmt.Errorf("create a consumer: %w", err)
	}
	r.alive, r.fail = context.WithCancelCause(context.WithoutCancel(ctx))
	consuming, err := consumer.Consume(r.receive, jetstream.PullMaxBytes(pullBytes),
		jetstream.ConsumeErrHandler(func(_ jetstream.ConsumeContext, err error) { r.fail(err) }))
	if err != nil {
		r.fail(err)
		remove()
		return nil, fmt.Errorf("start a consumer: %w", err)
	}
	r.stop = func() { consuming.Stop(); remove() }
	return r, nil
}

func (r *Reader) receive(message jetstream.Msg) {
	if r.alive.Err() != nil {
		return
	}
	metadata, err := message.Metadata()
	if r.delivered++; err != nil || metadata.Sequence.Consumer != r.delivered {
		r.fail(errors.New("a message was lost on its way from NATS"))
		return
	}
	token := lastToken(message.Subject())
	d := Delivery{
		Message:      schema.Message{Key: schema.SubjectKey(token), Token: token, Body: message.Data(), StoredAt: metadata.Timestamp.UTC()},
		Cursor:       Cursor{int64(metadata.Sequence.Stream), metadata.Timestamp.UnixNano()},
		ReceiptToken: message.Headers().Get(schema.HeaderReceipt),
	}
	if body, err := Unpack(message.Headers(), d.Body); err != nil {
		d.Damage = err.Error()
	} else if message.Headers().Get(schema.HeaderEncoding) != "" {
		d.Body, d.Packed = body, d.Body
	}
	if r.room.Acquire(r.alive, d.weight()) != nil {
		return
	}
	select {
	case r.deliveries <- d:
	case <-r.alive.Done():
	}
}

func (d *Delivery) weight() int64 { return min(int64(len(d.Body)), readAheadBytes) }

// Unpack returns a stored message's body as it was before compression.
func Unpack(header nats.Header, data []byte) ([]byte, error) {
	switch header.Get(schema.HeaderEncoding) {
	case "":
		return data, nil
	case schema.EncodingS2:
		if size, err := s2.DecodedLen(data); err == nil && size <= schema.MaxBodyBytes {
			if body, err := s2.Decode(nil, data); err == nil {
				return body, nil
			}
		}
		return nil, errors.New("the body is not an S2 block of at most 1 MiB")
	}
	return nil, errors.New("the " + schema.HeaderEncoding + " header names an unknown encoding")
}

// Take returns up to limit messages. It waits for the first of them, and returns
// none if patience runs out. It then gathers more until due, unless a publisher
// is waiting for a receipt.
func (r *Reader) Take(ctx context.Context, limit int, patience time.Duration, due time.Time) ([]Delivery, error) {
	batch := r.gather(ctx, limit, patience, due)
	for i := range batch {
		r.room.Release(batch[i].weight())
	}
	if r.conn.Stats().Reconnects != r.reconnects {
		r.fail(errors.New("the connection to NATS was interrupted"))
	}
	if err := errors.Join(ctx.Err(), context.Cause(r.alive)); err != nil {
		return nil, err
	}
	return batch, nil
}

func (r *Reader) gather(ctx context.Context, limit int, patience time.Duration, due time.Time) (batch []Delivery) {
	timer := time.NewTimer(patience)
	defer timer.Stop()
	for waiting := true; len(batch) < limit && (waiting || len(r.deliveries) > 0); {
		select {
		case d := <-r.deliveries:
			if batch = append(batch, d); len(batch) == 1 {
				timer.Reset(time.Until(due))
			}
			waiting = waiting && d.ReceiptToken == ""
		case <-timer.C:
			waiting = false
		case <-r.alive.Done():
			return nil
		case <-ctx.Done():
			return nil
		}
	}
	return batch
}

// Close stops reading.
func (r *Reader) Close() {
	r.fail(errors.New("the reader is closed"))
	r.stop()
}
