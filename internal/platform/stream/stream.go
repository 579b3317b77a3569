// Package stream is Pawl's use of NATS JetStream. A stream is a log on disk that
// holds events from the moment they are acknowledged until well after they are applied.
//
// The server sorts each event into a partition by its key, so all events of one key
// stay in order. A Publisher stores events, a Reader reads one partition from a
// Cursor onwards, and Purge removes old events that every partition has applied.
package stream

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/pawl/pawl/schema"
)

// What a new stream gets unless told otherwise, and the bounds on that.
const (
	DefaultPartitions = 4
	MaxPartitions     = 256
	DefaultMaxBytes   = 4 << 30
	MinMaxBytes       = 4 << 20
)

// requestTimeout bounds each call to JetStream.
const requestTimeout = 3 * time.Second

// duplicateWindow is the shortest that NATS allows. It compares a producer's Nats-Msg-Id across all keys, and would drop
// another user's event that has the same. The consumers drop repeats themselves.
const duplicateWindow = 100 * time.Millisecond

const (
	metadataID         = "pawl.id"
	metadataPartitions = "pawl.partitions"
)

// Config describes a stream. A zero field takes the existing stream's value, or the default.
type Config struct {
	Kind schema.Stream
	// Partitions is fixed when the stream is created.
	Partitions int
	Replicas   int
	MaxBytes   int64

	// MarkFile, if set, is where the stream's watermark is kept over a restart.
	MarkFile string
	// OnRollback, if set, is called when the stream turns out to have lost messages that it had stored since some time.
	OnRollback func(since time.Time)
	// ServerErr, if set, says why the server cannot store events.
	ServerErr func() error
}

// A Stream is a handle on a stream that may be deleted and created again under it.
type Stream struct {
	config Config
	conn   *nats.Conn
	js     jetstream.JetStream
	// last is what the latest look found, or nil if it failed.
	last atomic.Pointer[Info]
	// found is the stream as it was before Configure.
	found *Info
	mark  watermark
	// refusal is the server's last failure to store a message, unless it has stored one since.
	refusal atomic.Pointer[refusal]
}

// Info is a stream at one moment.
type Info struct {
	// ID is random, and tells a stream from an earlier one of the same name.
	ID         string
	Partitions int
	Created    time.Time
	Config     jetstream.StreamConfig
	State      jetstream.StreamState
	// Handle makes further requests about the stream.
	Handle jetstream.Stream
}

// New returns a handle without asking the server anything.
func New(conn *nats.Conn, config Config) (*Stream, error) {
	js, err := jetstream.New(conn, jetstream.WithPublishAsyncTimeout(requestTimeout), jetstream.WithDefaultTimeout(requestTimeout))
	s := &Stream{config: config, conn: conn, js: js}
	if err == nil && config.MarkFile != "" {
		err = s.mark.open(config.MarkFile)
	}
	return s, err
}

// Close closes the watermark's file.
func (s *Stream) Close() {
	if s.mark.file != nil {
		_ = s.mark.file.Close() // Its writes were best effort too.
	}
}

// Kind says which of Pawl's streams this is.
func (s *Stream) Kind() schema.Stream { return s.config.Kind }

// Ready reports whether NATS is connected and the latest look found the stream.
func (s *Stream) Ready() bool { return s.conn.IsConnected() && s.last.Load() != nil }

// Last returns what the latest call of Ensure found, or nil if it failed.
func (s *Stream) Last() *Info { return s.last.Load() }

// created returns when the stream was created or, if that is not known, the start of Unix time.
func (s *Stream) created() time.Time {
	if info := s.Last(); info != nil {
		return info.Created
	}
	return time.Unix(0, 0)
}

type refusal struct {
	err error
	at  time.Time
}

// refusalMemory is how long a failed write counts against the server. A load balancer sends
// no more events to a process that is not ready, so no later write might come to clear it.
const refusalMemory = 10 * time.Second

// WriteErr returns why the server answers but cannot store events, as when its disk is full.
func (s *Stream) WriteErr() error {
	if s.config.ServerErr != nil {
		return s.config.ServerErr()
	}
	if r := s.refusal.Load(); r != nil && time.Since(r.at) < refusalMemory {
		return r.err
	}
	return nil
}

// ErrForeign reports a stream that has Pawl's name but not its metadata.
var ErrForeign = errors.New("it was not created by Pawl on NATS 2.10 or later; give Pawl a NATS account of its own, or remove the stream if it is empty")

// Info looks at the stream.
func (s *Stream) Info(ctx context.Context) (*Info, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return s.describe(s.js.Stream(ctx, s.Kind().Name()))
}

func (s *Stream) describe(handle jetstream.Stream, err error) (*Info, error) {
	if err != nil {
		return nil, fmt.Errorf("stream %s: %w", s.Kind().Name(), err)
	}
	found := handle.CachedInfo()
	info := &Info{ID: found.Config.Metadata[metadataID], Created: found.Created, Config: found.Config, State: found.State, Handle: handle}
	info.Partitions, _ = strconv.Atoi(found.Config.Metadata[metadataPartitions])
	if info.ID == "" || info.Partitions < 1 || info.Partitions > MaxPartitions {
		return nil, fmt.Errorf("stream %s: %w", s.Kind().Name(), ErrForeign)
	}
	// Without a leader, a replica answers for itself, and may be behind.
	if found.Config.Replicas > 1 && (found.Cluster == nil || found.Cluster.Leader == "") {
		return nil, fmt.Errorf("stream %s has no leader", s.Kind().Name())
	}
	return info, nil
}

// Ensure looks at the stream, and creates it if it is missing.
func (s *Stream) Ensure(ctx context.Context) (*Info, error) {
	mark := s.mark.load()
	info, err := s.Info(ctx)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		if info, err = s.create(ctx); errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
			info, err = s.Info(ctx)
		}
	}
	s.last.Store(info)
	// A replicated stream's leader may report an end that trails what it has acknowledged.
	if err == nil && info.Config.Replicas <= 1 {
		s.observe(info.State.LastSeq, mark)
	}
	return info, err
}

func (s *Stream) create(ctx context.Context) (*Info, error) {
	partitions := cmp.Or(s.config.Partitions, DefaultPartitions)
	prefix := "pawl." + string(s.Kind())
	config := jetstream.StreamConfig{
		Name:     s.Kind().Name(),
		Metadata: map[string]string{metadataID: rand.Text(), metadataPartitions: strconv.Itoa(partitions)},
		Subjects: []string{prefix + ".*"},
		// The server picks the partition, so producers need not know of them.
		SubjectTransform: &jetstream.SubjectTransformConfig{
			Source: prefix + ".*", Destination: fmt.Sprintf("%s.{{partition(%d,1)}}.{{wildcard(1)}}", prefix, partitions),
		},
		Storage: jetstream.FileStorage, Replicas: cmp.Or(s.config.Replicas, 1),
		// A full stream refuses new messages. It never drops old ones, which may be unapplied.
		Retention: jetstream.LimitsPolicy, Discard: jetstream.DiscardNew, MaxBytes: cmp.Or(s.config.MaxBytes, DefaultMaxBytes),
		AllowAtomicPublish: s.hasAtomicBatches(), Duplicates: duplicateWindow,
	}
	ctx, cancel := context.WithTimeout(ctx, 3*requestTimeout)
	defer cancel()
	return s.describe(s.js.CreateStream(ctx, config))
}

func (s *Stream) hasAtomicBatches() bool {
	var major, minor int
	_, _ = fmt.Sscanf(s.conn.ConnectedServerVersion(), "%d.%d", &major, &minor) // Unreadable counts as old.
	return major > 2 || major == 2 && minor >= 12
}

// Configure is Ensure for a starting process: it also gives an existing stream
// the size and the replicas that were asked for.
func (s *Stream) Configure(ctx context.Context) (*Info, error) {
	info, err := s.Ensure(ctx)
	if err != nil {
		return nil, err
	}
	if s.found == nil {
		s.found = info
	}
	return s.resize(ctx, info, cmp.Or(s.config.MaxBytes, info.Config.MaxBytes), cmp.Or(s.config.Replicas, info.Config.Replicas))
}

// Unconfigure gives the stream back the size and the replicas that Configure found. It is for a start that is refused.
func (s *Stream) Unconfigure(ctx context.Context) error {
	if s.found == nil {
		return nil
	}
	info, err := s.Info(ctx)
	if err != nil {
		return err
	}
	_, err = s.resize(ctx, info, s.found.Config.MaxBytes, s.found.Config.Replicas)
	return err
}

func (s *Stream) resize(ctx context.Context, info *Info, maxBytes int64, replicas int) (*Info, error) {
	want := info.Config
	want.MaxBytes = maxBytes
	want.Replicas = replicas
	if want.MaxBytes == info.Config.MaxBytes && want.Replicas == info.Config.Replicas {
		return info, nil
	}
	// The server would make room by dropping the oldest messages, applied or not.
	if want.MaxBytes != info.Config.MaxBytes && info.State.Bytes > uint64(want.MaxBytes) {
		return nil, fmt.Errorf("stream %s: %w", want.Name, ErrTooFullToShrink)
	}
	if _, err := s.js.UpdateStream(ctx, want); err != nil {
		return nil, fmt.Errorf("update stream %s: %w", want.Name, err)
	}
	return s.Ensure(ctx)
}

// ShortenDuplicateWindow gives a stream the window that a new one gets. It is apart from Configure, because an ingress may not update a stream.
func (s *Stream) ShortenDuplicateWindow(ctx context.Context, info *Info) error {
	if info.Config.Duplicates <= duplicateWindow {
		return nil
	}
	want := info.Config
	want.Duplicates = duplicateWindow
	if _, err := s.js.UpdateStream(ctx, want); err != nil {
		return fmt.Errorf("update stream %s: %w", want.Name, err)
	}
	return nil
}

// ErrTooFullToShrink reports a size limit below what a stream holds.
var ErrTooFullToShrink = errors.New("it holds more than --stream-max-bytes allows; keep the limit until it has been purged")

func (s *Stream) filter(partition int) string {
	return fmt.Sprintf("pawl.%s.%d.*", s.Kind(), partition)
}
