package rules

import (
	"cmp"
	"slices"

	"github.com/pawl/pawl/schema"
)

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

// Returned returns what went back of the invoice, through Stripe or outside it.
func (i *Invoice) Returned() Returned {
	sum := i.Returns.Sum(i.AmountPaid)
	outside, _ := i.sentBack()
	sum.Refunded += outside
	return sum
}

// A Repayment is one refund, or one credit note that sent money back outside Stripe.
type Repayment struct {
	ID     string
	Amount int64
	At     schema.Time
	// Failed says that it never reached the customer.
	Failed bool
}

// Repayments returns the refunds that were reported one by one and were not canceled, the oldest first.
func (r Returns) Repayments() (all []Repayment) {
	for _, charge := range r {
		for id, refund := range charge.Refunds {
			if refund.CanceledAt == 0 {
				all = append(all, Repayment{ID: id, Amount: refund.Amount, At: refund.Created, Failed: refund.FailedAt != 0})
			}
		}
	}
	slices.SortFunc(all, compareRepayments)
	return all
}

// Repayments returns the invoice's refunds and credit notes, the oldest first.
func (i *Invoice) Repayments() []Repayment {
	all := i.Returns.Repayments()
	for id, note := range i.CreditNotes {
		if !note.Void {
			all = append(all, Repayment{ID: id, Amount: note.Amount, At: note.Created})
		}
	}
	slices.SortFunc(all, compareRepayments)
	return all
}

func compareRepayments(a, b Repayment) int {
	return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(a.ID, b.ID))
}
