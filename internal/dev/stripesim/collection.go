package stripesim

import "time"

// PayInvoice collects a draft or open invoice, or one that was marked uncollectible.
// Paying the latest one makes a subscription that was behind active.
func (a *Account) PayInvoice(id string) (Invoice, error) {
	return step(a, &a.invoices, id, func(invoice *Invoice) error {
		if !invoice.payable() {
			return refuse("The invoice %s is already %s.", id, invoice.Status)
		}
		a.pay(invoice)
		return nil
	})
}

// DebitInvoice leaves an invoice open while a bank debit is on its way. Pay it or fail it later.
func (a *Account) DebitInvoice(id string) (Invoice, error) { return a.stepUnsettled(id, a.startDebit) }

// PayOutOfBand marks an invoice as paid outside Stripe, so it has no charge that succeeded.
func (a *Account) PayOutOfBand(id string) (Invoice, error) {
	return a.stepUnsettled(id, a.payOutOfBand)
}

// VoidInvoice cancels an invoice. Voiding the first one of an incomplete subscription expires it,
// as Stripe does after 23 hours; writing off the latest one of a subscription that was behind makes it active.
func (a *Account) VoidInvoice(id string) (Invoice, error) {
	return step(a, &a.invoices, id, func(invoice *Invoice) error {
		if !invoice.payable() {
			return refuse("The invoice %s is already %s.", id, invoice.Status)
		}
		a.writeOff(invoice, InvoiceVoid)
		return nil
	})
}

// MarkUncollectible writes an invoice off as bad debt.
func (a *Account) MarkUncollectible(id string) (Invoice, error) {
	return a.stepUnsettled(id, func(invoice *Invoice) { a.writeOff(invoice, InvoiceUncollectible) })
}

func (a *Account) stepUnsettled(id string, change func(*Invoice)) (Invoice, error) {
	return step(a, &a.invoices, id, func(invoice *Invoice) error {
		if !invoice.Unsettled() {
			return refuse("The invoice %s is already %s.", id, invoice.Status)
		}
		change(invoice)
		return nil
	})
}

// settle collects a new invoice by a charge with the given outcome. An emailed one is only sent.
func (a *Account) settle(invoice *Invoice, outcome ChargeStatus) {
	switch {
	case invoice.Emailed():
		a.open(invoice)
	case outcome == ChargeFailed:
		a.fail(invoice)
	case outcome == ChargePending:
		a.startDebit(invoice)
	default:
		a.pay(invoice)
	}
}

func (a *Account) pay(invoice *Invoice) {
	a.finalize(invoice)
	charged := invoice.AmountDue > 0 && !invoice.PaidOutOfBand
	if charged {
		a.attempt(invoice, ChargeSucceeded)
	}
	a.close(invoice, InvoicePaid)
	a.emit("invoice.paid", *invoice)
	if !invoice.PaidOutOfBand {
		a.emit("invoice.payment_succeeded", *invoice)
	}
	if charged && a.format.Shape == Basil {
		a.emit("invoice_payment.paid", InvoicePayment(*a.payments.get(invoice.PaymentIntent)))
	}
	s := a.subscriptions.get(invoice.Subscription)
	if s.PendingUpdate.Invoice == invoice.ID {
		invoice.Pending = false
		a.applyPendingUpdate(s)
	}
	a.catchUp(s)
}

func (a *Account) startDebit(invoice *Invoice) {
	a.open(invoice)
	if invoice.Status == InvoiceOpen {
		invoice.NextAttempt = time.Time{}
		a.attempt(invoice, ChargePending)
	}
}

func (a *Account) payOutOfBand(invoice *Invoice) {
	a.finalize(invoice)
	a.cancelPayment(invoice)
	invoice.PaidOutOfBand = true
	a.pay(invoice)
}

// attempt charges for an open invoice, or settles its pending charge.
func (a *Account) attempt(invoice *Invoice, outcome ChargeStatus) {
	if charge := a.collect(a.payments.get(invoice.PaymentIntent), outcome); charge.ID != invoice.Charge {
		invoice.Charge = charge.ID
		invoice.Attempts++
	}
}

func (a *Account) writeOff(invoice *Invoice, status InvoiceStatus) {
	a.finalize(invoice)
	fromBalance := invoice.FromBalance()
	a.close(invoice, status)
	s := a.subscriptions.get(invoice.Subscription)
	if status == InvoiceUncollectible {
		a.emit("invoice.marked_uncollectible", *invoice)
		a.catchUp(s)
		return
	}
	a.cancelPayment(invoice)
	// A void invoice gives back the credit that it used, and takes back the credit that it gave.
	a.customers.get(invoice.Customer).Credit += fromBalance
	a.emit("invoice.voided", *invoice)
	before := *s
	switch {
	case s.Status == Incomplete:
		s.Status = IncompleteExpired
		s.EndedAt = a.now()
		a.emitUpdate(before, s)
	case s.PendingUpdate.Invoice == invoice.ID:
		s.PendingUpdate = PendingUpdate{}
		a.emitUpdate(before, s)
		a.emit("customer.subscription.pending_update_expired", *s)
	}
	a.catchUp(s)
}

func (a *Account) cancelPayment(invoice *Invoice) {
	if payment := a.payments.get(invoice.PaymentIntent); payment != nil {
		payment.Status = "canceled"
	}
}

func (a *Account) close(invoice *Invoice, status InvoiceStatus) {
	invoice.Status = status
	invoice.ClosedAt = a.now()
	invoice.NextAttempt = time.Time{}
}
