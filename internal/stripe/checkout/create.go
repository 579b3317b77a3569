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
	// creatingLife is how long a stored call is repeated. Past a minute, Stripe would refuse its expiry.
	// It is above stripeapi.RequestTimeout, so a request never outlives its own claim on the slot.
	creatingLife = 45 * time.Second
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
	customers := slices.DeleteFunc(history.customers, func(id string) bool { return slices.Contains(c.deletedCustomers, id) })

	next := session{Plan: c.plan.Name, OneTime: c.price.OneTime, Purchase: c.purchase, ExpiresAt: c.now().Add(sessionLife).Truncate(time.Second)}
	next.TrialDropped = c.trialDays() > 0 && (history.hasSubscribed || c.price.OneTime)
	next.Params = c.sessionParams(first(customers), !next.TrialDropped, next.ExpiresAt).Encode()
	err = db.InTx(ctx, c.pool, func(tx *db.Tx) error {
		if err := tx.Later.LockCheckoutSlot(ctx, c.UserID); err != nil {
			return err
		}
		// Another request may have opened a session while the history was read. It could be paid by now, so start again.
		switch now, err := lastSession(ctx, tx.Queries, c.UserID); {
		case err != nil:
			return err
		case now.ID != last.ID:
			return errSlotChanged
		}
		row, err := tx.InsertCheckoutSession(ctx, db.InsertCheckoutSessionParams{
			UserID: c.UserID, Plan: next.Plan, Purchase: next.Purchase, Params: next.Params, ExpiresAt: next.ExpiresAt,
			OneTime: next.OneTime, TrialDropped: next.TrialDropped,
		})
		next.ID, next.IdempotencyKey = row.ID, row.IdempotencyKey
		return err
	})
	if err != nil {
		return Destination{}, err
	}
	if err := c.create(ctx, &next); err != nil {
		return Destination{}, err
	}
	return next.destination(Created), nil
}

// resume is the step for a session that is being created. The request that began it may still be
// running, or may have died. Either way, repeating its stored call is safe.
func (c *checkoutRequest) resume(ctx context.Context, last session) (Destination, error) {
	if last.AgeSeconds > creatingLife.Seconds() {
		return Destination{}, c.abandon(ctx, last, errSlotChanged)
	}
	err := c.create(ctx, &last)
	// Start again after a success, since Stripe replays its first answer even if the session has expired since.
	// Start again after a refusal too: it was of the other request's parameters, and this one's may be good.
	if failure, ok := errors.AsType[*stripeapi.Error](err); err == nil || ok && failure.Final() {
		err = errSlotChanged
	}
	return Destination{}, err
}

// create makes a session's stored call, holding no connection, and sets its row open.
func (c *checkoutRequest) create(ctx context.Context, s *session) error {
	params, err := url.ParseQuery(s.Params)
	if err != nil {
		return fmt.Errorf("read the stored call to Stripe: %w", err)
	}
	created, err := c.call(ctx, s.IdempotencyKey, params)
	if failure, ok := errors.AsType[*stripeapi.Error](err); ok && failure.Final() {
		switch {
		case failure.Param == "customer" && stripeapi.Missing(failure):
			c.deletedCustomers, err = append(c.deletedCustomers, params.Get("customer")), errSlotChanged
		case failure.Status == http.StatusInternalServerError && !c.retriedAfter500:
			c.retriedAfter500, err = true, errSlotChanged
		}
		return c.abandon(ctx, *s, err)
	}
	if err != nil {
		return err // The row stays, and the next request repeats the call.
	}

	s.SessionID, s.URL = created.ID, created.URL
	if s.SessionID == "" || s.URL == "" {
		return c.abandon(ctx, *s, errors.New("the Checkout session came from Stripe without an id or a URL"))
	}
	stored, err := c.queries.OpenCheckoutSession(ctx, s.SessionID, s.URL, s.ID)
	if stored == 1 {
		return nil
	}
	cleanup, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	if _, err := c.stripe.ExpireCheckout(cleanup, s.SessionID); !stripeapi.Refused(err) {
		warn(ctx, err, "could not expire a Checkout session that was not stored; nobody has its URL")
	}
	if err != nil {
		return fmt.Errorf("store the Checkout session: %w", err)
	}
	return errSlotChanged
}

// call waits out another request that has the same key in flight.
func (c *checkoutRequest) call(ctx context.Context, key string, params url.Values) (stripeapi.Session, error) {
	for {
		created, err := c.stripe.CreateCheckout(ctx, key, params)
		if failure, ok := errors.AsType[*stripeapi.Error](err); !ok || failure.Status != http.StatusConflict {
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

func first[T any](all []T) (value T) {
	if len(all) > 0 {
		return all[0]
	}
	return value
}
