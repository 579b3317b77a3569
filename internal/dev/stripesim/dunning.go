package stripesim

import "time"

// Dunning is the account's setting for invoices that are not paid.
type Dunning struct {
	Retries      []time.Duration // The wait before each retry. By default 3, 5 and 7 days.
	Then         Status          // After the last one: Canceled (the default), Unpaid, PastDue or, in flexible mode, Paused.
	PauseAtOnce  bool            // A flexible subscription pauses when a renewal first fails.
	ResumeIfPaid bool            // A subscription that was paused for a failed payment resumes when that is settled, with its period as it was.
	Overdue      time.Duration   // How long after an emailed invoice's due date Then follows. If zero, it never does.

	// With Stripe's automations on, invoice.payment_failed names no next attempt. Only the invoice.updated after it does.
	// And only then is invoice.overdue sent.
	Automations bool
}

// SetDunning applies to payments that fail from now on.
func (a *Account) SetDunning(dunning Dunning) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.dunning = dunning
}

// FailInvoice makes an attempt to collect an invoice that is declined. One that asks for no money is paid instead.
func (a *Account) FailInvoice(id string) (Invoice, error) { return a.stepUnsettled(id, a.fail) }

// RequireAction has the bank ask for 3-D Secure. That makes no charge, counts as no attempt, and is never retried.
func (a *Account) RequireAction(id string) (Invoice, error) {
	return a.stepUnsettled(id, a.requireAction)
}

// MissDueDate does what Stripe does when an emailed invoice falls due, whatever the clock says.
func (a *Account) MissDueDate(id string) (Invoice, error) {
	return step(a, &a.invoices, id, func(invoice *Invoice) error {
		if invoice.Status != InvoiceOpen || !invoice.Emailed() {
			return refuse("The invoice %s is not an open one with a due date.", id)
		}
		a.missDueDate(invoice)
		return nil
	})
}

func (a *Account) fail(invoice *Invoice) {
	a.open(invoice)
	if invoice.Status == InvoicePaid {
		return
	}
	before := *invoice
	a.attempt(invoice, ChargeFailed)
	s := a.subscriptions.get(invoice.Subscription)
	dunned := s.duns(invoice)
	invoice.NextAttempt = time.Time{}
	if dunned && invoice.Attempts <= len(a.dunning.Retries) {
		invoice.NextAttempt = a.now().Add(a.dunning.Retries[invoice.Attempts-1])
	}
	told := *invoice
	if a.dunning.Automations {
		told.NextAttempt = time.Time{}
	}
	a.emit("invoice.payment_failed", told)
	a.emitChange("invoice.updated", before, *invoice)

	pausesAtOnce := a.dunning.PauseAtOnce && s.canPause() && invoice.BillingReason == "subscription_cycle"
	switch {
	case !dunned || invoice != a.decidingInvoice(s):
	case pausesAtOnce:
		a.pause(s, FirstPaymentFailure)
	case invoice.NextAttempt.IsZero():
		a.giveUp(s)
	default:
		a.setStatus(s, PastDue)
	}
}

// duns reports whether a failure of the invoice is retried, and puts the subscription behind.
func (s Subscription) duns(invoice *Invoice) bool {
	exempt := invoice.BillingReason == "subscription_create" || invoice.Pending || invoice.Emailed()
	return !exempt && s.billing()
}

func (s Subscription) billing() bool { return s.Status == Active || s.Status == PastDue }

func (a *Account) giveUp(s *Subscription) {
	switch then := a.dunning.Then; {
	case then == Unpaid || then == PastDue:
		a.setStatus(s, then)
	case then == Paused && s.canPause():
		a.pause(s, FinalPaymentFailure)
	default:
		a.end(s, a.now(), PaymentFailed)
	}
}

func (a *Account) requireAction(invoice *Invoice) {
	a.open(invoice)
	if invoice.Status == InvoicePaid {
		return
	}
	payment := a.payments.get(invoice.PaymentIntent)
	payment.Status = "requires_action"
	invoice.NextAttempt = time.Time{}
	invoice.ActionAsked = true
	invoice.Attempts += when(a.has(AuthenticationCounts), 1)
	a.emit("payment_intent.requires_action", *payment)
	a.emit("invoice.payment_failed", *invoice)
	a.emit("invoice.payment_action_required", *invoice)
	if s := a.subscriptions.get(invoice.Subscription); s.duns(invoice) && invoice == a.decidingInvoice(s) {
		a.setStatus(s, PastDue)
	}
}

func (a *Account) missDueDate(invoice *Invoice) {
	invoice.Overdue = true
	if a.dunning.Automations {
		a.emit("invoice.overdue", *invoice)
	}
	if s := a.subscriptions.get(invoice.Subscription); s.billing() && invoice == a.decidingInvoice(s) {
		a.setStatus(s, PastDue)
	}
}

// stopRetries leaves a subscription's open and draft invoices as they are, but Stripe no longer tries to collect them.
func (a *Account) stopRetries(s *Subscription) {
	for _, id := range s.Invoices {
		a.setAutoAdvance(a.invoices.get(id), false)
	}
}

// setAutoAdvance holds an invoice's planned retry or finalization back, or plans it again.
func (a *Account) setAutoAdvance(invoice *Invoice, on bool) {
	before := *invoice
	invoice.Held = !on && invoice.Unsettled()
	switch {
	case on && !invoice.HeldAttempt.IsZero():
		invoice.NextAttempt = invoice.HeldAttempt
		invoice.HeldAttempt = time.Time{}
	case !on && !invoice.NextAttempt.IsZero():
		invoice.HeldAttempt = invoice.NextAttempt
		invoice.NextAttempt = time.Time{}
	default:
		return
	}
	a.emitChange("invoice.updated", before, *invoice)
}

// decidingInvoice returns the invoice from which Stripe takes a subscription's status: the newest that is not void.
// That of a pending update does not count. The result may be nil.
func (a *Account) decidingInvoice(s *Subscription) *Invoice {
	for i := len(s.Invoices) - 1; i >= 0; i-- {
		if invoice := a.invoices.get(s.Invoices[i]); invoice.Status != InvoiceVoid && !invoice.Pending {
			return invoice
		}
	}
	return nil
}

// catchUp makes a subscription that was behind active once its deciding invoice is settled, whatever older ones are open.
func (a *Account) catchUp(s *Subscription) {
	pausedForDebt := s.PauseReason == FirstPaymentFailure || s.PauseReason == FinalPaymentFailure
	switch invoice := a.decidingInvoice(s); {
	case invoice != nil && invoice.Unsettled():
	case s.Status == Incomplete || s.Status == PastDue || s.Status == Unpaid:
		a.setStatus(s, Active)
	case s.Status == Paused && pausedForDebt && a.dunning.ResumeIfPaid:
		a.unpause(*s, s)
	}
}
