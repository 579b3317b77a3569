package subscriptions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/internal/platform/periodic"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
)

// A subscription has one slot, a row of pawl.item_changes, for the call that changes its items.
// A request reads the slot, then reads the subscription, and stores its call only if the slot is still
// the same. So every call is worked out from what the one before it left. While a call has no answer,
// the same request repeats it under its idempotency key, and a different request waits.

const (
	// callLife is how long a call with no answer holds the slot. It is longer than a request may take,
	// and short enough that a call which never reached Stripe is not sent after its user has given up.
	callLife = 45 * time.Second
	// slotPatience is how long a request waits for another's call, looking again after each slotPause.
	slotPatience = 10 * time.Second
	slotPause    = 100 * time.Millisecond

	invoiceAtOnce = "always_invoice"
	// Under either of these payment behaviors, Stripe leaves the items as they are if the card is declined.
	waitIfUnpaid   = "pending_if_incomplete"
	refuseIfUnpaid = "error_if_incomplete"
)

var (
	errAwaitsPayment = httpjson.Errorf(http.StatusPaymentRequired, "payment_pending",
		"the payment was declined or needs the customer's approval; the change waits until its invoice is paid, at the billing page's pending_change.pay_url")
	errDeclined = httpjson.Errorf(http.StatusPaymentRequired, "payment_declined",
		"the payment was declined, and nothing has changed; the user can update their payment method in the portal")

	// errSlotTaken says that another request's call is in the way for now.
	errSlotTaken = errors.New("the slot is taken")
)

type storedCall db.GetItemChangeRow

func (c storedCall) unanswered() bool { return c.Params != "" && c.AgeSeconds < callLife.Seconds() }

// text is the same for two requests that ask for the same.
func (r *itemRequest) text() string {
	return fmt.Sprintf("%q %q %d", r.plan.Name, r.price, *cmp.Or(r.quantity, new(int64(-1))))
}

// change gives the subscription the plan or add-on, and charges or credits the difference at once.
func (r *itemRequest) change(ctx context.Context) error {
	first, err := r.lastCall(ctx)
	for last, deadline := first, time.Now().Add(slotPatience); err == nil; last, err = r.lastCall(ctx) {
		same, outcome := last.Request == r.text(), errSlotTaken
		switch {
		case !last.unanswered():
			twin := same && (last.IdempotencyKey != first.IdempotencyKey || first.unanswered())
			outcome = r.begin(ctx, last, twin)
		case same:
			outcome = r.complete(ctx, last)
		}
		if !errors.Is(outcome, errSlotTaken) {
			return outcome
		}
		if time.Now().After(deadline) || periodic.Sleep(ctx, slotPause) != nil {
			return errBusy
		}
	}
	return err
}

func (r *itemRequest) lastCall(ctx context.Context) (storedCall, error) {
	row, err := r.queries.GetItemChange(ctx, r.id)
	if err != nil && !errors.Is(err, pgx.ErrNoRows) {
		return storedCall{}, fmt.Errorf("read the subscription's last change: %w", err)
	}
	return storedCall(row), nil
}

// begin works out the call, stores it and makes it. twin says that the last call was
// the same request's and ran alongside this one, which then does not try the card again.
func (r *itemRequest) begin(ctx context.Context, last storedCall, twin bool) error {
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
	next := storedCall{Params: params.Encode()}
	next.IdempotencyKey, err = r.queries.BeginItemChange(ctx, db.BeginItemChangeParams{
		SubscriptionID: r.id, Request: r.text(), Params: next.Params, LastKey: last.IdempotencyKey,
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
func (r *itemRequest) complete(ctx context.Context, stored storedCall) error {
	failure := r.send(ctx, stored)
	if stripeapi.Status(failure) == http.StatusConflict { // Stripe is still working on this key.
		return errSlotTaken
	}
	s, err := r.refresh(ctx)
	if err != nil {
		return cmp.Or(failure, err)
	}
	left, err := r.edits(ctx, s)
	done := err == nil && len(left) == 0
	if refusal, ok := errors.AsType[*stripeapi.Error](failure); done || failure == nil || ok && refusal.Final() {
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
func (r *itemRequest) send(ctx context.Context, stored storedCall) error {
	params, err := url.ParseQuery(stored.Params)
	if err != nil {
		return fmt.Errorf("read the stored change: %w", err)
	}
	update := func(behavior string) error {
		params.Set("payment_behavior", behavior)
		return r.stripe.UpdateSubscription(ctx, r.id, stored.IdempotencyKey+"-"+behavior, params)
	}
	if !r.removes() {
		if err := update(waitIfUnpaid); stripeapi.Status(err) != http.StatusBadRequest {
			return err
		}
	}
	return update(refuseIfUnpaid)
}
