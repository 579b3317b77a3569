package service

import (
	"context"

	"github.com/pawl/pawl/internal/stripe/stripesync"
)

func (s *Service) wireStripeSync(context.Context) error {
	if s.pool != nil {
		s.databaseMetrics.MustRegister(stripesync.Gauges{Queries: s.queries})
	}
	if !s.config.Roles.Consumers || s.stripe == nil {
		return nil
	}
	syncer := stripesync.New(s.pool, s.writer, s.stripe)
	s.whenDue(fetches, "fetch from Stripe", syncer.FetchDue)
	s.agenda.params.EventLife = stripesync.EventLife.Seconds()
	s.whenDue(catchUp, "catch up on lost events", syncer.CatchUpOnLoss)
	if every := s.config.ReconcileEvery; every > 0 {
		s.agenda.params.ReconcileEvery, s.agenda.params.ReconcileRetry = every.Seconds(), min(every, stripesync.ReconcileRetry).Seconds()
		s.whenDue(reconciliation, "schedule reconciliation", func(ctx context.Context) error { return syncer.ReconcileIfDue(ctx, every) })
	}
	return nil
}
