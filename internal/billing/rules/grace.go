package rules

import (
	"cmp"
	"slices"

	"github.com/pawl/pawl/schema"
)

// grace returns what an item is lent while its bills are unpaid. Each period's first failure lends what was held
// just before it. So grace comes once for a debt: the month after an unpaid month had nothing before it.
func (l *ledger) grace(it *item, now position) (lent []Grant) {
	if it.lastPaymentWentBack() {
		return nil
	}
	started := map[schema.Time]bool{}
	for _, debt := range it.lines {
		if !debt.owed() || started[debt.PeriodEnd] {
			continue
		}
		started[debt.PeriodEnd] = true
		if held, ok := l.heldBefore(it, debt); ok && debt.fate == fateUnpaid {
			lent = append(lent, held.until(l.graceEnd(debt.invoice), ReasonGrace))
		}
	}

	// Stripe says that something is unpaid, and it is nothing that Pawl knows to bill this item's present time.
	if l.status() == StatusPastDue && now.debt == nil && !now.paysAll(it) {
		unknown := &line{Line: schema.Line{Item: it.Item}}
		unknown.Quantity = it.holds.Quantity
		if held, ok := l.heldBefore(it, unknown); ok {
			lent = append(lent, held.until(l.pastDueGraceEnd(), ReasonGrace))
		}
	}
	return lent
}

// heldBefore returns what the user had of an item just before the time that a line bills.
// So a declined upgrade gets its grace on the old plan, and a declined add-on gets none.
func (l *ledger) heldBefore(it *item, debt *line) (_ Grant, ok bool) {
	before := l.positionAt(it, debt.PeriodStart-1)
	switch {
	case before.pays:
		return before.paid, true
	case before.debt != nil:
		return Grant{}, false
	case before.newest != nil:
		// A trial, a free price or a waived invoice was held. A kept charge that pays for nothing was given back.
		return l.grantByRank(it, orderOf(before.newest)), before.newest.fate == fateNone
	}
	if during := l.positionAt(it, debt.PeriodStart); during.pays {
		return during.paid, true
	}
	justAdded := it.holds.AddOn && debt.Proration
	return l.grantByRank(it, orderOf(debt)), !justAdded
}

// graceEnd returns how long an unpaid invoice is given: until Stripe's next attempt or, with none planned, a fixed time.
func (l *ledger) graceEnd(invoice *judgedInvoice) schema.Time {
	fixed := max(invoice.lastFailure(), invoice.since).Add(l.policy.Grace)
	end := cmp.Or(invoice.NextAttempt().Add(l.policy.Leeway), fixed)
	// An attempt to pay early does not bring the due date forward.
	end = max(end, invoice.DueAt.Add(l.policy.Grace))
	return l.capGrace(end, max(invoice.since, invoice.DueAt))
}

func (l *ledger) capGrace(end, failedAt schema.Time) schema.Time {
	if l.policy.MaxGrace == 0 {
		return end
	}
	return min(end, failedAt.Add(l.policy.MaxGrace))
}

// pastDueGraceEnd returns how long a past_due subscription is given as a whole. It follows the open invoice that
// failed first since the last paid one was made or, with none known, the first past_due of an unbroken run.
func (l *ledger) pastDueGraceEnd() schema.Time {
	var lastPaid schema.Time
	runStart := l.GoodAt
	for _, invoice := range l.invoices {
		if invoice.paid() {
			lastPaid = invoice.created()
		}
		if invoice.PaidAt <= l.snapshot.At {
			runStart = max(runStart, invoice.PaidAt)
		}
	}
	var failing []*judgedInvoice
	for _, invoice := range l.invoices {
		judged := l.judgeInvoice(invoice)
		open := invoice.State == schema.InvoiceOpen && !l.proposed(invoice)
		if open && judged.fate == fateUnpaid && judged.since >= lastPaid {
			failing = append(failing, judged)
		}
	}
	if len(failing) > 0 {
		return l.graceEnd(slices.MinFunc(failing, func(a, b *judgedInvoice) int { return cmp.Compare(a.since, b.since) }))
	}
	since := cmp.Or(l.firstPastDue(runStart, l.snapshot.At), l.snapshot.At)
	return l.capGrace(since.Add(l.policy.Grace), since)
}

func (l *ledger) firstPastDue(from, to schema.Time) (first schema.Time) {
	for _, at := range l.PastDue {
		if from <= at && at <= to {
			first = earliest(first, at)
		}
	}
	return first
}
