package checkout

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/schema"
)

// The states of a stored session. It goes from creating to open, and then to complete or expired.
const (
	stateCreating = "creating"
	stateOpen     = "open"
	stateComplete = "complete"
	stateExpired  = "expired"
)

// A session is a row of pawl.checkout_sessions. While it is creating or open, it takes its user's one slot.
// A row with no plan stands for a call that makes only a customer: see customer_call.go.
type session db.GetLastCheckoutSessionRow

// lastSession returns the zero session for a user who has had none.
func lastSession(ctx context.Context, q *db.Queries, user string) (session, error) {
	row, err := q.GetLastCheckoutSession(ctx, user)
	if errors.Is(err, pgx.ErrNoRows) {
		return session{}, nil
	}
	return session(row), err
}

func (s session) call() stripeapi.StoredCall {
	return stripeapi.StoredCall{IdempotencyKey: s.IdempotencyKey, Params: s.Params, AgeSeconds: s.AgeSeconds}
}

func (s session) destination(result Result) Destination {
	return Destination{
		Kind:         "checkout",
		URL:          s.URL,
		SessionID:    &s.SessionID,
		ExpiresAt:    s.ExpiresAt,
		TrialDropped: s.TrialDropped,
		Result:       result,
	}
}

// plan returns what the session sells. One that has left the plans file counts as a plan.
func (s session) plan(policy *rules.Policy) rules.Plan {
	plan, _ := policy.Catalog.PlanOrAddOn(s.Plan)
	return plan
}

const notExpired = "could not expire a Checkout session for something that its user no longer needs"

// reuseOrReplace is the step for an open session.
func (c *checkoutRequest) reuseOrReplace(ctx context.Context, open session) (Destination, error) {
	closed, err := c.refresh(ctx, open)
	if closed {
		return Destination{}, errSlotChanged
	}
	// If Stripe does not answer, the session counts as open. Handing its URL out again is safe, since it can be paid only once.
	_, fromStripe := errors.AsType[*stripeapi.Error](err)
	if err != nil && !fromStripe {
		return Destination{}, err
	}
	usable := err == nil || c.now().Before(open.ExpiresAt)
	warn(ctx, err, "could not ask Stripe about an open Checkout session")

	if err := c.refuseIfPurchased(ctx); err != nil {
		return Destination{}, c.withdraw(ctx, open, err)
	}
	history, err := c.history(ctx, open)
	warn(ctx, err, "could not ask for the subscriptions of a user with an open Checkout session")
	if history.blocking != nil {
		if !open.OneTime && history.blocking.Blocks(open.plan(c.policy)) {
			warn(ctx, c.expire(ctx, open), notExpired)
		}
		return c.sendToPortal(ctx, history.blocking)
	}
	if err := c.CheckAddOn(ctx, c.policy, c.UserID, c.plan); err != nil {
		return Destination{}, c.withdraw(ctx, open, err)
	}
	switch {
	case usable && open.Purchase == c.purchase:
		return open.destination(Reused), c.checkSeats(ctx)
	case usable && !c.Replace:
		return Destination{}, checkoutOpen(open)
	case !c.price.Sells(c.plan):
		return Destination{}, c.notOnSale()
	}
	if err := c.expire(ctx, open); err != nil {
		return Destination{}, err
	}
	return Destination{}, errSlotChanged
}

// withdraw returns the refusal of an order. If the open session sells the same, it must not stay payable either.
func (c *checkoutRequest) withdraw(ctx context.Context, open session, refusal error) error {
	if open.Plan == c.plan.Name {
		warn(ctx, c.expire(ctx, open), notExpired)
	}
	return refusal
}

// refresh frees the slot of an open session if Stripe has said, or says now, that it is closed.
func (g *Guard) refresh(ctx context.Context, open session) (closed bool, err error) {
	reported, err := store.Facts[rules.Checkout](open.SessionID, open.Reported)
	if err != nil {
		return false, err
	}
	switch reported.State {
	case "", schema.CheckoutOpen:
		return g.askStripe(ctx, open)
	case schema.CheckoutExpired:
		err = g.markExpired(ctx, open.SessionID)
	default:
		err = g.markComplete(ctx, open.SessionID, reported.Customer, reported.Subscription)
	}
	return err == nil, err
}

// askStripe is refresh for a session whose end no event has reported.
func (g *Guard) askStripe(ctx context.Context, open session) (closed bool, err error) {
	fetched, err := g.stripe.Get(ctx, stripeapi.CheckoutSession, open.SessionID)
	if stripeapi.NotFound(err) { // Deleting a sandbox's data takes its sessions along.
		err = g.markExpired(ctx, open.SessionID)
		return err == nil, err
	}
	if err != nil {
		return false, err
	}
	return g.settle(ctx, fetched)
}

var errStillOpen error = httpjson.Unavailable("Stripe has not closed the open checkout; try again")

// expire has Stripe close a session. It may turn out to have been paid a moment ago.
func (g *Guard) expire(ctx context.Context, open session) error {
	expired, refusal := g.stripe.ExpireCheckout(ctx, open.SessionID)
	var closed bool
	var err error
	if refusal == nil {
		closed, err = g.settle(ctx, expired)
	} else {
		closed, err = g.refresh(ctx, open)
	}
	if closed {
		return nil
	}
	return cmp.Or(err, refusal, errStillOpen)
}

// settle frees the slot of a session that Stripe shows as closed. It first applies what a complete session
// bought. In the other order, a request could find a free slot and no purchase, and sell the same again.
func (g *Guard) settle(ctx context.Context, fetched schema.Fetched) (closed bool, err error) {
	shown, err := decodeSession(fetched)
	if err != nil {
		return false, err
	}
	switch shown.State {
	case schema.CheckoutOpen:
		return false, nil
	case schema.CheckoutExpired:
		err = g.markExpired(ctx, shown.ID)
	default:
		if err := g.applyBought(ctx, fetched, shown.Subscription); err != nil {
			return false, err
		}
		err = g.markComplete(ctx, shown.ID, shown.Customer, shown.Subscription)
	}
	return err == nil, err
}

// applyBought applies a complete session together with its subscription, if it has one.
func (g *Guard) applyBought(ctx context.Context, complete schema.Fetched, subscriptionID string) error {
	if subscriptionID == "" {
		return g.Apply(ctx, complete)
	}
	subscription, err := g.stripe.Get(ctx, stripeapi.Subscription, subscriptionID)
	if err != nil {
		warn(ctx, err, "could not read the subscription of a complete Checkout session; the session alone is applied")
		return g.Apply(ctx, complete)
	}
	return g.Apply(ctx, complete, subscription)
}

func (g *Guard) markExpired(ctx context.Context, sessionID string) error {
	return g.queries.CloseCheckoutSession(ctx, db.CloseCheckoutSessionParams{SessionID: sessionID, State: stateExpired})
}

func (g *Guard) markComplete(ctx context.Context, sessionID, customer, subscription string) error {
	return g.queries.CloseCheckoutSession(ctx, db.CloseCheckoutSessionParams{
		SessionID:      sessionID,
		State:          stateComplete,
		CustomerID:     customer,
		SubscriptionID: subscription,
	})
}

// decodeSession reads a session of either mode.
func decodeSession(fetched schema.Fetched) (*schema.Checkout, error) {
	event, err := fetched.Decode()
	switch {
	case err != nil:
		return nil, fmt.Errorf("read %s: %w", fetched.ID(), err)
	case event.Purchase != nil:
		return &event.Purchase.Checkout, nil
	case event.Checkout != nil:
		return event.Checkout, nil
	}
	return nil, errOtherSession
}
