package service

import (
	"context"
	"time"

	"github.com/pawl/pawl/ingress"
	"github.com/pawl/pawl/internal/app/api"
	"github.com/pawl/pawl/internal/billing/changes"
)

// sweepPause is about how late a passed deadline shows in the change feed.
const sweepPause = time.Second

func (s *Service) wireBilling(context.Context) error {
	if s.config.Roles.Ingress {
		webhook, err := ingress.NewStripe(ingress.StripeConfig{
			Secrets: s.config.WebhookSecrets, Publisher: s.stripeStream.publisher, OnRefusal: s.noteRefusal, Registry: s.registry,
		})
		if err != nil {
			return err
		}
		s.public.mux.Handle("POST /webhooks/stripe", webhook)
	}
	if s.config.Roles.Consumers {
		s.consume(s.stripeStream, s.writer)
		s.repeat("record passed deadlines", sweepPause, s.writer.Sweep)
		s.repeat("recompute after a change of policy", sweepPause, s.writer.Recompute)
		s.repeat("bring held rows up to date", sweepPause, s.writer.RetryHeld)
	}
	if s.config.Roles.API {
		s.addDatabaseRoutes(api.BillingRoutes(s.queries, s.writer)...)
		s.addDatabaseRoutes(api.ChangesRoute(s.serving, changes.New(s.queries)), api.StatusRoute(s.status))
	}
	return nil
}
