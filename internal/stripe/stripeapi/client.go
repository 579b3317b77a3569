// Package stripeapi calls Stripe's API. It leaves objects as the JSON that
// Stripe sent, since stripe-go's structs silently lose what they do not know.
package stripeapi

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/stripe/stripe-go/v76"
	"golang.org/x/time/rate"
)

// Requests a second. Stripe allows an account 100 in live mode and 25 in test
// mode, which other instances and the application itself draw on too.
const (
	liveRate = 80
	testRate = 20
)

// ErrNoKey reports that there is no API key to call Stripe with.
var ErrNoKey = errors.New("no Stripe API key is set: give --stripe-api-key or PAWL_STRIPE_API_KEY")

// Config says which account to call.
type Config struct {
	// Key is a secret or restricted key.
	Key string
	// URL replaces Stripe's own address.
	URL      string
	Livemode bool
	// Registry may be nil.
	Registry prometheus.Registerer
	// Rate, in requests a second, replaces the mode's limit.
	Rate int
}

// A Client is safe for concurrent use.
type Client struct {
	key      string
	livemode bool
	http     *http.Client
	backend  stripe.Backend
	clock    *clock
	requests *prometheus.CounterVec

	limit           *rate.Limiter
	backgroundLimit *rate.Limiter
	background      bool
}

// New returns a client for calls that somebody is waiting for. It calls nothing yet.
func New(cfg Config) (*Client, error) {
	key := strings.TrimSpace(cfg.Key)
	if err := CheckKey(key, cfg.Livemode); err != nil {
		return nil, err
	}
	address := cmp.Or(cfg.URL, stripe.APIURL)
	if u, err := url.Parse(address); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("--stripe-api-url must be an http or https address, such as " + stripe.APIURL)
	}
	perSecond := cmp.Or(cfg.Rate, testRate)
	if cfg.Livemode {
		perSecond = cmp.Or(cfg.Rate, liveRate)
	}
	half := (perSecond + 1) / 2

	c := &Client{
		key: key, livemode: cfg.Livemode, http: newHTTPClient(), clock: &clock{},
		limit: rate.NewLimiter(rate.Limit(perSecond), perSecond), backgroundLimit: rate.NewLimiter(rate.Limit(half), half),
		requests: promauto.With(cfg.Registry).NewCounterVec(prometheus.CounterOpts{
			Name: "pawl_stripe_api_requests_total", Help: "Requests to Stripe's API, retries included.",
		}, []string{"operation", "result"}),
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

// Livemode reports whether the key is a live one.
func (c *Client) Livemode() bool { return c.livemode }

// Now returns the latest time that Stripe has shown, or zero before any answer.
func (c *Client) Now() time.Time { return c.clock.latest() }

// Close closes idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// ModeName is the value of --stripe-mode for a mode.
func ModeName(livemode bool) string {
	if livemode {
		return "live"
	}
	return "test"
}

// IsLiveKey reports whether a key says that it is for live mode.
func IsLiveKey(key string) bool { return CheckKey(key, true) == nil }

// CheckKey says what is wrong with a key, for the given mode, without calling Stripe.
func CheckKey(key string, livemode bool) error {
	key = strings.TrimSpace(key)
	kind, rest, _ := strings.Cut(key, "_")
	mode, _, _ := strings.Cut(rest, "_")
	switch {
	case key == "":
		return ErrNoKey
	case kind == "pk":
		return errors.New("the Stripe API key is a publishable key (pk_): give a secret key (sk_) or a restricted key (rk_)")
	case kind == "whsec":
		return errors.New("the Stripe API key is a webhook's signing secret (whsec_): give a secret key (sk_) or a restricted key (rk_)")
	case kind != "sk" && kind != "rk", mode != "live" && mode != "test":
		return errors.New("the Stripe API key does not begin with sk_live_, sk_test_, rk_live_ or rk_test_")
	case mode != ModeName(livemode):
		return fmt.Errorf("the Stripe API key is for %s mode, but --stripe-mode is %s: change one of them", mode, ModeName(livemode))
	}
	return nil
}
