package service

import (
	"context"

	"github.com/pawl/pawl/internal/app/api"
	"github.com/pawl/pawl/internal/app/billingpage"
	"github.com/pawl/pawl/internal/billing/changes"
)

func (s *Service) wireAPI(context.Context) error {
	if !s.config.Roles.API {
		return nil
	}
	s.addDatabaseRoutes(api.BillingRoutes(s.pools, s.writer)...)
	s.addDatabaseRoutes(api.ChangesRoute(s.serving, changes.New(s.queries)))
	s.addDatabaseRoutes(api.SellingRoutes(api.SellingConfig{Pool: s.pool, Writer: s.writer, Stripe: s.stripe, Registry: s.registry})...)
	s.addDatabaseRoutes(api.UsageRoutes(s.pool)...)
	s.addDatabaseRoutes(api.TeamRoutes(s.pool, s.writer)...)
	s.addDatabaseRoutes(api.TaskRoutes(s.queries)...)
	s.addDatabaseRoutes(api.ErasureRoute(s.queries))
	s.addDatabaseRoutes(api.StatusRoute(s.status))
	s.addDatabaseRoutes(billingpage.Route(s.pool))
	return nil
}
