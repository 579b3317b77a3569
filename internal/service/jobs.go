package service

import (
	"context"
	"errors"
	"time"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/platform/periodic"
)

const (
	restartPause = time.Second
	reportPause  = time.Second
	// reportSeconds is how long an instance's report of a failing job counts, unless it is renewed.
	reportSeconds = 10
	maxCauseBytes = 1000
)

// repeat adds a job that runs again and again once the database is prepared. Its name completes "could not".
func (s *Service) repeat(job string, pause time.Duration, once func(context.Context) error) {
	s.databaseJobs = append(s.databaseJobs, s.repeating(job, pause, once))
}

// repeatAlways is repeat for a job that must also run while PostgreSQL is down.
func (s *Service) repeatAlways(job string, pause time.Duration, once func(context.Context) error) {
	s.streamJobs = append(s.streamJobs, s.repeating(job, pause, once))
}

func (s *Service) repeating(job string, pause time.Duration, once func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		periodic.Run(ctx, s.log, job, pause, once)
		return nil
	}
}

// surviving runs a job, and starts it again if it panics.
func surviving(ctx context.Context, job func(context.Context) error) error {
	for {
		err := periodic.Recover(ctx, func() error { return job(ctx) })
		if _, panicked := errors.AsType[*periodic.PanicError](err); !panicked {
			return err
		}
		if interrupted := periodic.Sleep(ctx, restartPause); interrupted != nil {
			return err
		}
	}
}

// reportFailingJobs keeps this process's failing jobs in the database, where every instance's status and `pawl doctor` see them.
func (s *Service) reportFailingJobs() {
	mayHaveRows := true // An embedded instance keeps its name over a restart.
	s.repeat("report failing jobs", reportPause, func(ctx context.Context) error {
		report := db.ReplaceFailingJobsParams{Instance: s.instance, Seconds: reportSeconds}
		for _, f := range s.monitor.Failures() {
			report.Jobs = append(report.Jobs, f.Job)
			report.Since = append(report.Since, f.Since)
			report.Causes = append(report.Causes, db.Text(f.Err.Error(), maxCauseBytes))
		}
		if len(report.Jobs) == 0 && !mayHaveRows {
			return nil
		}
		err := s.queries.ReplaceFailingJobs(ctx, report)
		mayHaveRows = err != nil || len(report.Jobs) > 0
		return err
	})
}
