package service

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/platform/periodic"
)

const (
	// agendaPause is about how late background work starts: a passed deadline, a notice's retry, or what a command has asked for.
	agendaPause = 750 * time.Millisecond
	// workPause is the least time between two runs of a job.
	workPause = 500 * time.Millisecond
)

// A work is a kind of background work, as the query ListAgenda names it.
type work string

const (
	deadlines       work = "deadlines"
	recomputation   work = "recomputation"
	restatements    work = "restatements"
	heldRows        work = "held_rows"
	erasures        work = "erasures"
	seatChecks      work = "seat_checks"
	fetches         work = "fetches"
	catchUp         work = "catch_up"
	reconciliation  work = "reconciliation"
	overdueInvoices work = "overdue_invoices"
	usageAlerts     work = "usage_alerts"
	usageReports    work = "usage_reports"
	awaitedMeters   work = "awaited_meters"
	dueNotices      work = "notices"
)

// An agenda polls the database on behalf of all background jobs, with one query, and starts those whose work is due.
type agenda struct {
	params db.ListAgendaParams
	// starters has an entry for each work that this process does. None of them waits.
	starters map[work]func()
	// running counts the jobs that are at work.
	running atomic.Int32
}

// read runs the query. That reads every job's table, so one that is locked or broken stops it. The
// jobs that do not use that table must go on, so all are started while it waits, and if it fails.
func (a *agenda) read(ctx context.Context, q *db.Queries) ([]db.ListAgendaRow, error) {
	waiting, answered := context.WithCancel(ctx)
	defer answered()
	go func() {
		for periodic.Sleep(waiting, agendaPause) == nil {
			a.startAll()
		}
	}()
	rows, err := q.ListAgenda(ctx, a.params)
	if err != nil {
		a.startAll()
	}
	return rows, err
}

func (a *agenda) startAll() {
	for _, start := range a.starters {
		start()
	}
}

// whenDue adds a job that runs whenever its work is due. Its name completes "could not".
func (s *Service) whenDue(w work, job string, once func(context.Context) error) {
	due := make(chan struct{}, 1)
	start := func() {
		select {
		case due <- struct{}{}:
		default:
		}
	}
	s.agenda.starters[w] = start
	failing := false // A job that failed goes again in any case, or it would be listed as failing for good.
	s.repeat(job, workPause, func(ctx context.Context) error {
		if !failing {
			select {
			case <-due:
			case <-ctx.Done():
				return nil
			}
		}
		s.agenda.running.Add(1)
		defer s.agenda.running.Add(-1)
		failing = true // for a panic
		err := once(ctx)
		failing = err != nil
		return err
	})
}

// startDueWork starts the jobs whose work is due, and returns how long it is until any is, up to longestSleep.
func (s *Service) startDueWork(ctx context.Context) (next time.Duration, err error) {
	rows, err := s.agenda.read(ctx, s.queries)
	if err != nil {
		return 0, err
	}
	seconds := longestSleep.Seconds()
	for _, row := range rows {
		start := s.agenda.starters[work(row.Work)]
		if start == nil {
			continue
		}
		seconds = min(seconds, row.Seconds)
		if row.Seconds == 0 {
			start()
		}
	}
	return time.Duration(seconds * float64(time.Second)), nil
}

// followAgenda starts the work that is due, which also keeps Pawl awake.
func (s *Service) followAgenda(ctx context.Context) error {
	next, err := s.startDueWork(ctx)
	if next == 0 {
		s.stir()
	}
	return err
}
