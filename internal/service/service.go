// Package service joins Pawl's parts into one running process. Open builds them from a Config, with
// one wire function for each role, and Run starts the listeners and the background jobs.
// A process starts even while PostgreSQL is down, because the ingress can store events without it.
package service

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/rs/zerolog"

	"github.com/pawl/pawl/consumers"
	"github.com/pawl/pawl/consumers/billing"
	"github.com/pawl/pawl/internal/app/notify"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/ops/status"
	"github.com/pawl/pawl/internal/platform/auth"
	"github.com/pawl/pawl/internal/platform/broker"
	"github.com/pawl/pawl/internal/platform/loss"
	"github.com/pawl/pawl/internal/platform/periodic"
	"github.com/pawl/pawl/internal/platform/router"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
)

// A Service is one Pawl process.
type Service struct {
	config   Config
	log      zerolog.Logger
	registry *prometheus.Registry
	// databaseMetrics holds the metrics that are read from the database at each scrape.
	databaseMetrics *prometheus.Registry
	monitor         *periodic.Monitor
	// instance tells this process from the others that use the database.
	instance string

	// accepted is set once Open has found nothing to refuse.
	accepted bool
	// leaving is set when the drain begins.
	leaving atomic.Bool
	// serving ends when the listeners close.
	serving         context.Context
	stopServing     context.CancelFunc
	public, private *listener
	guard           *auth.Guard
	router          *router.Router

	broker                    *broker.Broker
	stripeStream, tasksStream *pipe
	losses                    *loss.Outbox
	runners                   []*consumers.Runner

	// These are nil in a process that is only an ingress.
	pools   db.Pools
	pool    *pgxpool.Pool
	queries *db.Queries
	writer  *billing.Writer
	status  *status.Reader
	sender  *notify.Sender
	// stripe is also nil without an API key.
	stripe *stripeapi.Client
	// prepared is set once the database has this version's schema and the given policy.
	prepared atomic.Bool

	agenda agenda
	sleep  sleep

	streamJobs, databaseJobs []func(context.Context) error
	closers                  []func()
}

// Open does all that can fail on a bad setting: it binds the ports, connects,
// and migrates. It does not wait for a database that is down. Run must follow.
func Open(ctx context.Context, config Config) (_ *Service, err error) {
	if err := config.check(); err != nil {
		return nil, err
	}
	s := &Service{
		config:          config,
		log:             config.Log,
		registry:        prometheus.NewRegistry(),
		databaseMetrics: prometheus.NewRegistry(),
		agenda:          agenda{starters: map[work]func(){}},
	}
	ctx, s.monitor = periodic.Watch(s.log.WithContext(ctx), s.registry)
	s.serving, s.stopServing = context.WithCancel(context.WithoutCancel(ctx))
	s.onClose(s.stopServing)
	defer func() {
		if err != nil {
			s.close()
		}
	}()
	buildInfo := prometheus.NewGauge(prometheus.GaugeOpts{
		Name:        "pawl_build_info",
		Help:        "Always 1. The label has the version.",
		ConstLabels: prometheus.Labels{"version": config.Version},
	})
	buildInfo.Set(1)
	s.registry.MustRegister(buildInfo, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))

	// The database comes last, so that a start that fails on another setting has not touched it.
	for _, step := range []func(context.Context) error{
		s.openListeners,
		s.openStreams,
		s.openDatabase,
		s.wireIngress,
		s.wireConsumers,
		s.wireAPI,
		s.wireSleep,
		s.prepareUnlessDown,
	} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	s.accepted = true
	return s, nil
}

// Run serves until ctx ends, and then drains: proxies get time to turn away, requests under way are answered,
// the backlog gets a few seconds to be applied, and the log says how many events are left.
func (s *Service) Run(ctx context.Context) error {
	defer s.close()
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var failure error
	var first sync.Once
	start := func(jobs ...func(context.Context) error) (stop func()) {
		ctx, cancel := context.WithCancel(context.WithoutCancel(s.serving))
		var running sync.WaitGroup
		for _, job := range jobs {
			running.Go(func() {
				err := surviving(ctx, job)
				if err != nil && ctx.Err() == nil {
					first.Do(func() { failure = err })
					fail(err)
				}
			})
		}
		return func() {
			cancel()
			running.Wait()
		}
	}

	stopStreams := start(s.streamJobs...)
	var stopDatabaseJobs func()
	startDatabaseJobs := func() { stopDatabaseJobs = start(s.afterPreparing(s.databaseJobs)...) }
	startDatabaseJobs()
	stopListeners := start(s.public.serve, s.private.serve)
	s.log.Info().Str("version", s.config.Version).Str("public", s.PublicURL()).Str("private", s.PrivateURL()).Msg("Pawl is running")

	if s.config.SleepAfter > 0 {
		s.sleepWhenIdle(ctx, func() { stopDatabaseJobs() }, startDatabaseJobs)
	}
	<-ctx.Done()
	s.log.Info().Msg("draining")
	s.leaving.Store(true)
	time.Sleep(s.config.DrainDelay)
	s.stopServing()
	stopListeners()
	ending := context.WithoutCancel(s.serving)
	s.drainBacklog(ending)
	stopDatabaseJobs()
	s.eachRunner(func(r *consumers.Runner) { r.LogBacklog(ending) })
	stopStreams()
	if err := s.flushLosses(ending); err != nil {
		s.log.Warn().Err(err).Msg("stopping before a loss of events was recorded in the database")
	}
	s.log.Info().Msg("stopped")
	return failure
}

// PublicURL returns where the webhook is served.
func (s *Service) PublicURL() string { return s.public.url() }

// PrivateURL returns where the API, the metrics and the console are served.
func (s *Service) PrivateURL() string { return s.private.url() }

// ProducerURL returns where task producers reach the embedded NATS server, if they can.
func (s *Service) ProducerURL() string { return s.broker.ProducerURL() }

// Partitions returns how many partitions the Stripe stream had at the start.
func (s *Service) Partitions() int { return s.stripeStream.partitions }

// EmbeddedSubjects returns how many subscriptions and users have events on the streams, if this process holds those.
func (s *Service) EmbeddedSubjects() (subjects int64) {
	for _, p := range []*pipe{s.stripeStream, s.tasksStream} {
		if info := p.Last(); info != nil && s.broker.Embedded() {
			subjects += int64(info.State.NumSubjects)
		}
	}
	return subjects
}

// Routes lists the routes under /v1.
func (s *Service) Routes() []string { return s.router.Patterns() }

func (s *Service) onClose(closer func()) { s.closers = append(s.closers, closer) }

func (s *Service) close() {
	for _, closer := range slices.Backward(s.closers) {
		closer()
	}
}
