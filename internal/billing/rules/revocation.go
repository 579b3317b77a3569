package rules

import (
	"slices"

	"github.com/pawl/pawl/schema"
)

// forgiveRefunds takes a refund for a gift if another payment buys some of the same time, as when only an upgrade is refunded.
// A shorter period that came before does not count: a paid month is no reason to keep the refunded year that replaced it.
func (it *item) forgiveRefunds() {
	if !slices.ContainsFunc(it.lines, func(l *line) bool { return l.fate == fateRefunded }) {
		return
	}
	var payments []*line
	for _, l := range it.lines {
		if l.isPayment() || l.isComing() {
			payments = append(payments, l)
		}
	}
	// A renewal may also bill the last period's changes, so each charge is judged by itself.
	forgiven := map[*judgedInvoice]bool{}
	for _, l := range it.lines {
		sharesTime := func(payment *line) bool { return it.sharesTime(l, payment) }
		if l.fate == fateRefunded && l.Amount > 0 && slices.ContainsFunc(payments, sharesTime) {
			l.fate = fateNone
			forgiven[l.invoice] = true
		}
	}
	for _, l := range it.lines {
		if l.Amount <= 0 && forgiven[l.invoice] {
			l.fate = fateNone
		}
	}
}

// isPayment reports whether money came for a line. A change that costs nothing is no payment,
// but a period is, even from the customer's balance.
func (l *line) isPayment() bool {
	return l.Amount > 0 && l.fate == fateKept && (l.net > 0 || !l.Proration)
}

// isComing reports whether a line is for a new period whose money is on its way.
func (l *line) isComing() bool {
	awaited := l.fate == fateNone && l.invoice.State == schema.InvoiceOpen
	return awaited && l.Amount > 0 && !l.Proration
}

func (it *item) sharesTime(refunded, payment *line) bool {
	overlaps := payment.PeriodStart < refunded.PeriodEnd && refunded.PeriodStart < payment.PeriodEnd
	// Of two periods that begin in one second, the item shows which came last.
	cameLast := payment.PeriodStart == refunded.PeriodStart && refunded.PeriodEnd == it.PeriodEnd
	earlier := payment.unbilled || payment.undone() || payment.PeriodStart < refunded.PeriodStart || cameLast
	replaced := earlier && payment.PeriodEnd < refunded.PeriodEnd
	return overlaps && !replaced
}

// lastPayment returns the newest line for which money was ever paid, or nil.
func (it *item) lastPayment() *line {
	for _, l := range slices.Backward(it.lines) {
		if l.invoice.paid() && l.Amount > 0 && l.net > 0 && !l.undone() {
			return l
		}
	}
	return nil
}

func (it *item) lastPaymentWentBack() bool {
	last := it.lastPayment()
	return last != nil && last.invoice.reversal.At != 0
}

// revocation returns how the money for an item went back, if that leaves nothing of it from a given moment on.
func (l *ledger) revocation(it *item, now schema.Time, anythingLeft bool) (last Reversal) {
	if !slices.ContainsFunc(l.invoices, (*Invoice).paid) {
		if l.checkout != nil && l.checkout.State == schema.CheckoutFailed {
			return Reversal{At: l.checkout.At}
		}
		return Reversal{}
	}
	if anythingLeft {
		return Reversal{}
	}
	// The last payment counts even if its time is over, so that a new period which nobody pays for does not undo a revocation.
	lastPayment := it.lastPayment()
	for _, charge := range it.lines {
		counts := charge == lastPayment || charge.PeriodEnd > now
		if counts && charge.owed() && charge.Amount > 0 {
			last = last.orLater(charge.invoice.reversal)
		}
	}
	return last
}
