package stripesim

import (
	"cmp"

	"github.com/go-json-experiment/json/jsontext"
)

type wirePeriod struct {
	End   stamp `json:"end"`
	Start stamp `json:"start"`
}

type wireLine struct {
	ID           string               `json:"id"`
	Object       string               `json:"object"`
	Amount       int64                `json:"amount"`
	Currency     string               `json:"currency"`
	Discounts    []wireDiscountAmount `json:"discount_amounts"`
	Discountable bool                 `json:"discountable"`
	Period       wirePeriod           `json:"period"`
	Quantity     int64                `json:"quantity"`
	Rest         jsontext.Value       `json:",embed"`
}

type wireDiscountAmount struct {
	Amount   int64  `json:"amount"`
	Discount string `json:"discount"`
}

func (i Invoice) wireDiscount(amount int64) []wireDiscountAmount {
	return when(i.Discount.ID != "", []wireDiscountAmount{{amount, i.Discount.ID}})
}

type wireTax struct {
	Amount int64 `json:"amount"`
}

// wireTaxes adds up all rates, where Stripe has an entry for each.
func wireTaxes(amount int64) []wireTax { return when(amount != 0, []wireTax{{amount}}) }

type wireFinalizationError struct {
	Code string `json:"code"`
	Type string `json:"type"`
}

func collectionMethod(daysUntilDue int) string {
	return cmp.Or(when(daysUntilDue > 0, "send_invoice"), "charge_automatically")
}

type wireCredited struct {
	Invoice string   `json:"invoice"`
	Lines   []string `json:"invoice_line_items"`
}

type wireLineSource struct {
	Proration bool `json:"proration"`
	Details   struct {
		Credited *wireCredited `json:"credited_items"`
	} `json:"proration_details"`
	Subscription     string `json:"subscription"`
	SubscriptionItem string `json:"subscription_item"`
}

type wireOldLine struct {
	Line   wireLine       `json:",embed"`
	Source wireLineSource `json:",embed"`
	Price  any            `json:"price"`
	Taxes  []wireTax      `json:"tax_amounts,omitzero"`
	Type   string         `json:"type"`
}

type wireBasilLine struct {
	Line   wireLine `json:",embed"`
	Parent struct {
		Details *wireLineSource `json:"subscription_item_details"`
		OneOff  *wireLineSource `json:"invoice_item_details"`
		Type    string          `json:"type"`
	} `json:"parent"`
	Pricing struct {
		Details struct {
			Price   string `json:"price"`
			Product string `json:"product"`
		} `json:"price_details"`
		Type string `json:"type"`
	} `json:"pricing"`
	Taxes []wireTax `json:"taxes,omitzero"`
}

func (i Invoice) wireLine(v view, l Line) any {
	line := wireLine{
		ID: l.ID, Object: "line_item", Amount: l.Amount, Currency: currencyOf(i.Currency), Period: wirePeriod{stampOf(l.End), stampOf(l.Start)},
		Quantity: l.Item.Quantity, Discounts: when(!l.Proration, i.wireDiscount(l.Discount)), Discountable: !l.Proration, Rest: v.rest(restOfLine),
	}
	if l.Part > 0 {
		line.Quantity = l.Units
	}
	source := wireLineSource{Proration: l.Proration, Subscription: i.Subscription, SubscriptionItem: l.Item.ID}
	if l.Credits.Invoice != "" {
		source.Details.Credited = &wireCredited{l.Credits.Invoice, []string{l.Credits.Line}}
	}
	if v.shape == BeforeBasil {
		ofPrice, _ := v.into("price")
		w := wireOldLine{Line: line, Source: source, Price: l.Item.Price.wire(ofPrice), Taxes: wireTaxes(l.Tax), Type: "subscription"}
		if l.Proration || l.Item.ID == "" {
			w.Type = "invoiceitem"
		}
		return w
	}
	w := wireBasilLine{Line: line, Taxes: wireTaxes(l.Tax)}
	if l.Item.ID == "" {
		w.Parent.OneOff = &source
		w.Parent.Type = "invoice_item_details"
	} else {
		w.Parent.Details = &source
		w.Parent.Type = "subscription_item_details"
	}
	w.Pricing.Details.Price, w.Pricing.Details.Product, w.Pricing.Type = l.Item.Price.ID, l.Item.Price.Product, "price_details"
	return w
}

type wireSubscriptionDetails struct {
	Metadata     Metadata `json:"metadata"`
	Subscription string   `json:"subscription,omitzero"`
}

type wireInvoiceParent struct {
	Details wireSubscriptionDetails `json:"subscription_details"`
	Type    string                  `json:"type"`
}

type wireTransitions struct {
	FinalizedAt     stamp `json:"finalized_at"`
	UncollectibleAt stamp `json:"marked_uncollectible_at"`
	PaidAt          stamp `json:"paid_at"`
	VoidedAt        stamp `json:"voided_at"`
}

type wireInvoice struct {
	ID              string                   `json:"id"`
	Object          string                   `json:"object"`
	AmountDue       int64                    `json:"amount_due"`
	AmountPaid      int64                    `json:"amount_paid"`
	AmountRemaining int64                    `json:"amount_remaining"`
	AttemptCount    int                      `json:"attempt_count"`
	Attempted       bool                     `json:"attempted"`
	AutoAdvance     bool                     `json:"auto_advance"`
	BillingReason   string                   `json:"billing_reason"`
	Charge          any                      `json:"charge,omitzero"`
	Created         stamp                    `json:"created"`
	Currency        string                   `json:"currency"`
	Customer        any                      `json:"customer"`
	Collection      string                   `json:"collection_method"`
	Discounts       []string                 `json:"discounts"`
	DueDate         stamp                    `json:"due_date"`
	EndingBalance   *int64                   `json:"ending_balance"`
	Unfinalizable   *wireFinalizationError   `json:"last_finalization_error"`
	OutOfBand       *bool                    `json:"paid_out_of_band,omitzero"`
	NotedAfterPay   int64                    `json:"post_payment_credit_notes_amount"`
	NotedBeforePay  int64                    `json:"pre_payment_credit_notes_amount"`
	HostedURL       text                     `json:"hosted_invoice_url"`
	Lines           *wireList                `json:"lines"`
	Livemode        bool                     `json:"livemode"`
	NextAttempt     stamp                    `json:"next_payment_attempt"`
	Paid            *bool                    `json:"paid,omitzero"`
	Parent          *wireInvoiceParent       `json:"parent,omitzero"`
	PaymentIntent   any                      `json:"payment_intent,omitzero"`
	Payments        *wireList                `json:"payments,omitzero"`
	PeriodEnd       stamp                    `json:"period_end"`
	PeriodStart     stamp                    `json:"period_start"`
	StartingBalance int64                    `json:"starting_balance"`
	Status          InvoiceStatus            `json:"status"`
	Transitions     wireTransitions          `json:"status_transitions"`
	Subscription    any                      `json:"subscription,omitzero"`
	Details         *wireSubscriptionDetails `json:"subscription_details,omitzero"`
	Subtotal        int64                    `json:"subtotal"`
	Total           int64                    `json:"total"`
	TotalDiscounts  []wireDiscountAmount     `json:"total_discount_amounts"`
	TotalBeforeTax  int64                    `json:"total_excluding_tax"`
	Rest            jsontext.Value           `json:",embed"`
}

func (i Invoice) wire(v view) any {
	paid := i.Status == InvoicePaid
	closed := stampOf(i.ClosedAt)
	net := sum(i.Lines, Line.Net)
	w := wireInvoice{
		ID: i.ID, Object: "invoice", AmountDue: i.AmountDue, AmountPaid: when(paid && !i.PaidOutOfBand, i.AmountDue), AmountRemaining: when(!paid, i.AmountDue),
		AttemptCount: i.Attempts, Attempted: paid || i.Attempts > 0 || i.ActionAsked, BillingReason: i.BillingReason,
		Charge: v.oldLink("charge", i.Charge), Created: stampOf(i.Created),
		Currency: currencyOf(i.Currency), Customer: v.link("customer", i.Customer),
		HostedURL: when(i.Status != InvoiceDraft, text(cmp.Or(v.invoiceSite, "https://invoice.example.com")+invoicePath+i.ID)),
		Lines:     embedded(v, "lines", "/v1/invoices/"+i.ID+"/lines", i.Lines, i.wireLine), Livemode: v.live,
		NextAttempt: stampOf(i.NextAttempt), PaymentIntent: v.oldLink("payment_intent", i.PaymentIntent),
		PeriodEnd: stampOf(i.Created), PeriodStart: stampOf(i.LookBack), StartingBalance: -i.CreditBefore, Status: i.Status,
		Transitions: wireTransitions{
			FinalizedAt: stampOf(i.FinalizedAt), PaidAt: when(paid, closed),
			UncollectibleAt: when(i.Status == InvoiceUncollectible, closed), VoidedAt: when(i.Status == InvoiceVoid, closed),
		},
		Subscription: v.oldLink("subscription", i.Subscription), Subtotal: net + i.discounted(), Total: i.Total, TotalBeforeTax: net,
		Collection: collectionMethod(i.DaysUntilDue), DueDate: stampOf(i.DueAt), Discounts: i.Discount.ids(), TotalDiscounts: i.wireDiscount(i.discounted()),
		EndingBalance: when(i.Status != InvoiceDraft, new(min(i.Total-i.CreditBefore, 0))), NotedAfterPay: i.NotedAfterPay, NotedBeforePay: i.NotedBeforePay,
		Unfinalizable: when(i.Unfinalizable, &wireFinalizationError{"customer_tax_location_invalid", "invalid_request_error"}),
		AutoAdvance:   i.Unsettled() && !i.Held && i.HeldAttempt.IsZero(),
		Rest:          v.rest(restOfInvoice),
	}
	if v.shape == BeforeBasil {
		w.Paid = &paid
		w.OutOfBand = &i.PaidOutOfBand
		w.Details = &wireSubscriptionDetails{Metadata: i.SubscriptionMetadata}
		return w
	}
	w.Parent = &wireInvoiceParent{wireSubscriptionDetails{i.SubscriptionMetadata, i.Subscription}, "subscription_details"}
	if _, asked := v.into("payments"); asked {
		w.Payments = embedded(v, "payments", "/v1/invoice_payments", when(i.PaymentIntent != "", []string{i.PaymentIntent}),
			func(v view, id string) any { return InvoicePayment(*v.account.payments.get(id)).wire(v) })
	}
	return w
}

type wireInvoiceChanges struct {
	AmountDue      *int64 `json:"amount_due,omitzero"`
	NotedAfterPay  *int64 `json:"post_payment_credit_notes_amount,omitzero"`
	NotedBeforePay *int64 `json:"pre_payment_credit_notes_amount,omitzero"`
	AttemptCount   *int   `json:"attempt_count,omitzero"`
	NextAttempt    *stamp `json:"next_payment_attempt,omitzero"`
}

func invoiceChanges(before, after Invoice) wireInvoiceChanges {
	return wireInvoiceChanges{
		AmountDue:      was(before.AmountDue, after.AmountDue),
		NotedAfterPay:  was(before.NotedAfterPay, after.NotedAfterPay),
		NotedBeforePay: was(before.NotedBeforePay, after.NotedBeforePay),
		AttemptCount:   was(before.Attempts, after.Attempts),
		NextAttempt:    was(stampOf(before.NextAttempt), stampOf(after.NextAttempt)),
	}
}

func (i Invoice) identity() (id, kind, collection string) { return i.ID, "invoice", "invoices" }
