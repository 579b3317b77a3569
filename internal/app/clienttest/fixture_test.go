// Package clienttest_test runs each client's story against a real Pawl. The clients are no part of
// this module, so a story runs as a program of its own, as an application would.
package clienttest_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/testkit/pawltest"
)

const clientDir = "../../../client"

const plans = `
default_plan: free
resets: {messages: month}
plans:
  pro:  {prices: [price_pro], features: [export], limits: {messages: unlimited}, per_unit: {seats: 1}}
  free: {limits: {messages: 3}}
`

// A world is a running Pawl and a simulated Stripe, for a client to be tried on.
type world struct {
	t *testing.T
	// url and memberToken stay the same across restarts.
	url         string
	memberToken string
	// others is the URL of all else that a story meets: proxies that go wrong, a buyer who pays, and an operator.
	others string

	mu   sync.Mutex
	pawl *pawltest.Pawl
	// metrics holds what each stopped Pawl had counted.
	metrics string
	// lost holds the names of the lossy proxies that have lost their one reply.
	lost sync.Map
}

func newWorld(t *testing.T) *world {
	account := stripesim.New(stripesim.Config{})
	account.AddPrice(stripesim.Price{ID: "price_pro", Amount: 2000})
	account.AddCoupon(stripesim.Coupon{ID: "half", PercentOff: 50})
	stripe := must(stripesim.Listen(account))
	t.Cleanup(stripe.Close)
	pawl := pawltest.Start(t, func(c *service.Config) {
		c.StripeKey = account.APIKey()
		c.StripeURL = stripe.URL
		c.Policy.Catalog = pawltest.Catalog(t, plans)
	})
	w := &world{t: t, url: pawl.Private, memberToken: strings.TrimPrefix(pawl.Bearer("bo"), "Bearer "), pawl: pawl}

	mux := http.NewServeMux()
	mux.HandleFunc("/silent/", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	mux.HandleFunc("/html/", func(out http.ResponseWriter, _ *http.Request) { _, _ = out.Write([]byte("<h1>Sign in</h1>")) })
	mux.HandleFunc("/redirect/", func(out http.ResponseWriter, r *http.Request) {
		http.Redirect(out, r, w.url+strings.TrimPrefix(r.URL.Path, "/redirect"), http.StatusFound)
	})
	mux.HandleFunc("/lossy/{name}/", w.loseFirstReply)
	mux.HandleFunc("POST /pay/{session}", func(_ http.ResponseWriter, r *http.Request) {
		if _, err := account.PayCheckout(r.PathValue("session")); err != nil {
			t.Error(err)
		}
	})
	mux.HandleFunc("POST /stop", w.stop)
	mux.HandleFunc("POST /start", w.start)
	others := httptest.NewServer(mux)
	t.Cleanup(others.Close)
	w.others = others.URL
	return w
}

// settings returns what a story is told of the world, as JSON.
func (w *world) settings(runtime string) string {
	return string(must(json.Marshal(map[string]string{
		"url":         w.url,
		"token":       pawltest.APIToken,
		"memberToken": w.memberToken,
		"others":      w.others,
		"runtime":     runtime,
	})))
}

// loseFirstReply is a proxy that passes every call on to Pawl, and answers the first with 502 all the same.
func (w *world) loseFirstReply(out http.ResponseWriter, r *http.Request) {
	name := r.PathValue("name")
	proxy := http.StripPrefix("/lossy/"+name, httputil.NewSingleHostReverseProxy(must(url.Parse(w.url))))
	_, lostOne := w.lost.LoadOrStore(name, true)
	if lostOne {
		proxy.ServeHTTP(out, r)
		return
	}
	proxy.ServeHTTP(httptest.NewRecorder(), r)
	out.WriteHeader(http.StatusBadGateway)
}

func (w *world) stop(http.ResponseWriter, *http.Request) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.metrics += w.pawl.Get("/metrics").Body
	w.pawl.Stop()
}

// start starts Pawl again at the same address, on the same data.
func (w *world) start(http.ResponseWriter, *http.Request) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.pawl = pawltest.Start(w.t, pawltest.Like(w.pawl), func(c *service.Config) {
		c.PrivateListen = strings.TrimPrefix(w.url, "http://")
	})
}

// expectAllRoutesCalled fails if a route that applications use has had no call that succeeded.
func (w *world) expectAllRoutesCalled(t *testing.T) {
	t.Helper()
	w.mu.Lock()
	defer w.mu.Unlock()
	metrics := w.metrics + w.pawl.Get("/metrics").Body
	forOperators := []string{"GET /v1/status", "GET /v1/findings", "GET /v1/stripe-events/{id}"}
	for _, route := range w.pawl.Routes() {
		succeeded := regexp.MustCompile(`pawl_api_requests_total\{code="20[04]",route="` + regexp.QuoteMeta(route) + `"\} [1-9]`)
		if !succeeded.MatchString(metrics) && !slices.Contains(forOperators, route) {
			t.Errorf("the client never called %s", route)
		}
	}
}

func run(t *testing.T, dir string, command ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", command, err, output)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
