package stripesim

import (
	"cmp"
	"slices"
	"time"
)

// CancelReason is a subscription's cancellation_details.reason.
type CancelReason string

const (
	CancellationRequested CancelReason = "cancellation_requested"
	PaymentFailed         CancelReason = "payment_failed"
	PaymentDisputed       CancelReason = "payment_disputed"
)

// CancelAtPeriodEnd schedules a cancellation in the classic style, which sets cancel_at_period_end and cancel_at.
func (a *Account) CancelAtPeriodEnd(id string) (Subscription, error) {
	return a.edit(id, func(s *Subscription) { a.scheduleEnd(s, s.PeriodEnd, true) })
}

// CancelAt schedules a cancellation in the style of flexible billing mode, which sets cancel_at alone.
func (a *Account) CancelAt(id string, at time.Time) (Subscription, error) {
	return a.edit(id, func(s *Subscription) { a.scheduleEnd(s, at.UTC().Truncate(time.Second), false) })
}

// KeepSubscription withdraws a scheduled cancellation.
func (a *Account) KeepSubscription(id string) (Subscription, error) {
	return a.edit(id, (*Subscription).withdrawEnd)
}

// Cancel ends a subscription now. It refunds nothing, and discards unbilled usage and waiting prorations.
func (a *Account) Cancel(id string) (Subscription, error) {
	return a.CancelFor(id, CancellationRequested)
}

// CancelFor ends a subscription now for the given reason, as an account that cancels on a dispute does.
func (a *Account) CancelFor(id string, reason CancelReason) (Subscription, error) {
	return a.stepIn(id, notEnded, func(s *Subscription) error {
		a.end(s, a.now(), reason)
		return nil
	})
}

// CancelWithCredit ends a subscription now with a last invoice, which credits its unused time to the customer's balance.
func (a *Account) CancelWithCredit(id string) (Subscription, error) {
	return a.stepIn(id, renewing, func(s *Subscription) error {
		a.endNow(s, true, true)
		return nil
	})
}

func (a *Account) scheduleEnd(s *Subscription, at time.Time, atPeriodEnd bool) {
	s.CancelAtPeriodEnd = atPeriodEnd
	s.CancelAt = at
	s.CanceledAt = a.now()
	s.CancelReason = CancellationRequested
}

func (s *Subscription) withdrawEnd() {
	s.CancelAtPeriodEnd = false
	s.CancelAt = time.Time{}
	s.CanceledAt = time.Time{}
	s.CancelReason = ""
}

// endsWithPeriod reports whether a cancellation comes before the next renewal.
func (s Subscription) endsWithPeriod() bool {
	return !s.CancelAt.IsZero() && !s.CancelAt.After(s.PeriodEnd)
}

func (a *Account) unusedTime(s Subscription) (credits []Line) {
	for _, item := range s.Items {
		credits = append(credits, a.credit(s, item, a.now())...)
	}
	return credits
}

// endNow takes the API's invoice_now and prorate. Without an invoice, nothing is billed or credited.
func (a *Account) endNow(s *Subscription, invoiceNow, prorate bool) {
	if !invoiceNow {
		a.end(s, a.now(), CancellationRequested)
		return
	}
	a.endWithInvoice(s, a.now(), "subscription_update", when(prorate, a.unusedTime(*s)), a.charge)
}

func (a *Account) endAsScheduled(s *Subscription, collect func(*Invoice)) {
	a.endWithInvoice(s, s.CancelAt, "subscription_cycle", nil, collect)
}

// endWithInvoice also bills the waiting prorations, the usage and the given credits, if there are any.
func (a *Account) endWithInvoice(s *Subscription, at time.Time, reason string, credits []Line, collect func(*Invoice)) {
	lines := slices.Concat(credits, a.usageLines(*s, s.Items, at))
	if len(s.Prorations)+len(lines) == 0 || s.Status == Incomplete {
		a.end(s, at, CancellationRequested)
		return
	}
	invoice := a.draft(s, reason, lines)
	a.end(s, at, CancellationRequested)
	if a.has(LastInvoicesAreHeld) {
		invoice.CollectAt = a.now().Add(lateUsageWait)
		return
	}
	invoice.Held = false
	collect(invoice)
}

// end makes the status final.
func (a *Account) end(s *Subscription, at time.Time, reason CancelReason) {
	if !a.has(UpdatesKeepWaiting) {
		a.discardPendingUpdate(s)
	}
	if s.Status == Incomplete {
		a.writeOff(a.invoices.get(s.LatestInvoice), InvoiceVoid)
		return
	}
	a.dropSchedule(s, cmp.Or(when(at.Equal(s.CancelAt), "completed"), "canceled"))
	if !at.Equal(s.CancelAt) {
		s.withdrawEnd()
		s.CanceledAt = at
	}
	s.Status = Canceled
	s.EndedAt = at
	s.CancelReason = reason
	s.Prorations = nil
	a.emit("customer.subscription.deleted", *s)
	a.stopRetries(s)
	for _, id := range when(a.has(CancelingStopsAllRetries), a.customers.get(s.Customer).Subscriptions) {
		a.stopRetries(a.subscriptions.get(id))
	}
}
