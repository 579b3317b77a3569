package rules

import (
	"slices"
	"time"

	"github.com/pawl/pawl/schema"
)

// Payable reports whether the customer can still pay the invoice.
func (b Bill) Payable() bool {
	finalized := b.State == schema.InvoiceOpen && !b.Draft
	return finalized || b.Uncollectible
}

// Overdue reports whether an invoice that can be paid has fallen due by now. One that was written off sooner was waived.
func (i *Invoice) Overdue(now schema.Time) bool {
	waived := i.WrittenOffAt != 0 && i.WrittenOffAt <= i.DueAt
	fellDue := i.DueAt != 0 && i.DueAt <= now
	return i.Payable() && fellDue && !waived
}

// Owed reports whether the customer is to be asked for the invoice: it has failed or fallen due, and can still be paid.
func (i *Invoice) Owed(now schema.Time) bool {
	failed := i.Failed() || i.Attempted
	return i.Payable() && failed || i.Overdue(now)
}

// LacksInvoices reports whether a bill has gone wrong while a period runs that began before any of the invoices,
// as in an account that is older than Pawl. What was paid for that period can then be learned only from Stripe.
func LacksInvoices(s *schema.Subscription, invoices []*Invoice) bool {
	// A period's invoice is made a moment after the period begins.
	billedBy := s.EarliestPeriodStart().Add(time.Hour)
	reachesBack := slices.ContainsFunc(invoices, func(i *Invoice) bool { return i.created() <= billedBy })
	return billedBy != 0 && !reachesBack && slices.ContainsFunc(invoices, (*Invoice).mayGoUnpaid)
}

func (i *Invoice) mayGoUnpaid() bool {
	if i.paid() {
		return i.MayHaveGoneBack()
	}
	failed := len(i.Failures) > 0 || i.Failed() || i.Attempted
	return failed || i.DueAt != 0
}

// MayHaveGoneBack reports whether a refund, a dispute or a credit note has been reported of the invoice.
func (i *Invoice) MayHaveGoneBack() bool { return len(i.Returns) > 0 || len(i.CreditNotes) > 0 }
