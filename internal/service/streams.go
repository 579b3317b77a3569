package service

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"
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
	if s.broker, err = broker.Open(config); err != nil {
		return err
	}
	s.onClose(s.broker.Close)
	if s.stripeStream, err = s.openStream(ctx, schema.StreamStripe); err != nil {
		return err
	}
	s.tasksStream, err = s.openStream(ctx, schema.StreamTasks)
	return err
}

func (s *Service) openStream(ctx context.Context, kind schema.Stream) (*pipe, error) {
	handle, err := stream.New(s.broker.Conn, stream.Config{
		Kind: kind, Partitions: s.config.Partitions, Replicas: s.config.Replicas, MaxBytes: s.config.StreamMaxBytes,
	})
	if err != nil {
		return nil, err
	}
	info, err := s.configure(ctx, handle)
	if err != nil {
		return nil, err
	}
	if s.config.Partitions != 0 && s.config.Partitions != info.Partitions {
		s.log.Warn().Str("stream", string(kind)).Int("partitions", info.Partitions).
			Msg("the stream keeps the partitions that it was created with; --partitions applies only to a new one")
	}
	p := &pipe{handle, stream.NewPublisher(handle), info.Partitions}
	s.streamJobs = append(s.streamJobs, p.publisher.Run, func(ctx context.Context) error {
		periodic.Run(ctx, s.log, "reach the stream "+kind.Name(), streamCheckPause, func(ctx context.Context) error {
			_, err := handle.Ensure(ctx)
			return err
		})
		return nil
	})
	return p, nil
}

func (s *Service) configure(ctx context.Context, handle *stream.Stream) (*stream.Info, error) {
	for deadline := time.Now().Add(configureTimeout); ; {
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

// isFinal tells a refusal from a cluster that is still forming.
func isFinal(err error) bool {
	const noLeader, noPeers, tooFewServers = 10008, 10005, 10023
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok {
		return refusal.ErrorCode != noLeader && refusal.ErrorCode != noPeers && refusal.ErrorCode != tooFewServers
	}
	return errors.Is(err, stream.ErrForeign) || errors.Is(err, stream.ErrTooFullToShrink)
}

// consume has this process apply its share of a stream.
func (s *Service) consume(p *pipe, applier consumers.Applier) {
	// An embedded stream has one reader. With a fixed name, it takes its leases back at once after a crash.
	instance := "embedded"
	if !s.broker.Embedded() {
		host, _ := os.Hostname() // It only helps people to find the process.
		instance = host + "-" + strings.ToLower(rand.Text()[:8])
	}
	s.databaseJobs = append(s.databaseJobs, consumers.New(consumers.Config{
		Stream: p.Stream, Pool: s.pool, Applier: applier, Instance: instance, Embedded: s.broker.Embedded(), Log: s.log, Registry: s.registry,
	}).Run)
}
