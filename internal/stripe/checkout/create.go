package checkout

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/pawl/pawl/internal/stripe/stripeapi"
)

const (
	// sessionLife is the least that Stripe allows, and a minute for the call to get there.
	sessionLife = 31 * time.Minute
	// cleanupTimeout bounds the expiring of a session that could not be stored.
	cleanupTimeout = 5 * time.Second
)

// begin is the step for a free slot. It reads the user's history only now that their last session
// is closed. Read any sooner, the history could miss a payment that was made a moment later.
func (c *checkoutRequest) begin(ctx context.Context, last session) (Destination, error) {
	if err := c.refuseIfPurchased(ctx); err != nil {
		return Destination{}, err
	}
	history, err := c.history(ctx, last)
	if err != nil {
		return Destination{}, err
	}
	if history.blocking != nil {
		return c.sendToPortal(ctx, history.blocking)
	}
	if err := c.CheckAddOn(ctx, c.policy, c.UserID, c.plan); err != nil {
		return Destination{}, err
	}
	if !c.price.Sells(c.plan) {
		return Destination{}, c.notOnSale()
	}
	if err := c.checkSeats(ctx); err != nil {
		return Destination{}, err
	}
	next := c.newSession(history)
	if err := c.take(ctx, last, &next); err != nil {
		return Destination{}, err
	}
	if err := c.create(ctx, &next); err != nil {
		return Destination{}, err
	}
	return next.destination(Created), nil
}

// newSession works out the session that the order needs, and the call that opens it.
func (c *checkoutRequest) newSession(past history) session {
	mayTrial := !past.hasSubscribed && !c.price.OneTime
	expiry := c.now().Add(sessionLife).Truncate(time.Second)
	return session{
		Plan:         c.plan.Name,
		OneTime:      c.price.OneTime,
		Purchase:     c.purchase,
		ExpiresAt:    expiry,
		TrialDropped: c.trialDays() > 0 && !mayTrial,
		Params:       c.sessionParams(c.customerToReuse(past), mayTrial, expiry).Encode(),
	}
}

// customerToReuse returns "" if Stripe is to make a new customer.
func (c *checkoutRequest) customerToReuse(past history) string {
	for _, id := range past.customers {
		if !slices.Contains(c.deletedCustomers, id) {
			return id
		}
	}
	return ""
}

// create makes a session's stored call, holding no connection, and sets its row open.
func (s *slot) create(ctx context.Context, next *session) error {
	params, err := next.call().Values()
	if err != nil {
		return err
	}
	created, err := send(ctx, s.stripe.CreateCheckout, next.IdempotencyKey, params)
	if stripeapi.FailedForGood(err) {
		return s.abandon(ctx, *next, s.retryOrFail(err, params.Get("customer")))
	}
	if err != nil {
		return err // The row stays, and the next request repeats the call.
	}
	if created.ID == "" || created.URL == "" {
		return s.abandon(ctx, *next, errors.New("the Checkout session came from Stripe without an id or a URL"))
	}

	next.SessionID = created.ID
	next.URL = created.URL
	stored, err := s.queries.OpenCheckoutSession(ctx, next.SessionID, next.URL, next.ID)
	if stored == 1 {
		return nil
	}
	s.expireUnstored(ctx, next.SessionID)
	if err != nil {
		return fmt.Errorf("store the Checkout session: %w", err)
	}
	return errSlotChanged
}

// retryOrFail returns errSlotChanged if a new call can succeed where this one failed: for another
// customer than one that was deleted, or once under a new key after a 500. Otherwise it returns err.
func (s *slot) retryOrFail(err error, customer string) error {
	failure, _ := errors.AsType[*stripeapi.Error](err)
	switch {
	case failure.Param == "customer" && stripeapi.Missing(failure):
		s.deletedCustomers = append(s.deletedCustomers, customer)
		return errSlotChanged
	case failure.Status == http.StatusInternalServerError && !s.retriedAfter500:
		s.retriedAfter500 = true
		return errSlotChanged
	}
	return err
}

func (s *slot) expireUnstored(ctx context.Context, sessionID string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	_, err := s.stripe.ExpireCheckout(ctx, sessionID)
	if !stripeapi.Refused(err) {
		warn(ctx, err, "could not expire a Checkout session that was not stored; nobody has its URL")
	}
}
