package checkout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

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
type session db.GetLastCheckoutSessionRow

// lastSession returns the zero session for a user who has had none.
func lastSession(ctx context.Context, q *db.Queries, user string) (session, error) {
	row, err := q.GetLastCheckoutSession(ctx, user)
	if errors.Is(err, pgx.ErrNoRows) {
		return session{}, nil
	}
	return session(row), err
}

func (s session) destination(result Result) Destination {
	return Destination{Kind: "checkout", URL: s.URL, SessionID: &s.SessionID, ExpiresAt: s.ExpiresAt, TrialDropped: s.TrialDropped, Result: result}
}

// plan returns what the session sells. One that has left the plans file counts as a plan.
func (s session) plan(policy *rules.Policy) rules.Plan {
	plan, _ := policy.Catalog.PlanOrAddOn(s.Plan)
	return plan
}

// reuseOrReplace is the step for an open session.
func (c *checkoutRequest) reuseOrReplace(ctx context.Context, open session) (Destination, error) {
	closed, err := c.refresh(ctx, open)
	if closed {
		return Destination{}, errSlotChanged
	}
	// If Stripe does not answer, the session counts as open. Handing its URL out again is safe, since it can be paid only once.
	if _, fromStripe := errors.AsType[*stripeapi.Error](err); err != nil && !fromStripe {
		return Destination{}, err
	}
	usable := err == nil || c.now().Before(open.ExpiresAt)
	warn(ctx, err, "could not ask Stripe about an open Checkout session")

	// The user may have bought the same thing elsewhere. Then the open session must not stay payable.
	const notExpired = "could not expire the Checkout session of a user who has bought the same some other way"
	if err := c.refuseIfPurchased(ctx); err != nil {
		if open.Plan == c.plan.Name {
			warn(ctx, c.expire(ctx, open), notExpired)
		}
		return Destination{}, err
	}
	history, err := c.history(ctx, open)
	warn(ctx, err, "could not ask for the subscriptions of a user with an open Checkout session")
	switch {
	case history.blocking != nil:
		if !open.OneTime && history.blocking.Blocks(open.plan(c.policy)) {
			warn(ctx, c.expire(ctx, open), notExpired)
		}
		return c.sendToPortal(ctx, history.blocking)
	case usable && open.Purchase == c.purchase:
		return open.destination(Reused), nil
	case usable && !c.Replace:
		return Destination{}, httpjson.Errorf(http.StatusConflict, "checkout_open",
			"this user has a different checkout open, for the plan %s, until %s; send replace: true to expire it first",
			open.Plan, open.ExpiresAt.Format(time.RFC3339))
	case !c.price.Sells(c.plan):
		return Destination{}, c.notOnSale()
	}
	return Destination{}, cmp.Or(c.expire(ctx, open), errSlotChanged)
}

// refresh frees the slot of an open session if Stripe has said, or says now, that it is closed.
func (g *Guard) refresh(ctx context.Context, open session) (closed bool, err error) {
	reported, err := store.Facts[rules.Checkout](open.SessionID, open.Reported)
	if err != nil {
		return false, err
	}
	end := db.CloseCheckoutSessionParams{SessionID: open.SessionID, State: stateExpired}
	switch reported.State {
	case "", schema.CheckoutOpen:
		fetched, err := g.stripe.Get(ctx, stripeapi.CheckoutSession, open.SessionID)
		if err == nil {
			return g.settle(ctx, fetched)
		}
		if !stripeapi.NotFound(err) { // Deleting a sandbox's data takes its sessions along.
			return false, err
		}
	case schema.CheckoutExpired:
	default:
		end.State, end.CustomerID, end.SubscriptionID = stateComplete, reported.Customer, reported.Subscription
	}
	err = g.queries.CloseCheckoutSession(ctx, end)
	return err == nil, err
}

// expire has Stripe close a session. It may turn out to have been paid a moment ago.
func (g *Guard) expire(ctx context.Context, open session) error {
	var closed bool
	expired, refusal := g.stripe.ExpireCheckout(ctx, open.SessionID)
	var err error
	if refusal == nil {
		closed, err = g.settle(ctx, expired)
	} else {
		closed, err = g.refresh(ctx, open)
	}
	if closed {
		return nil
	}
	return cmp.Or(err, refusal, error(httpjson.Unavailable("Stripe has not closed the open checkout; try again")))
}

// settle frees the slot of a session that Stripe shows as closed. It first applies what a complete session
// bought. In the other order, a request could find a free slot and no purchase, and sell the same again.
func (g *Guard) settle(ctx context.Context, fetched schema.Fetched) (closed bool, err error) {
	shown, err := decodeSession(fetched)
	if err != nil {
		return false, err
	}
	end := db.CloseCheckoutSessionParams{SessionID: shown.ID, State: stateExpired}
	switch shown.State {
	case schema.CheckoutOpen:
		return false, nil
	case schema.CheckoutExpired:
	default:
		end.State, end.CustomerID, end.SubscriptionID = stateComplete, shown.Customer, shown.Subscription
		objects := []schema.Fetched{fetched}
		if end.SubscriptionID != "" {
			subscription, err := g.stripe.Get(ctx, stripeapi.Subscription, end.SubscriptionID)
			if err == nil {
				objects = append(objects, subscription)
			}
			warn(ctx, err, "could not read the subscription of a complete Checkout session; the session alone is applied")
		}
		if err := g.apply(ctx, objects...); err != nil {
			return false, err
		}
	}
	err = g.queries.CloseCheckoutSession(ctx, end)
	return err == nil, err
}

var errOtherSession = httpjson.Errorf(http.StatusUnprocessableEntity, "not_a_subscription",
	"the session is neither a subscription nor a payment whose metadata.plan names a plan or add-on with one_time")

// decodeSession reads a session of either mode.
func decodeSession(fetched schema.Fetched) (*schema.Checkout, error) {
	switch event, err := fetched.Decode(); {
	case err != nil:
		return nil, fmt.Errorf("read %s: %w", fetched.ID(), err)
	case event.Purchase != nil:
		return &event.Purchase.Checkout, nil
	case event.Checkout != nil:
		return event.Checkout, nil
	}
	return nil, errOtherSession
}

func (g *Guard) apply(ctx context.Context, objects ...schema.Fetched) error {
	if len(objects) == 0 {
		return nil
	}
	if _, err := g.writer.ApplyFetched(ctx, store.SourceSync, objects); err != nil {
		return fmt.Errorf("apply what Stripe showed: %w", err)
	}
	return nil
}
