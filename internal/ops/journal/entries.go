package journal

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	streamName = "PAWL_JOURNAL"
	subject    = "pawl.journal"
	// maxBytes holds a few million changes. The oldest entries make room for new ones.
	maxBytes       = 256 << 20
	requestTimeout = 3 * time.Second
)

type entry struct {
	Mark time.Time `json:"mark"`
	// Versions has the newest version of each user who has changed.
	Versions map[string]int64 `json:"versions,omitempty"`
	// sequence is its place in the stream. The zero entry stands before the first.
	sequence uint64
}

// entries is the journal's stream.
type entries struct {
	js       jetstream.JetStream
	replicas int

	mu     sync.Mutex
	handle jetstream.Stream
}

// open creates the stream if need be.
func (e *entries) open(ctx context.Context) (_ jetstream.Stream, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.handle != nil {
		return e.handle, nil
	}
	e.handle, err = e.js.CreateOrUpdateStream(ctx, jetstream.StreamConfig{
		Name: streamName, Subjects: []string{subject}, Replicas: e.replicas,
		Storage: jetstream.FileStorage, MaxBytes: maxBytes, Discard: jetstream.DiscardOld,
	})
	return e.handle, err
}

func (e *entries) last(ctx context.Context) (entry, error) {
	return e.read(ctx, func(ctx context.Context, s jetstream.Stream) (*jetstream.RawStreamMsg, error) {
		return s.GetLastMsgForSubject(ctx, subject)
	})
}

// before returns the entry before the given one, or the zero entry.
func (e *entries) before(ctx context.Context, next entry) (entry, error) {
	if next.sequence <= 1 {
		return entry{}, nil
	}
	return e.read(ctx, func(ctx context.Context, s jetstream.Stream) (*jetstream.RawStreamMsg, error) {
		return s.GetMsg(ctx, next.sequence-1)
	})
}

func (e *entries) read(ctx context.Context, get func(context.Context, jetstream.Stream) (*jetstream.RawStreamMsg, error)) (entry, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	handle, err := e.open(ctx)
	if err != nil {
		return entry{}, fmt.Errorf("open the stream %s: %w", streamName, err)
	}
	message, err := get(ctx, handle)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return entry{}, nil
	}
	if err != nil {
		e.forget() // It may have been deleted.
		return entry{}, fmt.Errorf("read the stream %s: %w", streamName, err)
	}
	found := entry{sequence: message.Sequence}
	if err := json.Unmarshal(message.Data, &found); err != nil {
		return entry{}, fmt.Errorf("message %d of the stream %s is not Pawl's; delete that stream: %w", message.Sequence, streamName, err)
	}
	return found, nil
}

func (e *entries) forget() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.handle = nil
}

// append stores next only if last is still the last entry.
func (e *entries) append(ctx context.Context, last, next entry) error {
	body, err := json.Marshal(next)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	_, err = e.js.Publish(ctx, subject, body, jetstream.WithExpectLastSequencePerSubject(last.sequence))
	// A cluster has a code of its own for a rival message that it has not stored yet.
	const wrongLastSequence, rivalUnderWay = 10071, 10164
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok && (refusal.ErrorCode == wrongLastSequence || refusal.ErrorCode == rivalUnderWay) {
		return errOvertaken
	}
	if err != nil {
		return fmt.Errorf("publish to %s, which Pawl's NATS user must be allowed: %w", subject, err)
	}
	return nil
}
