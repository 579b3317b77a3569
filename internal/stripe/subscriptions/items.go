package subscriptions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pawl/pawl/internal/billing/members"
	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
)

// An Item is a plan or an add-on as a subscription is to have it.
type Item struct {
	Name string
	// Quantity is nil, and Price is empty, to leave them as they are. A Quantity of 0 removes an add-on.
	Quantity    *int64
	Price       string
	AllowHidden bool
	// Bill is BillNow if it is empty.
	Bill        Bill
	AtPeriodEnd bool
	// ProrationDate, if set, is that of a preview, whose amount the invoice then has.
	ProrationDate *time.Time
	// Automatic marks a new Quantity that Pawl sets by itself. It is made even if its payment fails,
	// and it undoes neither a cancellation nor a scheduled change, whoever made that.
	Automatic bool
}

// Bill says when the difference for the rest of the period is charged or credited.
type Bill string

// The times.
const (
	BillNow         Bill = "now"
	BillNextInvoice Bill = "next_invoice"
	BillNone        Bill = "none"
)

// prorations holds Stripe's proration_behavior for each.
var prorations = map[Bill]string{BillNow: "always_invoice", BillNextInvoice: "create_prorations", BillNone: "none"}

// SetItem gives a subscription the plan or add-on. Asking for it as it is takes back what was scheduled or waits for payment.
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
	return r.pursue(ctx, r)
}

// PreviewItem returns what SetItem would do, and changes nothing.
func (c *Changer) PreviewItem(ctx context.Context, target Target, item Item) (Preview, error) {
	r, err := c.newItemRequest(ctx, target.User, item)
	if err != nil {
		return Preview{}, err
	}
	if err := r.chooseSubscription(ctx, target.Subscription); err != nil {
		return Preview{}, err
	}
	s, err := r.refresh(ctx)
	if err != nil {
		return Preview{}, err
	}
	next, err := r.prepare(ctx, s)
	if err != nil {
		return Preview{}, err
	}
	return next.preview(s), nil
}

// An itemRequest wants a subscription to have a plan or an add-on.
type itemRequest struct {
	*request
	Item
	plan rules.Plan
}

func (c *Changer) newItemRequest(ctx context.Context, user string, item Item) (*itemRequest, error) {
	base, err := c.newRequest(ctx, user)
	if err != nil {
		return nil, err
	}
	plan, listed := base.policy.Catalog.PlanOrAddOn(item.Name)
	r := &itemRequest{request: base, Item: item, plan: plan}
	r.Bill = cmp.Or(item.Bill, BillNow)
	switch {
	case !listed:
		return nil, httpjson.Invalid("name", "is no plan or add-on in the plans file")
	case outOfRange(item.Quantity):
		return nil, httpjson.Invalid("quantity", "must be from 0 to %d", stripeapi.MaxQuantity)
	case r.removes() && !plan.AddOn:
		return nil, httpjson.Invalid("quantity", "must be at least 1 for a plan; to end the plan, cancel the subscription")
	case prorations[r.Bill] == "":
		return nil, httpjson.Invalid("bill", `must be "now", "next_invoice" or "none"`)
	case item.AtPeriodEnd && item.Bill != "":
		return nil, httpjson.Invalid("bill", "does not apply to a change at the period's end, which leaves no difference to bill")
	}
	follows, err := members.Follows(ctx, c.queries, user, plan)
	if err != nil {
		return nil, err
	}
	// Any other quantity would be billed for a whole period, and corrected seconds later with no credit.
	if follows && item.AtPeriodEnd {
		r.Quantity = nil
	}
	r.Quantity, err = members.QuantityFor(ctx, c.queries, r.policy, user, plan, r.Quantity)
	return r, err
}

func outOfRange(quantity *int64) bool {
	if quantity == nil {
		return false
	}
	return *quantity < 0 || *quantity > stripeapi.MaxQuantity
}

func (r *itemRequest) removes() bool { return r.Quantity != nil && *r.Quantity == 0 }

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

func (r *itemRequest) text() string {
	quantity := *cmp.Or(r.Quantity, new(int64(-1)))
	return fmt.Sprintf("%q %q %d %s %t %t", r.plan.Name, r.Price, quantity, r.Bill, r.AtPeriodEnd, r.Automatic)
}

func (r *itemRequest) begin(ctx context.Context, s *subscription) (*order, error) {
	if !r.Automatic && !r.AtPeriodEnd {
		if err := r.reportUsage(ctx, s); err != nil {
			return nil, err
		}
	}
	next, err := r.prepare(ctx, s)
	// A pending update may outlast a removal, after which its invoice is not the latest, and could not be found.
	if err == nil && !r.AtPeriodEnd && slices.ContainsFunc(next.edits, edit.removes) {
		s, err = r.withdraw(ctx, s)
	}
	switch {
	case err != nil:
		return nil, err
	case next.endsAll && r.AtPeriodEnd:
		return nil, r.endWithPeriod(ctx, s)
	case next.endsAll:
		return nil, r.endNow(ctx, s, r.Bill != BillNone)
	case len(next.edits) == 0 && next.resumes:
		return nil, r.undoCancellation(ctx, s)
	case len(next.edits) == 0 && !next.takesBack:
		return nil, nil
	case next.update == nil:
		return &order{}, nil
	}
	_, err = r.releaseIdle(ctx, s)
	return &order{update: next.update, resumes: next.resumes, seats: next.seats}, err
}

func (r *itemRequest) reached(ctx context.Context, s *subscription) bool {
	left, err := r.edits(ctx, s, s.Items)
	return err == nil && len(left) == 0
}

// finish comes after the payment, so that a declined card costs the user nothing that was scheduled.
func (r *itemRequest) finish(ctx context.Context, s *subscription, made order) error {
	var err error
	if !r.Automatic {
		s, err = r.withdraw(ctx, s)
	}
	if err != nil {
		return err
	}
	if r.AtPeriodEnd && !r.reached(ctx, s) {
		return r.scheduleLater(ctx, s)
	}
	if s.schedule == nil || !r.reached(ctx, s) {
		return nil
	}
	merchants := !s.schedule.changesOnlyItems()
	// After the user's own downgrade, their schedule's later items cost more than the present ones.
	if made.update == nil {
		merchants, err = r.isMerchants(ctx, s)
	}
	if err != nil || merchants && !r.Automatic {
		return err
	}
	next, err := r.scheduleAfter(ctx, s, s.present())
	if err != nil {
		return err
	}
	if made.resumes {
		next.cutAt = 0
	}
	return r.reschedule(ctx, next)
}

// reschedule also has the later phases' seats checked: an add-on may have changed how many a team needs, or a member may have left meanwhile.
func (r *itemRequest) reschedule(ctx context.Context, next *schedule) error {
	if err := r.rewriteSchedule(ctx, next); err != nil {
		return err
	}
	anyFollows := slices.ContainsFunc(r.policy.Catalog.Plans, func(p rules.Plan) bool { return p.SeatsFollowMembers })
	if r.Automatic || !anyFollows {
		return nil
	}
	return r.queries.AskSeatChecks(ctx, []string{r.user})
}

func (r *itemRequest) scheduleLater(ctx context.Context, s *subscription) error {
	s, err := r.drive(ctx, s, func(s *subscription) call {
		if s.schedule != nil {
			return nil
		}
		return func() error { return r.stripe.CreateSchedule(ctx, s.ID) }
	})
	if err != nil {
		return err
	}
	next, err := r.scheduleChange(ctx, s)
	if err != nil || sameChanges(next, s.schedule) {
		return err
	}
	return r.reschedule(ctx, next)
}

// withdraw voids the invoice of a change that waits for payment, so that it cannot be paid on top of a later decision.
func (r *request) withdraw(ctx context.Context, s *subscription) (*subscription, error) {
	waiting := s.PendingInvoice
	return r.drive(ctx, s, func(s *subscription) call {
		if waiting == "" || s.PendingInvoice != waiting {
			return nil
		}
		return func() error { return r.stripe.VoidInvoice(ctx, waiting) }
	})
}

// A Preview says what a change would do. The amounts are those that are invoiced at once, with discounts and tax.
type Preview struct {
	// Total is negative for a credit. AmountDue is what is left to pay after the customer's balance.
	Total         int64      `json:"total"`
	AmountDue     int64      `json:"amount_due"`
	Currency      string     `json:"currency"`
	ProrationDate *time.Time `json:"proration_date"`
	// EffectiveAt is null for a change that is made at once.
	EffectiveAt   *time.Time `json:"effective_at"`
	DropsSchedule bool       `json:"drops_schedule"`
	Resumes       bool       `json:"resumes"`
}

func (c change) preview(s *subscription) Preview {
	answer := Preview{Currency: s.Currency, EffectiveAt: c.at.UTC(), DropsSchedule: c.dropsSchedule, Resumes: c.resumes}
	if c.quote.immediate {
		answer.Total = c.quote.total
		answer.AmountDue = c.quote.amountDue
		answer.ProrationDate = c.quote.date.UTC()
	}
	return answer
}
