package rules

import (
	"cmp"
	"slices"

	"github.com/pawl/pawl/schema"
)

// Payment holds the facts filed under one id of a payment, its charge's or its
// payment intent's. It is where money going back meets the invoice that it paid.
type Payment struct {
	// Invoices holds what the payment paid of each invoice; zero is the whole.
	Invoices map[string]int64 `json:"invoices,omitempty"`
	// Charges holds the charges that were refunded or disputed.
	Charges map[string]Charge `json:"charges,omitempty"`
}

// Merge adds the facts that other holds.
func (p *Payment) Merge(other Payment) {
	mergeMap(&p.Invoices, other.Invoices, func(share *int64, other int64) { *share = max(*share, other) })
	mergeMap(&p.Charges, other.Charges, (*Charge).Merge)
}

// InvoiceFacts returns what the payment has to tell one of its invoices.
func (p *Payment) InvoiceFacts(invoice string) Invoice {
	facts := Invoice{Returns: make(map[string]Return, len(p.Charges))}
	for id, charge := range p.Charges {
		facts.Returns[id] = Return{Charge: charge, Share: p.Invoices[invoice]}
	}
	return facts
}

// Charge holds the facts about money going back on a charge.
type Charge struct {
	PaymentIntent string `json:"payment_intent,omitzero"`
	// Refunded is the greatest running total reported.
	Refunded int64 `json:"refunded,omitzero"`
	// RefundedInFullAt is when the whole charge was first reported refunded.
	RefundedInFullAt schema.Time        `json:"refunded_in_full_at,omitzero"`
	Disputes         map[string]Dispute `json:"disputes,omitempty"`
}

// Dispute holds when a dispute was reported in each kind of status.
type Dispute struct {
	// Lost is sorted. All are kept because a late report can show that the first of them was overturned.
	Lost      []schema.Time `json:"lost,omitempty"`
	LastWon   schema.Time   `json:"last_won,omitzero"`
	LastOther schema.Time   `json:"last_other,omitzero"`
}

// RefundFacts returns what an event about a charge says.
func RefundFacts(event *schema.StripeEvent) Charge {
	c := event.Charge
	facts := Charge{PaymentIntent: c.PaymentIntent, Refunded: c.AmountRefunded}
	if c.RefundedInFull {
		facts.RefundedInFullAt = event.Created
		if event.Fetched() {
			facts.RefundedInFullAt = cmp.Or(c.LastRefundAt, event.Created)
		}
	}
	return facts
}

// DisputeFacts returns what a charge.dispute event says.
func DisputeFacts(event *schema.StripeEvent) Charge {
	var dispute Dispute
	switch event.Dispute.Status {
	case "lost":
		dispute.Lost = []schema.Time{event.Created}
	case "won":
		dispute.LastWon = event.Created
	default:
		dispute.LastOther = event.Created
	}
	return Charge{PaymentIntent: event.Dispute.PaymentIntent, Disputes: map[string]Dispute{event.Dispute.ID: dispute}}
}

// Merge adds the facts that other holds.
func (c *Charge) Merge(other Charge) {
	c.PaymentIntent = max(c.PaymentIntent, other.PaymentIntent)
	c.Refunded = max(c.Refunded, other.Refunded)
	c.RefundedInFullAt = earliest(c.RefundedInFullAt, other.RefundedInFullAt)
	mergeMap(&c.Disputes, other.Disputes, func(d *Dispute, other Dispute) {
		lost := slices.Concat(d.Lost, other.Lost)
		slices.Sort(lost)
		*d = Dispute{Lost: slices.Compact(lost), LastWon: max(d.LastWon, other.LastWon), LastOther: max(d.LastOther, other.LastOther)}
	})
}

// Outdates reports whether c holds a greater refund, or a newer status of the
// same dispute, than one event's facts do.
func (c *Charge) Outdates(event Charge) bool {
	for id, dispute := range event.Disputes {
		if c.Disputes[id].lastReport() > dispute.lastReport() {
			return true
		}
	}
	return len(event.Disputes) == 0 && c.Refunded > event.Refunded
}

// reversedAt returns when the whole charge went back, or none.
func (c Charge) reversedAt(policy *Policy) (last schema.Time) {
	if !policy.KeepOnRefund {
		last = c.RefundedInFullAt
	}
	for _, dispute := range c.Disputes {
		last = max(last, dispute.lostAt())
	}
	return last
}

// lostAt returns since when the dispute's newest status has been lost, or none.
// Within a second, won beats lost, which beats the rest.
func (d Dispute) lostAt() schema.Time {
	for _, at := range d.Lost {
		if at > d.LastWon && at >= d.LastOther {
			return at
		}
	}
	return 0
}

func (d Dispute) lastReport() schema.Time {
	return slices.Max(append([]schema.Time{d.LastWon, d.LastOther}, d.Lost...))
}
