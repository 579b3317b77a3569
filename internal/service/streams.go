package service

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/pawl/pawl/consumers"
	"github.com/pawl/pawl/internal/platform/broker"
	"github.com/pawl/pawl/internal/platform/periodic"
	"github.com/pawl/pawl/internal/platform/stream"
	"github.com/pawl/pawl/schema"
)

const (
	// configureTimeout gives a cluster that starts along with Pawl time to elect its leaders.
	configureTimeout = 30 * time.Second
	streamCheckPause = time.Second
	// backlogTimeout is how long a shutdown goes on applying the backlog. Docker kills a container after 10 seconds.
	backlogTimeout = 5 * time.Second
)

// A pipe is a stream and the way into it.
type pipe struct {
	*stream.Stream
	publisher  *stream.Publisher
	partitions int
}

func (s *Service) openStreams(ctx context.Context) (err error) {
	config := s.config.NATS
	config.Log = s.log
	s.broker, err = broker.Open(config)
	if err != nil {
		return err
	}
	s.onClose(s.broker.Close)
	if s.broker.Embedded() {
		// An embedded stream has one reader. With a fixed name, it takes its leases back at once after a crash.
		s.instance = "embedded"
		s.repeatAlways("store events in --data-dir", streamCheckPause, s.broker.Mend)
	} else {
		host, _ := os.Hostname() // It only helps people to find the process.
		s.instance = host + "-" + strings.ToLower(rand.Text()[:8])
	}
	if err := s.openLosses(); err != nil {
		return err
	}
	s.stripeStream, err = s.openStream(ctx, schema.StreamStripe)
	if err != nil {
		return err
	}
	s.tasksStream, err = s.openStream(ctx, schema.StreamTasks)
	return err
}

func (s *Service) openStream(ctx context.Context, kind schema.Stream) (*pipe, error) {
	config := stream.Config{
		Kind:       kind,
		Partitions: s.config.Partitions,
		Replicas:   s.config.Replicas,
		MaxBytes:   s.config.StreamMaxBytes,
		MarkFile:   s.embeddedFile(string(kind) + ".mark"),
		OnRollback: func(since time.Time) { s.noteRollback(kind, since) },
	}
	if s.broker.Embedded() {
		config.ServerErr = s.broker.Err
	}
	handle, err := stream.New(s.broker.Conn, config)
	if err != nil {
		return nil, err
	}
	s.onClose(handle.Close)
	s.onClose(func() { s.unconfigureIfRefused(ctx, handle) })
	info, err := s.configure(ctx, handle)
	if err != nil {
		return nil, err
	}
	if s.config.Partitions != 0 && s.config.Partitions != info.Partitions {
		s.log.Warn().Str("stream", string(kind)).Int("partitions", info.Partitions).
			Msg("the stream keeps the partitions that it was created with; --partitions applies only to a new one")
	}
	p := &pipe{handle, stream.NewPublisher(handle), info.Partitions}
	s.streamJobs = append(s.streamJobs, p.publisher.Run)
	s.repeatAlways("reach the stream "+kind.Name(), streamCheckPause, func(ctx context.Context) error {
		_, err := handle.Ensure(ctx)
		return err
	})
	return p, nil
}

// embeddedFile returns the path of a file beside the embedded streams. With --nats-url there is no such place, and it returns "".
func (s *Service) embeddedFile(name string) string {
	if !s.broker.Embedded() {
		return ""
	}
	return filepath.Join(s.broker.Dir(), name)
}

func (s *Service) configure(ctx context.Context, handle *stream.Stream) (*stream.Info, error) {
	deadline := time.Now().Add(configureTimeout)
	for {
		info, err := handle.Configure(ctx)
		if err == nil {
			return info, nil
		}
		if s.broker.Embedded() {
			return nil, err
		}
		if isFinal(err) || time.Now().After(deadline) {
			return nil, fmt.Errorf("--nats-url: %w (the server needs JetStream, room for two streams of --stream-max-bytes, and as many servers as --nats-replicas)", err)
		}
		if err := periodic.Sleep(ctx, streamCheckPause/4); err != nil {
			return nil, err
		}
	}
}

// unconfigureIfRefused takes back what a start that was refused has changed about a stream.
func (s *Service) unconfigureIfRefused(ctx context.Context, handle *stream.Stream) {
	if s.accepted {
		return
	}
	if err := handle.Unconfigure(context.WithoutCancel(ctx)); err != nil {
		s.log.Warn().Err(err).Msg("could not give the stream its former size and replicas")
	}
}

// isFinal tells a refusal from a cluster that is still forming.
func isFinal(err error) bool {
	const (
		noLeader      = 10008
		noPeers       = 10005
		tooFewServers = 10023
	)
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok {
		return !slices.Contains([]jetstream.ErrorCode{noLeader, noPeers, tooFewServers}, refusal.ErrorCode)
	}
	return errors.Is(err, stream.ErrForeign) || errors.Is(err, stream.ErrTooFullToShrink)
}

// consume has this process apply its share of a stream.
func (s *Service) consume(p *pipe, applier consumers.Applier) {
	runner := consumers.New(consumers.Config{
		Stream:     p.Stream,
		Pool:       s.pool,
		Applier:    applier,
		Instance:   s.instance,
		Log:        s.log,
		Registry:   s.registry,
		Embedded:   s.broker.Embedded(),
		CursorFile: s.embeddedFile(string(p.Kind()) + ".cursors"),
	})
	s.runners = append(s.runners, runner)
	s.databaseJobs = append(s.databaseJobs, runner.Run)
}

func (s *Service) drainBacklog(ctx context.Context) {
	if s.prepared.Load() {
		ctx, cancel := context.WithTimeout(ctx, backlogTimeout)
		defer cancel()
		s.eachRunner(func(r *consumers.Runner) { r.Drain(ctx) })
	}
}

// eachRunner does something for both streams at once, and waits.
func (s *Service) eachRunner(do func(*consumers.Runner)) {
	var running sync.WaitGroup
	for _, runner := range s.runners {
		running.Go(func() { do(runner) })
	}
	running.Wait()
}
