package client_test

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/testkit/pawltest"
)

const plans = `
default_plan: free
resets: {messages: month}
plans:
  pro:  {prices: [price_pro], features: [export], limits: {messages: unlimited}, per_unit: {seats: 1}}
  free: {limits: {messages: 3}}
`

// A world is a running Pawl and a simulated Stripe, for a client to be tried on.
type world struct {
	*pawltest.Pawl
	stripe *stripesim.Account
	// others is the URL of all else that a test meets. Under /silent, /html and /redirect it
	// stands for a proxy that has gone wrong, and /pay/SESSION stands for a buyer who pays.
	others string
}

func newWorld(t *testing.T) world {
	account := stripesim.New(stripesim.Config{})
	account.AddPrice(stripesim.Price{ID: "price_pro", Amount: 2000})
	stripe := stripesim.Must(stripesim.Listen(account))
	t.Cleanup(stripe.Close)
	pawl := pawltest.Start(t, func(c *service.Config) {
		c.StripeKey, c.StripeURL, c.Policy.Catalog = account.APIKey(), stripe.URL, pawltest.Catalog(t, plans)
	})

	mux := http.NewServeMux()
	mux.HandleFunc("/silent/", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	mux.HandleFunc("/html/", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("<h1>Sign in</h1>")) })
	mux.HandleFunc("/redirect/", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, pawl.Private+strings.TrimPrefix(r.URL.Path, "/redirect"), http.StatusFound)
	})
	mux.HandleFunc("POST /pay/{session}", func(_ http.ResponseWriter, r *http.Request) {
		if _, err := account.PayCheckout(r.PathValue("session")); err != nil {
			t.Error(err)
		}
	})
	others := httptest.NewServer(mux)
	t.Cleanup(others.Close)
	return world{pawl, account, others.URL}
}

// expectAllRoutesCalled fails if a route that applications use has had no call that succeeded.
func (w world) expectAllRoutesCalled(t *testing.T, except ...string) {
	t.Helper()
	forOperators := []string{"GET /v1/status", "GET /v1/findings", "GET /v1/stripe-events/{id}"}
	metrics := w.Get("/metrics").Body
	for _, route := range w.Routes() {
		succeeded := strings.Contains(metrics, `pawl_api_requests_total{code="204",route="`+route+`"}`) ||
			w.Metric(`pawl_api_requests_total{code="200",route="`+route+`"}`) > 0
		if !succeeded && !slices.Contains(slices.Concat(forOperators, except), route) {
			t.Errorf("the client never called %s", route)
		}
	}
}
