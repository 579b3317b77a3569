package rules

import (
	"cmp"
	"slices"

	"github.com/pawl/pawl/schema"
)

// An item is one of a subscription's prices, with the invoice lines that bill it.
type item struct {
	schema.Item
	// holds is the item's plan and quantity as Stripe shows them, as a grant with no deadline yet.
	holds  Grant
	listed bool
	// lines are in the order in which their times begin.
	lines []*line
}

func (it *item) isPlan() bool { return it.listed && !it.holds.AddOn }

// isMeter reports whether the item bills a listed plan by use.
func (it *item) isMeter() bool { return it.isPlan() && it.Metered() }

// Sold returns the plan or add-on that an item buys. For an unlisted price it returns only a name.
func (p *Policy) Sold(priced schema.Item) (plan Plan, listed bool) {
	priced.LookupKey = cmp.Or(p.LookupKeys[priced.Price], priced.LookupKey)
	plan, listed = p.Catalog.Sold(priced)
	if !listed {
		plan.Name = cmp.Or(priced.LookupKey, priced.Price)
	}
	return plan, listed
}

// readItems returns the subscription's items, with the main one first: the best plan,
// else an unlisted price, else an add-on. There is always one.
func (l *ledger) readItems(subscription string) []*item {
	var items []*item
	for _, priced := range l.prices() {
		plan, listed := l.policy.Sold(priced)
		it := &item{Item: priced, listed: listed}
		it.holds = Grant{
			Source:   SourceSubscription,
			SourceID: subscription,
			Item:     cmp.Or(priced.ID, priced.Price),
			Plan:     plan.Name,
			AddOn:    plan.AddOn,
			Quantity: priced.Quantity,
		}
		if priced.Metered() {
			it.holds.Quantity = 1
		}
		if l.snapshot != nil && it.PeriodEnd == 0 {
			it.PeriodStart = l.snapshot.PeriodStart
			it.PeriodEnd = l.snapshot.PeriodEnd
		}
		items = append(items, it)
	}
	rank := l.policy.Catalog.rank
	slices.SortStableFunc(items, func(a, b *item) int {
		return cmp.Or(
			compareBool(b.isPlan(), a.isPlan()),
			compareBool(a.holds.AddOn, b.holds.AddOn),
			compareBool(a.ZeroQuantity, b.ZeroQuantity),
			cmp.Compare(rank(a.holds.Plan), rank(b.holds.Plan)),
			compareBool(a.isMeter(), b.isMeter()),
		)
	})
	l.nameByCheckout(items[0])
	return items
}

// prices returns the snapshot's items or, until those are known, what was last paid for.
func (l *ledger) prices() []schema.Item {
	if l.snapshot != nil && len(l.snapshot.Items) > 0 {
		return l.snapshot.Items
	}
	isPlan := func(priced schema.Item) bool {
		plan, _ := l.policy.Sold(priced)
		return !plan.AddOn
	}
	var prices []schema.Item
	for _, invoice := range slices.Backward(l.invoices) {
		for _, priced := range paidPrices(invoice) {
			if !slices.ContainsFunc(prices, func(known schema.Item) bool { return known.Price == priced.Price }) {
				prices = append(prices, priced)
			}
		}
		// With mixed intervals, the newest invoice may bill only an add-on.
		if slices.ContainsFunc(prices, isPlan) {
			break
		}
	}
	if len(prices) == 0 {
		return []schema.Item{{}}
	}
	return prices
}

// paidPrices returns what a paid invoice leaves the subscription with.
func paidPrices(invoice *Invoice) (prices []schema.Item) {
	if !invoice.paid() {
		return nil
	}
	renews := slices.ContainsFunc(invoice.Lines, func(l schema.Line) bool { return !l.Credit() && !l.Proration })
	for _, l := range invoice.Lines {
		// A renewal also carries the last period's prorations, whose prices may be gone.
		outdated := renews && l.Proration
		if l.Price == "" || l.Credit() || outdated {
			continue
		}
		l.PeriodStart = 0
		l.PeriodEnd = 0
		prices = append(prices, l.Item)
	}
	return prices
}

// nameByCheckout gives the main item the plan that a paid Checkout names, while nothing better is known.
func (l *ledger) nameByCheckout(main *item) {
	checkout := l.newCheckout()
	if checkout == nil || checkout.Metadata["plan"] == "" {
		return
	}
	bought := checkout.Metadata["plan"]
	plan, listed := l.policy.Catalog.PlanOrAddOn(bought)
	// From basil on an invoice shows no lookup key, so it may miss a plan that the Checkout names.
	missed := listed && !main.listed && l.snapshot == nil
	bothPlans := !plan.AddOn && !main.holds.AddOn
	newerInvoice := slices.ContainsFunc(l.invoices, func(i *Invoice) bool { return l.afterSnapshot(i.PaidAt) })
	knowsBest := missed || bothPlans && !newerInvoice
	if main.Price == "" || knowsBest {
		main.holds.Plan = bought
		main.holds.AddOn = plan.AddOn
		main.listed = main.listed || listed
	}
}

// granting returns the items that give grants, the main one first.
func (l *ledger) granting(items []*item) []*item {
	main := items[0]
	// A protection may come before anything is known of the subscription's prices.
	ignoreUnlisted := l.policy.Catalog.IgnoreOtherPrices && (main.Price != "" || l.Protection == nil)
	return slices.DeleteFunc(slices.Clone(items), func(it *item) bool {
		meterOrFee := !it.listed && (main.isPlan() || ignoreUnlisted)
		yields := it.isPlan() && it.ZeroQuantity && !main.ZeroQuantity
		// A plan's fee pays for it. Its meter may have no line to judge it by, and would outlive a refund or a debt.
		besideFee := it.isMeter() && slices.ContainsFunc(items, func(fee *item) bool {
			return fee.holds.Plan == it.holds.Plan && fee.Quantity > 0
		})
		return meterOrFee || yields || besideFee
	})
}
