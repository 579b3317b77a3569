// Package stripeapi calls Stripe's API, with retries, timeouts and rate limits.
//
// Objects stay the JSON that Stripe sent, because stripe-go's structs fit one API
// version and silently drop the fields of any other.
package stripeapi

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/stripe/stripe-go/v76"
)

// Config says which account to call.
type Config struct {
	// Key is a secret or restricted key.
	Key string
	// URL replaces Stripe's own address.
	URL      string
	Livemode bool
	// Registry may be nil.
	Registry prometheus.Registerer
	// Rate, in requests a second, replaces Stripe's limits.
	Rate int
	// Clock, if set, tells Stripe's time better than its last answer did.
	Clock func() time.Time
	// Verify, if set, runs before the first call, and before each later one until it has succeeded. It
	// gets a client that skips this step, and returns the account to call, or an error that refuses the key.
	Verify func(context.Context, *Client) (account string, err error)
}

// A Client is safe for concurrent use.
type Client struct {
	key      string
	livemode bool
	http     *http.Client
	backend  stripe.Backend
	clock    *clock
	requests *prometheus.CounterVec

	limits       *limits
	verification *verification
	background   bool
	// readsAsItWrites has reads use WriteVersion too.
	readsAsItWrites bool
}

// New returns a client for calls that somebody is waiting for. It calls nothing yet.
func New(cfg Config) (*Client, error) {
	key := strings.TrimSpace(cfg.Key)
	if err := CheckKey(key, cfg.Livemode); err != nil {
		return nil, err
	}
	address := cmp.Or(cfg.URL, stripe.APIURL)
	u, err := url.Parse(address)
	web := err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
	if !web {
		return nil, errors.New("--stripe-api-url must be an http or https address, such as " + stripe.APIURL)
	}
	c := &Client{
		key: key, livemode: cfg.Livemode, http: newHTTPClient(), clock: &clock{told: cfg.Clock}, limits: newLimits(cfg),
		requests: promauto.With(cfg.Registry).NewCounterVec(prometheus.CounterOpts{
			Name: "pawl_stripe_api_requests_total", Help: "Requests to Stripe's API, retries included.",
		}, []string{"operation", "result"}),
	}
	if cfg.Verify != nil {
		c.verification = &verification{verify: cfg.Verify, turn: make(chan struct{}, 1)}
	}
	c.backend = stripe.GetBackendWithConfig(stripe.APIBackend, &stripe.BackendConfig{
		URL: &address, HTTPClient: c.http, EnableTelemetry: new(false), MaxNetworkRetries: new(int64(0)),
		LeveledLogger: &stripe.LeveledLogger{Level: stripe.LevelNull},
	})
	for _, operation := range operations {
		for _, result := range results {
			c.requests.WithLabelValues(operation, result)
		}
	}
	return c, nil
}

// Background returns the same client for work that nobody is waiting for. All
// such work shares half of the rate limit, so it cannot hold up a buyer, and
// it retries for longer.
func (c *Client) Background() *Client {
	background := *c
	background.background = true
	return &background
}

// ForChanges returns the same client for work that changes what it has read. It reads in the API version
// in which it writes, where each item of a subscription shows its own period.
func (c *Client) ForChanges() *Client {
	newer := *c
	newer.readsAsItWrites = true
	return &newer
}

// Livemode reports whether the key is a live one.
func (c *Client) Livemode() bool { return c.livemode }

// Now returns the latest time that Stripe has shown, or zero before any answer.
func (c *Client) Now() time.Time { return c.clock.latest() }

// Close closes idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }
