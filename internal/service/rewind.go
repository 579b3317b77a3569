package service

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/pawl/pawl/consumers"
	"github.com/pawl/pawl/internal/ops/journal"
	"github.com/pawl/pawl/internal/platform/periodic"
)

const (
	// journalPause is about how late Pawl notices that the database has gone back.
	journalPause    = 2 * time.Second
	lastMarkTimeout = time.Second
)

// wireJournal has this process notice when the database goes back in time, and put right what it can.
func (s *Service) wireJournal() error {
	var noticed atomic.Bool
	s.whenDue(restatements, "recover from a rewind of the database", func(ctx context.Context) error {
		return errors.Join(s.prepareAgain(ctx, &noticed), s.restate(ctx))
	})
	keeper, err := journal.New(journal.Config{
		Conn:     s.broker.Conn,
		Replicas: cmp.Or(s.config.Replicas, s.stripeStream.Last().Config.Replicas),
		Pool:     s.pool,
		OnRewind: func() {
			noticed.Store(true)
			s.agenda.starters[restatements]()
		},
	})
	if err != nil {
		return err
	}
	s.sender.BeforeSending = keeper.Cover
	s.databaseJobs = append(s.databaseJobs, func(ctx context.Context) error {
		periodic.Run(ctx, s.log, "keep the journal", journalPause, keeper.Keep)
		// This mark is later than any backup that was taken while the job ran.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastMarkTimeout)
		defer cancel()
		if err := keeper.Mark(ctx); err != nil {
			s.log.Debug().Err(err).Msg("could not end the journal with a mark")
		}
		return nil
	})
	return nil
}

// prepareAgain stores this process's plans and notice URLs, if it has noticed a rewind. The stored ones have gone back too.
func (s *Service) prepareAgain(ctx context.Context, noticed *atomic.Bool) error {
	if !noticed.Swap(false) {
		return nil
	}
	err := s.prepare(ctx)
	if err != nil {
		noticed.Store(true)
	}
	return err
}

// restate tells the application again of the users whose changes were lost.
func (s *Service) restate(ctx context.Context) error {
	waiting, err := s.queries.PageRestatements(ctx, "", 1)
	if err != nil || len(waiting) == 0 {
		return err
	}
	// The replay comes first, or the application would hear that a paying user has nothing.
	s.eachRunner(func(r *consumers.Runner) { r.Drain(ctx) })
	return s.writer.Restate(ctx)
}
