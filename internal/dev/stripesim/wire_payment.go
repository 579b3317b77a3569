package stripesim

import (
	"math"

	"github.com/go-json-experiment/json/jsontext"
)

// wireMoney is what the objects that move money have in common.
type wireMoney struct {
	ID       string `json:"id"`
	Object   string `json:"object"`
	Amount   int64  `json:"amount"`
	Created  stamp  `json:"created"`
	Currency string `json:"currency"`
	Livemode bool   `json:"livemode"`
	Status   string `json:"status"`
}

type wirePresentment struct {
	Amount   int64  `json:"presentment_amount,omitzero"`
	Currency string `json:"presentment_currency"`
}

func (p Presentment) wire(amount int64) *wirePresentment {
	return when(p.Currency != "", &wirePresentment{int64(math.Round(float64(amount) * p.Rate)), p.Currency})
}

type wirePaymentIntent struct {
	Money          wireMoney        `json:",embed"`
	AmountReceived int64            `json:"amount_received"`
	Customer       any              `json:"customer"`
	Invoice        any              `json:"invoice,omitzero"`
	LatestCharge   any              `json:"latest_charge"`
	Metadata       Metadata         `json:"metadata"`
	Presentment    *wirePresentment `json:"presentment_details,omitzero"`
	Rest           jsontext.Value   `json:",embed"`
}

func (p Payment) wire(v view) any {
	return wirePaymentIntent{
		Money:          wireMoney{p.ID, "payment_intent", p.Amount, stampOf(p.Created), currencyOf(p.Currency), v.live, p.Status},
		AmountReceived: when(p.Status == "succeeded", p.Amount), Customer: v.link("customer", p.Customer),
		Invoice: v.oldLink("invoice", p.Invoice), LatestCharge: v.link("latest_charge", p.LatestCharge), Metadata: p.Metadata,
		Presentment: p.Presentment.wire(p.Amount), Rest: v.rest(restOfPaymentIntent),
	}
}

type wireInvoicePayment struct {
	ID              string `json:"id"`
	Object          string `json:"object"`
	AmountPaid      int64  `json:"amount_paid"`
	AmountRequested int64  `json:"amount_requested"`
	Created         stamp  `json:"created"`
	Currency        string `json:"currency"`
	Invoice         any    `json:"invoice"`
	IsDefault       bool   `json:"is_default"`
	Livemode        bool   `json:"livemode"`
	Payment         struct {
		PaymentIntent any    `json:"payment_intent"`
		Type          string `json:"type"`
	} `json:"payment"`
	Status string `json:"status"`
}

func (p InvoicePayment) wire(v view) any {
	w := wireInvoicePayment{
		ID: p.id(), Object: "invoice_payment", AmountRequested: p.Amount, Created: stampOf(p.Created), Currency: currencyOf(p.Currency),
		Invoice: v.link("invoice", p.Invoice), IsDefault: true, Livemode: v.live, Status: "open",
	}
	ofPayment, _ := v.into("payment")
	w.Payment.PaymentIntent, w.Payment.Type = ofPayment.link("payment_intent", p.ID), "payment_intent"
	switch p.Status {
	case "succeeded":
		w.Status, w.AmountPaid = "paid", p.Amount
	case "canceled":
		w.Status = "canceled"
	}
	return w
}

type wireCharge struct {
	Money          wireMoney        `json:",embed"`
	AmountCaptured int64            `json:"amount_captured"`
	AmountRefunded int64            `json:"amount_refunded"`
	Captured       bool             `json:"captured"`
	Customer       any              `json:"customer"`
	Dispute        any              `json:"dispute"`
	Disputed       bool             `json:"disputed"`
	Invoice        any              `json:"invoice,omitzero"`
	Metadata       Metadata         `json:"metadata"`
	Paid           bool             `json:"paid"`
	PaymentIntent  any              `json:"payment_intent"`
	Presentment    *wirePresentment `json:"presentment_details,omitzero"`
	Refunded       bool             `json:"refunded"`
	Refunds        *wireList        `json:"refunds,omitzero"`
	Rest           jsontext.Value   `json:",embed"`
}

func (c Charge) wire(v view) any {
	paid := c.Status == ChargeSucceeded
	w := wireCharge{
		Money:          wireMoney{c.ID, "charge", c.Amount, stampOf(c.Created), currencyOf(c.Currency), v.live, string(c.Status)},
		AmountCaptured: when(paid, c.Amount), AmountRefunded: c.AmountRefunded, Captured: paid, Customer: v.link("customer", c.Customer),
		Dispute: v.link("dispute", c.Dispute), Disputed: c.Dispute != "", Invoice: v.oldLink("invoice", c.Invoice), Metadata: c.Metadata, Paid: paid,
		PaymentIntent: v.link("payment_intent", c.PaymentIntent), Refunded: c.AmountRefunded == c.Amount, Rest: v.rest(restOfCharge),
		Presentment: c.Presentment.wire(c.Amount),
	}
	if _, asked := v.into("refunds"); asked {
		w.Refunds = embedded(v, "refunds", "/v1/refunds?charge="+c.ID, c.Refunds,
			func(v view, id string) any { return v.account.refunds.get(id).wire(v) })
	}
	return w
}

type wireChargeChanges struct {
	AmountRefunded int64 `json:"amount_refunded"`
	Refunded       *bool `json:"refunded,omitzero"`
}

func chargeChanges(before, after Charge) wireChargeChanges {
	return wireChargeChanges{before.AmountRefunded, was(false, after.AmountRefunded == after.Amount)}
}

// wireReversal is a refund or a dispute. Neither names a customer or an invoice.
type wireReversal struct {
	Money         wireMoney      `json:",embed"`
	Charge        any            `json:"charge"`
	Metadata      Metadata       `json:"metadata"`
	PaymentIntent any            `json:"payment_intent"`
	Reason        text           `json:"reason"`
	Rest          jsontext.Value `json:",embed"`
}

func (r Refund) wire(v view) any {
	return wireReversal{
		Money:  wireMoney{r.ID, "refund", r.Amount, stampOf(r.Created), currencyOf(r.Currency), v.live, string(r.Status)},
		Charge: v.link("charge", r.Charge), Metadata: r.Metadata, PaymentIntent: v.link("payment_intent", r.PaymentIntent), Reason: text(r.Reason),
	}
}

type wireRefundChanges struct {
	Status RefundStatus `json:"status"`
}

func (d Dispute) wire(v view) any {
	return wireReversal{
		Money:  wireMoney{d.ID, "dispute", d.Amount, stampOf(d.Created), currencyOf(d.Currency), v.live, string(d.Status)},
		Charge: v.link("charge", d.Charge), PaymentIntent: v.link("payment_intent", d.PaymentIntent), Reason: "fraudulent",
		Rest: v.rest(restOfDispute),
	}
}

func (p Payment) identity() (id, kind, collection string) {
	return p.ID, "payment_intent", "payment_intents"
}

func (p InvoicePayment) identity() (id, kind, collection string) {
	return p.id(), "invoice_payment", "invoice_payments"
}

func (c Charge) identity() (id, kind, collection string)  { return c.ID, "charge", "charges" }
func (r Refund) identity() (id, kind, collection string)  { return r.ID, "refund", "refunds" }
func (d Dispute) identity() (id, kind, collection string) { return d.ID, "dispute", "disputes" }
