package service

import (
	"context"

	"github.com/pawl/pawl/consumers/tasks"
)

func (s *Service) wireTasks(context.Context) error {
	if s.config.Roles.Consumers {
		s.consume(s.tasksStream, tasks.Applier{})
	}
	return nil
}
