package stripesync

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/pawl/pawl/internal/platform/periodic"
)

const (
	reconcileLease = 30 * time.Second
	// ReconcileRetry is the longest wait after a run that failed.
	ReconcileRetry = time.Hour
	// webhookDelay is how long a scheduled run waits before it calls a difference drift.
	webhookDelay = time.Minute
)

// ReconcileIfDue reconciles, without mending, unless one has ended within the
// interval or another instance is at it.
func (s *Syncer) ReconcileIfDue(ctx context.Context, every time.Duration) error {
	claimed, err := s.queries.ClaimReconciliation(ctx, reconcileLease.Seconds(), min(every, ReconcileRetry).Seconds(), every.Seconds())
	if err != nil || claimed == 0 {
		return err
	}
	log := zerolog.Ctx(ctx)
	running, done := context.WithCancel(ctx)
	var holder sync.WaitGroup
	holder.Go(func() {
		periodic.Run(running, *log, "renew the reconciliation's lease", reconcileLease/3, func(context.Context) error {
			// This uses the outer context. A renewal that was canceled could still reach the database after the lease is released.
			return s.queries.HoldReconciliation(ctx, reconcileLease.Seconds())
		})
	})
	report, failure := s.Reconcile(ctx, ReconcileOptions{MaxRevocations: DefaultMaxRevocations, Patience: min(every/10, webhookDelay)})
	done()
	holder.Wait()

	interrupted := ctx.Err() != nil
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	switch {
	case failure == nil:
		log.Info().Int("subscriptions", report.Subscriptions).Int("findings", len(report.Findings)).Msg("reconciled with Stripe")
	case !interrupted: // After a shutdown it stays due.
		log.Warn().Err(failure).Msg("could not reconcile with Stripe")
		err = s.queries.EndReconciliation(ctx, true)
	}
	return errors.Join(err, s.queries.HoldReconciliation(ctx, 0))
}
