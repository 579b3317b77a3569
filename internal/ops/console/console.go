// Package console serves the operator's web pages under /console. They are rendered on the server, and load nothing
// from other sites. The only script is the one that refreshes the overview.
package console

import (
	"context"
	"embed"
	"net/http"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/ops/people"
	"github.com/pawl/pawl/internal/ops/revenue"
	"github.com/pawl/pawl/internal/ops/status"
	"github.com/pawl/pawl/internal/platform/deadletter"
	"github.com/pawl/pawl/internal/platform/stream"
	"github.com/pawl/pawl/internal/stripe/duplicates"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/internal/stripe/stripesync"
	"github.com/pawl/pawl/internal/stripe/subscriptions"
)

// Path is where the console is served.
const Path = "/console"

const (
	pageTimeout = 10 * time.Second
	// longTimeout is for an export, and for an action, which may call Stripe. The listener allows a little more.
	longTimeout   = 80 * time.Second
	pageSize      = 100
	contentPolicy = "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

//go:embed pages static
var files embed.FS

// Config configures a Console.
type Config struct {
	IsAdminToken, IsViewerToken func(string) bool
	Pool                        *pgxpool.Pool
	Retrier                     deadletter.Retrier
	Status                      *status.Reader
	Revenue                     *revenue.Reader
	Streams                     []*stream.Stream
	// Metrics are this process's, from which its refusals are read.
	Metrics prometheus.Gatherer
	Version string
	// Stripe is nil without an API key.
	Stripe *Stripe
}

// Stripe holds what the actions that call Stripe need.
type Stripe struct {
	Client   *stripeapi.Client
	Syncer   *stripesync.Syncer
	Resolver *duplicates.Resolver
	Changer  *subscriptions.Changer
}

// A Console is an http.Handler for Path and all below it. Its charts stay empty unless Run is running.
type Console struct {
	config  Config
	queries *db.Queries
	history history
	counter people.Counter
	routes  http.Handler
}

// New returns a Console.
func New(config Config) *Console {
	c := &Console{config: config, queries: db.New(config.Pool)}
	mux := http.NewServeMux()
	for path, build := range map[string]func(*http.Request) (view, error){
		"": c.overview, "/search": c.search, "/people": c.people, "/findings": c.findings, "/record": c.records,
		"/business": c.business, "/ending": c.ending, "/dead-letters": c.deadLetters, "/dead-letters/{id}": c.deadLetter,
		"/": func(*http.Request) (view, error) { return view{}, errNoSuchPage },
	} {
		mux.Handle("GET "+Path+path, c.page(pageTimeout, build))
	}
	// The search box posts, which keeps names and emails out of the access logs of proxies.
	mux.Handle("POST "+Path+"/search", c.page(pageTimeout, c.search))
	mux.Handle("GET "+Path+"/{$}", http.RedirectHandler(Path, http.StatusFound))
	mux.HandleFunc("GET "+Path+"/people.csv", c.exportPeople)
	mux.Handle("GET "+Path+"/static/{file}", http.StripPrefix(Path, http.FileServerFS(files)))
	mux.Handle("GET "+Path+"/actions/{name}", c.page(longTimeout, c.act))
	mux.Handle("POST "+Path+"/actions/{name}", c.page(longTimeout, c.act))
	// A browser adds the Basic password to a form that any other site submits, so cross-origin posts must be
	// refused.
	c.routes = http.NewCrossOriginProtection().Handler(mux)
	return c
}

// Off answers in the console's place when there is no token for it.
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
	admin := c.config.IsAdminToken(token(r))
	if !admin && !c.config.IsViewerToken(token(r)) {
		w.Header().Set("WWW-Authenticate", `Basic realm="Pawl", charset="UTF-8"`)
		http.Error(w, "Sign in with your name, and the admin token or the viewer token as the password.", http.StatusUnauthorized)
		return
	}
	c.routes.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), mayActKey{}, admin)))
}

type mayActKey struct{}

// mayAct reports whether the request came with the admin token.
func mayAct(r *http.Request) bool { return r.Context().Value(mayActKey{}) == true }

func token(r *http.Request) string {
	_, given, isBasic := r.BasicAuth()
	if scheme, rest, _ := strings.Cut(r.Header.Get("Authorization"), " "); !isBasic && strings.EqualFold(scheme, "Bearer") {
		given = rest
	}
	return strings.TrimSpace(given)
}
