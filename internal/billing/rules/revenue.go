package rules

import (
	"cmp"
	"math"
	"slices"

	"github.com/pawl/pawl/schema"
)

// Revenue is what a subscription bills again and again. It is only shown, and no access depends on it.
// It is zero unless the subscription is being paid for. The tags are its columns' names.
type Revenue struct {
	Currency string `json:"currency"`
	// Yearly is after coupons, and before tax and usage. It is kept for a year, because a year's price has no exact twelfth.
	Yearly int64 `json:"yearly_revenue"`
}

var intervalsInYear = map[string]float64{"day": 365, "week": 52, "month": 12, "year": 1}

func (l *ledger) revenue(state *State) Revenue {
	billed := state.Status == StatusActive || state.Status == StatusPastDue
	if !billed || state.RevokedAt != 0 || state.PauseBehavior != "" {
		return Revenue{}
	}
	var yearly float64
	var mayCostMore bool
	for _, priced := range l.snapshot.Items {
		if _, listed := l.policy.Sold(priced); !listed && l.policy.Catalog.IgnoreOtherPrices {
			continue
		}
		cost, known := l.periodCost(priced)
		mayCostMore = mayCostMore || !known
		yearly += cost * intervalsInYear[priced.Interval] / float64(max(priced.IntervalCount, 1))
	}
	if yearly <= 0 && !mayCostMore {
		return Revenue{}
	}
	currency := l.snapshot.Currency
	for _, invoice := range l.invoices {
		currency = cmp.Or(currency, invoice.Currency)
	}
	return Revenue{Currency: currency, Yearly: int64(math.Round(yearly))}
}

// periodCost returns what one period of an item costs after coupons. That is not known of usage.
func (l *ledger) periodCost(priced schema.Item) (cost float64, known bool) {
	switch {
	case priced.Metered():
		return 0, false
	case priced.PerUnit:
		return l.afterCoupons(priced, float64(priced.UnitAmount)*float64(priced.Quantity)), true
	}
	// A snapshot does not show the cost of tiers, packages or a second currency, so it is read from the newest charge.
	for _, invoice := range slices.Backward(l.invoices) {
		if l.proposed(invoice) {
			continue
		}
		for _, charge := range slices.Backward(joinTiers(invoice.Lines)) {
			if charge.Price == priced.Price && charge.Amount > 0 {
				return l.costByCharge(priced, charge), true
			}
		}
	}
	return 0, false
}

func (l *ledger) costByCharge(priced schema.Item, charge schema.Line) float64 {
	cost := float64(charge.Amount)
	// After a change that is not billed yet, the old rate for a unit is the best that is known.
	if charge.Quantity > 0 && charge.Quantity != priced.Quantity {
		cost *= float64(priced.Quantity) / float64(charge.Quantity)
	}
	if !charge.Proration {
		return l.afterCoupons(priced, cost)
	}
	// A proration has its coupons taken off already.
	period := l.snapshot.PeriodEndOf(priced) - cmp.Or(priced.PeriodStart, l.snapshot.PeriodStart)
	return math.Round(cost * float64(period) / float64(max(charge.PeriodEnd-charge.PeriodStart, 1)))
}

// afterCoupons takes off what coupons took off the item's newest whole period. Only an invoice shows which
// items a coupon covers, and the coupons of a customer.
func (l *ledger) afterCoupons(priced schema.Item, cost float64) float64 {
	for _, invoice := range slices.Backward(l.invoices) {
		var amount, off float64
		for _, charge := range invoice.Lines {
			sameItem := charge.Price == priced.Price || charge.ID != "" && charge.ID == priced.ID
			if sameItem && !charge.Proration {
				amount += float64(charge.Amount)
				off += float64(charge.Discount)
			}
		}
		if amount <= 0 || l.proposed(invoice) {
			continue
		}
		switch coupon := l.discountAt(invoice.created()); {
		case coupon.Once:
			return cost
		case coupon.AmountOff > 0:
			return max(0, cost-off)
		}
		return cost * (1 - min(off/amount, 1))
	}
	return cost
}

// discountAt returns the terms of the newest discount that had begun by then, if they are known.
func (l *ledger) discountAt(at schema.Time) schema.Discount {
	var newest string
	for id, terms := range l.Discounts {
		later := cmp.Or(cmp.Compare(terms.Start, l.Discounts[newest].Start), cmp.Compare(id, newest)) > 0
		if terms.Start <= at && later {
			newest = id
		}
	}
	return l.Discounts[newest]
}
