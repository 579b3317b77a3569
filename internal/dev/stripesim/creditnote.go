package stripesim

import (
	"cmp"
	"time"
)

// CreditNote lowers a finalized invoice. On an open one it lowers what is due. On a paid one its Amount goes back
// in up to three ways, which must add up to it.
type CreditNote struct {
	ID        string
	Invoice   string
	Customer  string
	Amount    int64 // If zero, the sum of the next three.
	Refunded  int64 // To the card.
	Credited  int64 // To the customer's balance.
	OutOfBand int64 // Sent back outside Stripe.
	Currency  string
	Refund    string
	AfterPay  bool
	Created   time.Time
	VoidedAt  time.Time
}

// CreditNotes returns every credit note, oldest first.
func (a *Account) CreditNotes() []CreditNote { return snapshots(a, &a.creditNotes) }

// IssueCreditNote needs the note's Invoice and amounts. An open invoice on which nothing is left due becomes paid.
func (a *Account) IssueCreditNote(note CreditNote) (CreditNote, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.issueCreditNote(note)
}

// VoidCreditNote makes a note's amount due again. Stripe allows that only while the invoice is open.
func (a *Account) VoidCreditNote(id string) (CreditNote, error) {
	return step(a, &a.creditNotes, id, a.voidCreditNote)
}

func (a *Account) issueCreditNote(note CreditNote) (CreditNote, error) {
	invoice := a.invoices.get(note.Invoice)
	if invoice == nil {
		return note, badReference("invoice", "invoice", note.Invoice)
	}
	note.Amount = cmp.Or(note.Amount, note.returned())
	note.AfterPay = invoice.Status == InvoicePaid
	if err := note.check(*invoice); err != nil {
		return note, err
	}
	if note.Refunded > 0 {
		refund, err := a.refund(a.charges.get(invoice.Charge), Refund{Amount: note.Refunded, Status: RefundSucceeded})
		if err != nil {
			return note, err
		}
		note.Refund = refund.ID
	}
	note.ID = a.newID("cn")
	note.Customer = invoice.Customer
	note.Currency = invoice.Currency
	note.Created = a.now()
	a.creditNotes.add(note.ID, &note)
	if note.Credited > 0 {
		customer := a.customers.get(note.Customer)
		was := *customer
		customer.Credit += note.Credited
		a.emitChange("customer.updated", was, *customer)
	}
	a.emit("credit_note.created", note)

	before := *invoice
	invoice.CreditNotes = append(invoice.CreditNotes, note.ID)
	if note.AfterPay {
		invoice.NotedAfterPay += note.Amount
	} else {
		a.lowerAmountDue(invoice, note.Amount)
	}
	a.emitChange("invoice.updated", before, *invoice)
	if !note.AfterPay && invoice.AmountDue == 0 {
		a.cancelPayment(invoice)
		a.pay(invoice)
	}
	return note, nil
}

func (n CreditNote) returned() int64 { return n.Refunded + n.Credited + n.OutOfBand }

func (n CreditNote) check(invoice Invoice) error {
	most := invoice.AmountDue
	if n.AfterPay {
		most = invoice.Total - invoice.NotedBeforePay - invoice.NotedAfterPay
	}
	switch {
	case invoice.Status == InvoiceDraft || invoice.Status == InvoiceVoid:
		return refuse("A credit note cannot be issued for an invoice that is %s.", invoice.Status).about("invoice")
	case n.Amount <= 0 || n.Amount > most:
		return refuse("The credit note's amount must be between 1 and %d.", most).about("amount")
	case n.returned() != when(n.AfterPay, n.Amount):
		return refuse("The refund, credit and out of band amounts must add up to the part of the credit note that was paid.").about("amount")
	case n.Refunded > 0 && invoice.Charge == "":
		return refuse("The invoice %s has no charge to refund.", invoice.ID).about("refund_amount")
	}
	return nil
}

func (a *Account) voidCreditNote(note *CreditNote) error {
	invoice := a.invoices.get(note.Invoice)
	if invoice.Status != InvoiceOpen || !note.VoidedAt.IsZero() {
		return refuse("Only an issued credit note of an open invoice can be voided.")
	}
	note.VoidedAt = a.now()
	a.emit("credit_note.voided", *note)
	before := *invoice
	a.lowerAmountDue(invoice, -note.Amount)
	a.emitChange("invoice.updated", before, *invoice)
	return nil
}

func (a *Account) lowerAmountDue(invoice *Invoice, amount int64) {
	invoice.NotedBeforePay += amount
	invoice.AmountDue -= amount
	a.payments.get(invoice.PaymentIntent).Amount = invoice.AmountDue
}

// CashKept returns the money that was paid for an invoice, by card or outside Stripe, less what has gone back:
// refunds, a lost dispute, and credit notes for money sent back outside Stripe. The customer's balance is not in it.
func (a *Account) CashKept(invoiceID string) int64 {
	a.mu.Lock()
	defer a.mu.Unlock()
	invoice := a.invoices.get(invoiceID)
	if invoice == nil || invoice.Status != InvoicePaid {
		return 0
	}
	cash := invoice.AmountDue
	for _, id := range invoice.CreditNotes {
		cash -= a.creditNotes.get(id).OutOfBand
	}
	if charge := a.charges.get(invoice.Charge); charge != nil {
		cash -= charge.AmountRefunded
		if dispute := a.disputes.get(charge.Dispute); dispute != nil && dispute.Lost() {
			cash -= dispute.Amount
		}
	}
	return cash
}
