package rules

import (
	"cmp"
	"slices"

	"github.com/pawl/pawl/schema"
)

// grace returns what an item is lent while its bills are unpaid. Each period's first failure lends what was held
// just before it. So grace comes once for a debt: the month after an unpaid month had nothing before it.
func (l *ledger) grace(it *item, now position) (lent []award) {
	if it.lastPaymentWentBack() {
		return nil
	}
	lend := func(held award, end schema.Time) {
		if held.exists() {
			lent = append(lent, held.until(end, ReasonGrace))
		}
	}
	for _, debt := range it.debts() {
		if debt.fate == fateUnpaid {
			lend(l.heldBefore(it, debt), l.graceEnd(debt.invoice))
		}
	}

	// Stripe says that something is unpaid, and it is nothing that Pawl knows to bill this item's present time.
	if l.status() == StatusPastDue && now.debt == nil && !now.paysAll(it) {
		unknown := &line{Line: schema.Line{Item: it.Item}}
		unknown.Quantity = it.holds.Quantity
		unknown.PeriodEnd = max(it.PeriodEnd, it.PeriodStart+1)
		lend(l.heldBefore(it, unknown), l.pastDueGraceEnd())
	}
	return lent
}

// debts returns the first line of each period that is owed.
func (it *item) debts() (debts []*line) {
	inDebt := map[schema.Time]bool{}
	for _, l := range it.lines {
		if l.owed() && !inDebt[l.PeriodEnd] {
			inDebt[l.PeriodEnd] = true
			debts = append(debts, l)
		}
	}
	return debts
}

// heldBefore returns what the user had of an item just before the time that a line bills.
// So a declined upgrade gets its grace on the old plan, and a declined add-on gets none.
func (l *ledger) heldBefore(it *item, debt *line) award {
	before := l.positionAt(it, debt.PeriodStart-1)
	if before.paid.exists() || before.debt != nil {
		return before.paid
	}
	if before.newest != nil {
		// A trial, a free price or a waived invoice was held. A kept charge that pays for nothing was given back.
		if before.newest.fate != fateNone {
			return award{}
		}
		return l.awardByRank(it, orderOf(before.newest))
	}
	during := l.positionAt(it, debt.PeriodStart)
	justAdded := it.holds.AddOn && debt.Proration
	if during.paid.exists() || justAdded {
		return during.paid
	}
	return l.awardByRank(it, orderOf(debt))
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
