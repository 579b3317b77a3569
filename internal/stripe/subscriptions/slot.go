package subscriptions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pawl/pawl/internal/billing/members"
	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/platform/periodic"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/schema"
)

// A subscription has one slot, a row of pawl.item_changes, for the order that is being carried out.
// A request reads the slot, then reads the subscription, and stores its order only if the slot is still
// the same. So every order is worked out from what the one before it left. While an order is not finished,
// the same request repeats it under its idempotency key, and a different request waits.

const (
	// slotPatience is how long a request waits for another's order, looking again after each slotPause.
	slotPatience = 10 * time.Second
	slotPause    = 100 * time.Millisecond
	// finishWithin is how long a repeated request takes up an order that a crash left half done.
	finishWithin = time.Hour

	// What becomes of an update whose payment fails.
	waitIfUnpaid   = "pending_if_incomplete"
	refuseIfUnpaid = "error_if_incomplete"
	applyIfUnpaid  = "allow_incomplete"

	// resumesKey is stored beside an update's parameters, and is not sent.
	resumesKey = "pawl_resumes"
)

// errSlotTaken says that another request's order is in the way for now.
var errSlotTaken = errors.New("the slot is taken")

// A goal is the state that a request wants, and that may take a charge to reach.
type goal interface {
	// text is the same for two requests that ask for the same.
	text() string
	// begin returns the order that the subscription needs, or nil if it needs none.
	begin(context.Context, *subscription) (*order, error)
	// send makes an order's update. It does no harm if it is repeated with the same key.
	send(ctx context.Context, key string, update url.Values) error
	reached(context.Context, *subscription) bool
	// finish does what follows the update. It charges nothing, and may be repeated.
	finish(context.Context, *subscription, order) error
}

// An order is what a request stores before it acts.
type order struct {
	// update is nil if there is only something to finish.
	update  url.Values
	resumes bool
	// seats, if set, is held against newcomers to the team until the order is done.
	seats *members.Outlook
}

func (o order) encode() string {
	params := url.Values{resumesKey: {strconv.FormatBool(o.resumes)}}
	maps.Copy(params, o.update)
	return params.Encode()
}

// A slot holds a subscription's last order. It is the zero value before the first.
type slot struct {
	stripeapi.StoredCall
	// request is the text of the goal that made the order.
	request string
}

func (s slot) order() (order, error) {
	params, err := s.Values()
	stored := order{resumes: params.Get(resumesKey) == "true"}
	params.Del(resumesKey)
	if len(params) > 0 {
		stored.update = params
	}
	return stored, err
}

// pursue takes its turn at the slot, and waits while another request has it.
func (r *request) pursue(ctx context.Context, g goal) error {
	deadline := time.Now().Add(slotPatience)
	first, err := r.readSlot(ctx)
	if err != nil {
		return err
	}
	last := first
	for {
		err := r.takeTurn(ctx, g, first, last)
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
func (r *request) takeTurn(ctx context.Context, g goal, first, last slot) error {
	same := last.request == g.text()
	switch {
	case last.Pending() && same:
		return r.complete(ctx, g, last)
	case last.Pending():
		return errSlotTaken
	}
	s, err := r.refresh(ctx)
	if err != nil {
		return err
	}
	// An old order is never sent again. If its update was made, the rest is still to do.
	unfinished := same && last.Params != "" && last.AgeSeconds < finishWithin.Seconds()
	if unfinished && g.reached(ctx, s) {
		return r.conclude(ctx, g, last, s, nil)
	}
	if err := r.checkNoDebit(ctx, s); err != nil {
		return err
	}
	next, err := g.begin(ctx, s)
	if err != nil || next == nil {
		return err
	}
	// A second click does not try the card again.
	ranAlongside := same && (first.Pending() || last.IdempotencyKey != first.IdempotencyKey)
	if ranAlongside && next.update != nil && s.PendingInvoice != "" {
		return errAwaitsPayment
	}
	taken, err := r.takeSlot(ctx, last, g.text(), *next)
	if err != nil {
		return err
	}
	return r.complete(ctx, g, taken)
}

func (r *request) readSlot(ctx context.Context) (slot, error) {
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

func (r *request) takeSlot(ctx context.Context, last slot, request string, next order) (taken slot, err error) {
	taken.Params = next.encode()
	begin := func(q *db.Queries, seats *int64) (err error) {
		taken.IdempotencyKey, err = q.BeginItemChange(ctx, db.BeginItemChangeParams{
			SubscriptionID: r.id,
			Request:        request,
			Params:         taken.Params,
			Seats:          seats,
			LastKey:        last.IdempotencyKey,
		})
		return err
	}
	if next.seats == nil {
		err = begin(r.queries, nil)
	} else {
		err = next.seats.Hold(ctx, r.pool, begin)
	}
	if errors.Is(err, pgx.ErrNoRows) || db.IsLockTimeout(err) {
		return slot{}, errSlotTaken
	}
	if err != nil {
		return slot{}, fmt.Errorf("store the change: %w", err)
	}
	return taken, nil
}

// complete sends a stored order, and then judges by the subscription itself what came of it.
func (r *request) complete(ctx context.Context, g goal, taken slot) error {
	stored, err := taken.order()
	if err != nil {
		return err
	}
	var failure error
	if stored.update != nil {
		failure = g.send(ctx, taken.IdempotencyKey, stored.update)
	}
	if stripeapi.InFlight(failure) {
		return errSlotTaken
	}
	if stripeapi.Status(failure) == http.StatusTooManyRequests {
		failure = cmp.Or(r.invoiceLimit(ctx), failure)
	}
	s, err := r.refresh(ctx)
	if err != nil {
		return cmp.Or(failure, err)
	}
	return r.conclude(ctx, g, taken, s, failure)
}

// conclude finishes an order whose update was made, and frees the slot unless repeating the order could still help.
func (r *request) conclude(ctx context.Context, g goal, taken slot, s *subscription, failure error) error {
	stored, err := taken.order()
	if err != nil {
		return err
	}
	switch {
	case rules.Final(s.Status):
		failure = errEnded
	case stored.update == nil || g.reached(ctx, s):
		failure = g.finish(ctx, s, stored)
	case stripeapi.Status(failure) == http.StatusPaymentRequired:
		failure = errDeclined
	case failure == nil && s.PendingInvoice != "":
		failure = errAwaitsPayment
	}
	// With no failure, the change may also have been made and then replaced by a later one.
	settled := failure == nil || isRefusal(failure) || stripeapi.FailedForGood(failure)
	if settled || stored.update == nil {
		if err := r.queries.EndItemChange(ctx, r.id, taken.IdempotencyKey); err != nil {
			return fmt.Errorf("free the subscription's slot: %w", err)
		}
	}
	return failure
}

// send prefers a pending update, whose invoice the user can still pay with another card or approve
// with their bank. Stripe offers none for a bank debit or an invoice that is sent by email. It says
// so with a 400, which has no effect, and then the update is made so that a decline refuses it.
func (r *request) send(ctx context.Context, key string, update url.Values) error {
	attempt := func(behavior string) error {
		params := maps.Clone(update)
		params.Set("payment_behavior", behavior)
		return r.stripe.UpdateSubscription(ctx, r.id, key+"-"+behavior, params)
	}
	if update.Has("payment_behavior") {
		return attempt(update.Get("payment_behavior"))
	}
	err := attempt(waitIfUnpaid)
	if stripeapi.Status(err) != http.StatusBadRequest {
		return err
	}
	return attempt(refuseIfUnpaid)
}

// invoiceLimit returns a refusal if the subscription has had as many invoices as Stripe allows. Stripe's
// answer to that is the same 429 as for too many requests, after which the update may yet be made.
func (r *request) invoiceLimit(ctx context.Context) error {
	const day = 24 * time.Hour
	const perDay, perMinute = 20, 10
	now := schema.Time(r.stripe.Now().Unix())
	var created []schema.Time
	for invoice, err := range r.invoicesSince(ctx, now.Add(-day)) {
		if err != nil {
			return nil
		}
		created = append(created, invoice.Created)
	}
	switch {
	case len(created) >= perDay:
		return tooManyChanges(created[perDay-1].Add(day))
	case len(created) >= perMinute && created[perMinute-1].Add(time.Minute) > now:
		return tooManyChanges(created[perMinute-1].Add(time.Minute))
	}
	return nil
}
