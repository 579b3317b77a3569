package subscriptions

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/pawl/pawl/internal/billing/members"
	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/schema"
)

// With seats_follow_members, the quantity moves without prorations up to the period's peak, and is billed beyond it.
// To go from 6 to 12 with a peak of 10, Pawl first sets 10, which is free, and then 12. In classic mode
// Stripe credits the quantity that the item has, and in flexible mode the one last billed. After the first step they agree.

const (
	// peakKey is a key in the subscription's metadata while its quantity is below the peak. It is
	// written by the call that lowers the quantity, so neither a crash nor a restored database can lose it.
	peakKey = "pawl_peak"
	// maxSteps is the two steps, and the look that finds nothing left to do.
	maxSteps = 3

	// Stripe makes 20 invoices a day for a subscription. Growth takes the first few at once, and then waits twice as long
	// for each. That comes to 13 at most, and leaves the rest for the user's own changes.
	promptInvoices = 5
	firstGap       = 10 * time.Minute
	longestGap     = 6 * time.Hour
)

var errChangeWaits = errors.New("another change waits for its payment, and would be discarded")

// FollowMembers sets the quantity of a team's plan by its size, and that of a plan that it is
// scheduled to move to. It is the SetQuantity of a members.Follower.
func (c *Changer) FollowMembers(ctx context.Context, owner string) (wait time.Duration, _ error) {
	billed, err := c.queries.BillsByMembers(ctx, owner)
	if err != nil {
		return 0, err
	}
	scheduled, err := c.queries.HasScheduleOnOwnCustomer(ctx, owner)
	if err != nil {
		return 0, err
	}
	mayMend := scheduled && c.stripe != nil
	if !billed && !mayMend {
		return 0, nil
	}
	if c.stripe == nil {
		return 0, fmt.Errorf("%w: Pawl has no Stripe API key", members.ErrRefused)
	}
	ctx, cancel := context.WithTimeout(ctx, stripeapi.RequestTimeout)
	defer cancel()
	r, err := c.newRequestFor(ctx, Target{User: owner}, onlyTheCurrent)
	if err != nil {
		return 0, asRefusal(err)
	}
	inStep, err := r.isInStep(ctx)
	if err != nil || inStep && !scheduled {
		return 0, err
	}
	for range maxSteps {
		step := &following{request: r, billed: billed}
		if err := r.pursue(ctx, step); err != nil {
			return 0, asRefusal(err)
		}
		if step.sent == 0 {
			return step.wait, nil
		}
	}
	return time.Second, nil // Members have come or gone meanwhile.
}

// isInStep spares Stripe most checks, such as those after a renewal. If what is stored lags, its next event asks for another.
func (r *request) isInStep(ctx context.Context) (bool, error) {
	stored, err := r.stored(ctx)
	if err != nil {
		return false, err
	}
	plan, _ := r.policy.Catalog.Plan(stored.Plan)
	if !plan.SeatsFollowMembers {
		return true, nil
	}
	last, err := r.readSlot(ctx)
	if err != nil {
		return false, err
	}
	needed, err := members.Quantity(ctx, r.queries, r.policy, r.user, plan)
	return needed == stored.Quantity && last.Params == "", err
}

// asRefusal marks the failures that no retry mends.
func asRefusal(err error) error {
	if problem, ok := errors.AsType[*httpjson.Problem](err); ok && problem.Code == "too_many_changes" {
		return err
	}
	byStripe := stripeapi.FailedForGood(err) && stripeapi.Status(err) != http.StatusInternalServerError
	if byStripe || isRefusal(err) || errors.Is(err, errChangeWaits) {
		return fmt.Errorf("%w: %w", members.ErrRefused, err)
	}
	return err
}

// following is the goal of one step toward the quantity that a team needs. It takes the plan from the
// subscription as the slot shows it, so it never brings back one that the user has just left.
type following struct {
	*request
	// billed says that the present quantity is Pawl's to set. Otherwise only the schedule's later phases are.
	billed bool
	// sent is the quantity of the update that was sent, which an earlier process may have stored.
	sent int64
	// wait is set if growth is being gathered.
	wait time.Duration
}

func (*following) text() string { return "follow members" }

// seatItem returns the subscription's plan item, and a request that leaves it as it is. That is nil if the plans file lacks its price.
func (g *following) seatItem(s *subscription) (schema.Item, *itemRequest) {
	item := g.mainOf(s, s.Items)
	plan, listed := g.policy.Sold(item)
	if !listed {
		return item, nil
	}
	same := Item{Name: plan.Name, Price: item.Price, Quantity: new(item.Quantity), Bill: BillNone, Automatic: true}
	return item, &itemRequest{request: g.request, Item: same, plan: plan}
}

func (g *following) begin(ctx context.Context, s *subscription) (*order, error) {
	item, change := g.seatItem(s)
	if change == nil {
		return nil, nil
	}
	if !g.billed || !change.plan.SeatsFollowMembers {
		return g.mendSchedule(ctx, s, change)
	}
	if item.Metered() {
		return nil, fmt.Errorf("%w: the price %s is metered", members.ErrRefused, item.Price)
	}
	needed, err := members.Quantity(ctx, g.queries, g.policy, g.user, change.plan)
	switch {
	case err != nil:
		return nil, err
	case needed == item.Quantity:
		return g.mendSchedule(ctx, s, change)
	case s.PendingInvoice != "":
		return nil, errChangeWaits
	}

	top := s.peakOf(item)
	change.Quantity = &needed
	switch {
	case s.trialing() || needed <= top.quantity:
	case item.Quantity < top.quantity:
		change.Quantity = &top.quantity
	default:
		change.Bill = BillNow
	}
	next, err := change.begin(ctx, s)
	if err != nil || next == nil {
		return nil, err
	}
	// A change in a trial makes an invoice too, for nothing.
	if change.Bill == BillNow || s.trialing() {
		g.wait, err = g.untilNextInvoice(ctx, top.periodEnd)
	}
	if err != nil || g.wait > 0 {
		return nil, err
	}
	top.loweredTo = *change.Quantity
	top.encode(next.update)
	return next, nil
}

// mendSchedule returns an order if a later phase has another quantity than the team needs, as after a crash between the two calls.
func (g *following) mendSchedule(ctx context.Context, s *subscription, same *itemRequest) (*order, error) {
	if s.schedule == nil {
		return nil, nil
	}
	next, err := same.scheduleAfter(ctx, s, s.present())
	if err != nil || sameChanges(next, s.schedule) {
		return nil, err
	}
	return &order{}, nil
}

func (g *following) send(ctx context.Context, key string, update url.Values) (err error) {
	g.sent, err = strconv.ParseInt(update.Get("items[0][quantity]"), 10, 64)
	if err != nil {
		return fmt.Errorf("read the stored quantity: %w", err)
	}
	return g.request.send(ctx, key, update)
}

func (g *following) reached(_ context.Context, s *subscription) bool {
	return g.sent != 0 && g.mainOf(s, s.Items).Quantity == g.sent
}

func (g *following) finish(ctx context.Context, s *subscription, made order) error {
	_, same := g.seatItem(s)
	if same == nil {
		return nil
	}
	return same.finish(ctx, s, made)
}

// untilNextInvoice returns how long it is until growth may make another invoice. That is before the period ends, so that the renewal is right.
func (r *request) untilNextInvoice(ctx context.Context, periodEnd schema.Time) (time.Duration, error) {
	now := schema.Time(r.stripe.Now().Unix())
	var newest schema.Time
	gap := firstGap
	count := 0
	for invoice, err := range r.invoicesSince(ctx, now.Add(-24*time.Hour)) {
		if err != nil {
			return 0, err
		}
		newest = max(newest, invoice.Created)
		count++
		if count > promptInvoices {
			gap = min(2*gap, longestGap)
		}
	}
	// A test clock's invoices may lie in the future, and waiting would bring them no nearer.
	if count < promptInvoices || newest > now.Add(time.Minute) {
		return 0, nil
	}
	next := min(newest.Add(gap), periodEnd.Add(-firstGap))
	return time.Duration(max(next-now, 0)) * time.Second, nil
}

// A peak is the greatest quantity of a price that its period has had since it was last billed.
type peak struct {
	price     string
	periodEnd schema.Time
	quantity  int64
	// loweredTo is the quantity that Pawl set, and at is when.
	loweredTo int64
	at        schema.Time
}

// Stripe keeps this form, so it must never change.
const peakFormat = "%s %d %d %d %d"

func (p peak) encode(update url.Values) {
	value := ""
	if p.loweredTo < p.quantity {
		value = fmt.Sprintf(peakFormat, p.price, p.periodEnd, p.quantity, p.loweredTo, p.at)
	}
	update.Set("metadata["+peakKey+"]", value)
}

// peakOf returns an item's peak as of now. A change by anybody else may have credited the seats that were left empty, so it ends the peak.
func (s *subscription) peakOf(item schema.Item) peak {
	present := peak{price: item.Price, periodEnd: s.PeriodEndOf(item), quantity: item.Quantity, at: max(s.readAt, s.lastBilledFrom())}
	var noted peak
	_, err := fmt.Sscanf(s.Metadata[peakKey], peakFormat, &noted.price, &noted.periodEnd, &noted.quantity, &noted.loweredTo, &noted.at)
	samePeriod := noted.price == present.price && noted.periodEnd == present.periodEnd
	untouched := noted.loweredTo == item.Quantity && !s.creditedAfter(item, noted.at)
	if err == nil && samePeriod && untouched {
		present.quantity = max(noted.quantity, item.Quantity)
	}
	return present
}

func (s *subscription) creditedAfter(item schema.Item, t schema.Time) bool {
	credits := func(l schema.Line) bool { return l.Credit() && l.Price == item.Price && l.PeriodStart > t }
	for _, invoice := range s.stored.Invoices {
		if invoice.State != schema.InvoiceWrittenOff && slices.ContainsFunc(invoice.Lines, credits) {
			return true
		}
	}
	return false
}
