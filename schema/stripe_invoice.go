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
	// Draft reports that an open invoice cannot be paid yet, and NotFinalized that Stripe tried to change that and failed.
	Draft        bool
	NotFinalized bool
	// Void reports that a written-off invoice can never be paid. An uncollectible one still can.
	Void    bool
	Created Time
	// BillingReason says why Stripe made the invoice, such as "subscription_cycle".
	BillingReason string
	// PaidAt, FinalizedAt and WrittenOffAt are Stripe's own record of those moments.
	PaidAt       Time
	FinalizedAt  Time
	WrittenOffAt Time
	// DueAt is set on a finalized invoice that is sent to the customer instead of being charged.
	DueAt Time
	// Failed reports that the invoice is open, and that an attempt to pay it failed or needs 3-D Secure.
	Failed bool
	// Attempted reports that Stripe has tried to collect it, whatever came of that.
	Attempted   bool
	NextAttempt Time
	Currency    string
	// AmountDue is what the invoice asks for, with discounts and tax, after the customer's balance.
	AmountDue  int64
	AmountPaid int64
	// PaidOtherwise is what was paid outside Stripe or, if nothing was due, from the customer's balance.
	PaidOtherwise int64
	// Total is with discounts and tax, before the customer's balance.
	Total int64
	// BalanceBefore and BalanceAfter are the customer's balance around the invoice's finalization.
	BalanceBefore int64
	BalanceAfter  int64
	// Number is the one that is printed on it.
	Number string
	// PayURL is Stripe's page for an invoice that can be paid, and ViewURL the same page for any other.
	// Whoever has one of the three addresses can see the customer's details.
	PayURL  string
	ViewURL string
	PDFURL  string
	// Lines are those that bill the subscription's items. One-off charges are left out.
	Lines []Line
	// PeriodEnd is how far the invoice pays: the latest end among its lines, leaving out credits.
	PeriodEnd Time
	// Cut reports that Stripe left lines out.
	Cut      bool
	Payments []InvoicePayment
	// Credited reports that a credit note was issued after the invoice was paid.
	Credited bool
}

// A Line charges or credits one item for a period. Its JSON form is how Pawl stores it.
type Line struct {
	Item
	// Amount is before discounts, and negative for a credit.
	Amount int64 `json:"amount,omitzero"`
	// Discount is what coupons take off the amount. A proration has none, since its amount has them taken off already.
	Discount  int64 `json:"discount,omitzero"`
	Proration bool  `json:"proration,omitzero"`
	// Usage reports that the price is metered. From basil on, a line does not show that.
	Usage bool `json:"usage,omitzero"`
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
	ID                ref         `json:"id"`
	Customer          ref         `json:"customer"`
	Email             shownText   `json:"customer_email"`
	Name              shownText   `json:"customer_name"`
	Status            string      `json:"status"`
	Created           Time        `json:"created"`
	Date              Time        `json:"date"` // before there was created
	Currency          shownText   `json:"currency"`
	HostedURL         shownURL    `json:"hosted_invoice_url"`
	PDFURL            shownURL    `json:"invoice_pdf"`
	Number            shownText   `json:"number"`
	StartingBalance   shownNumber `json:"starting_balance"`
	EndingBalance     shownNumber `json:"ending_balance"`
	AmountDue         int64       `json:"amount_due"`
	AmountPaid        *int64      `json:"amount_paid"`
	Total             int64       `json:"total"`
	Credited          int64       `json:"post_payment_credit_notes_amount"`
	Attempted         bool        `json:"attempted"`
	AttemptCount      int64       `json:"attempt_count"`
	FinalizationError present     `json:"last_finalization_error"`
	NextAttempt       Time        `json:"next_payment_attempt"`
	DueDate           Time        `json:"due_date"`
	Reason            string      `json:"billing_reason"`
	Transitions       struct {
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
	Discounts []struct {
		Amount int64 `json:"amount"`
	} `json:"discount_amounts"`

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
	price := cmp.Or(l.Pricing.Details.Price, l.Price)
	line := Line{
		Item:      priceOf(price, l.Plan),
		Amount:    l.Amount,
		Proration: l.Proration || l.Parent.InvoiceItem.Proration,
		Usage:     price.metered() || l.Plan.metered(),
	}
	line.ID = string(l.SubscriptionItem)
	line.Product = cmp.Or(line.Product, string(l.Pricing.Details.Product))
	line.PeriodStart = l.Period.Start
	line.PeriodEnd = l.Period.End
	line.setQuantity(l.Quantity)
	for _, discount := range l.Discounts {
		line.Discount += discount.Amount
	}
	if details := l.Parent.Details; details != nil {
		line.ID = string(details.Item)
		line.Proration = line.Proration || details.Proration
	}
	billsAnItem := l.Type == "subscription" || l.Parent.Details != nil || line.Proration
	return line, billsAnItem
}

// periodEnd returns how far the invoice pays. Access follows the lines themselves, but this
// decides whether a duplicate subscription's invoice overlaps the kept subscription, and so is refunded.
func (invoice *Invoice) periodEnd() (end Time) {
	var regularEnd Time
	for _, line := range invoice.Lines {
		if !line.Credit() && !line.Proration {
			regularEnd = max(regularEnd, line.PeriodEnd)
		}
	}
	for _, line := range invoice.Lines {
		// A move from yearly to monthly sweeps up the year's pending prorations, and credits that year too.
		pastTheNewPeriod := regularEnd > invoice.Created && line.PeriodEnd > regularEnd
		givenBack := pastTheNewPeriod && invoice.creditsUntil(line.PeriodEnd)
		if line.Amount >= 0 && !givenBack {
			end = max(end, line.PeriodEnd)
		}
	}
	// Stripe lists the period's own line last, so ten prorations push it out of a
	// webhook. Until it is fetched, all that is known is that a period has begun.
	if invoice.Cut && regularEnd == 0 {
		end = max(end, invoice.Created+1)
	}
	return end
}

func (invoice *Invoice) creditsUntil(end Time) bool {
	return slices.ContainsFunc(invoice.Lines, func(line Line) bool { return line.Credit() && line.PeriodEnd == end })
}

// decodeInvoice returns the invoice, or else why no rule concerns the event.
func decodeInvoice(raw []byte, eventType string) (_ *Invoice, ignored string, _ error) {
	var w wireInvoice
	if err := unmarshal(raw, &w); err != nil {
		return nil, "", err
	}
	if ignored := w.ignored(eventType); ignored != "" {
		return nil, ignored, nil
	}
	if w.ID == "" {
		return nil, "", errors.New("id is missing")
	}
	invoice := w.narrow()
	invoice.setState(w, eventType)
	return invoice, "", nil
}

func (w wireInvoice) subscription() string {
	return string(cmp.Or(w.Parent.Details.Subscription, w.Subscription))
}

func (w wireInvoice) ignored(eventType string) (why string) {
	if w.subscription() == "" {
		return "the invoice belongs to no subscription"
	}
	switch eventType {
	case "invoice.updated":
		// With Stripe's automations on, this type alone tells when a failed payment is tried again.
		retryPlanned := w.AttemptCount > 0 && w.NextAttempt != 0
		if w.Status != "open" || !retryPlanned {
			return "the update does not say when a failed payment is tried again"
		}
	case "invoice.finalized", "invoice.sent", "invoice.overdue":
		if w.Status != "open" || w.DueDate == 0 {
			return "the invoice does not wait to be paid by a due date"
		}
	}
	return ""
}

func (w wireInvoice) narrow() *Invoice {
	invoice := &Invoice{
		ID:            string(w.ID),
		Subscription:  w.subscription(),
		Customer:      string(w.Customer),
		Contact:       wireContact{w.Email, w.Name}.narrow(),
		Created:       cmp.Or(w.Created, w.Date),
		BillingReason: label(w.Reason),
		PaidAt:        w.Transitions.PaidAt,
		FinalizedAt:   w.Transitions.FinalizedAt,
		WrittenOffAt:  cmp.Or(w.Transitions.UncollectibleAt, w.Transitions.VoidedAt),
		DueAt:         w.DueDate,
		Attempted:     w.AttemptCount > 0,
		NextAttempt:   w.NextAttempt,
		Currency:      string(w.Currency),
		AmountDue:     w.AmountDue,
		Total:         w.Total,
		BalanceBefore: w.StartingBalance.value,
		BalanceAfter:  w.EndingBalance.value,
		Number:        string(w.Number),
		PDFURL:        string(w.PDFURL),
		Cut:           w.Lines.HasMore,
		Credited:      w.Credited > 0,
	}
	for _, wire := range w.Lines.Data {
		if line, ok := wire.narrow(); ok {
			invoice.Lines = append(invoice.Lines, line)
		}
	}
	invoice.PeriodEnd = invoice.periodEnd()

	if w.Charge != "" || w.PaymentIntent != "" {
		invoice.Payments = []InvoicePayment{{Invoice: invoice.ID, Charge: string(w.Charge), PaymentIntent: string(w.PaymentIntent)}}
	}
	for _, payment := range w.Payments.Data {
		if payment.Status == "paid" {
			payment.Invoice = w.ID
			invoice.Payments = append(invoice.Payments, payment.narrow())
		}
	}
	return invoice
}

// setState goes by the event's type, since the oldest versions have no status. A fetched invoice has only its status.
func (invoice *Invoice) setState(w wireInvoice, eventType string) {
	news := eventType
	if eventType == "invoice.fetched" {
		news = w.Status
	}
	invoice.State = InvoiceOpen
	switch news {
	case "invoice.paid", "invoice.payment_succeeded", "paid":
		invoice.State = InvoicePaid
		invoice.AmountPaid = *cmp.Or(w.AmountPaid, &w.AmountDue)
		invoice.PaidOtherwise = max(0, cmp.Or(w.AmountDue, w.Total)-invoice.AmountPaid)
	case "invoice.voided", "void":
		invoice.State = InvoiceWrittenOff
		invoice.Void = true
	case "invoice.marked_uncollectible", "uncollectible":
		invoice.State = InvoiceWrittenOff
	case "invoice.finalization_failed", "draft":
		invoice.Draft = true
		invoice.NotFinalized = news != "draft" || bool(w.FinalizationError)
		invoice.DueAt = 0
	case "invoice.payment_failed", "invoice.payment_action_required", "invoice.updated":
		invoice.Failed = true
	case "open":
		invoice.Failed = w.showsFailure()
	}
	payable := invoice.State != InvoicePaid && !invoice.Void && !invoice.Draft
	if payable {
		invoice.PayURL = string(w.HostedURL)
	} else {
		invoice.ViewURL = string(w.HostedURL)
	}
}

// showsFailure reports whether an open invoice has failed, where no event says so.
func (w wireInvoice) showsFailure() bool {
	if w.AttemptCount > 0 {
		// A bank debit on its way counts as an attempt too, so only a planned retry shows that one failed.
		return w.NextAttempt != 0
	}
	// An attempt that stops at 3-D Secure is neither counted nor tried again.
	leftToTheCustomer := w.NextAttempt == 0 && w.DueDate == 0
	return w.Attempted && leftToTheCustomer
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
