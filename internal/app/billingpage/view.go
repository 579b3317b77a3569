package billingpage

import (
	"cmp"
	"maps"
	"slices"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/schema"
)

// A view turns one subscription's facts into its part of the page. It does no I/O.
type view struct {
	*store.Derived
	payer
	// invoices has the oldest first.
	invoices     []*rules.Invoice
	policy       *rules.Policy
	now          schema.Time
	ownsCustomer bool
	// unitAmounts holds, by price and currency, what Stripe's API says that a unit costs.
	unitAmounts map[string]map[string]int64
}

// A payer is what is known of the subscription's customer.
type payer struct {
	customer rules.Customer
	// customerInvoices are the newest of all their subscriptions.
	customerInvoices []*rules.Invoice
	// otherInvoiceAt is when another of their subscriptions is next billed, if any is.
	otherInvoiceAt schema.Time
}

func newView(derived *store.Derived, policy *rules.Policy, now schema.Time) view {
	invoices := slices.SortedFunc(maps.Values(derived.Invoices), func(a, b *rules.Invoice) int {
		return cmp.Or(cmp.Compare(a.Created, b.Created), cmp.Compare(a.Event, b.Event))
	})
	return view{Derived: derived, invoices: invoices, policy: policy, now: now}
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
	if pricing := v.Snapshot.Pricing; pricing != nil && pricing.Presentment != v.Snapshot.Currency {
		s.PresentmentCurrency = rules.OrNil(pricing.Presentment)
	}
	for _, item := range v.inOrder(v.Snapshot.Items) {
		s.Items = append(s.Items, v.item(item))
	}
	renewal := v.renewal()
	if renewing := v.inOrder(v.renewingAt(renewal)); len(renewing) > 0 {
		s.Interval = intervalOf(renewing[0])
	}
	s.Amount = v.listAmountAt(renewal)

	if rules.Final(v.Status) {
		s.EndsAt = cmp.Or(v.Snapshot.EndedAt, v.Snapshot.At).UTC()
		return s
	}
	s.EndsAt = v.SetToEndAt().UTC()
	renews := rules.Billing(v.Status) && v.RunsPast(renewal) && !v.pausedAt(renewal)
	if renews {
		s.RenewsAt = renewal.UTC()
	}
	s.NextPayment = v.nextPayment()
	s.ScheduledChange = v.scheduledChange()
	s.PendingChange = v.pendingChange()
	return s
}

// renewal returns when the first of the items' periods ends.
func (v view) renewal() (first schema.Time) {
	for _, item := range v.Snapshot.Items {
		if end := v.Snapshot.PeriodEndOf(item); first == 0 || end < first {
			first = end
		}
	}
	return first
}

func (v view) renewingAt(at schema.Time) []schema.Item {
	return slices.DeleteFunc(slices.Clone(v.Snapshot.Items), func(item schema.Item) bool { return v.Snapshot.PeriodEndOf(item) != at })
}

func (v view) periodStart(item schema.Item) schema.Time {
	return cmp.Or(item.PeriodStart, v.Snapshot.PeriodStart)
}

// pausedAt reports whether Stripe will not collect an invoice that it makes then.
func (v view) pausedAt(at schema.Time) bool {
	resumed := v.Snapshot.PauseResumesAt != 0 && v.Snapshot.PauseResumesAt <= at
	return v.Snapshot.PauseBehavior != "" && !resumed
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
	shown.UnitAmounts = map[string]int64{}
	maps.Copy(shown.UnitAmounts, v.unitAmounts[item.Price])
	if amount, known := v.unitAmount(item); known {
		shown.UnitAmount = &amount
		shown.UnitAmounts[v.Snapshot.Currency] = amount
	}
	shown.Amount = v.listAmount(item)
	return shown
}

// unitAmount returns what a unit of an item costs in the subscription's currency. An event shows only that in the price's default one.
func (v view) unitAmount(item schema.Item) (amount int64, known bool) {
	if item.PerUnit {
		return item.UnitAmount, true
	}
	amount, known = v.unitAmounts[item.Price][v.Snapshot.Currency]
	return amount, known
}

// listAmount returns what a period of an item costs, if that is known. A subscription's events do not give it for
// tiers, packages or a price's other currencies. The running period's invoice does, until the item changes.
func (v view) listAmount(item schema.Item) *int64 {
	if item.Metered() {
		return nil
	}
	if amount, known := v.unitAmount(item); known {
		return new(amount * item.Quantity)
	}
	lines, billedAt := v.periodLines(item)
	changed := slices.ContainsFunc(v.Facts.ItemChanges, func(at schema.Time) bool { return at > billedAt })
	var sum, units int64
	for _, line := range lines {
		sum += line.Amount
		units += line.Quantity
	}
	if len(lines) == 0 || changed || units != item.Quantity {
		return nil
	}
	return &sum
}

// periodLines returns the lines that charged for an item's whole running period at its present price, and when. A trial has none.
func (v view) periodLines(item schema.Item) (lines []schema.Line, billedAt schema.Time) {
	if v.Status == rules.StatusTrialing {
		return nil, 0
	}
	for _, invoice := range slices.Backward(v.invoices) {
		for _, line := range invoice.Lines {
			wholePeriod := !line.Proration && line.PeriodEnd == v.Snapshot.PeriodEndOf(item)
			if wholePeriod && line.Price == item.Price && !invoice.Cut {
				lines = append(lines, line)
			}
		}
		if len(lines) > 0 {
			return lines, invoice.Created
		}
	}
	return nil, 0
}

func intervalOf(item schema.Item) Interval {
	if item.Interval == "" {
		return Interval{}
	}
	return Interval{Unit: &item.Interval, Count: new(max(item.IntervalCount, 1))}
}

// listAmountAt adds up the items that renew then, leaving out usage. If one of their amounts is not known, nor is the sum.
func (v view) listAmountAt(renewal schema.Time) (sum *int64) {
	for _, item := range v.renewingAt(renewal) {
		if item.Metered() {
			continue
		}
		amount := v.listAmount(item)
		if amount == nil {
			return nil
		}
		if sum != nil {
			*amount += *sum
		}
		sum = amount
	}
	return sum
}

func (v view) scheduledChange() *ScheduledChange {
	phase := v.NextChange(v.now)
	if phase == nil {
		return nil
	}
	return &ScheduledChange{At: *phase.Start.UTC(), Items: v.holdings(phase.Items)}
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
