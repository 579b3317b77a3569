package service

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/pawl/pawl/consumers/billing"
	"github.com/pawl/pawl/internal/app/notify"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/ops/status"
	"github.com/pawl/pawl/internal/platform/periodic"
	"github.com/pawl/pawl/internal/stripe/overage"
	"github.com/pawl/pawl/internal/stripe/stripeaccount"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/internal/stripe/stripesync"
)

const (
	preparePause = 500 * time.Millisecond
	// jobStatementLimit is how long a background job waits for PostgreSQL to answer.
	jobStatementLimit = 30 * time.Second
	// recomputeAtStart lets a small installation answer by its new plans from the first request.
	recomputeAtStart = 2 * time.Second
)

func (s *Service) openDatabase(ctx context.Context) (err error) {
	if !s.config.usesDatabase() {
		s.registry.MustRegister(status.WithoutDatabase(s.stripeStream.Stream, s.tasksStream.Stream))
		return nil
	}
	s.pools, err = db.OpenPools(context.WithoutCancel(ctx), s.config.DatabaseURL, s.config.Connections)
	if err != nil {
		return fmt.Errorf("--database-url: %w", err)
	}
	s.onClose(func() { db.Close(s.pools.Main, s.pools.Reads) })
	s.pool = s.pools.Main
	s.queries = db.New(s.pool)

	s.sender, err = notify.New(s.config.Notify, s.pool, s.registry)
	if err != nil {
		return err
	}
	s.writer = billing.New(billing.Config{Pool: s.pool, Sender: s.sender, CanFetch: s.config.StripeKey != "", Registry: s.registry})
	s.status = status.NewReader(s.queries, s.stripeStream.Stream, s.tasksStream.Stream)
	s.status.Unrecorded = s.losses
	s.databaseMetrics.MustRegister(s.status, notify.Gauge(s.queries), overage.Gauge(s.queries), stripesync.Gauges{Queries: s.queries})
	s.reportFailingJobs()
	return s.connectStripe()
}

func (s *Service) connectStripe() (err error) {
	key := s.config.StripeKey
	if key == "" {
		return nil
	}
	// The stored mode may be out of reach now. Migrate checks the key against it.
	livemode := stripeapi.IsLiveKey(key)
	if given := s.config.Policy.Livemode; given != nil {
		livemode = *given
	}
	config := stripeapi.Config{Key: key, URL: s.config.StripeURL, Livemode: livemode, Registry: s.registry, Clock: s.config.StripeClock}
	s.stripe, err = stripeaccount.Connect(s.queries, config, s.config.StripeAccount)
	if err != nil {
		return fmt.Errorf("--stripe-api-key: %w", err)
	}
	s.onClose(s.stripe.Close)
	return nil
}

// prepareUnlessDown lets the process start in an outage, since the ingress can store events meanwhile.
func (s *Service) prepareUnlessDown(ctx context.Context) error {
	if s.pool == nil {
		return nil
	}
	err := s.prepare(ctx)
	if db.IsUnavailable(err) && ctx.Err() == nil {
		return nil
	}
	return err
}

func (s *Service) prepare(ctx context.Context) error {
	applied, err := Migrate(ctx, s.pool, s.config)
	if err != nil {
		return err
	}
	if applied > 0 {
		s.log.Info().Int("migrations", applied).Msg("migrated the database")
	}
	if err := s.sender.StoreURLs(ctx, s.log); err != nil {
		return err
	}
	clock, _ := s.queries.GetSandboxClock(ctx) // An error only costs the warning.
	if clock.SecondsAhead != 0 && s.config.StripeClock == nil {
		s.log.Warn().Time("clock", clock.Now).Msg("a sandbox has moved this database's clock; to put it back, run `pawl sim reset` under `pawl dev --simulate`")
	}
	briefly, cancel := context.WithTimeout(ctx, recomputeAtStart)
	defer cancel()
	_ = s.writer.Recompute(briefly) // The consumers carry on with it, and report its errors.
	s.prepared.Store(true)
	return nil
}

// afterPreparing holds jobs back until the database is prepared. If it refuses, they fail.
func (s *Service) afterPreparing(jobs []func(context.Context) error) (held []func(context.Context) error) {
	if s.pool == nil {
		return nil
	}
	var once sync.Once
	var refusal error
	await := func(ctx context.Context) error {
		once.Do(func() { refusal = s.prepareWhenUp(ctx) })
		return cmp.Or(refusal, ctx.Err())
	}
	for _, job := range jobs {
		held = append(held, func(ctx context.Context) error {
			if err := await(ctx); err != nil {
				return err
			}
			return job(db.WithStatementLimit(ctx, jobStatementLimit))
		})
	}
	return append(held, await)
}

func (s *Service) prepareWhenUp(ctx context.Context) (refusal error) {
	ctx, done := context.WithCancel(ctx)
	defer done()
	periodic.Run(ctx, s.log, "reach PostgreSQL", preparePause, func(ctx context.Context) (err error) {
		if !s.prepared.Load() {
			err = s.prepare(ctx)
			if err == nil {
				s.log.Info().Msg("reached PostgreSQL")
			}
		}
		if !db.IsUnavailable(err) {
			refusal = err
			done()
		}
		return err
	})
	return refusal
}
