package rules

import "cmp"

// Returned sums up what became of a payment, for people. Access follows Reversal instead.
type Returned struct {
	Refunded int64 `json:"refunded"`
	// RefundFailed says that some of Refunded never reached the customer.
	RefundFailed bool `json:"refund_failed"`
	Disputed     bool `json:"disputed"`
	DisputeLost  bool `json:"dispute_lost"`
}

// Sum returns what went back of an invoice or a purchase of this amount.
func (r Returns) Sum(amount int64) Returned {
	sum := Returned{RefundFailed: r.failedRefund() != ""}
	for _, charge := range r {
		share := cmp.Or(charge.Share, amount)
		refunded, _ := charge.mostRefunded(cmp.Or(charge.Amount, share))
		sum.Refunded += min(refunded, share)
		for _, dispute := range charge.Disputes {
			sum.DisputeLost = sum.DisputeLost || dispute.lostAt() != 0
			sum.Disputed = sum.Disputed || sum.DisputeLost || dispute.open()
		}
	}
	return sum
}
