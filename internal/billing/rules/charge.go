package rules

import (
	"cmp"

	"github.com/pawl/pawl/schema"
)

// Charge holds the facts about money going back on a charge.
type Charge struct {
	PaymentIntent string `json:"payment_intent,omitzero"`
	// Amount is zero while only a refund or a dispute has told of the charge.
	Amount int64 `json:"amount,omitzero"`
	// Totals holds the running totals of its refunds by their second, and Refunded the greatest of them.
	Totals   map[int64]int64 `json:"totals,omitempty"`
	Refunded int64           `json:"refunded,omitzero"`
	// RefundedInFullAt is when the whole charge was first reported refunded.
	RefundedInFullAt schema.Time `json:"refunded_in_full_at,omitzero"`
	// Refunds holds those that were reported one by one. Only they show that a refund was canceled, or failed.
	Refunds  map[string]Refund  `json:"refunds,omitempty"`
	Disputes map[string]Dispute `json:"disputes,omitempty"`
}

// Refund holds the facts about one refund.
type Refund struct {
	Amount     int64       `json:"amount"`
	Created    schema.Time `json:"created"`
	CanceledAt schema.Time `json:"canceled_at,omitzero"`
	FailedAt   schema.Time `json:"failed_at,omitzero"`
}

// RefundFacts returns what an event about a charge, or about one of its refunds, says.
func RefundFacts(event *schema.StripeEvent) Charge {
	if r := event.Refund; r != nil {
		return Charge{PaymentIntent: r.PaymentIntent, Refunds: refundsOf(event, *r)}
	}
	c := event.Charge
	at := event.Created
	if event.Fetched() {
		at = cmp.Or(c.LastRefundAt, at)
	}
	facts := Charge{PaymentIntent: c.PaymentIntent, Amount: c.Amount, Refunded: c.AmountRefunded}
	if c.Refunds != nil {
		facts.Refunds = refundsOf(event, *c.Refunds...)
	}
	if c.AmountRefunded > 0 {
		facts.Totals = map[int64]int64{int64(at): c.AmountRefunded}
	}
	if c.RefundedInFull {
		facts.RefundedInFullAt = at
	}
	return facts
}

func refundsOf(event *schema.StripeEvent, refunds ...schema.Refund) map[string]Refund {
	facts := make(map[string]Refund, len(refunds))
	for _, r := range refunds {
		refund := Refund{Amount: r.Amount, Created: earliest(r.Created, event.Created)}
		switch r.Status {
		case "canceled":
			refund.CanceledAt = event.Created
		case "failed":
			refund.FailedAt = event.Created
		}
		facts[r.ID] = refund
	}
	return facts
}

// Merge adds the facts that other holds.
func (c *Charge) Merge(other Charge) {
	c.PaymentIntent = max(c.PaymentIntent, other.PaymentIntent)
	c.Amount = max(c.Amount, other.Amount)
	c.Refunded = max(c.Refunded, other.Refunded)
	c.RefundedInFullAt = earliest(c.RefundedInFullAt, other.RefundedInFullAt)
	mergeMap(&c.Totals, other.Totals, func(total *int64, other int64) { *total = max(*total, other) })
	mergeMap(&c.Refunds, other.Refunds, (*Refund).merge)
	mergeMap(&c.Disputes, other.Disputes, (*Dispute).merge)
}

func (r *Refund) merge(other Refund) {
	r.Amount = max(r.Amount, other.Amount)
	r.Created = earliest(r.Created, other.Created)
	r.CanceledAt = earliest(r.CanceledAt, other.CanceledAt)
	r.FailedAt = earliest(r.FailedAt, other.FailedAt)
}

// Outdates reports whether c holds a later running total, or a newer status of the
// same dispute, than one event's facts do.
func (c *Charge) Outdates(event Charge) bool {
	for id, dispute := range event.Disputes {
		if c.Disputes[id].lastReport() > dispute.lastReport() {
			return true
		}
	}
	return len(event.Totals) > 0 && c.Refunded > event.Refunded
}

// reversal returns how the whole of a charge of this amount went back, or nothing.
func (c Charge) reversal(policy *Policy, amount int64) Reversal {
	back, how := c.wentBack(policy, amount)
	// Exchange rates can make a dispute over the whole charge a little smaller than it.
	nearlyAll := how.Disputed && back*10 >= amount*9
	if back >= amount || nearlyAll {
		return how
	}
	return Reversal{}
}

// wentBack returns how much of a charge of this amount was refunded or lost in disputes, and when the last of it was.
func (c Charge) wentBack(policy *Policy, amount int64) (back int64, how Reversal) {
	if !policy.KeepOnRefund {
		back, how.At = c.mostRefunded(amount)
	}
	for _, dispute := range c.Disputes {
		if at := dispute.lostAt(); at != 0 {
			back += cmp.Or(dispute.Amount, amount)
			how.At = max(how.At, at)
			how.Disputed = true
		}
	}
	return back, how
}

// mostRefunded returns the most that was ever on its way back at once, and when that was first so.
// A refund that failed later still counts, and one that was canceled never happened.
func (c Charge) mostRefunded(amount int64) (most int64, at schema.Time) {
	consider := func(t schema.Time, total int64) {
		total = min(total, amount)
		sooner := total == most && t < at
		if total > most || sooner {
			most = total
			at = t
		}
	}
	canceledSince := func(t schema.Time) int64 {
		return c.sumRefunds(func(r Refund) bool { return r.Created <= t && t <= r.CanceledAt })
	}
	if t := c.RefundedInFullAt; t != 0 {
		consider(t, amount-canceledSince(t))
	}
	for t, total := range c.Totals {
		consider(schema.Time(t), total-canceledSince(schema.Time(t)))
	}
	for _, made := range c.Refunds {
		t := made.Created
		consider(t, c.sumRefunds(func(r Refund) bool {
			// A later refund may be the failed one made again, and the two must not add up.
			return r.CanceledAt == 0 && r.Created <= t && (r.FailedAt == 0 || r == made)
		}))
	}
	return most, at
}

func (c Charge) sumRefunds(counts func(Refund) bool) (sum int64) {
	for _, refund := range c.Refunds {
		if counts(refund) {
			sum += refund.Amount
		}
	}
	return sum
}

func (c Charge) failedRefund() (id string) {
	for refundID, failed := range c.Refunds {
		if failed.FailedAt == 0 {
			continue
		}
		again := c.sumRefunds(func(r Refund) bool { return r.Created >= failed.Created && r.FailedAt == 0 && r.CanceledAt == 0 })
		for t, total := range c.Totals {
			if schema.Time(t) > failed.FailedAt {
				again = max(again, total-c.sumRefunds(func(r Refund) bool {
					return r.Created <= schema.Time(t) && schema.Time(t) <= max(r.FailedAt, r.CanceledAt)
				}))
			}
		}
		if again < failed.Amount {
			id = max(id, refundID)
		}
	}
	return id
}
