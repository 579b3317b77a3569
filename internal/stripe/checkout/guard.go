// Package checkout sells subscriptions without ever selling one twice. A user
// who has one gets the Billing Portal, and any other has at most one Checkout
// session that can be paid.
package checkout

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/rs/zerolog"
	"golang.org/x/sync/singleflight"

	"github.com/pawl/pawl/consumers/billing"
	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/platform/db"
	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/internal/stripe/prices"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
)

// Config configures a Guard.
type Config struct {
	Pool   *pgxpool.Pool
	Writer *billing.Writer
	// Stripe is nil without an API key.
	Stripe *stripeapi.Client
	// Registry may be nil.
	Registry prometheus.Registerer
}

// A Guard stands between an application and Stripe's Checkout. Any number of them may share a database.
type Guard struct {
	pool    *pgxpool.Pool
	queries *db.Queries
	writer  *billing.Writer
	stripe  *stripeapi.Client

	policies policy.Cache
	prices   *prices.List
	// inFlight joins identical requests, which spares Stripe's rate limit. No promise rests on it.
	inFlight singleflight.Group
	requests *prometheus.CounterVec
}

// New returns a Guard.
func New(config Config) *Guard {
	g := &Guard{
		pool: config.Pool, queries: db.New(config.Pool), writer: config.Writer, stripe: config.Stripe,
		prices: prices.NewList(config.Stripe),
		requests: promauto.With(config.Registry).NewCounterVec(prometheus.CounterOpts{
			Name: "pawl_checkout_requests_total", Help: "Requests for a Checkout, by what they got.",
		}, []string{"result"}),
	}
	for _, result := range results {
		g.requests.WithLabelValues(string(result))
	}
	return g
}

// A result is what a request for a Checkout got.
type result string

const (
	resultCreated  result = "created"
	resultReused   result = "reused"
	resultPortal   result = "portal"
	resultUpdate   result = "update"
	resultConflict result = "conflict"
	resultInvalid  result = "invalid"
	resultFailed   result = "failed"
)

var results = []result{resultCreated, resultReused, resultPortal, resultUpdate, resultConflict, resultInvalid, resultFailed}

// A destination is where to send the buyer.
type destination struct {
	Kind string `json:"kind"`
	URL  string `json:"url"`
	// SessionID is null for the portal, which leaves nothing to sync.
	SessionID *string   `json:"session_id"`
	ExpiresAt time.Time `json:"expires_at"`

	result result
}

// errSlotChanged says that the user's slot has changed, and has to be read again.
var errSlotChanged = errors.New("the slot has changed")

// maxSteps is far more than a request takes, unless others keep replacing the user's session.
const maxSteps = 20

// A checkoutRequest is one request on its way to a destination.
type checkoutRequest struct {
	*Guard
	order
	// deletedCustomers holds the customers that Stripe turned out not to have.
	deletedCustomers []string
	// retriedAfter500 is set once Stripe has answered a creation with 500.
	retriedAfter500 bool
}

// decide takes one step after another, each from the user's last session as it then is.
func (c *checkoutRequest) decide(ctx context.Context) (destination, error) {
	for range maxSteps {
		last, err := lastSession(ctx, c.queries, c.UserID)
		if err != nil {
			return destination{}, err
		}
		step := c.begin
		switch last.State {
		case stateCreating:
			step = c.resume
		case stateOpen:
			step = c.reuseOrReplace
		}
		if to, err := step(ctx, last); !errors.Is(err, errSlotChanged) {
			return to, err
		}
	}
	return destination{}, httpjson.Unavailable("other requests keep changing this user's checkout; try again")
}

func (g *Guard) currentPolicy(ctx context.Context) (current *rules.Policy, err error) {
	err = db.InTx(ctx, g.pool, func(tx *db.Tx) error {
		current, err = g.policies.Share(ctx, tx)
		return err
	})
	return current, err
}

// warn logs an error that the request has a way round.
func warn(ctx context.Context, err error, message string) {
	if err != nil {
		zerolog.Ctx(ctx).Warn().Err(err).Msg(message)
	}
}
