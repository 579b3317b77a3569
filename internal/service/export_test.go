package service

import "context"

// Repeat lets a test add a job. It must be called between Open and Run.
func (s *Service) Repeat(job string, once func(context.Context) error) {
	s.repeat(job, reportPause, once)
}
