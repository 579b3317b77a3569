package service

import (
	"context"

	"github.com/pawl/pawl/ingress"
)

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
		s.whenDue(deadlines, "record passed deadlines", s.writer.Sweep)
		s.whenDue(recomputation, "recompute after a change of policy", s.writer.Recompute)
		s.whenDue(heldRows, "bring held rows up to date", s.writer.RetryHeld)
		if err := s.wireJournal(); err != nil {
			return err
		}
	}
	return nil
}
