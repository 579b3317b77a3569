package rules

import (
	"cmp"
	"slices"

	"github.com/pawl/pawl/schema"
)

// A fate says what became of the money that an invoice asked for.
type fate int

const (
	// fateNone is that of an invoice that is being collected, or was waived.
	fateNone fate = iota
	// fateKept says that it was paid, in any way, and that the money has not gone back.
	fateKept
	// fateUnpaid says that it failed or fell due, and is still open, voided or written off.
	fateUnpaid
	fateChargedBack
	fateRefunded
)

// A judgedInvoice is an invoice with its fate.
type judgedInvoice struct {
	*Invoice
	fate fate
	// since is when it first failed or fell due, or when its money went back.
	since    schema.Time
	reversal Reversal
}

func (l *ledger) judgeInvoice(invoice *Invoice) *judgedInvoice {
	judged := &judgedInvoice{Invoice: invoice}
	if !invoice.paid() {
		judged.since = l.unpaidSince(invoice)
		if judged.since != 0 {
			judged.fate = fateUnpaid
		}
		return judged
	}
	judged.reversal = invoice.Reversal(l.policy)
	judged.since = judged.reversal.At
	switch {
	case judged.reversal.At == 0:
		judged.fate = fateKept
	case judged.reversal.Disputed:
		judged.fate = fateChargedBack
	default:
		judged.fate = fateRefunded
	}
	return judged
}

// proposed reports whether an unpaid invoice is that of a pending update. Its change has not happened, so it is no debt.
func (l *ledger) proposed(invoice *Invoice) bool {
	_, found := slices.BinarySearch(l.Proposals, invoice.ID)
	return found && !invoice.paid()
}

// unpaidSince returns when an invoice that is not paid first failed or fell due, or none if it has done neither.
func (l *ledger) unpaidSince(invoice *Invoice) schema.Time {
	writtenOff := invoice.State == schema.InvoiceWrittenOff
	since := invoice.Retry.At
	for second, failure := range invoice.Failures {
		at := schema.Time(second)
		// If the subscription was in good standing after an unsure attempt, that was a bank debit on its way.
		if !failure.Unsure || writtenOff || at > l.GoodAt {
			since = earliest(since, at)
		}
	}
	lastOpen := l.asOf
	if writtenOff {
		lastOpen = invoice.WrittenOffAt - 1
	}
	if invoice.DueAt <= lastOpen {
		since = earliest(since, invoice.DueAt)
	}
	if since != 0 || !writtenOff {
		return since
	}

	// No failure was reported, so it was waived, unless there are traces of one.
	if invoice.DueAt == 0 {
		// A subscription that is past_due in the second in which an invoice is made is so for an older one.
		since = l.firstPastDue(invoice.created()+1, invoice.WrittenOffAt)
	}
	if invoice.Attempted {
		return cmp.Or(since, invoice.created())
	}
	pastDueAlready := slices.Contains(l.PastDue, invoice.created())
	if pastDueAlready || l.anyFailing(since) {
		return 0
	}
	return since
}

// anyFailing reports whether an invoice that failed, or was paid late, was unpaid at a given time. That explains a past_due.
func (l *ledger) anyFailing(at schema.Time) bool {
	return slices.ContainsFunc(l.invoices, func(invoice *Invoice) bool {
		if invoice.paid() {
			return invoice.created() <= at && at < invoice.PaidAt
		}
		// Writing it off does not end a past_due while a newer invoice is open.
		return invoice.created() <= at && invoice.lastFailure() != 0
	})
}
