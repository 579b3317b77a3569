package rules

import (
	"cmp"
	"slices"

	"github.com/pawl/pawl/schema"
)

// A change's invoice credits the old plan and quantity and charges for the new, whether or not the old were paid for.
// So it pays only the difference. If 5 seats are paid for, the change to 50 is not, and the change to 51 is,
// the customer has paid for 6. This file follows such a chain of changes back from a charge.

// linkChanges finds the charge that each of an item's prorations replaced. That matters only if a change is owed.
func (h *history) linkChanges(it *item) {
	for i := range it.lines {
		l := &it.lines[i]
		l.owed = l.Proration && l.Amount > 0 && (l.invoice.State == schema.InvoiceOpen || h.defaultedAt(l.invoice) != 0)
	}
	if !slices.ContainsFunc(it.lines, func(l line) bool { return l.owed }) {
		return
	}
	for i := range it.lines {
		l := &it.lines[i]
		if !l.Proration || l.Credit() {
			continue
		}
		at := slices.IndexFunc(it.lines, func(c line) bool {
			return c.invoice == l.invoice && c.Credit() && c.PeriodStart == l.PeriodStart && c.PeriodEnd == l.PeriodEnd && !mirrors(c, *l)
		})
		if at >= 0 {
			l.credit = &it.lines[at]
			l.replaces = it.lastCharge(l.credit.Item, func(earlier line) bool { return compareCharges(earlier, *l) < 0 })
		}
	}
}

// compareCharges orders the charges of one period by when they took effect.
func compareCharges(a, b line) int {
	return cmp.Or(cmp.Compare(a.PeriodStart, b.PeriodStart), compareBool(a.Proration, b.Proration), cmp.Compare(a.age, b.age))
}

// lastCharge returns the latest eligible charge for a price, quantity and period, or nil. Of two for the same time, a settled one counts.
func (it *item) lastCharge(of schema.Item, eligible func(line) bool) (last *line) {
	for i := range it.lines {
		l := &it.lines[i]
		if l.Credit() || l.Price != of.Price || l.Quantity != of.Quantity || l.PeriodEnd != of.PeriodEnd || !eligible(*l) {
			continue
		}
		if last == nil || cmp.Or(cmp.Compare(l.PeriodStart, last.PeriodStart), compareBool(last.owed, l.owed), compareCharges(*l, *last)) > 0 {
			last = l
		}
	}
	return last
}

// buildsOn reports whether the item came to its present price and quantity by way of a charge.
func (it *item) buildsOn(charge line) bool {
	for l := it.lastCharge(it.Item, func(line) bool { return true }); l != nil; l = l.replaces {
		if l.invoice == charge.invoice && l.Line == charge.Line {
			return true
		}
	}
	return false
}

// funded returns a paid line cut down to what was really paid for, or false if nothing was. If it builds on a change
// that is still owed, that is what the item had before that change, plus the units of the same price that were paid for since.
func (l line) funded() (_ line, ok bool) {
	charged, onePrice := l.Item, true
	var added int64
	for step := new(l); step != nil; step = step.replaces {
		var before schema.Item // It is empty if the step added the item.
		if step.credit != nil {
			before = step.credit.Item
		}
		onePrice = onePrice && step.Price == charged.Price && (step.credit == nil || before.Price == charged.Price)
		if !step.owed {
			added += step.Quantity - before.Quantity
			continue
		}
		if onePrice {
			before.Price, before.LookupKey, before.Product = charged.Price, charged.LookupKey, charged.Product
			before.Quantity = min(before.Quantity+max(added, 0), charged.Quantity)
			before.ZeroQuantity = before.Quantity == 0
		}
		l.Item = before
		l.ID, l.PeriodStart, l.PeriodEnd = charged.ID, charged.PeriodStart, charged.PeriodEnd
	}
	return l, l.Item == charged || l.Quantity > 0
}
