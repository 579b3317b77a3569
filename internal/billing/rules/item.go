package rules

import (
	"cmp"
	"slices"
	"time"

	"github.com/pawl/pawl/schema"
)

// An item is one of a subscription's prices, with the invoice lines that bill it.
type item struct {
	schema.Item
	// holds is the item's plan and quantity, as a grant with no deadline yet.
	holds  Grant
	listed bool
	// lines has those of the oldest invoice first.
	lines []line
}

// A line is an invoice line together with its invoice.
type line struct {
	schema.Line
	invoice *Invoice
	// age is the invoice's position among the subscription's, the oldest first.
	age int
	// owed marks the charge for a change whose invoice is open, or went unpaid and was written off.
	owed bool
	// A proration has the credit that came with it, and the charge whose time that gives back, where they are known.
	credit, replaces *line
}

// buysPeriod reports whether the line charges for a period itself, and not for a change or for usage within one.
func (l line) buysPeriod() bool {
	return !l.Credit() && !l.Proration && l.invoice.Reason != reasonThreshold
}

func (it *item) isPlan() bool { return it.listed && !it.holds.AddOn }

// isMeter reports whether the item bills a listed plan by use.
func (it *item) isMeter() bool { return it.isPlan() && it.Metered() }

// quantityOf returns an item's quantity. A metered price has none, and counts as one unit.
func quantityOf(priced schema.Item) (quantity int64, known bool) {
	if priced.Metered() {
		return 1, false
	}
	return priced.Quantity, true
}

// Sold returns the plan or add-on that an item buys. For an unlisted price it returns only a name.
func (p *Policy) Sold(priced schema.Item) (plan Plan, listed bool) {
	priced.LookupKey = cmp.Or(p.LookupKeys[priced.Price], priced.LookupKey)
	if plan, listed = p.Catalog.Sold(priced); !listed {
		plan.Name = cmp.Or(priced.LookupKey, priced.Price)
	}
	return plan, listed
}

// readItems returns the subscription's items, each with its lines, and the main one
// first: the best plan, else an unlisted price, else an add-on. There is always one.
func (h *history) readItems(id string) []*item {
	var items []*item
	for _, priced := range h.prices() {
		plan, listed := h.policy.Sold(priced)
		it := &item{Item: priced, listed: listed}
		it.holds = Grant{Source: SourceSubscription, SourceID: id, Item: cmp.Or(priced.ID, priced.Price), Plan: plan.Name, AddOn: plan.AddOn}
		it.holds.Quantity, _ = quantityOf(priced)
		if s := h.snapshot; s != nil && it.PeriodEnd == 0 {
			it.PeriodStart, it.PeriodEnd = s.PeriodStart, s.PeriodEnd
		}
		items = append(items, it)
	}
	slices.SortStableFunc(items, func(a, b *item) int {
		return cmp.Or(compareBool(b.isPlan(), a.isPlan()), compareBool(a.holds.AddOn, b.holds.AddOn),
			compareBool(a.ZeroQuantity, b.ZeroQuantity), cmp.Compare(h.policy.Catalog.rank(a.holds.Plan), h.policy.Catalog.rank(b.holds.Plan)),
			compareBool(a.isMeter(), b.isMeter()))
	})
	h.nameByCheckout(items[0])

	for age, invoice := range h.invoices {
		for _, l := range invoice.lines() {
			if it := h.billedItem(items, l); it != nil {
				it.lines = append(it.lines, line{Line: l, invoice: invoice, age: age})
			}
		}
		if invoice.Cut {
			assumeRenewal(items, invoice, age)
		}
	}
	for _, it := range items {
		h.linkChanges(it)
	}
	return items
}

// prices returns the snapshot's items or, until those are known, what was last paid for.
func (h *history) prices() []schema.Item {
	if h.snapshot != nil && len(h.snapshot.Items) > 0 {
		return h.snapshot.Items
	}
	var prices []schema.Item
	for _, invoice := range slices.Backward(h.invoices) {
		lines := invoice.lines()
		renews := slices.ContainsFunc(lines, func(l schema.Line) bool { return !l.Credit() && !l.Proration })
		for _, l := range lines {
			// A renewal also carries the last period's prorations, whose prices may be gone.
			if invoice.paid() && l.Price != "" && !l.Credit() && l.Proration != renews &&
				!slices.ContainsFunc(prices, func(p schema.Item) bool { return p.Price == l.Price }) {
				l.PeriodStart, l.PeriodEnd = 0, 0
				prices = append(prices, l.Item)
			}
		}
		// With mixed intervals, the newest invoice may bill only an add-on.
		if slices.ContainsFunc(prices, func(p schema.Item) bool { plan, _ := h.policy.Sold(p); return !plan.AddOn }) {
			break
		}
	}
	if len(prices) == 0 {
		return []schema.Item{{}}
	}
	return prices
}

// nameByCheckout gives the main item the plan that a paid Checkout names, while nothing better is known.
func (h *history) nameByCheckout(main *item) {
	checkout := h.unseenCheckout()
	if checkout == nil || checkout.Metadata["plan"] == "" {
		return
	}
	bought := checkout.Metadata["plan"]
	plan, listed := h.policy.Catalog.PlanOrAddOn(bought)
	// From basil on an invoice shows no lookup key, so it may miss a plan that the Checkout names.
	if main.Price == "" || !main.listed && listed && h.snapshot == nil || !plan.AddOn && !main.holds.AddOn && !slices.ContainsFunc(h.invoices, h.unseen) {
		main.holds.Plan, main.holds.AddOn, main.listed = bought, plan.AddOn, main.listed || listed
	}
}

// billedItem returns the item that a line bills: the one it names, else the one
// with its price, else the plan's. It returns nil for what an add-on, a meter or a
// fee cost before it was removed, which says nothing about the plan.
func (h *history) billedItem(items []*item, l schema.Line) *item {
	if it, ok := find(items, func(it *item) bool { return l.ID != "" && it.ID == l.ID }); ok {
		return it
	}
	if it, ok := find(items, func(it *item) bool { return it.Price == l.Price }); ok {
		return it
	}
	plan, listed := h.policy.Sold(l.Item)
	if main := items[0]; plan.AddOn == main.holds.AddOn && (!plan.AddOn || plan.Name == main.holds.Plan) &&
		(listed || l.Price == "" || l.Credit() || !h.ranBesidePlan(l)) {
		return main
	}
	return nil
}

// ranBesidePlan reports whether a listed plan was billed for all of a line's period too.
func (h *history) ranBesidePlan(l schema.Line) bool {
	return slices.ContainsFunc(h.invoices, func(invoice *Invoice) bool {
		return slices.ContainsFunc(invoice.lines(), func(other schema.Line) bool {
			if other.Credit() || other.Proration || other.PeriodStart > l.PeriodStart || other.PeriodEnd < l.PeriodEnd {
				return false
			}
			plan, listed := h.policy.Sold(other.Item)
			return listed && !plan.AddOn
		})
	})
}

// assumeRenewal stands in for the lines that Stripe left out of a renewal. A webhook holds
// ten lines, and the period's own come last, so ten prorations push them out until a fetch.
func assumeRenewal(items []*item, invoice *Invoice, age int) {
	if invoice.Reason == reasonUpdate || invoice.Reason == reasonThreshold {
		return
	}
	at := invoice.created()
	for _, it := range items {
		running := it.PeriodStart <= at && at < it.PeriodEnd
		// With mixed intervals, the month's renewal does not bill the year.
		midPeriod := running && at > it.PeriodStart.Add(24*time.Hour) &&
			slices.ContainsFunc(items, func(other *item) bool { return other.PeriodEnd < it.PeriodEnd })
		if midPeriod || slices.ContainsFunc(it.lines, func(l line) bool { return l.age == age && l.buysPeriod() }) {
			continue
		}
		assumed := schema.Line{Item: it.Item, Amount: 1}
		if assumed.PeriodStart = at; !running {
			assumed.PeriodEnd = at + 1
		}
		it.lines = append(it.lines, line{Line: assumed, invoice: invoice, age: age})
	}
}

// granting returns the items that give grants, the main one first.
func (h *history) granting(items []*item) []*item {
	main := items[0]
	// A protection may come before anything is known of the subscription's prices.
	ignoreUnlisted := h.policy.Catalog.IgnoreOtherPrices && (main.Price != "" || h.Protection == nil)
	return slices.DeleteFunc(slices.Clone(items), func(it *item) bool {
		meterOrFee := !it.listed && (main.isPlan() || ignoreUnlisted)
		yields := it.isPlan() && it.ZeroQuantity && !main.ZeroQuantity
		// A plan's fee pays for it. Its meter may have no line to judge it by, and would outlive a refund or a debt.
		besideFee := it.isMeter() && slices.ContainsFunc(items, func(fee *item) bool { return fee.holds.Plan == it.holds.Plan && fee.Quantity > 0 })
		return meterOrFee || yields || besideFee
	})
}
