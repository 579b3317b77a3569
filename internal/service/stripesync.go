package service

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/internal/stripe/stripesync"
)

const accountCheckTimeout = 3 * time.Second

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

// checkStripeAccount refuses another account's key. If Stripe does not answer in
// time, Pawl starts all the same, and the key is checked before its first use.
func (s *Service) checkStripeAccount(ctx context.Context) error {
	if s.stripe == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, accountCheckTimeout)
	defer cancel()
	_, err := s.stripe.Account(ctx)
	if _, wrong := errors.AsType[stripeapi.AccountError](err); wrong {
		return fmt.Errorf("--stripe-api-key: %w", err)
	}
	if err != nil {
		s.log.Warn().Err(err).Msg("could not check which account the Stripe API key is of")
	}
	return nil
}
