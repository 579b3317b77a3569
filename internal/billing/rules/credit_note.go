package rules

import (
	"cmp"

	"github.com/pawl/pawl/schema"
)

// CreditNote holds the facts about money that was sent back outside Stripe. A note that was voided never happened.
type CreditNote struct {
	Amount  int64       `json:"amount"`
	Created schema.Time `json:"created"`
	Void    bool        `json:"void,omitzero"`
}

// CreditNoteFacts returns what a credit_note event tells its invoice.
func CreditNoteFacts(event *schema.StripeEvent) Invoice {
	note := event.CreditNote
	return Invoice{CreditNotes: map[string]CreditNote{
		note.ID: {Amount: note.OutOfBand, Created: cmp.Or(note.Created, event.Created), Void: note.Void},
	}}
}

func (n *CreditNote) merge(other CreditNote) {
	n.Amount = max(n.Amount, other.Amount)
	n.Created = earliest(n.Created, other.Created)
	n.Void = n.Void || other.Void
}

// sentBack returns how much of the invoice went back outside Stripe, and the last note that says so.
func (i *Invoice) sentBack() (amount int64, last Reversal) {
	for id, note := range i.CreditNotes {
		if !note.Void {
			amount += note.Amount
			last = last.orLater(Reversal{At: note.Created, CreditNote: id})
		}
	}
	return amount, last
}
