package rules

import (
	"cmp"
	"slices"

	"github.com/pawl/pawl/schema"
)

// paidLines returns the lines that the item's kept payments bought, the oldest first.
// Each ends where a later paid invoice credits its time, since that money is then spent.
func (h *history) paidLines(it *item) (paid []line) {
	var credits []line
	for _, l := range it.lines {
		kept := l.invoice.paid() && l.invoice.Reversal(h.policy).At == 0
		switch {
		case kept && l.Credit():
			credits = append(credits, l)
		case kept && l.invoice.Reason != reasonThreshold:
			paid = append(paid, l)
		case !l.invoice.paid() && l.Amount < 0 && !it.billedBefore(l):
			// The invoice that bought this time is older than Pawl's records. The credit shows what it bought.
			l.Amount = -l.Amount
			paid = append(paid, l)
		}
	}
	// Changes within one second cannot be put in order. They need not be: a credit and a charge
	// for the very same thing cancel out, and what is left over credits only earlier lines.
	credits = slices.DeleteFunc(credits, func(credit line) bool {
		for i, l := range slices.Backward(paid) {
			if mirrors(credit, l) {
				paid = slices.Delete(paid, i, i+1)
				return true
			}
		}
		return false
	})
	for i := range paid {
		for _, credit := range credits {
			if it.spends(credit, paid[i]) {
				paid[i].PeriodEnd = min(paid[i].PeriodEnd, cmp.Or(credit.PeriodStart, credit.invoice.created()))
			}
		}
	}
	var funded []line
	for _, l := range paid {
		if l, ok := l.funded(); ok {
			funded = append(funded, l)
		}
	}
	return funded
}

// mirrors reports whether a credit gives back exactly what a line charges for.
func mirrors(credit, l line) bool {
	return !l.Credit() && credit.Price == l.Price && credit.Quantity == l.Quantity &&
		credit.PeriodStart == l.PeriodStart && credit.PeriodEnd == l.PeriodEnd
}

// billedBefore reports whether the line that charged for a credit's time is known.
func (it *item) billedBefore(credit line) bool {
	return slices.ContainsFunc(it.lines, func(l line) bool {
		earlier := l.age < credit.age || l.PeriodStart < credit.PeriodStart || l.buysPeriod() || mirrors(credit, l)
		return !l.Credit() && l.PeriodEnd == credit.PeriodEnd && earlier
	})
}

// spends reports whether a credit gives back time that a line bought.
func (it *item) spends(credit, l line) bool {
	replaced := l.ID != "" && l.ID != it.ID
	sameThing := credit.Price == l.Price || credit.ID != "" && credit.ID == l.ID || replaced
	if !sameThing || l.PeriodEnd > credit.PeriodEnd || credit.invoice.created() < l.invoice.created() {
		return false
	}
	// A change credits the old and charges the new from the same second. It does not credit its own charge.
	return credit.PeriodStart > l.PeriodStart ||
		credit.PeriodStart == l.PeriodStart && l.PeriodEnd == credit.PeriodEnd && !l.Proration && credit.invoice != l.invoice
}

// bought returns the plan and quantity that a line paid for, but no more than the item now holds.
func (h *history) bought(it *item, l line) Grant {
	g, catalog := it.holds, h.policy.Catalog
	if l.Price != "" && it.Price != "" && l.Price != it.Price {
		if plan, _ := h.policy.Sold(l.Item); plan.AddOn || g.AddOn || catalog.rank(plan.Name) >= catalog.rank(g.Plan) {
			g.Plan, g.AddOn = plan.Name, plan.AddOn
		}
	}
	_, counted := quantityOf(it.Item)
	if quantity, known := quantityOf(l.Item); known && counted {
		g.Quantity = min(g.Quantity, quantity)
	}
	return g
}

// paidTime returns what the item's payments still give when its status gives less. A trial's lines cost nothing, and buy none.
func (h *history) paidTime(it *item) (grants []Grant) {
	for _, l := range slices.Backward(h.paidLines(it)) {
		if l.Amount == 0 {
			continue
		}
		reason := ReasonPayment
		if h.snapshot.Status == StatusPastDue && !h.unseen(l.invoice) {
			reason = ReasonGrace
		}
		grants = append(grants, h.bought(it, l).until(l.PeriodEnd.Add(h.policy.Leeway), reason))
	}
	return grants
}

// unseenPayments returns what the payments give that the snapshot may not know of.
func (h *history) unseenPayments(it *item) (grants []Grant) {
	if slices.ContainsFunc(h.invoices, h.unseen) {
		for _, l := range h.paidLines(it) {
			if h.unseen(l.invoice) {
				grants = append(grants, h.bought(it, l).until(l.PeriodEnd.Add(h.policy.Leeway), ReasonPayment))
			}
		}
	}
	if checkout := h.unseenCheckout(); checkout != nil && len(grants) == 0 {
		return []Grant{it.holds.until(checkout.At.Add(h.policy.Grace), ReasonPayment)}
	}
	return grants
}

// unseen reports whether an invoice was paid too late for the snapshot to show it.
func (h *history) unseen(invoice *Invoice) bool {
	switch s := h.snapshot; {
	case !invoice.paid() || s != nil && Final(s.Status):
		return false
	case s == nil:
		return true
	case s.Status == StatusPastDue || s.Status == StatusUnpaid:
		return invoice.PaidAt > s.At
	default:
		return invoice.PaidAt >= s.At
	}
}

// unseenCheckout returns the paid Checkout, if nothing newer speaks for the subscription.
func (h *history) unseenCheckout() *Checkout {
	c, s := h.checkout, h.snapshot
	if c != nil && c.State == schema.CheckoutPaid && (s == nil || s.Status == StatusIncomplete && s.At <= c.At) {
		return c
	}
	return nil
}
