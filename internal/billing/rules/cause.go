package rules

import "github.com/pawl/pawl/schema"

// A Cause says why a subscription gives a grant.
type Cause string

// The causes.
const (
	// CauseActive is for what Stripe shows of an active subscription. Its bill is paid, on its way, or waived.
	CauseActive Cause = "active"
	CauseTrial  Cause = "trial"
	// CausePaid is for what the kept money pays for, whatever Stripe shows.
	CausePaid Cause = "paid"
	// CauseNewPayment is CausePaid for a payment that no snapshot shows yet.
	CauseNewPayment Cause = "new_payment"
	// CauseCheckout is for a paid Checkout of which nothing else is known yet.
	CauseCheckout   Cause = "checkout"
	CauseGrace      Cause = "grace"
	CauseProtection Cause = "protection"
	// CauseFormer is for what was held until a cancellation or a revocation, paid for or not.
	CauseFormer Cause = "former"
)

// An Ending says why a grant ends at its deadline, or why an item gives none.
type Ending string

// The endings.
const (
	// EndingPeriod says that the period ends, and that Stripe has said nothing of the next.
	EndingPeriod Ending = "period"
	EndingTrial  Ending = "trial"
	// EndingDue says that an invoice was sent, and is not paid yet.
	EndingDue Ending = "due"
	// EndingUnpaid says that a bill is unpaid, and can still be paid. With EndingVoided it cannot.
	EndingUnpaid Ending = "unpaid"
	EndingVoided Ending = "voided"

	EndingScheduled          Ending = "scheduled"
	EndingCanceled           Ending = "canceled"
	EndingCanceledForDebt    Ending = "canceled_for_debt"
	EndingCanceledForDispute Ending = "canceled_for_dispute"
	EndingPaused             Ending = "paused"
	EndingPausedForDebt      Ending = "paused_for_debt"
	EndingPausedAfterTrial   Ending = "paused_after_trial"

	EndingRefunded    Ending = "refunded"
	EndingChargedBack Ending = "charged_back"
	// EndingDebitFailed and EndingDebitPending are about the bank debit of a Checkout.
	EndingDebitFailed  Ending = "debit_failed"
	EndingDebitPending Ending = "debit_pending"
	// EndingIncomplete says that the first payment has not gone through, and EndingExpired that it never will.
	EndingIncomplete Ending = "incomplete"
	EndingExpired    Ending = "expired"

	EndingProtection Ending = "protection"
	// EndingNoSnapshot says that Stripe has not reported the subscription's status.
	EndingNoSnapshot Ending = "no_snapshot"
	// EndingOtherStatus is for a status that gives nothing, such as missing.
	EndingOtherStatus Ending = "other_status"
)

// ending returns what stops an item, given its first debt or nil.
func (l *ledger) ending(debt *line) Ending {
	debitPending := l.checkout != nil && l.checkout.State == schema.CheckoutPending
	switch status := l.status(); {
	case status == StatusCanceled:
		return l.cancellation()
	case status == StatusPaused:
		return l.pause()
	case status == StatusIncompleteExpired:
		return EndingExpired
	case status == StatusTrialing:
		return EndingTrial
	case debitPending && !Billing(status):
		return EndingDebitPending
	case status == "":
		return EndingNoSnapshot
	case status == StatusIncomplete:
		return EndingIncomplete
	case !Billing(status):
		return EndingOtherStatus
	case debt != nil:
		return debt.invoice.ending()
	case status == StatusActive:
		return EndingPeriod
	}
	return EndingUnpaid
}

func (l *ledger) cancellation() Ending {
	switch l.snapshot.CancelReason {
	case "payment_failed":
		return EndingCanceledForDebt
	case "payment_disputed":
		return EndingCanceledForDispute
	}
	return EndingCanceled
}

func (l *ledger) pause() Ending {
	switch s := l.snapshot; {
	case s.PausedForFailedPayment():
		return EndingPausedForDebt
	case s.TrialEnd != 0 && s.TrialEnd >= s.PeriodStart:
		return EndingPausedAfterTrial
	}
	return EndingPaused
}

func (i *judgedInvoice) ending() Ending {
	switch {
	case i.reversal.At != 0:
		return i.reversal.ending()
	case i.Payable():
		return EndingUnpaid
	}
	return EndingVoided
}

func (r Reversal) ending() Ending {
	switch {
	case r.Disputed:
		return EndingChargedBack
	case r.Charge == "" && r.CreditNote == "":
		return EndingDebitFailed
	}
	return EndingRefunded
}

// keepsPaidTime reports whether a subscription that stops in this way still gives what was paid for.
// It does unless it was ended or paused on purpose, or never began.
func (e Ending) keepsPaidTime() bool {
	switch e {
	case EndingCanceled, EndingPaused, EndingPausedAfterTrial, EndingExpired, EndingOtherStatus:
		return false
	}
	return true
}
