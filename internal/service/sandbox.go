package service

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/platform/periodic"
	"github.com/pawl/pawl/internal/platform/router"
	"github.com/pawl/pawl/internal/stripe/overage"
)

// The methods in this file are for the sandbox, which moves the clock and must know when Pawl has caught up.

const (
	settlePause = 5 * time.Millisecond
	// receiverPatience is how long AwaitNotices waits for the next notice to be taken.
	receiverPatience = 2 * time.Second
)

// AddRoutes adds routes under /v1. It must be called before Run.
func (s *Service) AddRoutes(routes ...router.Route) { s.addDatabaseRoutes(routes...) }

// ApplyEvents applies Stripe events at once, without the stream.
func (s *Service) ApplyEvents(ctx context.Context, bodies [][]byte) error {
	_, err := s.writer.ApplyEvents(ctx, store.SourceWebhook, bodies)
	return err
}

// RunDue does now what the background jobs would do within a second, for all that has fallen due by the clock.
func (s *Service) RunDue(ctx context.Context) error {
	return s.writer.Sweep(ctx)
}

// SettleOverage adds the overage prices that are awaited, and sends every report. Unlike RunDue, it calls Stripe.
func (s *Service) SettleOverage(ctx context.Context) error {
	return errors.Join(s.newChanger().AddAwaitedMeters(ctx), overage.New(s.pool, s.stripe).FlushAll(ctx))
}

// AwaitApplied waits until all that is stored has been applied, and all that is due has been done.
func (s *Service) AwaitApplied(ctx context.Context) error {
	for {
		now := s.status.Read(ctx)
		trouble := errors.Join(now.DatabaseErr, now.NATSErr)
		caughtUp := now.Pending == now.Held && !now.Recomputing
		if trouble == nil && caughtUp {
			return s.RunDue(ctx)
		}
		if err := periodic.Sleep(ctx, settlePause); err != nil {
			return fmt.Errorf("%d stored events are not yet applied; `pawl status` may say why: %w", now.Pending, errors.Join(trouble, err))
		}
	}
}

// AwaitNotices waits until the stored notices have been sent, but not for a receiver that fails or has stalled.
func (s *Service) AwaitNotices(ctx context.Context) error {
	var last int64
	movedAt := time.Now()
	for time.Since(movedAt) < receiverPatience {
		waiting, err := s.queries.CountNoticesUnderWay(ctx)
		if err != nil || waiting == 0 {
			return err
		}
		if waiting != last {
			last = waiting
			movedAt = time.Now()
		}
		if err := periodic.Sleep(ctx, settlePause); err != nil {
			return err
		}
	}
	return nil
}
