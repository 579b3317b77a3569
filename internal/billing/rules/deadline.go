package rules

import (
	"cmp"
	"slices"

	"github.com/pawl/pawl/schema"
)

// A Reason says what set a deadline.
type Reason string

// The reasons.
const (
	ReasonNone      Reason = "none"
	ReasonActive    Reason = "active"
	ReasonTrial     Reason = "trial"
	ReasonGrace     Reason = "grace"
	ReasonEnded     Reason = "ended"
	ReasonPayment   Reason = "payment"
	ReasonProtected Reason = "protected"
	ReasonRevoked   Reason = "revoked"
)

// A Deadline is the end of access, and why.
type Deadline struct {
	Until  schema.Time `json:"access_until"`
	Reason Reason      `json:"reason"`
}

// Steps holds the deadline as each step of the rule leaves it.
type Steps struct {
	Snapshot, Payment, Cancellation, Clamp, Revocation Deadline
}

// deadline is the only place where a deadline is computed.
func (h *history) deadline() Steps {
	var steps Steps
	d := h.fromSnapshot()
	steps.Snapshot = d

	if paidUntil := h.fromPayments(); paidUntil > d.Until {
		d = Deadline{paidUntil, ReasonPayment}
	}
	steps.Payment = d

	if cancelAt := h.cancelAt(); cancelAt != 0 && h.snapshot.Status != StatusCanceled {
		d.Until = min(d.Until, cancelAt)
	}
	steps.Cancellation = d

	if floor := h.Protection.Floor(); floor > d.Until {
		d = Deadline{floor, ReasonProtected}
	}
	steps.Clamp = d

	if revokedAt := h.revokedAt(); revokedAt != 0 && revokedAt < d.Until {
		d = Deadline{revokedAt, ReasonRevoked}
	}
	steps.Revocation = d
	return steps
}

func (h *history) fromSnapshot() Deadline {
	s := h.snapshot
	switch {
	case s == nil:
	case s.Status == StatusActive:
		return Deadline{s.PeriodEnd.Add(h.policy.Leeway), ReasonActive}
	case s.Status == StatusTrialing:
		return Deadline{s.PeriodEnd.Add(h.policy.Leeway), ReasonTrial}
	case s.Status == StatusPastDue:
		return Deadline{h.graceEnd(), ReasonGrace}
	case s.Status == StatusCanceled:
		return Deadline{cmp.Or(s.EndedAt, s.At), ReasonEnded}
	}
	return Deadline{Reason: ReasonNone}
}

// graceEnd follows the first invoice to fail, so that a subscription which
// stays past due does not earn new grace with each period's invoice.
func (h *history) graceEnd() schema.Time {
	var since, paidUntil schema.Time
	if h.lastPaid != nil {
		since, paidUntil = h.lastPaid.created(), h.lastPaid.PeriodEnd.Add(h.policy.Leeway)
	}
	var failing *Invoice
	var first Report
	for _, invoice := range h.invoices {
		for at, failure := range invoice.Failures {
			if r := (Report{failure.Event, schema.Time(at)}); r.At >= since && (failing == nil || r.precedes(first)) {
				failing, first = invoice, r
			}
		}
	}

	end := h.PastDueSince[int64(h.snapshot.PeriodEnd)].Add(h.policy.Grace)
	if failing != nil {
		at := failing.lastFailure()
		end = cmp.Or(failing.Failures[int64(at)].NextAttempt.Add(h.policy.Leeway), at.Add(h.policy.Grace))
	}
	return max(end, paidUntil)
}

// fromPayments returns how far payments reach that the snapshot may not know of.
func (h *history) fromPayments() schema.Time {
	if invoice := h.unseenInvoice(); invoice != nil {
		return invoice.PeriodEnd.Add(h.policy.Leeway)
	}
	if checkout := h.unseenCheckout(); checkout != nil {
		return checkout.At.Add(h.policy.Grace)
	}
	return 0
}

// unseenInvoice returns the furthest-reaching invoice paid no earlier than the snapshot's second.
func (h *history) unseenInvoice() (best *Invoice) {
	if h.snapshot != nil && Final(h.snapshot.Status) {
		return nil
	}
	for _, invoice := range h.invoices {
		if paysPeriod(invoice) && (h.snapshot == nil || invoice.PaidAt >= h.snapshot.At) &&
			(best == nil || invoice.PeriodEnd > best.PeriodEnd) {
			best = invoice
		}
	}
	return best
}

// unseenCheckout returns the paid Checkout, if nothing newer speaks for the subscription.
func (h *history) unseenCheckout() *Checkout {
	c, s := h.checkout, h.snapshot
	if c != nil && c.State == schema.CheckoutPaid && (s == nil || s.Status == StatusIncomplete && s.At <= c.At) {
		return c
	}
	return nil
}

// cancelAt returns when a scheduled cancellation takes effect, or none.
func (h *history) cancelAt() schema.Time {
	switch s := h.snapshot; {
	case s == nil:
		return 0
	case s.CancelAtPeriodEnd:
		return earliest(s.CancelAt, s.PeriodEnd)
	default:
		return s.CancelAt
	}
}

// revokedAt returns when the last of the money for the latest paid period went
// back, or none while some of it is kept.
func (h *history) revokedAt() (last schema.Time) {
	if !slices.ContainsFunc(h.invoices, func(i *Invoice) bool { return i.State == schema.InvoicePaid }) {
		if h.checkout != nil && h.checkout.State == schema.CheckoutFailed {
			return h.checkout.At
		}
		return 0
	}
	var firstCharged, firstOnCredit schema.Time
	for _, invoice := range h.invoices {
		switch {
		case !paysPeriod(invoice) || invoice.PeriodEnd != h.lastPaid.PeriodEnd:
		case invoice.AmountPaid > 0:
			at := invoice.reversedAt(h.policy)
			if at == 0 {
				return 0
			}
			last, firstCharged = max(last, at), earliest(firstCharged, invoice.created())
		case invoice.WholePeriod:
			firstOnCredit = earliest(firstOnCredit, invoice.created())
		}
	}
	// A period settled by a credit balance or a coupon stays paid when a later upgrade is refunded.
	if firstOnCredit != 0 && firstOnCredit <= firstCharged {
		return 0
	}
	return last
}

// paysPeriod leaves out paid invoices with nothing but credits or one-off items:
// they buy no time, and must not hide the invoice that did.
func paysPeriod(invoice *Invoice) bool {
	return invoice.State == schema.InvoicePaid && invoice.PeriodEnd != 0
}
