package service

import (
	"context"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/http/pprof"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/rs/zerolog"

	"github.com/pawl/pawl/internal/platform/auth"
	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/internal/platform/router"
)

const (
	headerTimeout  = 5 * time.Second
	readTimeout    = 15 * time.Second
	writeTimeout   = 90 * time.Second
	idleTimeout    = 2 * time.Minute
	maxHeaderBytes = 32 << 10
	// drainTimeout is how long requests under way get to finish at a shutdown.
	drainTimeout = 10 * time.Second
	readyTimeout = 2 * time.Second
)

type listener struct {
	net.Listener
	mux     *http.ServeMux
	leaving *atomic.Bool
}

func (s *Service) openListeners(context.Context) (err error) {
	s.guard, err = auth.New(s.serving, s.config.Auth)
	if err != nil {
		return err
	}
	hasToken := len(s.config.Auth.APITokens) > 0 || s.config.Auth.AdminToken != ""
	if s.config.Roles.API && !hasToken {
		s.log.Warn().Msg("neither --api-token nor --admin-token is set, so no server can call the API")
	}
	s.router = router.New(s.guard, s.config.CORSOrigins, s.registry)
	s.public, err = s.listen("--listen", s.config.Listen)
	if err != nil {
		return err
	}
	s.private, err = s.listen("--private-listen", s.config.PrivateListen)
	if err != nil {
		return err
	}
	s.private.mux.Handle("/v1/", s.router)
	metrics := prometheus.Gatherers{s.registry, prometheus.GathererFunc(s.gatherFromDatabase)}
	s.private.mux.Handle("GET /metrics", promhttp.HandlerFor(metrics, promhttp.HandlerOpts{MaxRequestsInFlight: 8}))
	// Anyone who reaches this listener may wake Pawl. That shows and changes nothing.
	s.private.mux.Handle("POST "+wakePath, s.stirring(probe(func(context.Context) error { return nil })))
	s.private.mux.Handle("GET /debug/pprof/{profile}", s.guard.Require(auth.Operator, profile))
	if s.config.PublicAPI {
		s.public.mux.Handle("/v1/", s.router)
	}
	return nil
}

func (s *Service) listen(flag, address string) (*listener, error) {
	socket, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	s.onClose(func() { _ = socket.Close() }) // Serving closes it too.
	l := &listener{Listener: socket, mux: router.NewMux(), leaving: &s.leaving}
	l.mux.Handle("GET /healthz", probe(func(context.Context) error { return nil }))
	l.mux.Handle("GET /readyz", probe(s.ready))
	return l, nil
}

func profile(w http.ResponseWriter, r *http.Request) error {
	if r.PathValue("profile") == "profile" {
		pprof.Profile(w, r)
	} else {
		pprof.Index(w, r)
	}
	return nil
}

func probe(check func(context.Context) error) httpjson.Func {
	return func(w http.ResponseWriter, r *http.Request) error {
		if err := check(r.Context()); err != nil {
			return err
		}
		return httpjson.JSON(w, http.StatusOK, struct {
			Status string `json:"status"`
		}{"ok"})
	}
}

// ready leaves the database out for an ingress: taking it out of service would turn an outage into missed events.
func (s *Service) ready(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, readyTimeout)
	defer cancel()
	roles := s.config.Roles
	needsStream := roles.Ingress || roles.Consumers
	needsDatabase := !roles.Ingress && !s.asleep()
	switch {
	case s.leaving.Load():
		return httpjson.Unavailable("Pawl is shutting down")
	case needsStream && !s.stripeStream.Ready():
		return httpjson.Unavailable("NATS does not answer")
	case roles.Ingress && s.stripeStream.WriteErr() != nil:
		return httpjson.Unavailable("NATS cannot store events; its disk may be full")
	case needsDatabase && !s.databaseAnswers(ctx):
		return router.ErrDatabaseDown
	}
	return nil
}

func (s *Service) databaseAnswers(ctx context.Context) bool {
	return s.prepared.Load() && s.pool.Ping(ctx) == nil
}

func (l *listener) url() string {
	address := *l.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	return "http://" + address.String()
}

// ServeHTTP has clients give up their connections during the drain. One that the server closed could be carrying a request.
func (l *listener) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if l.leaving.Load() {
		w.Header().Set("Connection", "close")
	}
	l.mux.ServeHTTP(w, r)
}

func (l *listener) serve(ctx context.Context) error {
	server := &http.Server{
		Handler:           l,
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       readTimeout,
		WriteTimeout:      writeTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeaderBytes,
		ErrorLog:          log.New(zerolog.Ctx(ctx), "", 0),
		BaseContext:       func(net.Listener) context.Context { return context.WithoutCancel(ctx) },
	}
	ended := make(chan error, 1)
	go func() { ended <- server.Serve(l) }()
	select {
	case err := <-ended:
		return fmt.Errorf("serve %s: %w", l.Addr(), err)
	case <-ctx.Done():
	}
	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	if err := server.Shutdown(draining); err != nil {
		return server.Close()
	}
	return nil
}
