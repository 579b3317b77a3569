package checkout

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"time"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/internal/platform/periodic"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
)

const (
	// maxSteps is far more than a request takes, unless others keep replacing the user's session.
	maxSteps = 20
	// inFlightPause is the wait while Stripe works on the same call for another request.
	inFlightPause = 200 * time.Millisecond
)

// errSlotChanged says that another request or Stripe has changed the user's slot, so it must be read again.
var errSlotChanged = errors.New("the slot has changed")

// A slot is a user's slot, with what one request has learnt while working on it.
type slot struct {
	*Guard
	user string
	// deletedCustomers holds the customers that Stripe turned out not to have.
	deletedCustomers []string
	// retriedAfter500 is set once Stripe has answered a creation with 500.
	retriedAfter500 bool
}

// untilSettled finishes any call that the slot holds, and then takes a step on the user's last
// session, which is open or closed. It starts again whenever the slot has changed meanwhile.
func (s *slot) untilSettled(ctx context.Context, step func(last session) error) error {
	for range maxSteps {
		last, err := lastSession(ctx, s.queries, s.user)
		if err != nil {
			return err
		}
		if last.State == stateCreating {
			err = s.resume(ctx, last)
		} else {
			err = step(last)
		}
		if !errors.Is(err, errSlotChanged) {
			return err
		}
	}
	return httpjson.Unavailable("other requests keep changing this user's checkout; try again")
}

// take stores the next session, and gives it its id and its idempotency key.
func (s *slot) take(ctx context.Context, last session, next *session) error {
	return db.InTx(ctx, s.pool, func(tx *db.Tx) error {
		if err := tx.Later.LockCheckoutSlot(ctx, s.user); err != nil {
			return err
		}
		current, err := lastSession(ctx, tx.Queries, s.user)
		if err != nil {
			return err
		}
		// Another request may have opened a session while the history was read. It could be paid by now, so start again.
		if current.ID != last.ID {
			return errSlotChanged
		}
		row, err := tx.InsertCheckoutSession(ctx, db.InsertCheckoutSessionParams{
			UserID:       s.user,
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

// resume repeats a stored call. The request that began it may still be running, or may have died. Either way, that is safe.
func (s *slot) resume(ctx context.Context, last session) (err error) {
	switch {
	case last.makesCustomer():
		err = s.createCustomer(ctx, last)
	case last.call().Pending():
		err = s.create(ctx, &last)
	default:
		err = s.abandon(ctx, last, nil)
	}
	// Start again after a success, since Stripe replays its first answer even if the session has expired since.
	// Start again after a refusal too: it was of the other request's parameters, and this one's may be good.
	if err == nil || stripeapi.FailedForGood(err) {
		return errSlotChanged
	}
	return err
}

// send makes a stored call. It waits out another request that has the same key in flight.
func send[T any](ctx context.Context, call func(context.Context, string, url.Values) (T, error), key string, params url.Values) (T, error) {
	for {
		created, err := call(ctx, key, params)
		if !stripeapi.InFlight(err) {
			return created, err
		}
		if periodic.Sleep(ctx, inFlightPause) != nil {
			return created, err
		}
	}
}

// abandon frees the slot of a stored call, and returns cause. A session that Stripe made is harmless: a URL is revealed only from an open row.
func (s *slot) abandon(ctx context.Context, stored session, cause error) error {
	if err := s.queries.AbandonCheckoutSession(ctx, stored.ID); err != nil {
		return err
	}
	return cause
}

// now is never behind a time that Stripe has shown, since Stripe is the judge of an expiry.
func (g *Guard) now() time.Time {
	return slices.MaxFunc([]time.Time{time.Now().UTC(), g.stripe.Now()}, time.Time.Compare)
}
