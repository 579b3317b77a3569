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
	State        InvoiceState
	Created      Time
	// PaidAt and FinalizedAt are Stripe's own record of those moments.
	PaidAt      Time
	FinalizedAt Time
	// Failed reports that an attempt to pay has failed.
	Failed      bool
	NextAttempt Time
	AmountPaid  int64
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

// An InvoicePayment says which payment paid an invoice.
type InvoicePayment struct {
	Invoice       string
	Charge        string
	PaymentIntent string
	// Amount is zero before basil, when one payment paid the whole invoice.
	Amount int64
}

type wireInvoice struct {
	ID           ref    `json:"id"`
	Customer     ref    `json:"customer"`
	Status       string `json:"status"`
	Created      Time   `json:"created"`
	Date         Time   `json:"date"` // before there was created
	AmountDue    int64  `json:"amount_due"`
	AmountPaid   *int64 `json:"amount_paid"`
	AttemptCount int64  `json:"attempt_count"`
	NextAttempt  Time   `json:"next_payment_attempt"`
	Transitions  struct {
		FinalizedAt Time `json:"finalized_at"`
		PaidAt      Time `json:"paid_at"`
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
	Amount   int64 `json:"amount"`
	Quantity int64 `json:"quantity"`
	Period   struct {
		End Time `json:"end"`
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
			Proration bool `json:"proration"`
		} `json:"subscription_item_details"`
	} `json:"parent"`
	Pricing struct {
		Details struct {
			Price   wirePrice `json:"price"`
			Product ref       `json:"product"`
		} `json:"price_details"`
	} `json:"pricing"`
}

func (l wireLine) ofSubscription() bool {
	return l.Type == "subscription" || l.Proration && l.SubscriptionItem != "" || l.Parent.Details != nil
}

func (l wireLine) prorated() bool {
	return l.Proration || l.Parent.Details != nil && l.Parent.Details.Proration
}

func (invoice *Invoice) readLines(lines []wireLine) {
	var regularEnd Time
	credited := map[Time]bool{}
	for _, line := range lines {
		switch {
		case !line.ofSubscription():
		case line.Amount < 0, line.Amount == 0 && line.prorated(): // A free plan's credit is zero.
			credited[line.Period.End] = true
		case !line.prorated():
			regularEnd = max(regularEnd, line.Period.End)
		}
	}
	lines = slices.DeleteFunc(lines, func(line wireLine) bool {
		// A move from yearly to monthly sweeps up the year's pending prorations, and credits that year too.
		givenUp := regularEnd > invoice.Created && line.Period.End > regularEnd && credited[line.Period.End]
		return !line.ofSubscription() || line.Amount < 0 || givenUp
	})
	for _, line := range lines {
		invoice.PeriodEnd = max(invoice.PeriodEnd, line.Period.End)
	}
	// Stripe lists the period's own line last, so ten prorations push it out of a
	// webhook. Until it is fetched, all that is known is that a period has begun.
	if invoice.Cut && regularEnd == 0 {
		invoice.PeriodEnd = max(invoice.PeriodEnd, invoice.Created+1)
	}
	// A renewal also carries the last period's prorations and usage, whose prices may be gone.
	for _, line := range lines {
		if line.Period.End != invoice.PeriodEnd {
			continue
		}
		invoice.WholePeriod = invoice.WholePeriod || line.Amount > 0 && !line.prorated()
		if item := line.item(); item.Price != "" {
			invoice.Items = append(invoice.Items, item)
		}
	}
}

func (l wireLine) item() Item {
	item := priceOf(cmp.Or(l.Pricing.Details.Price, l.Price), l.Plan)
	item.Product = cmp.Or(item.Product, string(l.Pricing.Details.Product))
	item.Quantity = l.Quantity
	return item
}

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
		Cut: w.Lines.HasMore,
	}
	if invoice.Subscription == "" {
		return nil, nil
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
		invoice.Failed = news == "invoice.payment_failed" || w.AttemptCount > 0
	}

	invoice.readLines(w.Lines.Data)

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
