package rules

import (
	"math"
	"slices"
)

// An order is a price and a quantity that the customer has asked for. A charge shows the new one, and a credit the old.
type order struct {
	*line
	quantity int64
}

func orderOf(l *line) order { return order{l, l.Quantity} }

// paidFor returns the most valuable of the orders that money pays for, or whole units of one at its
// price's dearest rate. Of equals a whole one goes first, and then the newest. The lines have the oldest first.
func paidFor(money float64, orders []*line) (best order, ok bool) {
	var worth float64
	for _, l := range slices.Backward(orders) {
		if cost := l.leastCost(); cost <= money && (!ok || cost > worth) {
			best = orderOf(l)
			worth = l.mostCost()
			ok = true
		}
	}
	// At the dearest rate, a volume discount that was never paid for does not make the seats cheaper.
	dearest := map[string]float64{}
	for _, l := range orders {
		if l.Quantity > 0 {
			dearest[l.Price] = max(dearest[l.Price], l.leastCost()/float64(l.Quantity))
		}
	}
	for _, l := range slices.Backward(orders) {
		each := dearest[l.Price]
		if each <= 0 || l.leastCost() <= money {
			continue
		}
		units := min(math.Floor(money/each), float64(l.Quantity))
		if units > 0 && units*each > worth {
			best = order{l, int64(units)}
			worth = units*each + l.rounding()
			ok = true
		}
	}
	return best, ok
}

// grantPaidFor returns what money gives of an item: the best that it pays for, and no more than the item now holds.
func (l *ledger) grantPaidFor(it *item, money float64, orders []*line) (_ Grant, ok bool) {
	if money <= 0 {
		return Grant{}, false
	}
	var present *line
	for _, o := range orders {
		if it.hasPrice(o) && o.Quantity == it.holds.Quantity && (present == nil || o.leastCost() > present.leastCost()) {
			present = o
		}
	}
	if present != nil && present.leastCost() <= money {
		return it.holds, true
	}
	best, ok := paidFor(money, orders)
	switch {
	case !ok:
		return Grant{}, false
	case present == nil:
		return l.grantByRank(it, best), true
	}
	return l.grantOf(it, best), true
}

func (it *item) hasPrice(l *line) bool { return l.Price == it.Price || l.Price == "" || it.Price == "" }

// grantOf returns an order as a grant. Of the item's own plan it never has more units than the item.
func (l *ledger) grantOf(it *item, o order) Grant {
	grant := it.holds
	if !it.hasPrice(o.line) {
		plan, _ := l.policy.Sold(o.Item)
		grant.Plan = plan.Name
		grant.AddOn = plan.AddOn
	}
	grant.Quantity = o.quantity
	if grant.Plan == it.holds.Plan {
		grant.Quantity = min(o.quantity, it.holds.Quantity)
	}
	return grant
}

// grantByRank is grantOf for when no line says what the item now costs. The plans file then tells a downgrade.
func (l *ledger) grantByRank(it *item, o order) Grant {
	grant := l.grantOf(it, o)
	bothPlans := !grant.AddOn && !it.holds.AddOn
	if bothPlans && l.policy.Catalog.rank(grant.Plan) < l.policy.Catalog.rank(it.holds.Plan) {
		grant.Plan = it.holds.Plan
		grant.Quantity = min(grant.Quantity, it.holds.Quantity)
	}
	return grant
}
