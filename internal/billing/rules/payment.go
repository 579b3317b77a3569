package rules

import (
	"cmp"
	"maps"

	"github.com/pawl/pawl/schema"
)

// Payment holds the facts filed under one id of a payment, its charge's or its
// payment intent's. It is where money going back meets what that money bought.
type Payment struct {
	// Invoices holds what the payment paid of each invoice; zero is the whole.
	Invoices map[string]int64 `json:"invoices,omitempty"`
	// Purchase is the Checkout session of the one-time purchase that it paid, if any.
	Purchase string `json:"purchase,omitzero"`
	// Charges holds the charges that were refunded or disputed.
	Charges map[string]Charge `json:"charges,omitempty"`
}

// ReturnFacts returns what an event about a charge, a refund or a dispute says of a payment. Any other event says nothing.
func ReturnFacts(event *schema.StripeEvent) Payment {
	switch {
	case event.Charge != nil:
		return Payment{Charges: map[string]Charge{event.Charge.ID: RefundFacts(event)}}
	case event.Refund != nil:
		return Payment{Charges: map[string]Charge{event.Refund.Charge: RefundFacts(event)}}
	case event.Dispute != nil:
		return Payment{Charges: map[string]Charge{event.Dispute.Charge: DisputeFacts(event)}}
	}
	return Payment{}
}

// Merge adds the facts that other holds.
func (p *Payment) Merge(other Payment) {
	p.Purchase = max(p.Purchase, other.Purchase)
	mergeMap(&p.Invoices, other.Invoices, func(share *int64, other int64) { *share = max(*share, other) })
	mergeMap(&p.Charges, other.Charges, (*Charge).Merge)
}

// Linked reports whether it is known what the payment bought.
func (p *Payment) Linked() bool { return len(p.Invoices) > 0 || p.Purchase != "" }

// InvoiceFacts returns what the payment has to tell one of its invoices.
func (p *Payment) InvoiceFacts(invoice string) Invoice {
	return Invoice{Returns: p.returns(p.Invoices[invoice])}
}

// PurchaseFacts returns what the payment has to tell its purchase.
func (p *Payment) PurchaseFacts() Purchase { return Purchase{Returns: p.returns(0)} }

func (p *Payment) returns(share int64) Returns {
	returns := make(Returns, len(p.Charges))
	for id, charge := range p.Charges {
		returns[id] = Return{Charge: charge, Share: share}
	}
	return returns
}

// Returns holds, by charge, the payments of an invoice or a purchase on which money has gone back or is disputed.
type Returns map[string]Return

// A Return is a charge's refunds and disputes, and what the charge paid of an
// invoice. A Share of zero is the whole.
type Return struct {
	Charge
	Share int64 `json:"share,omitzero"`
}

func (r *Returns) merge(other Returns) {
	mergeMap((*map[string]Return)(r), other, func(r *Return, other Return) {
		r.Merge(other.Charge)
		r.Share = max(r.Share, other.Share)
	})
}

// A Reversal says when and how the money for something went back. The zero value says that it did not.
type Reversal struct {
	At schema.Time
	// Charge is the last one to go back. It is empty for a Checkout whose payment failed, and beside a CreditNote.
	Charge string
	// CreditNote is set if the last of the money was sent back outside Stripe.
	CreditNote string
	// Disputed is true if a lost dispute took the money, and false for a refund.
	Disputed bool
}

// Refunded reports whether the money went back by a refund, which can still be canceled.
func (r Reversal) Refunded() bool { return r.At != 0 && !r.Disputed }

func (r Reversal) orLater(other Reversal) Reversal {
	if cmp.Or(cmp.Compare(other.At, r.At), cmp.Compare(other.Charge, r.Charge), cmp.Compare(other.CreditNote, r.CreditNote)) > 0 {
		return other
	}
	return r
}

// reversal returns how the last of an amount went back, or nothing while some of it is kept.
// payments are all that are known to have paid it, as in Invoice.PaidBy.
func (r Returns) reversal(policy *Policy, amount int64, payments map[string]string) (last Reversal) {
	if len(r) == 0 {
		return last
	}
	var back int64
	// The sum alone would take the refund of a second, surplus payment for all of the money.
	kept := maps.Clone(payments)
	for charge, r := range r {
		share := cmp.Or(r.Share, amount)
		whole := r.reversal(policy, cmp.Or(r.Amount, share))
		if whole.At == 0 {
			continue
		}
		whole.Charge = charge
		back += share
		last = last.orLater(whole)
		maps.DeleteFunc(kept, func(payment, itsCharge string) bool { return payment == r.PaymentIntent || itsCharge == charge })
	}
	if back < amount || len(kept) > 0 {
		return Reversal{}
	}
	return last
}

// failedRefund returns a refund that failed at the bank and has not been made again, if there is one.
func (r Returns) failedRefund() (id string) {
	for _, charge := range r {
		id = max(id, charge.failedRefund())
	}
	return id
}
