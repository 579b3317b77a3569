package rules

import (
	"cmp"
	"slices"

	"github.com/pawl/pawl/schema"
)

// A ledger is a subscription's facts, put in order.
type ledger struct {
	*Subscription
	policy *Policy
	// snapshot is the winning one, or nil.
	snapshot  *Snapshot
	ambiguous bool
	checkout  *Checkout
	// invoices has the oldest first. It leaves out those that end before needsFrom.
	invoices  []*Invoice
	needsFrom schema.Time
	// asOf is the time of the newest fact. It stands in for the clock.
	asOf schema.Time
	// items are those that give grants, the main one first.
	items []*item
}

func newLedger(policy *Policy, facts *Subscription, invoices []*Invoice) *ledger {
	l := &ledger{Subscription: facts, policy: policy}
	l.snapshot, l.ambiguous = policy.winner(facts.Snapshots)
	// Stripe makes a subscription from one session; should several claim it, the furthest counts.
	for _, checkout := range facts.Checkouts {
		l.checkout = cmp.Or(l.checkout, &Checkout{})
		l.checkout.Merge(checkout)
	}
	if l.snapshot != nil {
		l.asOf = l.snapshot.At
		l.needsFrom = lookBack(invoices, l.snapshot.earliestPeriodStart())
	}
	for _, invoice := range invoices {
		if invoice.Horizon() >= l.needsFrom {
			l.invoices = append(l.invoices, invoice)
			l.asOf = max(l.asOf, invoice.FirstSeen, invoice.PaidAt, invoice.WrittenOffAt, invoice.lastFailure())
		}
	}
	slices.SortFunc(l.invoices, compareCreation)
	return l
}

// Horizon returns the latest time that the invoice bears on. It is NoEnd while someone may have to act on it.
func (i *Invoice) Horizon() schema.Time {
	unsettled := i.State == schema.InvoiceOpen || i.Payable()
	if unsettled || i.Returns.failedRefund() != "" || i.Returns.OpenDispute() != "" {
		return NoEnd
	}
	return i.reach()
}

// reach returns the latest end among the invoice's lines. A bill for past usage reaches to the moment at which it was made.
func (i *Invoice) reach() schema.Time {
	end := i.created()
	for _, l := range i.Lines {
		end = max(end, l.PeriodEnd)
	}
	return min(end, NoEnd)
}

// lookBack returns how far back the rules look from the start of the running periods. Grace looks at the last paid period.
// And whether an invoice that was written off had failed or was waived can depend on those made after it.
func lookBack(invoices []*Invoice, periodStart schema.Time) schema.Time {
	paidEnd := lastPaidEnd(invoices, periodStart)
	from := paidEnd
	for _, invoice := range invoices {
		mayBeWaived := invoice.State == schema.InvoiceWrittenOff && invoice.lastFailure() == 0
		if mayBeWaived && invoice.reach() >= paidEnd {
			from = min(from, invoice.created())
		}
	}
	return from
}

// lastPaidEnd returns the end of the last period that was paid for and was over by a given time, or none.
func lastPaidEnd(invoices []*Invoice, by schema.Time) (end schema.Time) {
	wholePeriod := func(l schema.Line) bool { return !l.Proration }
	for _, invoice := range invoices {
		if reach := invoice.reach(); reach <= by && invoice.paid() && slices.ContainsFunc(invoice.Lines, wholePeriod) {
			end = max(end, reach)
		}
	}
	return end
}

// earliestPeriodStart returns when the longest of the items' running periods began.
func (s *Snapshot) earliestPeriodStart() schema.Time {
	start := s.PeriodStart
	for _, priced := range s.Items {
		start = earliest(start, priced.PeriodStart)
	}
	return start
}

// compareCreation orders invoices by age. Within a second, the one for a change came last, else the one that reaches further.
func compareCreation(a, b *Invoice) int {
	if order := cmp.Compare(a.created(), b.created()); order != 0 {
		return order
	}
	return cmp.Or(
		compareBool(a.Reason == reasonUpdate, b.Reason == reasonUpdate),
		cmp.Compare(a.reach(), b.reach()),
		cmp.Compare(a.Event, b.Event),
	)
}

// status returns the snapshot's status, or "" if there is none.
func (l *ledger) status() string {
	if l.snapshot == nil {
		return ""
	}
	return l.snapshot.Status
}

// afterSnapshot reports whether a payment came too late for the snapshot to show it.
func (l *ledger) afterSnapshot(paidAt schema.Time) bool {
	switch status := l.status(); {
	case paidAt == 0, Final(status):
		return false
	case l.snapshot == nil:
		return true
	case status == StatusPastDue, status == StatusUnpaid:
		return paidAt > l.snapshot.At
	}
	return paidAt >= l.snapshot.At
}

// newCheckout returns the paid Checkout, if nothing newer speaks for the subscription.
func (l *ledger) newCheckout() *Checkout {
	if l.checkout == nil || l.checkout.State != schema.CheckoutPaid {
		return nil
	}
	if l.snapshot == nil {
		return l.checkout
	}
	if l.snapshot.Status == StatusIncomplete && l.snapshot.At <= l.checkout.At {
		return l.checkout
	}
	return nil
}

// cancelAt returns when a scheduled cancellation takes effect, or none.
func (l *ledger) cancelAt() schema.Time {
	switch s := l.snapshot; {
	case s == nil:
		return 0
	case s.CancelAtPeriodEnd:
		return earliest(s.CancelAt, s.PeriodEnd)
	default:
		return s.CancelAt
	}
}
