package checkout

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/platform/periodic"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
)

const (
	// sessionLife is the least that Stripe allows, and a minute for the call to get there.
	sessionLife = 31 * time.Minute
	// inFlightPause is the wait while Stripe works on the same call for another request.
	inFlightPause = 200 * time.Millisecond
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
	if !c.price.Sells(c.plan) {
		return Destination{}, c.notOnSale()
	}
	next := c.newSession(history)
	if err := c.takeSlot(ctx, last, &next); err != nil {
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

// takeSlot stores the next session, and gives it its id and its idempotency key.
func (c *checkoutRequest) takeSlot(ctx context.Context, last session, next *session) error {
	return db.InTx(ctx, c.pool, func(tx *db.Tx) error {
		if err := tx.Later.LockCheckoutSlot(ctx, c.UserID); err != nil {
			return err
		}
		current, err := lastSession(ctx, tx.Queries, c.UserID)
		if err != nil {
			return err
		}
		// Another request may have opened a session while the history was read. It could be paid by now, so start again.
		if current.ID != last.ID {
			return errSlotChanged
		}
		row, err := tx.InsertCheckoutSession(ctx, db.InsertCheckoutSessionParams{
			UserID:       c.UserID,
			Plan:         next.Plan,
			Purchase:     next.Purchase,
			Params:       next.Params,
			ExpiresAt:    next.ExpiresAt,
			OneTime:      next.OneTime,
			TrialDropped: next.TrialDropped,
		})
		if err != nil {
			return err
		}
		next.ID = row.ID
		next.IdempotencyKey = row.IdempotencyKey
		return nil
	})
}

// resume is the step for a session that is being created. The request that began it may still be
// running, or may have died. Either way, repeating its stored call is safe.
func (c *checkoutRequest) resume(ctx context.Context, last session) (Destination, error) {
	if !last.call().Pending() {
		return Destination{}, c.abandon(ctx, last, errSlotChanged)
	}
	err := c.create(ctx, &last)
	// Start again after a success, since Stripe replays its first answer even if the session has expired since.
	// Start again after a refusal too: it was of the other request's parameters, and this one's may be good.
	if err == nil || stripeapi.FailedForGood(err) {
		return Destination{}, errSlotChanged
	}
	return Destination{}, err
}

// create makes a session's stored call, holding no connection, and sets its row open.
func (c *checkoutRequest) create(ctx context.Context, s *session) error {
	params, err := s.call().Values()
	if err != nil {
		return err
	}
	created, err := c.send(ctx, s.IdempotencyKey, params)
	if stripeapi.FailedForGood(err) {
		return c.abandon(ctx, *s, c.retryOrFail(err, params.Get("customer")))
	}
	if err != nil {
		return err // The row stays, and the next request repeats the call.
	}
	if created.ID == "" || created.URL == "" {
		return c.abandon(ctx, *s, errors.New("the Checkout session came from Stripe without an id or a URL"))
	}

	s.SessionID = created.ID
	s.URL = created.URL
	stored, err := c.queries.OpenCheckoutSession(ctx, s.SessionID, s.URL, s.ID)
	if stored == 1 {
		return nil
	}
	c.expireUnstored(ctx, s.SessionID)
	if err != nil {
		return fmt.Errorf("store the Checkout session: %w", err)
	}
	return errSlotChanged
}

// retryOrFail returns errSlotChanged if a new call can succeed where this one failed: for another
// customer than one that was deleted, or once under a new key after a 500. Otherwise it returns err.
func (c *checkoutRequest) retryOrFail(err error, customer string) error {
	failure, _ := errors.AsType[*stripeapi.Error](err)
	switch {
	case failure.Param == "customer" && stripeapi.Missing(failure):
		c.deletedCustomers = append(c.deletedCustomers, customer)
		return errSlotChanged
	case failure.Status == http.StatusInternalServerError && !c.retriedAfter500:
		c.retriedAfter500 = true
		return errSlotChanged
	}
	return err
}

func (c *checkoutRequest) expireUnstored(ctx context.Context, sessionID string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	_, err := c.stripe.ExpireCheckout(ctx, sessionID)
	if !stripeapi.Refused(err) {
		warn(ctx, err, "could not expire a Checkout session that was not stored; nobody has its URL")
	}
}

// send waits out another request that has the same key in flight.
func (c *checkoutRequest) send(ctx context.Context, key string, params url.Values) (stripeapi.Session, error) {
	for {
		created, err := c.stripe.CreateCheckout(ctx, key, params)
		if !stripeapi.InFlight(err) {
			return created, err
		}
		if periodic.Sleep(ctx, inFlightPause) != nil {
			return created, err
		}
	}
}

// abandon frees the slot and returns cause. Whatever Stripe made is harmless: a URL is revealed only from an open row.
func (c *checkoutRequest) abandon(ctx context.Context, s session, cause error) error {
	if err := c.queries.AbandonCheckoutSession(ctx, s.ID); err != nil {
		return err
	}
	return cause
}

// now is never behind a time that Stripe has shown, since Stripe is the judge of an expiry.
func (g *Guard) now() time.Time {
	return slices.MaxFunc([]time.Time{time.Now().UTC(), g.stripe.Now()}, time.Time.Compare)
}
