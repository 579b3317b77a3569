package subscriptions

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/schema"
)

// An Item is a plan or an add-on as a subscription is to have it.
type Item struct {
	Name string
	// Quantity is nil, and Price is empty, to leave them as they are. A Quantity of 0 removes an add-on.
	Quantity *int64
	Price    string
}

// SetItem gives a subscription the plan or add-on, and charges or credits the difference at once.
func (c *Changer) SetItem(ctx context.Context, target Target, item Item) error {
	r, err := c.newItemRequest(ctx, target.User, item)
	if err != nil {
		return err
	}
	if err := r.closeCheckout(ctx); err != nil {
		return err
	}
	err = r.chooseSubscription(ctx, target.Subscription)
	if r.removes() && errors.Is(err, errNoSubscription) {
		return nil // The add-on's own subscription may have been the user's only one.
	}
	if err != nil {
		return err
	}
	return r.change(ctx)
}

func (c *Changer) newItemRequest(ctx context.Context, user string, item Item) (*itemRequest, error) {
	base, err := c.newRequest(ctx, user)
	if err != nil {
		return nil, err
	}
	plan, listed := base.policy.Catalog.PlanOrAddOn(item.Name)
	r := &itemRequest{request: base, plan: plan, quantity: item.Quantity, price: item.Price}
	switch {
	case !listed:
		return nil, httpjson.Invalid("name", "is no plan or add-on in the plans file")
	case outOfRange(item.Quantity):
		return nil, httpjson.Invalid("quantity", "must be from 0 to %d", stripeapi.MaxQuantity)
	case r.removes() && !plan.AddOn:
		return nil, httpjson.Invalid("quantity", "must be at least 1 for a plan; to end the plan, cancel the subscription")
	}
	return r, nil
}

func outOfRange(quantity *int64) bool {
	if quantity == nil {
		return false
	}
	return *quantity < 0 || *quantity > stripeapi.MaxQuantity
}

// An itemRequest wants a subscription to have a plan or an add-on.
type itemRequest struct {
	*request
	plan rules.Plan
	// quantity is nil, and price is empty, to leave them as they are.
	quantity *int64
	price    string
}

func (r *itemRequest) removes() bool { return r.quantity != nil && *r.quantity == 0 }

// chooseSubscription prefers the subscription that already bills an add-on, which may
// have one of its own. Adding it to the current subscription too would bill it twice.
func (r *itemRequest) chooseSubscription(ctx context.Context, named string) error {
	if !r.plan.AddOn {
		return r.choose(ctx, named, onlyTheCurrent)
	}
	return r.choose(ctx, named, func(s rules.State) bool {
		return s.Plan == r.plan.Name || slices.ContainsFunc(s.Grants, func(g rules.Grant) bool { return g.Plan == r.plan.Name })
	})
}

// closeCheckout expires an open Checkout for the same add-on, so that the user cannot
// buy it there as well. If that has just been paid, the purchase is applied instead.
func (r *itemRequest) closeCheckout(ctx context.Context) error {
	if !r.plan.AddOn {
		return nil
	}
	last, err := r.queries.GetLastCheckoutSession(ctx, r.user)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("read the user's checkout: %w", err)
	}
	if last.Plan != r.plan.Name {
		return nil
	}
	_, err = r.checkout.ExpireOpenSession(ctx, r.user)
	return err
}

// prepare reads the subscription, and returns the edits that it needs if they may be made.
func (r *itemRequest) prepare(ctx context.Context) (*subscription, []edit, error) {
	s, err := r.refresh(ctx)
	switch {
	case err != nil:
		return nil, nil, err
	case rules.Final(s.Status) && r.removes():
		return s, nil, nil
	case rules.Final(s.Status):
		return nil, nil, errEnded
	}
	edits, err := r.edits(ctx, s)
	if err != nil {
		return nil, nil, err
	}
	if len(edits) == 0 && !r.dropsSchedule(s, edits) {
		return s, nil, nil
	}
	if len(edits) > 0 && !s.paidUp(edits) {
		return nil, nil, errNotPaidUp
	}
	if err := r.checkPayer(ctx, s); err != nil {
		return nil, nil, err
	}
	return s, edits, r.checkCredit(ctx, s, edits)
}

// checkCredit refuses a change that would credit the customer for time whose payment is still to come.
// They would keep the credit if it never came. A change that costs money may be made meanwhile.
func (r *itemRequest) checkCredit(ctx context.Context, s *subscription, edits []edit) error {
	if !s.awaitsPayment() {
		return nil
	}
	cost, err := r.cost(ctx, s, edits)
	if err != nil {
		return err
	}
	if cost.Total < 0 {
		return errUnpaidCredit
	}
	return nil
}

// awaitsPayment reports whether an invoice for running time is open, as during a bank debit. That of a pending update bought no time.
func (s *subscription) awaitsPayment() bool {
	for id, invoice := range s.stored.Invoices {
		if invoice.State != schema.InvoiceOpen {
			continue
		}
		running := slices.ContainsFunc(invoice.Lines, func(l schema.Line) bool { return l.Amount > 0 && l.PeriodEnd > s.PeriodStart })
		if running && !slices.Contains(s.stored.Facts.Proposals, id) {
			return true
		}
	}
	return false
}

// paidUp reports whether the money for the running period has been paid and kept. Otherwise Stripe would credit
// unused time that nobody paid for, and paying a small invoice would make an unpaid subscription active again.
func (s *subscription) paidUp(edits []edit) bool {
	collecting := rules.PaidOrOnTrial(s.Status) && s.PauseBehavior == ""
	if !collecting || s.stored.RevokedAt != 0 {
		return false
	}
	for _, verdict := range s.stored.Items {
		if verdict.UnpaidSince != 0 {
			return false
		}
		edited := slices.ContainsFunc(edits, func(e edit) bool { return e.item == verdict.Holds.Item })
		if edited && verdict.Reversal.At != 0 {
			return false
		}
	}
	return true
}

// dropsSchedule reports whether the subscription's schedule has to go. Its next phase would put back the
// items that it was made with. Asking for the present plan is also how a scheduled downgrade is undone.
func (r *itemRequest) dropsSchedule(s *subscription, edits []edit) bool {
	nothingToRemove := r.removes() && len(edits) == 0
	return s.Schedule != "" && !nothingToRemove
}

// removesAll reports whether the edits leave no item. Stripe wants such a subscription canceled instead.
func (r *itemRequest) removesAll(s *subscription, edits []edit) bool {
	return r.removes() && len(edits) == len(s.Items)
}

// endWithCredit removes an add-on that has a subscription of its own.
func (r *itemRequest) endWithCredit(ctx context.Context, s *subscription) error {
	return r.drive(ctx, s, func(s *subscription) call {
		switch {
		case rules.Final(s.Status):
			return nil
		case s.Schedule != "":
			return r.release(ctx, s, true)
		}
		return func() error { return r.stripe.CancelWithCredit(ctx, s.ID) }
	})
}

// releaseSchedule comes after the change, so that a declined card costs the user nothing that was scheduled.
func (r *itemRequest) releaseSchedule(ctx context.Context, s *subscription) error {
	return r.drive(ctx, s, func(s *subscription) call {
		if s.Schedule == "" || rules.Final(s.Status) {
			return nil
		}
		return r.release(ctx, s, true)
	})
}
