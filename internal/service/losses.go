package service

import (
	"context"
	"errors"
	"time"

	"github.com/pawl/pawl/internal/platform/loss"
	"github.com/pawl/pawl/schema"
)

const (
	lossPause   = 500 * time.Millisecond
	lossTimeout = time.Second
)

// openLosses sets up the way from where a loss is noticed to the database. An
// ingress that runs alone has no database, and reports to the consumers over NATS.
func (s *Service) openLosses() (err error) {
	s.losses, err = loss.OpenOutbox(s.embeddedFile("losses.json"))
	if err != nil {
		return err
	}
	s.repeatAlways("record a loss of events", lossPause, s.flushLosses)
	if !s.config.Roles.Consumers || s.broker.Embedded() {
		return nil
	}
	return loss.Receive(s.broker.Conn, func(l loss.Loss) error { return s.deliverLoss(context.WithoutCancel(s.serving), l) })
}

func (s *Service) flushLosses(ctx context.Context) error { return s.losses.Flush(ctx, s.deliverLoss) }

func (s *Service) deliverLoss(ctx context.Context, l loss.Loss) error {
	ctx, cancel := context.WithTimeout(ctx, lossTimeout)
	defer cancel()
	switch {
	case !s.config.usesDatabase():
		return loss.Send(ctx, s.broker.Conn, l)
	case !s.prepared.Load():
		return errors.New("PostgreSQL has not been reached yet")
	}
	defer s.stir()
	return loss.Record(ctx, s.queries, l)
}

func (s *Service) noteRollback(kind schema.Stream, since time.Time) {
	lost := loss.New(kind, loss.Events, since, "the stream no longer has messages that it had stored, as happens when its files are damaged or deleted")
	lost.Log(s.log.With().Str("stream", string(kind)).Logger())
	s.losses.Add(lost)
	// The stream's watermark is about to be lowered, and was the only evidence.
	_ = s.losses.Save() // The job that flushes the losses saves again, and logs a failure.
}

func (s *Service) noteRefusal(why string) {
	s.losses.Add(loss.New(schema.StreamStripe, loss.Signatures, time.Now(), why))
}
