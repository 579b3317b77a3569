package schema

import (
	"cmp"
	"errors"
	"slices"
)

// An InvoiceState says how far an invoice has come.
type InvoiceState string

// The states. Void and uncollectible invoices are both written off.
const (
	InvoiceOpen       InvoiceState = "open"
	InvoiceWrittenOff InvoiceState = "written_off"
	InvoicePaid       InvoiceState = "paid"
)

// An Invoice is a subscription's invoice.
type Invoice struct {
	ID           string
	Subscription string
	Customer     string
	Contact      Contact
	State        InvoiceState
	Created      Time
	// BillingReason says why Stripe made the invoice, such as "subscription_cycle".
	BillingReason string
	// PaidAt, FinalizedAt and WrittenOffAt are Stripe's own record of those moments.
	PaidAt       Time
	FinalizedAt  Time
	WrittenOffAt Time
	// DueAt is set on an invoice that is sent to the customer instead of being charged.
	DueAt Time
	// Failed reports that the invoice is open and an attempt to pay it is known to have failed.
	Failed bool
	// Attempted reports that Stripe has tried to collect it, whatever came of that.
	Attempted   bool
	NextAttempt Time
	Currency    string
	// AmountDue is what the invoice asks for, with discounts and tax, after the customer's balance.
	AmountDue  int64
	AmountPaid int64
	// PayURL is Stripe's page for an open invoice. Whoever has it can see the customer's details.
	PayURL string
	// Lines are those that bill the subscription's items. One-off charges are left out.
	Lines []Line
	// PeriodEnd is how far the invoice pays: the latest end among its
	// subscription lines, leaving out credits. Items are those lines' prices.
	PeriodEnd Time
	Items     []Item
	// WholePeriod reports that the invoice charges for that period itself, not just for a change within it.
	WholePeriod bool
	// Cut reports that Stripe left lines out.
	Cut      bool
	Payments []InvoicePayment
}

// A Line charges or credits one item for a period. Its JSON form is how Pawl stores it.
type Line struct {
	Item
	// Amount is before discounts, and negative for a credit.
	Amount    int64 `json:"amount,omitzero"`
	Proration bool  `json:"proration,omitzero"`
}

// Credit reports whether the line gives time back. The credit for a free price is zero.
func (l Line) Credit() bool { return l.Amount < 0 || l.Amount == 0 && l.Proration }

// An InvoicePayment says which payment paid an invoice.
type InvoicePayment struct {
	Invoice       string
	Charge        string
	PaymentIntent string
	// Amount is zero before basil, when one payment paid the whole invoice.
	Amount int64
}

type wireInvoice struct {
	ID           ref       `json:"id"`
	Customer     ref       `json:"customer"`
	Email        shownText `json:"customer_email"`
	Name         shownText `json:"customer_name"`
	Status       string    `json:"status"`
	Created      Time      `json:"created"`
	Date         Time      `json:"date"` // before there was created
	Currency     shownText `json:"currency"`
	HostedURL    shownURL  `json:"hosted_invoice_url"`
	AmountDue    int64     `json:"amount_due"`
	AmountPaid   *int64    `json:"amount_paid"`
	AttemptCount int64     `json:"attempt_count"`
	NextAttempt  Time      `json:"next_payment_attempt"`
	DueDate      Time      `json:"due_date"`
	Reason       string    `json:"billing_reason"`
	Transitions  struct {
		VoidedAt        Time `json:"voided_at"`
		UncollectibleAt Time `json:"marked_uncollectible_at"`
		FinalizedAt     Time `json:"finalized_at"`
		PaidAt          Time `json:"paid_at"`
	} `json:"status_transitions"`
	Lines list[wireLine] `json:"lines"`

	// Before basil.
	Subscription  ref `json:"subscription"`
	Charge        ref `json:"charge"`
	PaymentIntent ref `json:"payment_intent"`
	// From basil on.
	Parent struct {
		Details struct {
			Subscription ref `json:"subscription"`
		} `json:"subscription_details"`
	} `json:"parent"`
	Payments list[wireInvoicePayment] `json:"payments"`
}

type wireLine struct {
	Amount   int64  `json:"amount"`
	Quantity *int64 `json:"quantity"`
	Period   struct {
		Start Time `json:"start"`
		End   Time `json:"end"`
	} `json:"period"`

	// Before basil.
	Type             string    `json:"type"`
	Proration        bool      `json:"proration"`
	SubscriptionItem ref       `json:"subscription_item"`
	Price            wirePrice `json:"price"`
	Plan             wirePrice `json:"plan"`
	// From basil on.
	Parent struct {
		Details *struct {
			Item      ref  `json:"subscription_item"`
			Proration bool `json:"proration"`
		} `json:"subscription_item_details"`
		InvoiceItem struct {
			Proration bool `json:"proration"`
		} `json:"invoice_item_details"`
	} `json:"parent"`
	Pricing struct {
		Details struct {
			Price   wirePrice `json:"price"`
			Product ref       `json:"product"`
		} `json:"price_details"`
	} `json:"pricing"`
}

// narrow returns false for a line that bills no subscription item.
func (l wireLine) narrow() (Line, bool) {
	line := Line{
		Item:   priceOf(cmp.Or(l.Pricing.Details.Price, l.Price), l.Plan),
		Amount: l.Amount, Proration: l.Proration || l.Parent.InvoiceItem.Proration,
	}
	line.ID, line.Product = string(l.SubscriptionItem), cmp.Or(line.Product, string(l.Pricing.Details.Product))
	line.PeriodStart, line.PeriodEnd = l.Period.Start, l.Period.End
	line.setQuantity(l.Quantity)
	if details := l.Parent.Details; details != nil {
		line.ID, line.Proration = string(details.Item), line.Proration || details.Proration
	}
	return line, l.Type == "subscription" || l.Parent.Details != nil || line.Proration
}

// sumUpLines sets PeriodEnd, Items and WholePeriod. Access follows the lines themselves, but PeriodEnd
// decides whether a duplicate subscription's invoice overlaps the kept subscription, and so is refunded.
func (invoice *Invoice) sumUpLines() {
	var regularEnd Time
	for _, line := range invoice.Lines {
		if !line.Credit() && !line.Proration {
			regularEnd = max(regularEnd, line.PeriodEnd)
		}
	}
	charges := slices.DeleteFunc(slices.Clone(invoice.Lines), func(line Line) bool {
		// A move from yearly to monthly sweeps up the year's pending prorations, and credits that year too.
		return line.Amount < 0 || regularEnd > invoice.Created && line.PeriodEnd > regularEnd &&
			slices.ContainsFunc(invoice.Lines, func(other Line) bool { return other.Credit() && other.PeriodEnd == line.PeriodEnd })
	})
	for _, line := range charges {
		invoice.PeriodEnd = max(invoice.PeriodEnd, line.PeriodEnd)
	}
	// Stripe lists the period's own line last, so ten prorations push it out of a
	// webhook. Until it is fetched, all that is known is that a period has begun.
	if invoice.Cut && regularEnd == 0 {
		invoice.PeriodEnd = max(invoice.PeriodEnd, invoice.Created+1)
	}
	// A renewal also carries the last period's prorations and usage, whose prices may be gone.
	for _, line := range charges {
		if line.PeriodEnd != invoice.PeriodEnd {
			continue
		}
		invoice.WholePeriod = invoice.WholePeriod || line.Amount > 0 && !line.Proration
		if line.Price != "" {
			invoice.Items = append(invoice.Items, Item{
				Price: line.Price, LookupKey: line.LookupKey, Product: line.Product, Interval: line.Interval, Quantity: line.Quantity,
			})
		}
	}
}

// errNoRetry marks an invoice.updated that is of no interest. The type matters only
// because, with Stripe's automations on, it alone tells when a failed payment is tried again.
var errNoRetry = errors.New("the update does not say when a failed payment is tried again")

// decodeInvoice returns nil for an invoice that belongs to no subscription.
func decodeInvoice(raw []byte, eventType string) (*Invoice, error) {
	var w wireInvoice
	if err := unmarshal(raw, &w); err != nil {
		return nil, err
	}
	invoice := &Invoice{
		ID: string(w.ID), Subscription: string(cmp.Or(w.Parent.Details.Subscription, w.Subscription)),
		Customer: string(w.Customer), State: InvoiceOpen, Created: cmp.Or(w.Created, w.Date),
		PaidAt: w.Transitions.PaidAt, FinalizedAt: w.Transitions.FinalizedAt, NextAttempt: w.NextAttempt,
		WrittenOffAt: cmp.Or(w.Transitions.UncollectibleAt, w.Transitions.VoidedAt), DueAt: w.DueDate,
		BillingReason: label(w.Reason), Attempted: w.AttemptCount > 0, Cut: w.Lines.HasMore,
		Currency: string(w.Currency), AmountDue: w.AmountDue, Contact: wireContact{w.Email, w.Name}.narrow(),
	}
	if invoice.Subscription == "" {
		return nil, nil
	}
	if eventType == "invoice.updated" && (w.Status != "open" || w.AttemptCount == 0 || w.NextAttempt == 0) {
		return nil, errNoRetry
	}
	if invoice.ID == "" {
		return nil, errors.New("id is missing")
	}

	news := eventType
	if eventType == "invoice.fetched" {
		news = w.Status
	}
	switch news {
	case "invoice.paid", "invoice.payment_succeeded", "paid":
		invoice.State, invoice.AmountPaid = InvoicePaid, *cmp.Or(w.AmountPaid, &w.AmountDue)
	case "invoice.voided", "invoice.marked_uncollectible", "void", "uncollectible":
		invoice.State = InvoiceWrittenOff
	default:
		// A bank debit on its way counts as an attempt too. In a fetched invoice, only a planned retry shows that one failed.
		invoice.Failed = news == "invoice.payment_failed" || invoice.Attempted && (eventType != "invoice.fetched" || w.NextAttempt != 0)
		invoice.PayURL = string(w.HostedURL)
	}

	for _, wire := range w.Lines.Data {
		if line, ok := wire.narrow(); ok {
			invoice.Lines = append(invoice.Lines, line)
		}
	}
	invoice.sumUpLines()

	if w.Charge != "" || w.PaymentIntent != "" {
		invoice.Payments = []InvoicePayment{{Invoice: invoice.ID, Charge: string(w.Charge), PaymentIntent: string(w.PaymentIntent)}}
	}
	for _, payment := range w.Payments.Data {
		if payment.Invoice = w.ID; payment.Status == "paid" {
			invoice.Payments = append(invoice.Payments, payment.narrow())
		}
	}
	return invoice, nil
}

type wireInvoicePayment struct {
	Invoice    ref    `json:"invoice"`
	Status     string `json:"status"`
	AmountPaid int64  `json:"amount_paid"`
	Payment    struct {
		Charge        ref `json:"charge"`
		PaymentIntent ref `json:"payment_intent"`
	} `json:"payment"`
}

func (w wireInvoicePayment) narrow() InvoicePayment {
	return InvoicePayment{
		Invoice: string(w.Invoice), Charge: string(w.Payment.Charge),
		PaymentIntent: string(w.Payment.PaymentIntent), Amount: w.AmountPaid,
	}
}

// decodeInvoicePayment returns nil for money that did not pass through Stripe,
// which Stripe cannot send back.
func decodeInvoicePayment(raw []byte) (*InvoicePayment, error) {
	var w wireInvoicePayment
	if err := unmarshal(raw, &w); err != nil {
		return nil, err
	}
	if w.Invoice == "" {
		return nil, errors.New("invoice is missing")
	}
	if w.Payment.Charge == "" && w.Payment.PaymentIntent == "" {
		return nil, nil
	}
	return new(w.narrow()), nil
}
