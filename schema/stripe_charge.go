package schema

import (
	"cmp"
	"errors"
)

// A Charge is a payment and how much of it has been refunded.
type Charge struct {
	ID            string
	PaymentIntent string
	Customer      string
	// Invoice is set only before basil.
	Invoice string
	// AmountRefunded is a running total.
	AmountRefunded int64
	RefundedInFull bool
	// LastRefundAt is set if the charge lists its refunds.
	LastRefundAt Time
}

// A Dispute is a customer's claim against a charge. The oldest have no id.
type Dispute struct {
	ID            string
	Charge        string
	PaymentIntent string
	Status        string
}

func decodeCharge(raw []byte) (*Charge, error) {
	var w struct {
		ID             ref   `json:"id"`
		PaymentIntent  ref   `json:"payment_intent"`
		Customer       ref   `json:"customer"`
		Invoice        ref   `json:"invoice"`
		Amount         int64 `json:"amount"`
		AmountCaptured int64 `json:"amount_captured"`
		AmountRefunded int64 `json:"amount_refunded"`
		Refunded       bool  `json:"refunded"`
		Refunds        list[struct {
			Created Time `json:"created"`
		}] `json:"refunds"`
	}
	if err := unmarshal(raw, &w); err != nil {
		return nil, err
	}
	if w.ID == "" {
		return nil, errors.New("id is missing")
	}
	taken := cmp.Or(w.AmountCaptured, w.Amount)
	charge := &Charge{
		ID: string(w.ID), PaymentIntent: string(w.PaymentIntent), Customer: string(w.Customer), Invoice: string(w.Invoice),
		AmountRefunded: w.AmountRefunded, RefundedInFull: w.Refunded || taken > 0 && w.AmountRefunded >= taken,
	}
	for _, refund := range w.Refunds.Data {
		charge.LastRefundAt = max(charge.LastRefundAt, refund.Created)
	}
	return charge, nil
}

func decodeDispute(raw []byte) (*Dispute, error) {
	var w struct {
		ID            ref    `json:"id"`
		Charge        ref    `json:"charge"`
		PaymentIntent ref    `json:"payment_intent"`
		Status        string `json:"status"`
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
	return &Dispute{ID: string(w.ID), Charge: string(w.Charge), PaymentIntent: string(w.PaymentIntent), Status: label(w.Status)}, nil
}
