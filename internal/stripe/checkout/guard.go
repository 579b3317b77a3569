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
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/rs/zerolog"
	"golang.org/x/sync/singleflight"

	"github.com/pawl/pawl/consumers/billing"
	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/stripe/prices"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/schema"
)

// Config configures a Guard.
type Config struct {
	Pool   *pgxpool.Pool
	Writer *billing.Writer
	// Stripe is nil without an API key. Then the Guard cannot sell or open the portal.
	Stripe *stripeapi.Client
}

// A Guard stands between an application and Stripe's Checkout. Any number of them may share a database.
type Guard struct {
	// Prices is shared with all else that shows or sells a price, so that they agree.
	Prices *prices.List
	// CheckChange, if set, may refuse a change before the user is sent to confirm it in the portal.
	CheckChange func(ctx context.Context, user string, change PortalChange) error

	pool     *pgxpool.Pool
	queries  *db.Queries
	writer   *billing.Writer
	stripe   *stripeapi.Client
	policies policy.Cache
	// inFlight joins identical requests, which spares Stripe's rate limit. Correctness does not depend on it.
	inFlight singleflight.Group
}

// New returns a Guard.
func New(config Config) *Guard {
	return &Guard{
		Prices:  prices.NewList(config.Stripe),
		pool:    config.Pool,
		queries: db.New(config.Pool),
		writer:  config.Writer,
		stripe:  config.Stripe,
	}
}

// A Result is what a request for a Checkout got.
type Result string

// A new session, the one that was already open, the plain portal, or the portal's page that confirms a change.
const (
	Created Result = "created"
	Reused  Result = "reused"
	Portal  Result = "portal"
	Update  Result = "update"
)

// A Destination is where to send the buyer.
type Destination struct {
	Kind string `json:"kind"`
	URL  string `json:"url"`
	// SessionID is null for the portal, which leaves nothing to sync.
	SessionID *string   `json:"session_id"`
	ExpiresAt time.Time `json:"expires_at"`
	// TrialDropped says that a trial was asked for, and that the Checkout has none.
	TrialDropped bool `json:"trial_dropped"`

	Result Result `json:"-"`
}

// Checkout returns where to send a user who wants to buy.
func (g *Guard) Checkout(ctx context.Context, request Request) (Destination, error) {
	if err := request.check(); err != nil {
		return Destination{}, err
	}
	key, err := json.Marshal(request)
	if err != nil {
		return Destination{}, err
	}
	joined := true
	value, err, _ := g.inFlight.Do(string(key), func() (any, error) {
		joined = false
		ctx, cancel := stripeapi.OutliveCaller(ctx)
		defer cancel()
		order, err := g.newOrder(ctx, request)
		if err != nil {
			return Destination{}, err
		}
		c := &checkoutRequest{slot: slot{Guard: g, user: order.UserID}, order: order}
		return c.decide(ctx)
	})
	to := value.(Destination)
	if joined && to.Result == Created {
		to.Result = Reused
	}
	return to, err
}

// A checkoutRequest is one POST /v1/checkout while it is being answered.
type checkoutRequest struct {
	slot
	order
}

// decide takes the step for the state of the user's slot.
func (c *checkoutRequest) decide(ctx context.Context) (to Destination, err error) {
	err = c.untilSettled(ctx, func(last session) (err error) {
		if last.State == stateOpen {
			to, err = c.reuseOrReplace(ctx, last)
		} else {
			to, err = c.begin(ctx, last)
		}
		return err
	})
	return to, err
}

// Policy returns the stored policy. The caller must not modify it.
func (g *Guard) Policy(ctx context.Context) (current *rules.Policy, err error) {
	err = db.InTx(ctx, g.pool, func(tx *db.Tx) error {
		current, err = g.policies.Share(ctx, tx)
		return err
	})
	return current, err
}

// Apply stores what Stripe has just shown, ahead of its webhooks.
func (g *Guard) Apply(ctx context.Context, objects ...schema.Fetched) error {
	if len(objects) == 0 {
		return nil
	}
	if _, err := g.writer.ApplyFetched(ctx, store.SourceSync, objects); err != nil {
		return fmt.Errorf("apply what Stripe showed: %w", err)
	}
	return nil
}

// warn logs an error that the request has a way round.
func warn(ctx context.Context, err error, message string) {
	if err != nil {
		zerolog.Ctx(ctx).Warn().Err(err).Msg(message)
	}
}
