// Package console serves the operator's web pages under /console. They are rendered on the server, run no script,
// and load nothing from other sites.
package console

import (
	"context"
	"embed"
	"net/http"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/pawl/pawl/internal/ops/status"
	"github.com/pawl/pawl/internal/platform/db"
	"github.com/pawl/pawl/internal/platform/deadletter"
	"github.com/pawl/pawl/internal/platform/stream"
)

// Path is where the console is served.
const Path = "/console"

const (
	pageTimeout   = 10 * time.Second
	pageSize      = 100
	contentPolicy = "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

//go:embed pages static
var files embed.FS

// Config configures a Console.
type Config struct {
	IsAdminToken func(string) bool
	Pool         *pgxpool.Pool
	Retrier      deadletter.Retrier
	Status       *status.Reader
	Streams      []*stream.Stream
	// Metrics are this process's, from which its refusals are read.
	Metrics prometheus.Gatherer
	Version string
}

// A Console is an http.Handler for Path and all below it. Its charts stay empty unless Run is running.
type Console struct {
	config  Config
	queries *db.Queries
	history history
	routes  http.Handler
}

// New returns a Console.
func New(config Config) *Console {
	c := &Console{config: config, queries: db.New(config.Pool)}
	mux := http.NewServeMux()
	mux.Handle("GET "+Path, c.page(c.overview))
	mux.Handle("GET "+Path+"/{$}", http.RedirectHandler(Path, http.StatusFound))
	mux.Handle("GET "+Path+"/search", c.page(c.search))
	mux.Handle("GET "+Path+"/findings", c.page(c.findings))
	mux.Handle("GET "+Path+"/dead-letters", c.page(c.deadLetters))
	mux.Handle("POST "+Path+"/dead-letters", c.page(c.retry))
	mux.Handle("GET "+Path+"/dead-letters/{id}", c.page(c.deadLetter))
	mux.Handle("GET "+Path+"/static/{file}", http.StripPrefix(Path, http.FileServerFS(files)))
	mux.Handle("GET "+Path+"/", c.page(func(*http.Request) (view, error) {
		return view{}, pageError{http.StatusNotFound, "The console has no such page."}
	}))
	// A browser adds the Basic password to a form that any other site submits, so cross-origin posts must be
	// refused.
	c.routes = http.NewCrossOriginProtection().Handler(mux)
	return c
}

// Off answers in the console's place when there is no admin token.
func Off(w http.ResponseWriter, _ *http.Request) {
	http.Error(w, "The console is off, because Pawl was started without --admin-token.", http.StatusForbidden)
}

// ServeHTTP implements http.Handler.
func (c *Console) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Security-Policy", contentPolicy)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	// With no-referrer a browser would also hide the Origin of the console's own forms.
	w.Header().Set("Referrer-Policy", "same-origin")
	if !c.config.IsAdminToken(token(r)) {
		w.Header().Set("WWW-Authenticate", `Basic realm="Pawl", charset="UTF-8"`)
		http.Error(w, "Sign in with any user name, and the admin token as the password.", http.StatusUnauthorized)
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), pageTimeout)
	defer cancel()
	c.routes.ServeHTTP(w, r.WithContext(ctx))
}

func token(r *http.Request) string {
	_, given, isBasic := r.BasicAuth()
	if scheme, rest, _ := strings.Cut(r.Header.Get("Authorization"), " "); !isBasic && strings.EqualFold(scheme, "Bearer") {
		given = rest
	}
	return strings.TrimSpace(given)
}
