package stripesim

import (
	"cmp"
	"maps"
	"time"
)

// Payment is the payment intent of an invoice.
type Payment struct {
	ID           string
	Customer     string
	Invoice      string
	Status       string
	Amount       int64
	LatestCharge string
	Created      time.Time
}

// InvoicePayment is the same payment as basil shows it: the only link between a charge and its invoice.
type InvoicePayment Payment

func (p InvoicePayment) id() string { return "inpay" + p.ID[len("pi"):] }

// ChargeStatus is a charge's status.
type ChargeStatus string

const (
	ChargePending   ChargeStatus = "pending"
	ChargeSucceeded ChargeStatus = "succeeded"
	ChargeFailed    ChargeStatus = "failed"
)

// Charge is one attempt to collect a payment.
type Charge struct {
	ID             string
	Customer       string
	Invoice        string
	PaymentIntent  string
	Status         ChargeStatus
	Amount         int64
	AmountRefunded int64
	Dispute        string
	Created        time.Time
	RefundedAt     time.Time // Of the latest refund.

	refunds []string
}

// Refund gives back some or all of a charge.
type Refund struct {
	ID            string
	Charge        string
	PaymentIntent string
	Amount        int64
	Reason        string
	Metadata      Metadata
	Created       time.Time
	Failed        bool
}

// DisputeStatus is a dispute's status.
type DisputeStatus string

const (
	DisputeOpen DisputeStatus = "needs_response"
	DisputeWon  DisputeStatus = "won"
	DisputeLost DisputeStatus = "lost"
)

// Dispute is a cardholder's claim against a charge.
type Dispute struct {
	ID            string
	Charge        string
	PaymentIntent string
	Status        DisputeStatus
	Amount        int64
	Created       time.Time
	ClosedAt      time.Time
}

// Charge returns the charge with that id, or the zero value.
func (a *Account) Charge(id string) Charge { return snapshot(a, &a.charges, id) }

// Charges returns every charge, failed ones too, oldest first.
func (a *Account) Charges() []Charge { return snapshots(a, &a.charges) }

// Refunds returns every refund, oldest first.
func (a *Account) Refunds() []Refund { return snapshots(a, &a.refunds) }

// Dispute returns the dispute with that id, or the zero value.
func (a *Account) Dispute(id string) Dispute { return snapshot(a, &a.disputes, id) }

// Refund gives back amount of a charge; zero means all that is left. The subscription goes on.
func (a *Account) Refund(chargeID string, amount int64) (Charge, error) {
	return step(a, &a.charges, chargeID, func(c *Charge) error {
		_, err := a.refund(c, Refund{Amount: amount})
		return err
	})
}

// FailRefund has the bank return a refund, whose amount can then be refunded again.
func (a *Account) FailRefund(id string) (Refund, error) {
	return step(a, &a.refunds, id, func(r *Refund) error {
		if r.Failed {
			return refuse("The refund %s has already failed.", id)
		}
		r.Failed = true
		a.charges.get(r.Charge).AmountRefunded -= r.Amount
		a.emit("refund.failed", *r)
		return nil
	})
}

// OpenDispute disputes the whole of a charge.
func (a *Account) OpenDispute(chargeID string) (Dispute, error) {
	charge, err := step(a, &a.charges, chargeID, func(c *Charge) error {
		if c.Status != ChargeSucceeded || c.Dispute != "" {
			return refuse("The charge %s did not succeed or is already disputed.", c.ID)
		}
		c.Dispute = a.newID("dp")
		d := a.disputes.add(c.Dispute, &Dispute{
			ID: c.Dispute, Charge: c.ID, PaymentIntent: c.PaymentIntent, Status: DisputeOpen, Amount: c.Amount, Created: a.now(),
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
		if d.Status == DisputeWon || d.Status == outcome || outcome == DisputeOpen {
			return refuse("The dispute %s cannot go from %s to %s.", id, d.Status, outcome)
		}
		d.Status, d.ClosedAt = outcome, a.now()
		a.emit("charge.dispute.closed", *d)
		if outcome == DisputeWon {
			a.emit("charge.dispute.funds_reinstated", *d)
		}
		return nil
	})
}

func (a *Account) addPayment(invoice *Invoice) *Payment {
	id := a.newID("pi")
	return a.payments.add(id, &Payment{
		ID: id, Customer: invoice.Customer, Invoice: invoice.ID, Status: "requires_payment_method",
		Amount: invoice.AmountDue, Created: a.now(),
	})
}

// attempt charges for an open invoice, or settles its pending charge.
func (a *Account) attempt(invoice *Invoice, outcome ChargeStatus) {
	charge := a.charges.get(invoice.Charge)
	if charge == nil || charge.Status != ChargePending {
		invoice.Charge = a.newID("ch")
		invoice.Attempts++
		charge = a.charges.add(invoice.Charge, &Charge{
			ID: invoice.Charge, Customer: invoice.Customer, Invoice: invoice.ID, PaymentIntent: invoice.PaymentIntent,
			Amount: invoice.AmountDue, Created: a.now(),
		})
	}
	charge.Status = outcome
	a.emit("charge."+string(outcome), *charge)

	payment := a.payments.get(invoice.PaymentIntent)
	payment.LatestCharge = charge.ID
	switch outcome {
	case ChargePending:
		payment.Status = "processing"
		a.emit("payment_intent.processing", *payment)
	case ChargeSucceeded:
		payment.Status = "succeeded"
		a.emit("payment_intent.succeeded", *payment)
	case ChargeFailed:
		payment.Status = "requires_payment_method"
		a.emit("payment_intent.payment_failed", *payment)
	}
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
	r.ID, r.Charge, r.PaymentIntent, r.Created = a.newID("re"), c.ID, c.PaymentIntent, a.now()
	r.Metadata = maps.Clone(r.Metadata)
	before := *c
	c.AmountRefunded += r.Amount
	c.refunds, c.RefundedAt = append(c.refunds, r.ID), r.Created
	a.emit("refund.created", r)
	a.emitChange("charge.refunded", before, *c)
	return a.refunds.add(r.ID, &r), nil
}
