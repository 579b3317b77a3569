package stream

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/klauspost/compress/s2"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/semaphore"

	"github.com/pawl/pawl/schema"
)

const (
	// What may wait to be stored. Past it, a publish is refused at once.
	queueMessages = 8192
	queueBytes    = 64 << 20
	// What one atomic batch holds. Below minBatch, plain messages are quicker.
	minBatch      = 12
	batchMessages = 500
	batchBytes    = 4 << 20
	// After a batch of lingerFrom messages, the next may wait so long for its senders to return.
	lingerFrom = 32
	linger     = 10 * time.Millisecond
	// Bodies of largeFrom or more, once compressed, go to the server only largeBytes at a time.
	largeFrom  = 64 << 10
	largeBytes = 2 * schema.MaxBodyBytes
	// Smaller bodies are not worth compressing.
	compressFrom = 512
)

// Why a message was not stored. After any other error, it may or may not have been.
var (
	ErrBusy = errors.New("too many events are waiting to be stored")
	ErrFull = errors.New("the stream is full of events that have not been applied")
)

// A Publisher stores messages with group commit.
//
// An event is acknowledged only once it is on disk, and a disk manages only so many syncs
// a second. The server syncs once for each plain message, but also just once for a whole
// atomic batch. So the Publisher keeps one write in flight, queues the messages that arrive
// meanwhile, and sends them all as the next batch. A lone message goes out at once;
// under load the batches grow by themselves, and hundreds of callers share one sync.
type Publisher struct {
	stream          *Stream
	queue           chan *publication
	room, largeRoom *semaphore.Weighted
}

type publication struct {
	message *nats.Msg
	// abandoned is closed when nobody waits for the result any more.
	abandoned <-chan struct{}
	result    chan error
}

// NewPublisher returns a Publisher, which needs Run.
func NewPublisher(stream *Stream) *Publisher {
	return &Publisher{
		stream: stream, queue: make(chan *publication, queueMessages),
		room: semaphore.NewWeighted(queueBytes), largeRoom: semaphore.NewWeighted(largeBytes),
	}
}

// Publish returns nil once the stream has stored the body.
func (p *Publisher) Publish(ctx context.Context, key string, body []byte) error {
	return p.publish(ctx, key, body, nats.Header{})
}

func (p *Publisher) publish(ctx context.Context, key string, body []byte, header nats.Header) error {
	subject, err := p.stream.Kind().Subject(key)
	if err != nil {
		return err
	}
	if len(body) >= compressFrom {
		body = s2.Encode(nil, body)
		header.Set(schema.HeaderEncoding, schema.EncodingS2)
	} else {
		body = bytes.Clone(body) // The queue may outlive the caller's buffer.
	}
	// Checked here, so that one oversized message does not fail a whole batch.
	const headerRoom = 256
	if limit := p.stream.conn.MaxPayload(); limit > 0 && int64(len(body)+headerRoom) > limit {
		return fmt.Errorf("the event exceeds the NATS server's max_payload of %d bytes; raise that to 2MB", limit)
	}
	weight := max(int64(len(body)), queueBytes/queueMessages)
	if !p.room.TryAcquire(weight) {
		return ErrBusy
	}
	defer p.room.Release(weight)
	// Large events wait their turn here. In the server's queue they would hold up all others until
	// every publish timed out, and the senders' retries would then keep that queue full.
	if weight := min(weight, largeBytes); weight >= largeFrom {
		waiting, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		if p.largeRoom.Acquire(waiting, weight) != nil {
			return ErrBusy
		}
		defer p.largeRoom.Release(weight)
	}

	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	message := &nats.Msg{Subject: subject, Header: header, Data: body}
	// A replicated stream groups its own syncs.
	if info := p.stream.last.Load(); info == nil || info.Config.Replicas > 1 || !info.Config.AllowAtomicPublish {
		mark := p.stream.mark.load()
		ack, err := p.stream.js.PublishMsg(ctx, message)
		if err == nil {
			p.stream.observe(ack.Sequence, mark+1)
		}
		return p.explain(err)
	}

	queued := &publication{message: message, abandoned: ctx.Done(), result: make(chan error, 1)}
	select {
	case p.queue <- queued:
	default:
		return ErrBusy
	}
	select {
	case err := <-queued.result:
		return p.explain(err)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// explain tells a stream that has reached its size limit from a server that failed to write, and remembers the latter.
func (p *Publisher) explain(err error) error {
	const storeFailed = 10077
	answer, refused := errors.AsType[*jetstream.APIError](err)
	switch {
	case err == nil:
		p.stream.refusal.Store(nil)
	case !refused || answer.ErrorCode != storeFailed:
	case strings.Contains(answer.Description, "maximum"): // NATS has one code for both.
		return ErrFull
	default:
		p.stream.refusal.Store(&refusal{err, time.Now()})
	}
	return err
}

// Run sends what is queued until ctx ends.
func (p *Publisher) Run(ctx context.Context) error {
	var expected int
	var until time.Time
	for {
		select {
		case <-ctx.Done():
			return nil
		case first := <-p.queue:
			group := p.gather(first, expected, until)
			if len(group) < minBatch {
				p.sendPlain(ctx, group)
				continue
			}
			err := p.sendAtomic(ctx, group)
			// Under load, the callers just answered are about to send again. If the next batch left without them,
			// the callers would split into two groups that take turns, and need twice the syncs. So it waits a moment.
			if len(group) >= lingerFrom {
				expected, until = len(group)+len(p.queue), time.Now().Add(linger)
			}
			for _, queued := range group {
				queued.result <- err
			}
		}
	}
}

// gather takes all that is queued, and waits until the given time for the group to reach the expected size.
func (p *Publisher) gather(next *publication, expected int, until time.Time) (group []*publication) {
	timer := time.NewTimer(time.Until(until))
	defer timer.Stop()
	for size := 0; ; {
		select {
		case <-next.abandoned:
		default:
			group, size = append(group, next), size+len(next.message.Data)
		}
		switch {
		case len(group) == batchMessages || size >= batchBytes:
			return group
		case len(p.queue) > 0:
			next = <-p.queue
		case len(group) >= expected:
			return group
		default:
			select {
			case next = <-p.queue:
			case <-timer.C:
				return group
			}
		}
	}
}

func (p *Publisher) sendPlain(ctx context.Context, group []*publication) {
	mark := p.stream.mark.load()
	acks := make(map[*publication]jetstream.PubAckFuture, len(group))
	for _, queued := range group {
		if ack, err := p.stream.js.PublishMsgAsync(queued.message, jetstream.WithRetryAttempts(0)); err != nil {
			queued.result <- err
		} else {
			acks[queued] = ack
		}
	}
	for queued, ack := range acks {
		select {
		case stored := <-ack.Ok():
			p.stream.observe(stored.Sequence, mark+1)
			queued.result <- nil
		case err := <-ack.Err():
			queued.result <- err
		case <-ctx.Done():
			queued.result <- ctx.Err()
		}
	}
}

// sendAtomic sets no Nats-Msg-Id: one duplicate would fail the whole batch, and the consumers dedupe anyway.
func (p *Publisher) sendAtomic(ctx context.Context, group []*publication) error {
	id, mark := rand.Text(), p.stream.mark.load()
	for i, queued := range group {
		queued.message.Header.Set("Nats-Batch-Id", id)
		queued.message.Header.Set("Nats-Batch-Sequence", strconv.Itoa(i+1))
	}
	last := len(group) - 1
	for _, queued := range group[:last] {
		if err := p.stream.conn.PublishMsg(queued.message); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	group[last].message.Header.Set("Nats-Batch-Commit", "1")
	answer, err := p.stream.conn.RequestMsgWithContext(ctx, group[last].message)
	if err != nil {
		return err
	}
	var ack struct {
		Error    *jetstream.APIError `json:"error"`
		Count    int                 `json:"count"`
		Sequence uint64              `json:"seq"`
	}
	switch err := json.Unmarshal(answer.Data, &ack); {
	case err != nil:
		return fmt.Errorf("read the stream's acknowledgement: %w", err)
	case ack.Error != nil:
		return ack.Error
	case ack.Count != len(group):
		return fmt.Errorf("the stream acknowledged %d of %d events", ack.Count, len(group))
	}
	p.stream.observe(ack.Sequence, mark+1)
	return nil
}
