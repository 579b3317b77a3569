package service

import (
	"context"
	"net/http"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/pawl/pawl/consumers/tasks"
	"github.com/pawl/pawl/internal/ops/console"
	"github.com/pawl/pawl/internal/ops/erasure"
	"github.com/pawl/pawl/internal/ops/retention"
	"github.com/pawl/pawl/internal/platform/deadletter"
	"github.com/pawl/pawl/internal/platform/stream"
	"github.com/pawl/pawl/internal/stripe/checkout"
	"github.com/pawl/pawl/internal/stripe/duplicates"
	"github.com/pawl/pawl/internal/stripe/stripesync"
)

const (
	prunePause = 10 * time.Minute
	// erasureLogPause is about how long a promoted standby goes without the erasures that it missed.
	erasureLogPause = 5 * time.Second
)

func (s *Service) wireOperations(context.Context) error {
	if s.config.Roles.Consumers {
		js, err := jetstream.New(s.broker.Conn)
		if err != nil {
			return err
		}
		eraser := erasure.Eraser{Pool: s.pool, Writer: s.writer, Stripe: s.stripeStream.Stream, Tasks: s.tasksStream.Stream, JetStream: js}
		eraser.Checkout = checkout.New(checkout.Config{Pool: s.pool, Writer: s.writer, Stripe: s.stripe})
		s.whenDue(erasures, "erase a user", eraser.Work)
		s.repeat("follow the log of erasures", erasureLogPause, eraser.FollowLog)
		s.repeat("prune what has expired", min(prunePause, max(s.config.Retention, time.Second)), retention.New(s.queries, s.config.Retention, s.registry).Prune)
	}
	if s.config.Roles.API {
		s.wireConsole()
	}
	return nil
}

func (s *Service) wireConsole() {
	var pages http.Handler = http.HandlerFunc(console.Off)
	if s.config.Auth.AdminToken != "" || s.config.Auth.ViewerToken != "" {
		config := console.Config{
			IsAdminToken: s.guard.IsAdminToken, IsViewerToken: s.guard.IsViewerToken,
			Pool: s.pool, Status: s.status, Metrics: s.registry, Version: s.config.Version,
			Streams: []*stream.Stream{s.stripeStream.Stream, s.tasksStream.Stream},
			Retrier: deadletter.Retrier{Pool: s.pool, Stripe: s.writer.Retry, Tasks: tasks.Applier{}.Apply},
		}
		if s.stripe != nil {
			config.Syncer, config.Resolver = stripesync.New(s.pool, s.writer, s.stripe), duplicates.New(s.pool, s.writer, s.stripe)
		}
		c := console.New(config)
		s.databaseJobs = append(s.databaseJobs, c.KeepCounts)
		// Not a database job, because the charts matter most while PostgreSQL is down.
		pages, s.streamJobs = s.stirring(c), append(s.streamJobs, c.Run)
	}
	s.private.mux.Handle(console.Path, pages)
	s.private.mux.Handle(console.Path+"/", pages)
	s.private.mux.Handle("GET /{$}", http.RedirectHandler(console.Path, http.StatusFound))
}
