package stripesim

import (
	"slices"
	"time"
)

// InvoiceStatus is an invoice's status.
type InvoiceStatus string

const (
	InvoiceDraft         InvoiceStatus = "draft"
	InvoiceOpen          InvoiceStatus = "open"
	InvoicePaid          InvoiceStatus = "paid"
	InvoiceVoid          InvoiceStatus = "void"
	InvoiceUncollectible InvoiceStatus = "uncollectible"
)

// Invoice is a bill of a subscription.
type Invoice struct {
	ID            string
	Customer      string
	Subscription  string
	Status        InvoiceStatus
	BillingReason string
	Lines         []Line
	Total         int64 // Negative when credits outweigh charges.
	AmountDue     int64 // After the customer's credit.
	CreditBefore  int64 // The customer's credit when it was finalized.
	PaymentIntent string
	Charge        string // Of the latest attempt. Empty if no money was asked for.
	Attempts      int
	NextAttempt   time.Time
	Created       time.Time
	FinalizedAt   time.Time
	ClosedAt      time.Time // When it was paid or written off.

	SubscriptionMetadata Metadata
	LookBack             time.Time // Stripe's period_start: where the period before this invoice began.
}

// Line charges or credits an item for a stretch of time.
type Line struct {
	ID         string
	Item       Item
	Amount     int64
	Start, End time.Time
	Proration  bool
	Credits    LineRef // Set on a credit for unused time: the line that charged for that time.
}

// LineRef names a line of an invoice.
type LineRef struct{ Invoice, Line string }

// Unsettled reports whether the invoice is a draft or open.
func (i Invoice) Unsettled() bool { return i.Status == InvoiceDraft || i.Status == InvoiceOpen }

// Invoice returns the invoice with that id, or the zero value.
func (a *Account) Invoice(id string) Invoice { return snapshot(a, &a.invoices, id) }

// PayInvoice collects a draft or open invoice, or one that was marked uncollectible.
// Paying the latest one makes a subscription that was behind active.
func (a *Account) PayInvoice(id string) (Invoice, error) {
	return step(a, &a.invoices, id, func(invoice *Invoice) error {
		if !invoice.Unsettled() && invoice.Status != InvoiceUncollectible {
			return refuse("The invoice %s is already %s.", id, invoice.Status)
		}
		a.pay(invoice)
		return nil
	})
}

// FailInvoice makes an attempt to collect an invoice that is declined. One that asks for no money is paid instead.
func (a *Account) FailInvoice(id string) (Invoice, error) { return a.stepUnsettled(id, a.fail) }

// VoidInvoice cancels an invoice. Voiding the first one of an incomplete subscription expires it,
// as Stripe does after 23 hours; writing off the latest one of a subscription that was behind makes it active.
func (a *Account) VoidInvoice(id string) (Invoice, error) {
	return a.stepUnsettled(id, func(invoice *Invoice) { a.writeOff(invoice, InvoiceVoid) })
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

func (a *Account) periodLines(s *Subscription, items []Item) []Line {
	lines := make([]Line, len(items))
	for i, item := range items {
		lines[i] = Line{ID: a.newID("il"), Item: item, Start: item.PeriodStart, End: item.PeriodEnd}
		if s.Status != Trialing {
			lines[i].Amount = item.Price.Amount * item.Quantity
		}
	}
	return lines
}

// draft makes the subscription's latest invoice from its waiting prorations and the given lines.
func (a *Account) draft(s *Subscription, reason string, lines []Line) *Invoice {
	invoice := &Invoice{
		ID: a.newID("in"), Customer: s.Customer, Subscription: s.ID, Status: InvoiceDraft, BillingReason: reason,
		Lines: slices.Concat(s.Prorations, lines), Created: a.now(), SubscriptionMetadata: s.Metadata, LookBack: a.now(),
	}
	if previous := a.invoices.get(s.LatestInvoice); previous != nil {
		invoice.LookBack = previous.Created
	}
	invoice.Total = total(invoice.Lines)
	invoice.AmountDue = max(invoice.Total, 0)
	s.Prorations, s.LatestInvoice, s.Invoices = nil, invoice.ID, append(s.Invoices, invoice.ID)
	a.emit("invoice.created", *invoice)
	return a.invoices.add(invoice.ID, invoice)
}

func total(lines []Line) (sum int64) {
	for _, line := range lines {
		sum += line.Amount
	}
	return sum
}

func (a *Account) finalize(invoice *Invoice) {
	if invoice.Status != InvoiceDraft {
		return
	}
	customer := a.customers.get(invoice.Customer)
	owed := invoice.Total - customer.Credit
	invoice.CreditBefore, invoice.AmountDue, customer.Credit = customer.Credit, max(owed, 0), max(-owed, 0)
	invoice.Status, invoice.FinalizedAt = InvoiceOpen, a.now()
	if invoice.AmountDue > 0 {
		invoice.PaymentIntent = a.addPayment(Payment{Customer: invoice.Customer, Invoice: invoice.ID, Amount: invoice.AmountDue}).ID
	}
	a.emit("invoice.finalized", *invoice)
}

func (a *Account) pay(invoice *Invoice) {
	a.finalize(invoice)
	if invoice.AmountDue > 0 {
		a.attempt(invoice, ChargeSucceeded)
	}
	invoice.Status, invoice.ClosedAt, invoice.NextAttempt = InvoicePaid, a.now(), time.Time{}
	a.emit("invoice.paid", *invoice)
	a.emit("invoice.payment_succeeded", *invoice)
	if invoice.AmountDue > 0 && a.format.Shape == Basil {
		a.emit("invoice_payment.paid", InvoicePayment(*a.payments.get(invoice.PaymentIntent)))
	}
	s := a.subscriptions.get(invoice.Subscription)
	if s.PendingUpdate.Invoice == invoice.ID {
		a.applyPendingUpdate(s)
	}
	a.catchUp(s)
}

// attempt charges for an open invoice, or settles its pending charge.
func (a *Account) attempt(invoice *Invoice, outcome ChargeStatus) {
	if charge := a.collect(a.payments.get(invoice.PaymentIntent), outcome); charge.ID != invoice.Charge {
		invoice.Charge = charge.ID
		invoice.Attempts++
	}
}

func (a *Account) fail(invoice *Invoice) {
	a.finalize(invoice)
	if invoice.AmountDue == 0 {
		a.pay(invoice)
		return
	}
	before := *invoice
	a.attempt(invoice, ChargeFailed)
	s := a.subscriptions.get(invoice.Subscription)
	dunned := invoice.BillingReason != "subscription_create" && invoice.ID != s.PendingUpdate.Invoice &&
		(s.Status == Active || s.Status == PastDue)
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

	switch {
	case !dunned || invoice != a.decidingInvoice(s):
	case !invoice.NextAttempt.IsZero():
		a.setStatus(s, PastDue)
	case a.dunning.Then == Unpaid || a.dunning.Then == PastDue:
		a.setStatus(s, a.dunning.Then)
	default:
		a.end(s, a.now(), PaymentFailed)
	}
}

func (a *Account) writeOff(invoice *Invoice, status InvoiceStatus) {
	a.finalize(invoice)
	invoice.Status, invoice.ClosedAt, invoice.NextAttempt = status, a.now(), time.Time{}
	s := a.subscriptions.get(invoice.Subscription)
	if status == InvoiceUncollectible {
		a.emit("invoice.marked_uncollectible", *invoice)
		a.catchUp(s)
		return
	}
	if payment := a.payments.get(invoice.PaymentIntent); payment != nil {
		payment.Status = "canceled"
	}
	// A void invoice gives back the credit that it used, and takes back the credit that it gave.
	customer := a.customers.get(invoice.Customer)
	customer.Credit = max(customer.Credit+invoice.Total-invoice.AmountDue, 0)
	a.emit("invoice.voided", *invoice)
	before := *s
	switch {
	case s.Status == Incomplete:
		s.Status, s.EndedAt = IncompleteExpired, a.now()
		a.emitUpdate(before, s)
	case s.PendingUpdate.Invoice == invoice.ID:
		s.PendingUpdate = PendingUpdate{}
		a.emitUpdate(before, s)
		a.emit("customer.subscription.pending_update_expired", *s)
	}
	a.catchUp(s)
}

// decidingInvoice returns the invoice from which Stripe takes a subscription's status: the newest that is not void.
// That of a pending update does not count. The result may be nil.
func (a *Account) decidingInvoice(s *Subscription) *Invoice {
	for _, id := range slices.Backward(s.Invoices) {
		if invoice := a.invoices.get(id); invoice.Status != InvoiceVoid && id != s.PendingUpdate.Invoice {
			return invoice
		}
	}
	return nil
}

// catchUp makes a subscription that was behind active once its deciding invoice is settled, whatever older ones are open.
func (a *Account) catchUp(s *Subscription) {
	if s.Status != Incomplete && s.Status != PastDue && s.Status != Unpaid {
		return
	}
	if invoice := a.decidingInvoice(s); invoice == nil || !invoice.Unsettled() {
		a.setStatus(s, Active)
	}
}
