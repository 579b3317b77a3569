package rules

import (
	"math"
	"slices"

	"github.com/pawl/pawl/schema"
)

// An order is a price and a quantity that the customer has asked for. A charge shows the new one, and a credit the old.
type order struct {
	*line
	quantity int64
	// worth is what it costs, as a rate.
	worth float64
}

func orderOf(l *line) order { return order{l, l.Quantity, l.mostCost()} }

// An award is a plan and a quantity of an item, and what that is worth. The zero value is nothing.
type award struct {
	Grant
	worth float64
}

func (a award) exists() bool { return a.Source != "" }

func (a award) until(t schema.Time, reason Reason) award {
	a.Deadline = Deadline{t, reason}
	return a
}

// awardFor returns what money gives of an item: the best order that it pays for, and no more than the item now holds.
// The lines that show the orders have the oldest first.
func (l *ledger) awardFor(it *item, money float64, orders []*line) award {
	if money <= 0 {
		return award{}
	}
	cost, known := it.cost(orders)
	asAward := l.awardOf
	if !known {
		asAward = l.awardByRank
		cost, known = it.cost(it.listPrices())
	}
	if known && cost <= money {
		return award{it.holds, cost}
	}
	choices := affordable(money, orders)
	if len(choices) == 0 {
		return award{}
	}
	best := choices[0]
	for _, other := range choices {
		// Two amounts that differ only by rounding are equal, and the earlier choice stays.
		if other.worth-2*other.rounding() > best.worth {
			best = other
		}
	}
	given := asAward(it, best)
	// After a coupon, or at a yearly price, an order can cost less than another and yet give more.
	for _, choice := range choices {
		if other := asAward(it, choice); l.policy.Catalog.asGood(other.Grant, given.Grant) {
			given.Grant = other.Grant
		}
	}
	return given
}

// listPrices returns the lines for the item's present period without their discounts, which may have been for one invoice only.
func (it *item) listPrices() (lines []*line) {
	for _, l := range it.lines {
		if l.PeriodEnd == it.PeriodEnd {
			lines = append(lines, l.atListPrice())
		}
	}
	return lines
}

// dearestUnits returns the highest rate of one unit, by price. At that rate a volume discount that was never paid for buys no seats.
func dearestUnits(orders []*line) map[string]float64 {
	dearest := map[string]float64{}
	for _, l := range orders {
		if l.Quantity > 0 {
			dearest[l.Price] = max(dearest[l.Price], l.leastCost()/float64(l.Quantity))
		}
	}
	return dearest
}

// cost returns the rate of what the item now holds, if any order shows its price.
func (it *item) cost(orders []*line) (cost float64, known bool) {
	for _, l := range orders {
		if it.hasPrice(l) && l.Quantity == it.holds.Quantity {
			cost = max(cost, l.leastCost())
			known = true
		}
	}
	if known {
		return cost, true
	}
	// A coupon for an amount makes a few units cheap, but not many.
	var listed []*line
	for _, l := range orders {
		listed = append(listed, l.atListPrice())
	}
	each := dearestUnits(listed)[it.Price]
	return each * float64(it.holds.Quantity), each > 0
}

func (it *item) hasPrice(l *line) bool { return l.Price == it.Price || l.Price == "" || it.Price == "" }

// affordable returns the orders that money pays for, and then the most whole units of each other one,
// at its price's dearest rate. Both have the newest first.
func affordable(money float64, orders []*line) []order {
	dearest := dearestUnits(orders)
	var whole, parts []order
	for _, l := range slices.Backward(orders) {
		each := dearest[l.Price]
		switch {
		case l.leastCost() <= money:
			whole = append(whole, orderOf(l))
		case each > 0 && each <= money && l.Quantity > 0:
			units := min(math.Floor(money/each), float64(l.Quantity))
			parts = append(parts, order{l, int64(units), units*each + 2*l.rounding()})
		}
	}
	return append(whole, parts...)
}

// awardOf returns an order as an award. Of the item's own plan it never has more units than the item.
func (l *ledger) awardOf(it *item, o order) award {
	a := award{it.holds, o.worth}
	if !it.hasPrice(o.line) {
		plan, _ := l.policy.Sold(o.Item)
		a.Plan = plan.Name
		a.AddOn = plan.AddOn
	}
	a.Quantity = o.quantity
	if a.Plan == it.holds.Plan {
		a.Quantity = min(o.quantity, it.holds.Quantity)
	}
	return a
}

// awardByRank is awardOf for when no line says what the item now costs. The plans file then tells a downgrade.
// More seats of a lesser plan may be none, so the order stays as it was paid for.
func (l *ledger) awardByRank(it *item, o order) award {
	a := l.awardOf(it, o)
	if l.policy.Catalog.asGood(a.Grant, it.holds) {
		a.Grant = it.holds
	}
	return a
}
