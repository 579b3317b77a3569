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
	Total         int64 // After discount and tax. Negative when credits outweigh charges.
	AmountDue     int64 // After the customer's credit, and credit notes from before it was paid.
	CreditBefore  int64 // The customer's credit when it was finalized.
	PaymentIntent string
	Charge        string // Of the latest attempt. Empty if no money was asked for.
	Attempts      int
	NextAttempt   time.Time
	Created       time.Time
	FinalizedAt   time.Time
	ClosedAt      time.Time // When it was paid or written off.

	Pending        bool // It is for a pending update that has not been applied, and may never be.
	Discount       Discount
	TaxRates       []TaxRate
	Currency       string
	DaysUntilDue   int       // Set if it is emailed.
	DueAt          time.Time // Set when an emailed one is finalized.
	Overdue        bool
	Held           bool      // Automatic collection is off.
	HeldAttempt    time.Time // The retry that was planned when automatic collection was turned off.
	CollectAt      time.Time // When Stripe will finalize a draft by itself.
	Unfinalizable  bool      // The last try to finalize it failed.
	ActionAsked    bool      // The bank has asked for 3-D Secure.
	PaidOutOfBand  bool
	CreditNotes    []string
	NotedBeforePay int64 // What its credit notes add up to, from before and from after it was paid.
	NotedAfterPay  int64

	SubscriptionMetadata Metadata
	LookBack             time.Time // Stripe's period_start: where the period before this invoice began.
}

// Unsettled reports whether the invoice is a draft or open.
func (i Invoice) Unsettled() bool { return i.Status == InvoiceDraft || i.Status == InvoiceOpen }

func (i Invoice) payable() bool { return i.Unsettled() || i.Status == InvoiceUncollectible }

// Invoice returns the invoice with that id, or the zero value.
func (a *Account) Invoice(id string) Invoice { return snapshot(a, &a.invoices, id) }

// Invoices returns every invoice, oldest first.
func (a *Account) Invoices() []Invoice { return snapshots(a, &a.invoices) }

// InvoicesOf returns a subscription's invoices, oldest first.
func (a *Account) InvoicesOf(subscriptionID string) (invoices []Invoice) {
	for _, id := range a.Subscription(subscriptionID).Invoices {
		invoices = append(invoices, a.Invoice(id))
	}
	return invoices
}

// Emailed reports whether the customer is sent the invoice to pay, instead of being charged.
func (i Invoice) Emailed() bool { return i.DaysUntilDue > 0 }

// FromBalance is what a finalized invoice took from the customer's balance. It is negative if it added to it.
func (i Invoice) FromBalance() int64 {
	return when(i.Status != InvoiceDraft && i.Status != InvoiceVoid, min(i.CreditBefore, i.Total))
}

// FinalizeInvoice opens a draft, and tries no payment. One that asks for no money is paid.
func (a *Account) FinalizeInvoice(id string) (Invoice, error) { return a.stepUnsettled(id, a.open) }

// FailFinalization leaves a draft a draft, as when Stripe Tax lacks an address. The subscription stays as it is.
func (a *Account) FailFinalization(id string) (Invoice, error) {
	return step(a, &a.invoices, id, func(invoice *Invoice) error {
		if invoice.Status != InvoiceDraft {
			return refuse("The invoice %s is already %s.", id, invoice.Status)
		}
		a.failFinalization(invoice)
		return nil
	})
}

// compose returns the invoice that a subscription would get at a time, from its waiting prorations and the given lines.
func (s Subscription) compose(lines []Line, at time.Time) Invoice {
	invoice := Invoice{
		Customer: s.Customer, Subscription: s.ID, Status: InvoiceDraft, Lines: slices.Concat(s.Prorations, lines), Created: at, LookBack: at,
		SubscriptionMetadata: s.Metadata, Discount: s.Discount.at(at), TaxRates: s.TaxRates, Currency: s.Currency, DaysUntilDue: s.DaysUntilDue,
	}
	invoice.addUp()
	return invoice
}

// draft stores what compose returns as the subscription's latest invoice.
func (a *Account) draft(s *Subscription, reason string, lines []Line) *Invoice {
	invoice := new(s.compose(lines, a.now()))
	invoice.ID = a.newID("in")
	invoice.BillingReason = reason
	if previous := a.invoices.get(s.LatestInvoice); previous != nil {
		invoice.LookBack = previous.Created
	}
	s.Prorations = nil
	s.LatestInvoice = invoice.ID
	s.Invoices = append(s.Invoices, invoice.ID)
	a.emit("invoice.created", *invoice)
	return a.invoices.add(invoice.ID, invoice)
}

func (a *Account) finalize(invoice *Invoice) {
	if invoice.Status != InvoiceDraft {
		return
	}
	a.countLateUsage(invoice)
	customer := a.customers.get(invoice.Customer)
	s := a.subscriptions.get(invoice.Subscription)
	invoice.useCredit(customer.Credit)
	invoice.Status = InvoiceOpen
	invoice.FinalizedAt = a.now()
	invoice.Unfinalizable = false
	invoice.DueAt = when(invoice.Emailed(), a.now().AddDate(0, 0, invoice.DaysUntilDue))
	customer.Credit -= invoice.FromBalance()
	if invoice.AmountDue > 0 {
		invoice.PaymentIntent = a.addPayment(Payment{
			Customer: invoice.Customer, Invoice: invoice.ID, Amount: invoice.AmountDue, Currency: s.Currency, Presentment: s.Presentment,
		}).ID
	}
	a.emit("invoice.finalized", *invoice)
	if invoice.Emailed() && invoice.AmountDue > 0 {
		a.emit("invoice.sent", *invoice)
	}
	usedUp := s.Discount.Coupon.Duration == Once && s.Discount.ID == invoice.Discount.ID && invoice.discounted() > 0
	if usedUp && !s.Ended() {
		a.setDiscount(s, Discount{})
	}
}

func (i *Invoice) useCredit(credit int64) {
	i.CreditBefore = credit
	i.AmountDue = max(i.Total-credit, 0)
}

func (a *Account) failFinalization(invoice *Invoice) {
	invoice.Unfinalizable = true
	a.emit("invoice.finalization_failed", *invoice)
}

// open finalizes an invoice, which settles one that asks for no money.
func (a *Account) open(invoice *Invoice) {
	a.finalize(invoice)
	if invoice.AmountDue == 0 {
		a.pay(invoice)
	}
}
