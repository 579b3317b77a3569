package service

import (
	"context"

	"github.com/pawl/pawl/internal/app/teams"
	"github.com/pawl/pawl/internal/app/usageapi"
)

func (s *Service) wireUsageAndTeams(context.Context) error {
	if s.config.Roles.API {
		s.addDatabaseRoutes(usageapi.Routes(s.pool)...)
		s.addDatabaseRoutes(teams.Routes(s.pool, s.writer)...)
	}
	return nil
}
