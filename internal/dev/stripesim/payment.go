package stripesim

import "time"

// Payment is the payment intent of an invoice or of a one-time purchase.
type Payment struct {
	ID           string
	Customer     string
	Invoice      string // Empty for a purchase.
	Metadata     Metadata
	Status       string
	Amount       int64
	Currency     string
	Presentment  Presentment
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
	Currency       string
	Presentment    Presentment
	AmountRefunded int64 // Pending refunds count. Failed and canceled ones do not.
	Metadata       Metadata
	Dispute        string
	Created        time.Time
	RefundedAt     time.Time // Of the latest refund.
	Refunds        []string  // Oldest first.
}

// Payment returns the payment intent with that id, or the zero value.
func (a *Account) Payment(id string) Payment { return snapshot(a, &a.payments, id) }

// Charge returns the charge with that id, or the zero value.
func (a *Account) Charge(id string) Charge { return snapshot(a, &a.charges, id) }

// Charges returns every charge, failed ones too, oldest first.
func (a *Account) Charges() []Charge { return snapshots(a, &a.charges) }

func (a *Account) addPayment(p Payment) *Payment {
	p.ID = a.newID("pi")
	p.Status = "requires_payment_method"
	p.Created = a.now()
	return a.payments.add(p.ID, &p)
}

// collect makes a new charge for a payment, or settles its pending one.
func (a *Account) collect(payment *Payment, outcome ChargeStatus) *Charge {
	charge := a.charges.get(payment.LatestCharge)
	if charge == nil || charge.Status != ChargePending {
		payment.LatestCharge = a.newID("ch")
		charge = a.charges.add(payment.LatestCharge, &Charge{
			ID: payment.LatestCharge, Customer: payment.Customer, Invoice: payment.Invoice, PaymentIntent: payment.ID,
			Amount: payment.Amount, Currency: payment.Currency, Presentment: payment.Presentment, Metadata: payment.Metadata, Created: a.now(),
		})
	}
	charge.Status = outcome
	a.emit("charge."+string(outcome), *charge)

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
	return charge
}
