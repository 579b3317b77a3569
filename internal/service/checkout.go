package service

import (
	"context"

	"github.com/pawl/pawl/internal/app/billingpage"
	"github.com/pawl/pawl/internal/stripe/checkout"
	"github.com/pawl/pawl/internal/stripe/subscriptions"
)

func (s *Service) wireCheckout(context.Context) error {
	if s.config.Roles.API {
		guard := checkout.New(checkout.Config{Pool: s.pool, Writer: s.writer, Stripe: s.stripe, Registry: s.registry})
		s.addDatabaseRoutes(guard.Routes()...)
		s.addDatabaseRoutes(billingpage.Route(s.pool))
		s.addDatabaseRoutes(subscriptions.New(subscriptions.Config{Pool: s.pool, Writer: s.writer, Checkout: guard, Stripe: s.stripe}).Routes()...)
	}
	return nil
}
