package rules

import (
	"slices"

	"github.com/pawl/pawl/schema"
)

// Dispute holds when a dispute was reported in each kind of status.
type Dispute struct {
	// Amount is zero if it is not known. The dispute is then over the whole charge.
	Amount int64 `json:"amount,omitzero"`
	// Lost is sorted. All are kept because a late report can show that the first of them was overturned.
	Lost    []schema.Time `json:"lost,omitempty"`
	LastWon schema.Time   `json:"last_won,omitzero"`
	// LastOpen is when it last awaited an answer or a decision.
	LastOpen schema.Time `json:"last_open,omitzero"`
	// LastClosed is when it last ended with no decision, as an inquiry does.
	LastClosed schema.Time `json:"last_closed,omitzero"`
}

// DisputeFacts returns what a charge.dispute event says.
func DisputeFacts(event *schema.StripeEvent) Charge {
	dispute := Dispute{Amount: event.Dispute.Amount}
	switch event.Dispute.Status {
	case "lost", "appeal_needs_response", "appeal_under_review": // Only a lost dispute is appealed.
		dispute.Lost = []schema.Time{event.Created}
	case "won":
		dispute.LastWon = event.Created
	case "needs_response", "under_review", "warning_needs_response", "warning_under_review":
		dispute.LastOpen = event.Created
	default:
		dispute.LastClosed = event.Created
	}
	return Charge{PaymentIntent: event.Dispute.PaymentIntent, Disputes: map[string]Dispute{event.Dispute.ID: dispute}}
}

func (d *Dispute) merge(other Dispute) {
	lost := slices.Concat(d.Lost, other.Lost)
	slices.Sort(lost)
	d.Lost = slices.Compact(lost)
	d.Amount = max(d.Amount, other.Amount)
	d.LastWon = max(d.LastWon, other.LastWon)
	d.LastOpen = max(d.LastOpen, other.LastOpen)
	d.LastClosed = max(d.LastClosed, other.LastClosed)
}

// lostAt returns since when the dispute has been lost, or none. It stays lost until it is won, even within the same second.
func (d Dispute) lostAt() schema.Time {
	for _, at := range d.Lost {
		if at > d.LastWon {
			return at
		}
	}
	return 0
}

// open reports whether the dispute awaits an answer or its first decision.
func (d Dispute) open() bool { return d.LastOpen > max(d.LastWon, d.LastClosed) && d.lostAt() == 0 }

func (d Dispute) lastReport() schema.Time {
	return slices.Max(append([]schema.Time{d.LastWon, d.LastOpen, d.LastClosed}, d.Lost...))
}

// OpenDispute returns a charge whose dispute awaits an answer or a decision, if there is one.
func (r Returns) OpenDispute() (id string) {
	for chargeID, charge := range r {
		for _, dispute := range charge.Disputes {
			if dispute.open() {
				id = max(id, chargeID)
			}
		}
	}
	return id
}
