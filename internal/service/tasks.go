package service

import (
	"context"

	"github.com/pawl/pawl/consumers/tasks"
	"github.com/pawl/pawl/ingress"
	"github.com/pawl/pawl/internal/platform/auth"
	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/internal/platform/router"
)

func (s *Service) wireTasks(context.Context) error {
	// The API takes events too, so that an application needs only one address.
	if s.config.Roles.Ingress || s.config.Roles.API {
		s.router.Add(router.Route{
			Pattern: "POST /v1/tasks/events", Role: auth.User, Timeout: httpjson.MaxWait + router.Timeout,
			Handler: ingress.NewTasks(s.serving, s.tasksStream.publisher, s.registry),
		})
	}
	if s.config.Roles.Consumers {
		s.consume(s.tasksStream, tasks.New(s.registry))
	}
	return nil
}
