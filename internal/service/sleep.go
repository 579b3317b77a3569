package service

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/schema"
)

// With --sleep-when-idle, Pawl lets a database that scales to zero do so. Once nothing has happened for a
// while, it stops its database jobs, notes when work is next due, and closes its connections. The
// listeners and the embedded stream go on. Whatever then needs the jobs starts them again, as at a start.
// Requests never wait for that: they connect by themselves.
const (
	// IdleTime is how long nothing must happen before Pawl sleeps. It is longer than a notice's request may take.
	IdleTime = 30 * time.Second
	// longestSleep is how late Pawl learns of a change whose command could not wake it.
	longestSleep = time.Hour
	// watchPause is how often Pawl looks at the time, and at what it last heard of the streams.
	watchPause      = time.Second
	bedtimeTimeout  = 10 * time.Second
	wakePath        = "/wake"
	sleepLeaseSlack = time.Minute
)

type sleep struct {
	// stirred holds a token if something has happened since the last look.
	stirred chan struct{}
	// metrics is set while Pawl sleeps, to the last that it read from the database.
	metrics atomic.Pointer[[]*dto.MetricFamily]
}

func (s *Service) asleep() bool { return s.sleep.metrics.Load() != nil }

// stir wakes Pawl, or keeps it awake.
func (s *Service) stir() {
	select {
	case s.sleep.stirred <- struct{}{}:
	default:
	}
}

// stirring has a handler's requests wake Pawl. They also do as they end, for the work that they may have left.
func (s *Service) stirring(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.stir()
		defer s.stir()
		next.ServeHTTP(w, r)
	})
}

// gatherFromDatabase gathers the metrics that are read from the database. While Pawl sleeps, none of them changes.
func (s *Service) gatherFromDatabase() ([]*dto.MetricFamily, error) {
	if last := s.sleep.metrics.Load(); last != nil {
		return *last, nil
	}
	return s.databaseMetrics.Gather()
}

func (s *Service) wireSleep(context.Context) error {
	s.registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "pawl_asleep", Help: "With --sleep-when-idle, whether this process has let the database go.",
	}, func() float64 {
		if s.asleep() {
			return 1
		}
		return 0
	}))
	if s.config.SleepAfter == 0 {
		return nil
	}
	s.sleep.stirred = make(chan struct{}, 1)
	// Pawl listens to the streams' subjects, and not to its ingress, because producers also publish to NATS directly.
	for _, kind := range []schema.Stream{schema.StreamStripe, schema.StreamTasks} {
		if _, err := s.broker.Conn.Subscribe("pawl."+string(kind)+".*", func(*nats.Msg) { s.stir() }); err != nil {
			return fmt.Errorf("listen for %s events: %w", kind, err)
		}
	}
	return nil
}

// sleepWhenIdle stops and starts the database jobs until ctx ends. They run when it is called, and when it returns.
func (s *Service) sleepWhenIdle(ctx context.Context, stopJobs, startJobs func()) {
	for s.awaitIdle(ctx) == nil {
		stopJobs()
		until, err := s.fallAsleep(ctx)
		if err != nil {
			s.log.Warn().Err(err).Msg("could not go to sleep")
		} else {
			s.log.Info().Time("until", until).Msg("asleep")
			s.staysQuiet(ctx, until)
			s.sleep.metrics.Store(nil)
			s.log.Info().Msg("awake")
		}
		startJobs()
	}
}

// awaitIdle returns once nothing has happened for the idle time, and every event is applied.
func (s *Service) awaitIdle(ctx context.Context) error {
	for ctx.Err() == nil {
		quiet := s.staysQuiet(ctx, time.Now().Add(s.config.SleepAfter))
		if !quiet {
			continue
		}
		now := s.status.Read(ctx)
		known := now.DatabaseErr == nil && now.NATSErr == nil
		if known && now.Pending == 0 {
			break
		}
	}
	return ctx.Err()
}

// staysQuiet waits until the given time, and reports true. It gives up as soon as Pawl has something to do.
func (s *Service) staysQuiet(ctx context.Context, until time.Time) bool {
	for {
		select {
		case <-ctx.Done():
			return false
		case <-s.sleep.stirred:
			return false
		case <-time.After(min(watchPause, time.Until(until))): // One long timer would stand still while a host is suspended.
		}
		if s.isBusy() {
			return false
		}
		if !time.Now().Before(until) {
			return true
		}
	}
}

// isBusy reports whether a job is at work, or the database or a stream needs looking after. It sends no request.
func (s *Service) isBusy() bool {
	for _, p := range []*pipe{s.stripeStream, s.tasksStream} {
		if !p.Ready() || p.WriteErr() != nil {
			return true
		}
	}
	return s.agenda.running.Load() > 0 || !s.prepared.Load()
}

// fallAsleep lets the database go, and returns when to wake.
func (s *Service) fallAsleep(ctx context.Context) (until time.Time, _ error) {
	ctx, cancel := context.WithTimeout(ctx, bedtimeTimeout)
	defer cancel()
	stripe := s.stripeStream.Last()
	tasks := s.tasksStream.Last()
	if stripe == nil || tasks == nil {
		return until, errors.New("the streams do not answer")
	}
	// The mark comes before the agenda. A command that commits in between then either sees the mark or is seen.
	if err := s.queries.MarkAsleep(ctx, db.MarkAsleepParams{
		StreamIds: []string{stripe.ID, tasks.ID},
		Instance:  s.instance,
		WakeURL:   s.wakeURL(),
		Seconds:   int32((longestSleep + sleepLeaseSlack).Seconds()),
	}); err != nil {
		return until, err
	}
	next, err := s.startDueWork(ctx)
	if err != nil {
		return until, err
	}
	// Round drops the monotonic reading, which stands still while a host is suspended.
	until = time.Now().Add(next).Round(0)
	metrics, err := s.databaseMetrics.Gather()
	if err != nil {
		return until, err
	}
	s.sleep.metrics.Store(&metrics)
	s.pools.Reset()
	return until, nil
}

// wakeURL names the host if the private listener takes calls from other hosts, since commands may run there.
func (s *Service) wakeURL() string {
	address := s.private.Addr().(*net.TCPAddr)
	if host, err := os.Hostname(); err == nil && address.IP.IsUnspecified() {
		return "http://" + net.JoinHostPort(host, strconv.Itoa(address.Port)) + wakePath
	}
	return s.private.url() + wakePath
}
