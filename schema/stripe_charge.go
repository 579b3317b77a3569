package schema

import (
	"cmp"
	"errors"
)

// A Charge is a payment and how much of it has been refunded.
type Charge struct {
	ID            string
	PaymentIntent string
	// Invoice is set only before basil.
	Invoice string
	// Amount is what was taken.
	Amount int64
	// AmountRefunded is a running total.
	AmountRefunded int64
	RefundedInFull bool
	Currency       string
	// Disputed reports that the charge has a dispute, in any status.
	Disputed bool
	// Failed reports that the attempt took no money.
	Failed bool
	// Refunds and LastRefundAt are set if the charge lists its refunds. The pointer keeps a Charge comparable.
	Refunds      *[]Refund
	LastRefundAt Time
}

// A Refund sends some or all of a charge back. It can still be canceled, or fail at the bank.
type Refund struct {
	ID            string
	Charge        string
	PaymentIntent string
	Status        string
	Amount        int64
	Created       Time
}

type wireRefund struct {
	ID            ref    `json:"id"`
	Charge        ref    `json:"charge"`
	PaymentIntent ref    `json:"payment_intent"`
	Status        string `json:"status"`
	Amount        int64  `json:"amount"`
	Created       Time   `json:"created"`
}

func (w wireRefund) narrow() Refund {
	return Refund{
		ID: string(w.ID), Charge: string(w.Charge), PaymentIntent: string(w.PaymentIntent),
		Status: label(w.Status), Amount: w.Amount, Created: w.Created,
	}
}

// decodeRefund returns nil for a refund of something other than a charge, such as a cash balance.
func decodeRefund(raw []byte) (*Refund, error) {
	var w wireRefund
	switch err := unmarshal(raw, &w); {
	case err != nil || w.Charge == "":
		return nil, err
	case w.ID == "":
		return nil, errors.New("id is missing")
	}
	return new(w.narrow()), nil
}

// A Dispute is a customer's claim against a charge. The oldest have no id.
type Dispute struct {
	ID            string
	Charge        string
	PaymentIntent string
	Status        string
	// Amount can differ from the charge's, by a partial dispute or by exchange rates.
	Amount int64
}

func decodeCharge(raw []byte) (*Charge, error) {
	var w struct {
		ID             ref              `json:"id"`
		PaymentIntent  ref              `json:"payment_intent"`
		Invoice        ref              `json:"invoice"`
		Amount         int64            `json:"amount"`
		AmountCaptured int64            `json:"amount_captured"`
		AmountRefunded int64            `json:"amount_refunded"`
		Refunded       bool             `json:"refunded"`
		Currency       string           `json:"currency"`
		Disputed       bool             `json:"disputed"`
		Status         string           `json:"status"`
		Refunds        list[wireRefund] `json:"refunds"`
	}
	if err := unmarshal(raw, &w); err != nil {
		return nil, err
	}
	if w.ID == "" {
		return nil, errors.New("id is missing")
	}
	taken := cmp.Or(w.AmountCaptured, w.Amount)
	charge := &Charge{
		ID: string(w.ID), PaymentIntent: string(w.PaymentIntent), Invoice: string(w.Invoice),
		Amount: taken, AmountRefunded: w.AmountRefunded, RefundedInFull: w.Refunded || taken > 0 && w.AmountRefunded >= taken,
		Currency: label(w.Currency), Disputed: w.Disputed, Failed: w.Status == "failed",
	}
	var refunds []Refund
	for _, refund := range w.Refunds.Data {
		charge.LastRefundAt = max(charge.LastRefundAt, refund.Created)
		if refund.ID != "" {
			refunds = append(refunds, refund.narrow())
		}
	}
	if refunds != nil {
		charge.Refunds = &refunds
	}
	return charge, nil
}

func decodeDispute(raw []byte) (*Dispute, error) {
	var w struct {
		ID            ref    `json:"id"`
		Charge        ref    `json:"charge"`
		PaymentIntent ref    `json:"payment_intent"`
		Status        string `json:"status"`
		Amount        int64  `json:"amount"`
	}
	if err := unmarshal(raw, &w); err != nil {
		return nil, err
	}
	switch {
	case w.Charge == "":
		return nil, errors.New("charge is missing")
	case w.Status == "":
		return nil, errors.New("status is missing")
	}
	return &Dispute{ID: string(w.ID), Charge: string(w.Charge), PaymentIntent: string(w.PaymentIntent), Status: label(w.Status), Amount: w.Amount}, nil
}
