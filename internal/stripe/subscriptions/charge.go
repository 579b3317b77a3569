package subscriptions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/platform/periodic"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
)

// A subscription has one slot, a row of pawl.item_changes, for the call that changes its items.
// A request reads the slot, then reads the subscription, and stores its call only if the slot is still
// the same. So every call is worked out from what the one before it left. While a call has no answer,
// the same request repeats it under its idempotency key, and a different request waits.

const (
	// slotPatience is how long a request waits for another's call, looking again after each slotPause.
	slotPatience = 10 * time.Second
	slotPause    = 100 * time.Millisecond

	invoiceAtOnce = "always_invoice"
	// Under either of these payment behaviors, Stripe leaves the items as they are if the card is declined.
	waitIfUnpaid   = "pending_if_incomplete"
	refuseIfUnpaid = "error_if_incomplete"
)

// errSlotTaken says that another request's call is in the way for now.
var errSlotTaken = errors.New("the slot is taken")

// A slot holds a subscription's last call. It is the zero value before the first.
type slot struct {
	stripeapi.StoredCall
	// request is the text of the request that made the call.
	request string
}

// text is the same for two requests that ask for the same.
func (r *itemRequest) text() string {
	quantity := int64(-1)
	if r.quantity != nil {
		quantity = *r.quantity
	}
	return fmt.Sprintf("%q %q %d", r.plan.Name, r.price, quantity)
}

// change takes its turn at the slot, and waits while another request has it.
func (r *itemRequest) change(ctx context.Context) error {
	deadline := time.Now().Add(slotPatience)
	first, err := r.readSlot(ctx)
	if err != nil {
		return err
	}
	last := first
	for {
		err := r.takeTurn(ctx, first, last)
		if !errors.Is(err, errSlotTaken) {
			return err
		}
		if time.Now().After(deadline) {
			return errBusy
		}
		if periodic.Sleep(ctx, slotPause) != nil {
			return errBusy
		}
		last, err = r.readSlot(ctx)
		if err != nil {
			return err
		}
	}
}

// takeTurn takes the step for the slot as it was last read. first is the slot as the request found it.
func (r *itemRequest) takeTurn(ctx context.Context, first, last slot) error {
	same := last.request == r.text()
	switch {
	case last.Pending() && same:
		return r.complete(ctx, last.StoredCall)
	case last.Pending():
		return errSlotTaken
	}
	ranAlongside := first.Pending() || last.IdempotencyKey != first.IdempotencyKey
	return r.begin(ctx, last, same && ranAlongside)
}

func (r *itemRequest) readSlot(ctx context.Context) (slot, error) {
	row, err := r.queries.GetItemChange(ctx, r.id)
	if errors.Is(err, pgx.ErrNoRows) {
		return slot{}, nil
	}
	if err != nil {
		return slot{}, fmt.Errorf("read the subscription's last change: %w", err)
	}
	stored := stripeapi.StoredCall{IdempotencyKey: row.IdempotencyKey, Params: row.Params, AgeSeconds: row.AgeSeconds}
	return slot{StoredCall: stored, request: row.Request}, nil
}

// begin works out the call, stores it and makes it. twin says that the last call was
// the same request's and ran alongside this one, which then does not try the card again.
func (r *itemRequest) begin(ctx context.Context, last slot, twin bool) error {
	s, edits, err := r.prepare(ctx)
	switch {
	case err != nil:
		return err
	case len(edits) == 0 && r.dropsSchedule(s, edits):
		return r.releaseSchedule(ctx, s)
	case len(edits) == 0:
		return nil
	case r.removesAll(s, edits):
		return r.endWithCredit(ctx, s)
	case twin && s.PendingInvoice != "":
		return errAwaitsPayment
	}
	params := encode("items", edits)
	params.Set("proration_behavior", invoiceAtOnce)
	next := stripeapi.StoredCall{Params: params.Encode()}
	next.IdempotencyKey, err = r.queries.BeginItemChange(ctx, db.BeginItemChangeParams{
		SubscriptionID: r.id,
		Request:        r.text(),
		Params:         next.Params,
		LastKey:        last.IdempotencyKey,
	})
	if errors.Is(err, pgx.ErrNoRows) {
		return errSlotTaken
	}
	if err != nil {
		return fmt.Errorf("store the change: %w", err)
	}
	return r.complete(ctx, next)
}

// complete sends a stored call, and then judges by the subscription itself what came of it.
func (r *itemRequest) complete(ctx context.Context, stored stripeapi.StoredCall) error {
	failure := r.send(ctx, stored)
	if stripeapi.InFlight(failure) {
		return errSlotTaken
	}
	s, err := r.refresh(ctx)
	if err != nil {
		return cmp.Or(failure, err)
	}
	left, err := r.edits(ctx, s)
	done := err == nil && len(left) == 0
	answered := failure == nil || stripeapi.FailedForGood(failure)
	if done || answered {
		if err := r.queries.EndItemChange(ctx, r.id, stored.IdempotencyKey); err != nil {
			return fmt.Errorf("free the subscription's slot: %w", err)
		}
	}
	switch {
	case rules.Final(s.Status):
		return errEnded
	case done:
		return r.releaseSchedule(ctx, s)
	case stripeapi.Status(failure) == http.StatusPaymentRequired:
		return errDeclined
	case failure == nil && s.PendingInvoice != "":
		return errAwaitsPayment
	}
	// With no failure the change was made, and a later one has replaced it.
	return failure
}

// send prefers a pending update, whose invoice the user can still pay with another card or approve
// with their bank. Stripe offers none for a removal, a bank debit or an invoice that is sent by email.
// It says so with a 400, which has no effect, and then the change is made so that a decline refuses it.
func (r *itemRequest) send(ctx context.Context, stored stripeapi.StoredCall) error {
	params, err := stored.Values()
	if err != nil {
		return err
	}
	update := func(behavior string) error {
		params.Set("payment_behavior", behavior)
		return r.stripe.UpdateSubscription(ctx, r.id, stored.IdempotencyKey+"-"+behavior, params)
	}
	if !r.removes() {
		err := update(waitIfUnpaid)
		if stripeapi.Status(err) != http.StatusBadRequest {
			return err
		}
	}
	return update(refuseIfUnpaid)
}
