// Package checkout opens Stripe Checkout sessions in such a way that nobody pays
// twice. Two checks make sure of that.
//
// The first is the slot. A user has at most one session that can be paid, which a
// unique index on pawl.checkout_sessions enforces across tabs and instances:
//
//	free ──begin──▶ creating ──Stripe answers──▶ open ──Stripe closes it──▶ free
//
// The call to Stripe is stored, with its idempotency key, before it is made. If
// the process dies, the next request repeats the call and gets the same session.
// A session's URL is shown only once its row is open, so a session that was never
// stored cannot be paid. Only Stripe's word frees the slot, never the clock,
// because a session may have been paid in its last second.
//
// The second is the user's history. With the slot free, Pawl asks Stripe for the
// user's subscriptions, since webhooks can lag. A user who already has what the
// order would buy is sent to the Billing Portal instead, or refused if they bought it for good.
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
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/internal/stripe/portal"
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
	portal   portal.Opener
	// inFlight joins identical requests, which spares Stripe's rate limit. Correctness does not depend on it.
	inFlight singleflight.Group
	requests *prometheus.CounterVec
}

// New returns a Guard.
func New(config Config) *Guard {
	g := &Guard{
		pool: config.Pool, queries: db.New(config.Pool), writer: config.Writer, stripe: config.Stripe,
		prices: prices.NewList(config.Stripe), portal: portal.Opener{Queries: db.New(config.Pool), Writer: config.Writer, Stripe: config.Stripe},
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
	// TrialDropped says that a trial was asked for, and that the Checkout has none.
	TrialDropped bool `json:"trial_dropped"`

	result result
}

// errSlotChanged says that another request or Stripe has changed the user's slot, so it must be read again.
var errSlotChanged = errors.New("the slot has changed")

// maxSteps is far more than a request takes, unless others keep replacing the user's session.
const maxSteps = 20

// A checkoutRequest is one POST /v1/checkout while it is being answered.
type checkoutRequest struct {
	*Guard
	order
	// deletedCustomers holds the customers that Stripe turned out not to have.
	deletedCustomers []string
	// retriedAfter500 is set once Stripe has answered a creation with 500.
	retriedAfter500 bool
}

// decide reads the user's slot and takes the step for its state. It starts again whenever the slot has changed meanwhile.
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
