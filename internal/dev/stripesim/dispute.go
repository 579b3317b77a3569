package stripesim

import (
	"cmp"
	"slices"
	"time"
)

// DisputeStatus is a dispute's status.
type DisputeStatus string

const (
	DisputeOpen DisputeStatus = "needs_response"
	DisputeWon  DisputeStatus = "won"
	DisputeLost DisputeStatus = "lost"

	DisputeInReview       DisputeStatus = "under_review"
	DisputeAppealOpen     DisputeStatus = "appeal_needs_response"
	DisputeAppealInReview DisputeStatus = "appeal_under_review"
)

// disputeSteps lists the statuses that can come before each one that decides nothing.
var disputeSteps = map[DisputeStatus][]DisputeStatus{
	DisputeInReview:       {DisputeOpen},
	DisputeAppealOpen:     {DisputeLost},
	DisputeAppealInReview: {DisputeLost, DisputeAppealOpen},
}

// Dispute is a cardholder's claim against a charge.
type Dispute struct {
	ID            string
	Charge        string
	PaymentIntent string
	Status        DisputeStatus
	Amount        int64
	Currency      string
	Created       time.Time
	ClosedAt      time.Time
}

// Dispute returns the dispute with that id, or the zero value.
func (a *Account) Dispute(id string) Dispute { return snapshot(a, &a.disputes, id) }

// Disputes returns every dispute, oldest first.
func (a *Account) Disputes() []Dispute { return snapshots(a, &a.disputes) }

// Lost reports whether the cardholder has the money by a decision, which may be under appeal.
func (d Dispute) Lost() bool {
	return d.Status == DisputeLost || d.Status == DisputeAppealOpen || d.Status == DisputeAppealInReview
}

// MoveDispute answers an open dispute, or appeals a lost one. [Account.CloseDispute] then decides it.
func (a *Account) MoveDispute(id string, to DisputeStatus) (Dispute, error) {
	return step(a, &a.disputes, id, func(d *Dispute) error {
		if !slices.Contains(disputeSteps[to], d.Status) {
			return refuse("The dispute %s cannot go from %s to %s.", id, d.Status, to)
		}
		d.Status = to
		a.emit("charge.dispute.updated", *d)
		return nil
	})
}

// OpenDispute disputes the whole of a charge.
func (a *Account) OpenDispute(chargeID string) (Dispute, error) { return a.DisputeAmount(chargeID, 0) }

// DisputeAmount disputes an amount of a charge; zero means the whole. The amount is less than the charge's
// for a partial dispute, and a little more or less when the exchange rate has moved.
func (a *Account) DisputeAmount(chargeID string, amount int64) (Dispute, error) {
	charge, err := step(a, &a.charges, chargeID, func(c *Charge) error {
		if c.Status != ChargeSucceeded || c.Dispute != "" {
			return refuse("The charge %s did not succeed or is already disputed.", c.ID)
		}
		c.Dispute = a.newID("dp")
		d := a.disputes.add(c.Dispute, &Dispute{
			ID: c.Dispute, Charge: c.ID, PaymentIntent: c.PaymentIntent, Status: DisputeOpen, Amount: cmp.Or(amount, c.Amount), Created: a.now(),
			Currency: c.Currency,
		})
		a.emit("charge.dispute.created", *d)
		a.emit("charge.dispute.funds_withdrawn", *d)
		return nil
	})
	return a.Dispute(charge.Dispute), err
}

// CloseDispute decides a dispute. A lost one can still be won: banks sometimes reverse a decision.
func (a *Account) CloseDispute(id string, outcome DisputeStatus) (Dispute, error) {
	return step(a, &a.disputes, id, func(d *Dispute) error {
		decides := outcome == DisputeWon || outcome == DisputeLost
		if d.Status == DisputeWon || d.Status == outcome || !decides {
			return refuse("The dispute %s cannot go from %s to %s.", id, d.Status, outcome)
		}
		d.Status = outcome
		d.ClosedAt = a.now()
		a.emit("charge.dispute.closed", *d)
		if outcome == DisputeWon {
			a.emit("charge.dispute.funds_reinstated", *d)
		}
		return nil
	})
}
