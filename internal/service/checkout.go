package service

import (
	"context"

	"github.com/pawl/pawl/internal/stripe/checkout"
)

func (s *Service) wireCheckout(context.Context) error {
	if s.config.Roles.API {
		guard := checkout.New(checkout.Config{Pool: s.pool, Writer: s.writer, Stripe: s.stripe, Registry: s.registry})
		s.addDatabaseRoutes(guard.Routes()...)
	}
	return nil
}
