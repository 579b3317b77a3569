package service

import (
	"context"
	"time"

	"github.com/pawl/pawl/internal/stripe/stripesync"
)

const (
	fetchPause = 500 * time.Millisecond
	// schedulePause is about how late a reconciliation starts.
	schedulePause = 10 * time.Second
)

func (s *Service) wireStripeSync(context.Context) error {
	if s.pool != nil {
		s.registry.MustRegister(stripesync.Gauges{Queries: s.queries})
	}
	if !s.config.Roles.Consumers || s.stripe == nil {
		return nil
	}
	syncer := stripesync.New(s.pool, s.writer, s.stripe)
	s.repeat("fetch from Stripe", fetchPause, syncer.FetchDue)
	if every := s.config.ReconcileEvery; every > 0 {
		s.repeat("schedule reconciliation", min(every, schedulePause), func(ctx context.Context) error { return syncer.ReconcileIfDue(ctx, every) })
	}
	return nil
}
