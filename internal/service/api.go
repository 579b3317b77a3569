package service

import (
	"context"
	"net/http"

	"github.com/pawl/pawl/consumers/tasks"
	"github.com/pawl/pawl/ingress"
	"github.com/pawl/pawl/internal/app/api"
	"github.com/pawl/pawl/internal/app/billingpage"
	"github.com/pawl/pawl/internal/billing/changes"
	"github.com/pawl/pawl/internal/ops/console"
	"github.com/pawl/pawl/internal/ops/revenue"
	"github.com/pawl/pawl/internal/platform/auth"
	"github.com/pawl/pawl/internal/platform/deadletter"
	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/internal/platform/router"
	"github.com/pawl/pawl/internal/platform/stream"
	"github.com/pawl/pawl/internal/stripe/checkout"
	"github.com/pawl/pawl/internal/stripe/duplicates"
	"github.com/pawl/pawl/internal/stripe/stripesync"
	"github.com/pawl/pawl/internal/stripe/subscriptions"
)

// wireIngress adds the routes that take events in. They need no database.
func (s *Service) wireIngress(context.Context) error {
	roles := s.config.Roles
	// The API takes task events too, so that an application needs only one address.
	if roles.Ingress || roles.API {
		s.router.Add(router.Route{
			Pattern: "POST /v1/tasks/events",
			Role:    auth.User,
			Timeout: httpjson.MaxWait + router.Timeout,
			Handler: ingress.NewTasks(s.serving, s.tasksStream.publisher, s.registry),
		})
	}
	if !roles.Ingress {
		return nil
	}
	webhook, err := ingress.NewStripe(ingress.StripeConfig{
		Secrets:   s.config.WebhookSecrets,
		Publisher: s.stripeStream.publisher,
		OnRefusal: s.noteRefusal,
		Registry:  s.registry,
	})
	if err != nil {
		return err
	}
	s.public.mux.Handle("POST /webhooks/stripe", webhook)
	return nil
}

// wireAPI adds the routes that use the database, and the console.
func (s *Service) wireAPI(context.Context) error {
	if !s.config.Roles.API {
		return nil
	}
	s.addDatabaseRoutes(api.BillingRoutes(s.pools, s.writer)...)
	s.addDatabaseRoutes(api.ChangesRoute(s.serving, changes.New(s.queries)))
	s.addDatabaseRoutes(api.SellingRoutes(api.SellingConfig{Pool: s.pool, Writer: s.writer, Stripe: s.stripe, Registry: s.registry})...)
	s.addDatabaseRoutes(api.UsageRoutes(s.pool)...)
	s.addDatabaseRoutes(api.TeamRoutes(s.pool, s.writer)...)
	s.addDatabaseRoutes(api.TaskRoutes(s.queries)...)
	s.addDatabaseRoutes(api.ErasureRoute(s.queries))
	s.addDatabaseRoutes(api.StatusRoute(s.status))
	s.addDatabaseRoutes(billingpage.Routes(s.pool, s.stripe)...)

	sums := revenue.NewReader(s.queries)
	s.databaseMetrics.MustRegister(sums)
	s.repeat("sum up the revenue", revenue.RenewPause, sums.Renew)

	pages := s.wireConsole(sums)
	s.private.mux.Handle(console.Path, pages)
	s.private.mux.Handle(console.Path+"/", pages)
	s.private.mux.Handle("GET /{$}", http.RedirectHandler(console.Path, http.StatusFound))
	return nil
}

// addDatabaseRoutes adds routes that answer 503 until the database is prepared, and that wake a sleeping Pawl.
func (s *Service) addDatabaseRoutes(routes ...router.Route) {
	for _, route := range routes {
		handler := route.Handler
		route.Handler = func(w http.ResponseWriter, r *http.Request) error {
			if !s.prepared.Load() {
				return router.ErrDatabaseDown
			}
			s.stir()
			defer s.stir()
			return handler(w, r)
		}
		s.router.Add(route)
	}
}

// wireConsole returns the console's pages.
func (s *Service) wireConsole(sums *revenue.Reader) http.Handler {
	if s.config.Auth.AdminToken == "" && s.config.Auth.ViewerToken == "" {
		return http.HandlerFunc(console.Off)
	}
	config := console.Config{
		IsAdminToken:  s.guard.IsAdminToken,
		IsViewerToken: s.guard.IsViewerToken,
		Pool:          s.pool,
		Status:        s.status,
		Revenue:       sums,
		Metrics:       s.registry,
		Version:       s.config.Version,
		Streams:       []*stream.Stream{s.stripeStream.Stream, s.tasksStream.Stream},
		Retrier:       deadletter.Retrier{Pool: s.pool, Stripe: s.writer.Retry, Tasks: tasks.Applier{}.Apply},
	}
	if s.stripe != nil {
		guard := checkout.New(checkout.Config{Pool: s.pool, Writer: s.writer, Stripe: s.stripe})
		config.Stripe = &console.Stripe{
			Client:   s.stripe,
			Syncer:   stripesync.New(s.pool, s.writer, s.stripe),
			Resolver: duplicates.New(s.pool, s.writer, s.stripe),
			Changer:  subscriptions.New(subscriptions.Config{Pool: s.pool, Stripe: s.stripe, Checkout: guard}),
		}
	}
	c := console.New(config)
	s.databaseJobs = append(s.databaseJobs, c.KeepCounts)
	// Not a database job, because the charts matter most while PostgreSQL is down.
	s.streamJobs = append(s.streamJobs, c.Run)
	return s.stirring(c)
}
