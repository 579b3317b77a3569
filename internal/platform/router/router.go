// Package router guards the routes under /v1. It authenticates each request,
// limits its time and counts it, so that a handler has only its own job to do.
package router

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/platform/auth"
	"github.com/pawl/pawl/internal/platform/httpjson"
)

// Timeout is how long a handler has, unless its Route says otherwise.
const Timeout = 10 * time.Second

// A Route is one endpoint.
type Route struct {
	// Pattern is a method and a path, as for http.ServeMux.
	Pattern string
	// Role is the least that a caller must have.
	Role    auth.Role
	Handler httpjson.Func
	// Timeout replaces the usual one.
	Timeout time.Duration
}

// A Router authenticates, bounds and counts every request to its routes.
type Router struct {
	mux      *http.ServeMux
	guard    *auth.Guard
	origins  []string
	requests *prometheus.CounterVec
	patterns []string
}

// New returns a Router without routes. Pages from the given origins, or from any with "*", may call it.
func New(guard *auth.Guard, origins []string, registry prometheus.Registerer) *Router {
	return &Router{
		mux: NewMux(), guard: guard, origins: origins,
		requests: promauto.With(registry).NewCounterVec(prometheus.CounterOpts{
			Name: "pawl_api_requests_total", Help: "Requests to the API, by route and HTTP status.",
		}, []string{"route", "code"}),
	}
}

// Add adds routes. It must not be called once requests are served.
func (router *Router) Add(routes ...Route) {
	for _, route := range routes {
		if route.Timeout == 0 {
			route.Timeout = Timeout
		}
		requests := router.requests.MustCurryWith(prometheus.Labels{"route": route.Pattern})
		requests.WithLabelValues("200")
		router.mux.Handle(route.Pattern, promhttp.InstrumentHandlerCounter(requests, router.guard.Require(route.Role, route.serve)))
		router.patterns = append(router.patterns, route.Pattern)
	}
}

// Patterns lists the routes.
func (router *Router) Patterns() []string { return router.patterns }

func (route Route) serve(w http.ResponseWriter, r *http.Request) error {
	ctx, cancel := context.WithTimeout(r.Context(), route.Timeout)
	defer cancel()
	handle := func() error { return route.Handler(w, r.WithContext(ctx)) }
	var err error
	if r.Method == http.MethodGet { // Only a read is safe to repeat.
		err = db.WhileBusy(ctx, handle)
	} else {
		err = handle()
	}
	if _, meant := errors.AsType[*httpjson.Problem](err); err != nil && !meant && (db.IsOutage(err) || ctx.Err() != nil) {
		return ErrDatabaseDown
	}
	return err
}

// ErrDatabaseDown is the answer while PostgreSQL cannot be used.
var ErrDatabaseDown = httpjson.Unavailable("PostgreSQL does not answer; try again")

// ServeHTTP implements http.Handler.
func (router *Router) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if len(router.origins) > 0 {
		w.Header().Add("Vary", "Origin")
	}
	if origin := r.Header.Get("Origin"); origin != "" && (slices.Contains(router.origins, origin) || slices.Contains(router.origins, "*")) {
		w.Header().Set("Access-Control-Allow-Origin", origin)
		w.Header().Set("Access-Control-Expose-Headers", "ETag")
		if r.Method == http.MethodOptions {
			w.Header().Set("Access-Control-Allow-Methods", strings.Join(methods, ", "))
			w.Header().Set("Access-Control-Allow-Headers", "Authorization, Content-Type, If-None-Match, Prefer")
			w.Header().Set("Access-Control-Max-Age", "7200")
			w.WriteHeader(http.StatusNoContent)
			return
		}
	}
	router.mux.ServeHTTP(w, r)
}

var methods = []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete}

// NewMux returns a mux that answers an unknown path or method with a problem document.
func NewMux() *http.ServeMux {
	const anything = "/"
	mux := http.NewServeMux()
	mux.Handle(anything, httpjson.Func(func(w http.ResponseWriter, r *http.Request) error {
		allowed := strings.Join(slices.DeleteFunc(slices.Clone(methods), func(method string) bool {
			_, pattern := mux.Handler(&http.Request{Method: method, URL: r.URL, Host: r.Host})
			return pattern == anything
		}), ", ")
		if allowed == "" {
			return httpjson.NotFound("this listener has no such route; Pawl has two, at --listen and --private-listen")
		}
		w.Header().Set("Allow", allowed)
		return httpjson.Errorf(http.StatusMethodNotAllowed, "method_not_allowed", "this route takes %s", allowed)
	}))
	return mux
}
