package rules

import (
	"cmp"

	"github.com/pawl/pawl/schema"
)

// Cash is the money of one invoice or purchase, with tax. It is only shown, and no access depends on it.
// The tags are its columns' names.
type Cash struct {
	Currency string `json:"currency"`
	// At is when it was paid, or from when it is owed.
	At schema.Time `json:"cash_at"`
	// Paid came in through Stripe, and Returned is the part of that which was refunded or lost in disputes.
	Paid     int64 `json:"paid"`
	Returned int64 `json:"returned"`
	// Owed is what an open invoice asks for, if it has failed or has a due date.
	Owed int64 `json:"owed"`
}

// Cash returns the invoice's money. It depends on no policy.
func (i *Invoice) Cash() Cash {
	collectable := i.State == schema.InvoiceOpen && !i.Draft
	switch {
	case i.paid():
		return Cash{Currency: i.Currency, At: i.PaidAt, Paid: i.AmountPaid, Returned: i.returnedCash()}
	case collectable && i.Failed():
		return Cash{Currency: i.Currency, At: i.created(), Owed: i.AmountDue}
	case collectable && i.DueAt != 0:
		return Cash{Currency: i.Currency, At: i.DueAt, Owed: i.AmountDue}
	}
	return Cash{}
}

func (i *Invoice) returnedCash() int64 {
	outside, _ := i.sentBack()
	back := outside + i.Returns.total(i.AmountPaid)
	// All of the amount went back and yet the invoice is kept, so it was paid twice.
	if back >= i.AmountPaid && i.Reversal(&Policy{}).At == 0 {
		back -= i.AmountPaid
	}
	return min(back, i.AmountPaid)
}

// Cash returns the purchase's money.
func (p *Purchase) Cash(policy *Policy) Cash {
	if !p.Paid() || p.ofOtherProduct(policy) {
		return Cash{}
	}
	return Cash{Currency: p.Currency, At: p.paidAt(), Paid: p.Amount, Returned: min(p.Returns.total(p.Amount), p.Amount)}
}

// total returns what was refunded or lost in disputes, of an invoice or a purchase of this amount.
func (r Returns) total(amount int64) (total int64) {
	for _, charge := range r {
		share := cmp.Or(charge.Share, amount)
		back, _ := charge.wentBack(&Policy{}, cmp.Or(charge.Amount, share))
		total += min(back, share)
	}
	return total
}
