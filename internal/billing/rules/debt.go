package rules

import (
	"cmp"
	"slices"

	"github.com/pawl/pawl/schema"
)

// lent returns the plan and quantity that an item in debt keeps for now: those last paid for.
// So a declined upgrade gets its grace on the old plan, and a declined add-on gets none.
func (h *history) lent(it *item) (_ Grant, ok bool) {
	if paid := h.paidLines(it); len(paid) > 0 {
		// An invoice may hold several changes, and Stripe lists them in no fixed order.
		return h.bought(it, slices.MaxFunc(paid, func(a, b line) int {
			return cmp.Or(cmp.Compare(a.age, b.age), cmp.Compare(a.PeriodStart, b.PeriodStart), cmp.Compare(a.PeriodEnd, b.PeriodEnd))
		})), true
	}
	justAdded := len(it.lines) > 0 && !slices.ContainsFunc(it.lines, func(l line) bool { return !l.Proration })
	return it.holds, !it.holds.AddOn || !justAdded
}

// graceEnd returns how long a past_due subscription is given. It follows one debt, the open invoice that
// failed first since the last paid one was made, so that each new period's invoice earns no new grace.
func (h *history) graceEnd() schema.Time {
	var since schema.Time
	for _, invoice := range h.invoices {
		if invoice.paid() && invoice.reach() != 0 {
			since = invoice.created()
		}
	}
	var failing *Invoice
	var first Report
	end := h.pastDueSince().Add(h.policy.Grace)
	for _, invoice := range h.invoices {
		if invoice.State != schema.InvoiceOpen {
			// Writing the debt off must not cut short the grace that its last failure gave.
			end = max(end, invoice.lastFailure().Add(h.policy.Grace))
			continue
		}
		consider := func(r Report) {
			if r.At != 0 && r.At >= since && (failing == nil || r.precedes(first)) {
				failing, first = invoice, r
			}
		}
		for at, failure := range invoice.Failures {
			// If the subscription was in good standing after an unsure attempt, that was a bank debit on its way.
			if !failure.Unsure || schema.Time(at) >= h.GoodAt {
				consider(Report{failure.Event, schema.Time(at)})
			}
		}
		consider(invoice.Retry.Report)
	}
	if failing == nil {
		return end
	}
	return cmp.Or(failing.NextAttempt().Add(h.policy.Leeway), failing.lastFailure().Add(h.policy.Grace))
}

// pastDueSince returns when the present run of past_due snapshots began. A good status or a payment ends a run.
func (h *history) pastDueSince() schema.Time {
	broken := h.GoodAt
	for _, invoice := range h.invoices {
		if invoice.PaidAt <= h.snapshot.At {
			broken = max(broken, invoice.PaidAt)
		}
	}
	return cmp.Or(h.firstPastDue(broken, h.snapshot.At), h.snapshot.At)
}

func (h *history) firstPastDue(from, to schema.Time) (first schema.Time) {
	for _, at := range h.PastDue {
		if from <= at && at <= to {
			first = earliest(first, at)
		}
	}
	return first
}

// defaultedAt returns when an invoice failed or fell past due, if it was then voided or written
// off. Stripe calls the subscription active after that. One that was voided sooner was waived.
func (h *history) defaultedAt(invoice *Invoice) schema.Time {
	if invoice.State != schema.InvoiceWrittenOff {
		return 0
	}
	// A subscription that is past_due in the second in which an invoice is made is so for an older one.
	at := cmp.Or(invoice.lastFailure(), invoice.Retry.At, h.firstPastDue(invoice.created()+1, invoice.WrittenOffAt))
	switch {
	case at != 0:
		return at
	case invoice.DueAt != 0 && invoice.DueAt < invoice.WrittenOffAt:
		return invoice.DueAt
	case invoice.Attempted:
		return invoice.created()
	}
	return 0
}

// hiddenDebt returns since when an item has been unpaid although Stripe calls its subscription active, or none.
func (h *history) hiddenDebt(it *item) (since schema.Time) {
	if !slices.ContainsFunc(it.lines, func(l line) bool { return l.invoice.State == schema.InvoiceWrittenOff }) {
		return 0
	}
	// A change that waited for its payment never took effect, and Stripe voids its invoice.
	charges := slices.DeleteFunc(slices.Clone(it.lines), func(l line) bool {
		change := l.Proration || l.invoice.Reason == reasonUpdate && l.PeriodEnd != it.PeriodEnd
		return l.Credit() || change && !l.invoice.paid() && !it.tookEffect(l) && !it.buildsOn(l)
	})
	periodKnown := slices.ContainsFunc(charges, func(l line) bool { return l.buysPeriod() && l.PeriodEnd == it.PeriodEnd })
	for _, l := range charges {
		current := l.PeriodEnd == it.PeriodEnd && l.invoice.Reason != reasonThreshold || !periodKnown && l.age == charges[len(charges)-1].age
		if at := h.defaultedAt(l.invoice); at != 0 && current && l.Amount > 0 && !h.paidOtherwise(it, l) {
			since = earliest(since, at)
		}
	}
	return since
}

// tookEffect reports whether the item now has the price and quantity that a line charges for.
func (it *item) tookEffect(l line) bool {
	quantity, known := quantityOf(l.Item)
	return (l.Price == "" || l.Price == it.Price) && (!known || quantity == it.holds.Quantity)
}

// paidOtherwise reports whether another invoice paid for what an unpaid line charges.
// A change that later ones build on is owed until all that the item now holds is paid for.
func (h *history) paidOtherwise(it *item, unpaid line) bool {
	owed := h.bought(it, unpaid)
	if !unpaid.buysPeriod() && it.buildsOn(unpaid) {
		owed = it.holds
	}
	return slices.ContainsFunc(h.paidLines(it), func(l line) bool {
		got := h.bought(it, l)
		return l.invoice.paid() && l.Amount > 0 && l.PeriodEnd >= unpaid.PeriodEnd && (l.buysPeriod() || !unpaid.buysPeriod()) &&
			got.Plan == owed.Plan && got.Quantity >= owed.Quantity
	})
}
