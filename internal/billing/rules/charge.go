package rules

import (
	"cmp"
	"slices"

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

// Dispute holds when a dispute was reported in each kind of status.
type Dispute struct {
	// Amount is zero if it is not known. The dispute is then over the whole charge.
	Amount int64 `json:"amount,omitzero"`
	// Lost is sorted. All are kept because a late report can show that the first of them was overturned.
	Lost      []schema.Time `json:"lost,omitempty"`
	LastWon   schema.Time   `json:"last_won,omitzero"`
	LastOther schema.Time   `json:"last_other,omitzero"`
}

// RefundFacts returns what an event about a charge, or about one of its refunds, says.
func RefundFacts(event *schema.StripeEvent) Charge {
	if r := event.Refund; r != nil {
		return Charge{PaymentIntent: r.PaymentIntent, Refunds: refundsOf(event, *r)}
	}
	c, at := event.Charge, event.Created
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

// DisputeFacts returns what a charge.dispute event says.
func DisputeFacts(event *schema.StripeEvent) Charge {
	dispute := Dispute{Amount: event.Dispute.Amount}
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
	c.PaymentIntent, c.Amount = max(c.PaymentIntent, other.PaymentIntent), max(c.Amount, other.Amount)
	c.Refunded, c.RefundedInFullAt = max(c.Refunded, other.Refunded), earliest(c.RefundedInFullAt, other.RefundedInFullAt)
	mergeMap(&c.Totals, other.Totals, func(total *int64, other int64) { *total = max(*total, other) })
	mergeMap(&c.Refunds, other.Refunds, func(r *Refund, other Refund) {
		*r = Refund{
			Amount: max(r.Amount, other.Amount), Created: earliest(r.Created, other.Created),
			CanceledAt: earliest(r.CanceledAt, other.CanceledAt), FailedAt: earliest(r.FailedAt, other.FailedAt),
		}
	})
	mergeMap(&c.Disputes, other.Disputes, func(d *Dispute, other Dispute) {
		lost := slices.Concat(d.Lost, other.Lost)
		slices.Sort(lost)
		*d = Dispute{
			Amount: max(d.Amount, other.Amount), Lost: slices.Compact(lost),
			LastWon: max(d.LastWon, other.LastWon), LastOther: max(d.LastOther, other.LastOther),
		}
	})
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

// reversedAt returns when the whole of a charge of this amount went back, or none.
func (c Charge) reversedAt(policy *Policy, amount int64) (at schema.Time, disputed bool) {
	var refunded, lost int64
	var refundedAt, lostAt schema.Time
	if !policy.KeepOnRefund {
		refunded, refundedAt = c.mostRefunded(amount)
	}
	for _, dispute := range c.Disputes {
		if at := dispute.lostAt(); at != 0 {
			lost, lostAt = lost+cmp.Or(dispute.Amount, amount), max(lostAt, at)
		}
	}
	switch {
	// Exchange rates can make a dispute over the whole charge a little smaller than it.
	case lostAt != 0 && (refunded+lost)*10 >= amount*9:
		return max(lostAt, refundedAt), true
	case refunded >= amount:
		return refundedAt, false
	}
	return 0, false
}

// mostRefunded returns the most that was ever on its way back at once, and when that was first so.
// A refund that failed later still counts, and one that was canceled never happened.
func (c Charge) mostRefunded(amount int64) (most int64, at schema.Time) {
	consider := func(t schema.Time, total int64) {
		if total = min(total, amount); total > most || total == most && t < at {
			most, at = total, t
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
