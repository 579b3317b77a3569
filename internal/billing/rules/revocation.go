package rules

import (
	"slices"

	"github.com/pawl/pawl/schema"
)

// revocation returns how the money for an item's last paid period went back, or nothing while it stays paid for.
func (h *history) revocation(it *item) (last Reversal) {
	if !slices.ContainsFunc(h.invoices, (*Invoice).paid) {
		if c := h.checkout; c != nil && c.State == schema.CheckoutFailed {
			return Reversal{At: c.At}
		}
		return Reversal{}
	}
	var period line
	for _, l := range it.lines {
		if l.invoice.paid() && l.buysPeriod() && (period.invoice == nil || l.age > period.age || l.PeriodEnd > period.PeriodEnd) {
			period = l
		}
	}
	if period.invoice == nil {
		return Reversal{}
	}
	own := period.invoice.Reversal(h.policy)
	if own.At == 0 {
		return Reversal{}
	}

	last = own
	for _, l := range it.lines {
		if !l.invoice.paid() || l.Amount <= 0 || l.age < period.age && l.PeriodEnd != period.PeriodEnd {
			continue
		}
		switch back := l.invoice.Reversal(h.policy); {
		case own.Disputed && !l.buysPeriod() && l.invoice.AmountPaid <= period.invoice.AmountPaid:
			// A small payment does not buy again a period that was charged back.
		case back.At != 0:
			last = last.orLater(back)
		case l.invoice.AmountPaid > 0 || l.buysPeriod():
			// Money is kept, or a coupon or a credit balance settled the period.
			return Reversal{}
		}
	}
	return last
}
