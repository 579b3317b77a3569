package stripesim

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// RefundStatus is a refund's status.
type RefundStatus string

const (
	RefundPending   RefundStatus = "pending"
	RefundSucceeded RefundStatus = "succeeded"
	RefundFailed    RefundStatus = "failed"
	RefundCanceled  RefundStatus = "canceled"
)

// Refund gives back some or all of a charge.
type Refund struct {
	ID            string
	Charge        string
	PaymentIntent string
	Status        RefundStatus
	Amount        int64
	Currency      string
	Reason        string
	Metadata      Metadata
	Created       time.Time
}

// Refunds returns every refund, oldest first.
func (a *Account) Refunds() []Refund { return snapshots(a, &a.refunds) }

// RefundsOf returns a charge's refunds, oldest first.
func (a *Account) RefundsOf(chargeID string) (refunds []Refund) {
	for _, id := range a.Charge(chargeID).Refunds {
		refunds = append(refunds, snapshot(a, &a.refunds, id))
	}
	return refunds
}

// Refund gives back amount of a charge; zero means all that is left. The subscription goes on.
func (a *Account) Refund(chargeID string, amount int64) (Charge, error) {
	return step(a, &a.charges, chargeID, func(c *Charge) error {
		_, err := a.refund(c, Refund{Amount: amount, Status: RefundSucceeded})
		return err
	})
}

// StartRefund is like [Account.Refund], but leaves the refund pending. The charge already counts it as refunded.
func (a *Account) StartRefund(chargeID string, amount int64) (refund Refund, err error) {
	_, err = step(a, &a.charges, chargeID, func(c *Charge) error {
		r, err := a.refund(c, Refund{Amount: amount, Status: RefundPending})
		if err == nil {
			refund = *r
		}
		return err
	})
	return refund, err
}

// CompleteRefund makes a pending refund succeed.
func (a *Account) CompleteRefund(id string) (Refund, error) {
	return a.moveRefund(id, RefundSucceeded, RefundPending)
}

// CancelRefund withdraws a pending refund before the money leaves. Its amount can then be refunded again.
func (a *Account) CancelRefund(id string) (Refund, error) {
	return a.moveRefund(id, RefundCanceled, RefundPending)
}

// FailRefund has the bank return a refund. Its amount can then be refunded again.
func (a *Account) FailRefund(id string) (Refund, error) {
	return a.moveRefund(id, RefundFailed, RefundPending, RefundSucceeded)
}

// moveRefund sends no event about the charge, so the last charge.refunded may overstate what went back.
func (a *Account) moveRefund(id string, to RefundStatus, from ...RefundStatus) (Refund, error) {
	return step(a, &a.refunds, id, func(r *Refund) error {
		if !slices.Contains(from, r.Status) {
			return refuse("The refund %s cannot go from %s to %s.", id, r.Status, to)
		}
		before := *r
		r.Status = to
		if to != RefundSucceeded {
			a.charges.get(r.Charge).AmountRefunded -= r.Amount
		}
		a.emitChange("refund.updated", before, *r)
		a.emitChange("charge.refund.updated", before, *r)
		if to == RefundFailed {
			a.emit("refund.failed", *r)
		}
		return nil
	})
}

func (a *Account) refund(c *Charge, r Refund) (*Refund, error) {
	left := c.Amount - c.AmountRefunded
	r.Amount = cmp.Or(r.Amount, left)
	switch {
	case c.Status != ChargeSucceeded:
		return nil, refuse("Charge %s has not succeeded, so it cannot be refunded.", c.ID).withCode("charge_not_refundable")
	case left == 0:
		return nil, refuse("Charge %s has already been refunded.", c.ID).withCode("charge_already_refunded")
	case c.Dispute != "" && a.disputes.get(c.Dispute).Status != DisputeWon:
		return nil, refuse("Charge %s has been charged back; cannot issue a refund.", c.ID).withCode("charge_disputed")
	case r.Amount < 0 || r.Amount > left:
		return nil, refuse("Refund amount (%d) must be between 1 and the unrefunded amount (%d).", r.Amount, left).about("amount")
	}
	r.ID = a.newID("re")
	r.Charge = c.ID
	r.PaymentIntent = c.PaymentIntent
	r.Created = a.now()
	r.Currency = c.Currency
	r.Metadata = maps.Clone(r.Metadata)
	before := *c
	c.AmountRefunded += r.Amount
	c.Refunds = append(c.Refunds, r.ID)
	c.RefundedAt = r.Created
	a.emit("refund.created", r)
	a.emitChange("charge.refunded", before, *c)
	return a.refunds.add(r.ID, &r), nil
}
