package billingpage

import (
	"cmp"
	"slices"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/schema"
)

// A view turns one subscription's facts into its part of the page. It does no I/O.
type view struct {
	*store.Derived
	policy       *rules.Policy
	now          schema.Time
	ownsCustomer bool
}

func (v view) subscription() *Subscription {
	s := &Subscription{
		ID:           v.ID,
		Status:       rules.OrNil(v.Status),
		OwnsCustomer: v.ownsCustomer,
		TrialEnd:     v.TrialEnd.UTC(),
		LastPayment:  v.lastPayment(),
	}
	if v.Snapshot == nil { // Only a payment has told of it so far.
		return s
	}
	s.Currency = rules.OrNil(v.Snapshot.Currency)
	var renewal schema.Time
	for _, item := range v.inOrder(v.Snapshot.Items) {
		s.Items = append(s.Items, v.item(item))
		if end := v.Snapshot.PeriodEndOf(item); renewal == 0 || end < renewal {
			renewal = end
			s.Interval = intervalOf(item)
		}
	}
	s.Amount = v.amountAt(renewal)

	if rules.Final(v.Status) {
		s.EndsAt = cmp.Or(v.Snapshot.EndedAt, v.Snapshot.At).UTC()
		return s
	}
	end := cmp.Or(v.CancelAt, v.schedule().CancelAt)
	s.EndsAt = end.UTC()
	endsLater := end == 0 || renewal < end
	if rules.Billing(v.Status) && endsLater {
		s.RenewsAt = renewal.UTC()
	}
	s.ScheduledChange = v.scheduledChange(end)
	s.PendingChange = v.pendingChange()
	return s
}

// inOrder puts plans first, then add-ons, and then prices that the plans file does not list.
func (v view) inOrder(items []schema.Item) []schema.Item {
	rank := func(item schema.Item) int {
		switch plan, listed := v.policy.Sold(item); {
		case !listed:
			return 2
		case plan.AddOn:
			return 1
		}
		return 0
	}
	return slices.SortedStableFunc(slices.Values(items), func(a, b schema.Item) int { return cmp.Compare(rank(a), rank(b)) })
}

func (v view) holding(item schema.Item) Holding {
	h := Holding{PriceID: item.Price}
	if plan, listed := v.policy.Sold(item); listed {
		h.Plan = &plan.Name
		h.Title = new(cmp.Or(plan.Title, plan.Name))
		h.AddOn = plan.AddOn
	}
	if !item.Metered() {
		h.Quantity = &item.Quantity
	}
	return h
}

func (v view) holdings(items []schema.Item) (all []Holding) {
	for _, item := range v.inOrder(items) {
		all = append(all, v.holding(item))
	}
	return all
}

func (v view) item(item schema.Item) Item {
	shown := Item{Holding: v.holding(item), Interval: intervalOf(item), PeriodEnd: v.Snapshot.PeriodEndOf(item).UTC()}
	if item.PerUnit {
		shown.UnitAmount = &item.UnitAmount
		if !item.Metered() {
			shown.Amount = new(item.UnitAmount * item.Quantity)
		}
	}
	return shown
}

func intervalOf(item schema.Item) Interval {
	if item.Interval == "" {
		return Interval{}
	}
	return Interval{Unit: &item.Interval, Count: new(max(item.IntervalCount, 1))}
}

// amountAt adds up the items whose periods end at a renewal. Usage is left out. If one
// of the other amounts is not known, as with a tiered price, the sum is not known either.
func (v view) amountAt(renewal schema.Time) (sum *int64) {
	for _, item := range v.Snapshot.Items {
		if v.Snapshot.PeriodEndOf(item) != renewal || item.Metered() {
			continue
		}
		if !item.PerUnit {
			return nil
		}
		sum = new(*cmp.Or(sum, new(int64)) + item.UnitAmount*item.Quantity)
	}
	return sum
}

// schedule returns the schedule that now manages the subscription, or the zero value.
func (v view) schedule() schema.Schedule {
	if known := v.Facts.Schedule; known != nil && known.ID == v.Snapshot.Schedule {
		return known.Schedule
	}
	return schema.Schedule{}
}

func (v view) scheduledChange(end schema.Time) *ScheduledChange {
	for _, phase := range v.schedule().Phases {
		beforeTheEnd := end == 0 || phase.Start < end
		toCome := phase.Start > v.now && beforeTheEnd
		changesItems := len(phase.Items) > 0 && !sameTerms(phase.Items, v.Snapshot.Items)
		if toCome && changesItems {
			return &ScheduledChange{At: *phase.Start.UTC(), Items: v.holdings(phase.Items)}
		}
	}
	return nil
}

// sameTerms reports whether two lists have the same prices in the same quantities.
func sameTerms(a, b []schema.Item) bool {
	return len(a) == len(b) && !slices.ContainsFunc(a, func(one schema.Item) bool {
		return !slices.ContainsFunc(b, func(other schema.Item) bool { return one.Price == other.Price && one.Quantity == other.Quantity })
	})
}

func (v view) pendingChange() *PendingChange {
	s := v.Snapshot
	if s.PendingUntil <= v.now {
		return nil
	}
	change := &PendingChange{Items: v.holdings(s.PendingItems), ExpiresAt: *s.PendingUntil.UTC()}
	if invoice := v.Invoices[s.PendingInvoice]; invoice != nil {
		if invoice.State != schema.InvoiceOpen { // The subscription's own event is still on its way.
			return nil
		}
		change.Debt = debtOf(invoice, v.ownsCustomer)
	}
	return change
}

func (v view) lastPayment() *Payment {
	var last *rules.Invoice
	for _, invoice := range v.Invoices {
		if invoice.PaidAt == 0 || invoice.AmountPaid <= 0 {
			continue
		}
		if last == nil || paidLater(invoice, last) {
			last = invoice
		}
	}
	if last == nil {
		return nil
	}
	return &Payment{Amount: last.AmountPaid, Currency: rules.OrNil(last.Currency), PaidAt: *last.PaidAt.UTC()}
}

func paidLater(a, b *rules.Invoice) bool {
	return cmp.Or(cmp.Compare(a.PaidAt, b.PaidAt), cmp.Compare(a.Created, b.Created), cmp.Compare(a.Event, b.Event)) > 0
}
