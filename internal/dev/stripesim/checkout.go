package stripesim

import (
	"maps"
	"net/url"
	"time"
)

// CheckoutStatus is a Checkout session's status.
type CheckoutStatus string

const (
	CheckoutOpen     CheckoutStatus = "open"
	CheckoutComplete CheckoutStatus = "complete"
	CheckoutExpired  CheckoutStatus = "expired"
)

// CheckoutParams describes a Checkout session in subscription mode.
type CheckoutParams struct {
	Order             Order  // Its Metadata is subscription_data.metadata.
	Email             string // Excludes Order.Customer.
	ClientReferenceID string
	Metadata          Metadata
	SuccessURL        string
	CancelURL         string
	ExpiresAt         time.Time // 30 minutes to 24 hours ahead; the latter if zero.
}

// Checkout is a Checkout session.
type Checkout struct {
	CheckoutParams
	ID           string
	Status       CheckoutStatus
	Paid         bool
	Customer     string // Set on completion, unless the order named one.
	Subscription string // Set on completion.
	Invoice      string // Set on completion.
	Amount       int64
	Created      time.Time
	Form         url.Values // All that was sent, for a session made through the API.

	declined string // The incomplete subscription that a declined card left.
}

// OpenCheckout creates a session, as POST /v1/checkout/sessions does.
func (a *Account) OpenCheckout(params CheckoutParams) (Checkout, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	c, err := a.openCheckout(params)
	if err != nil {
		return Checkout{}, err
	}
	return *c, nil
}

// Checkout returns the session with that id, or the zero value.
func (a *Account) Checkout(id string) Checkout {
	c, _ := step(a, &a.checkouts, id, func(c *Checkout) error {
		a.expireIfDue(c)
		return nil
	})
	return c
}

// Checkouts returns every session, oldest first.
func (a *Account) Checkouts() []Checkout {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, c := range a.checkouts.rows {
		a.expireIfDue(c)
	}
	return values(a.checkouts.rows)
}

// PayCheckout pays by card. Without a trial, the subscription is created incomplete and turns active in the same second.
func (a *Account) PayCheckout(id string) (Checkout, error) {
	return a.submit(id, Incomplete, func(c *Checkout, invoice *Invoice) {
		a.pay(invoice)
		a.complete(c, invoice)
	})
}

// DeclineCheckout tries a card that is declined. That leaves an incomplete subscription, and the session open.
// If no money is due, the session completes.
func (a *Account) DeclineCheckout(id string) (Checkout, error) {
	return a.submit(id, Incomplete, func(c *Checkout, invoice *Invoice) {
		a.fail(invoice)
		if invoice.Status == InvoicePaid {
			a.complete(c, invoice)
		} else {
			c.declined = invoice.Subscription
		}
	})
}

// DebitCheckout pays by bank debit: the session completes unpaid, and the subscription is active
// before any money has moved. [Account.SettleDebit] decides the payment.
func (a *Account) DebitCheckout(id string) (Checkout, error) {
	return a.submit(id, Active, func(c *Checkout, invoice *Invoice) {
		a.finalize(invoice)
		if invoice.AmountDue == 0 {
			a.pay(invoice)
		} else {
			a.attempt(invoice, ChargePending)
			a.catchUp(invoice)
		}
		a.complete(c, invoice)
	})
}

// SettleDebit ends a session's pending bank debit. A failure voids the invoice and leaves the subscription active.
func (a *Account) SettleDebit(id string, succeeds bool) (Checkout, error) {
	return step(a, &a.checkouts, id, func(c *Checkout) error {
		invoice := a.invoices.get(c.Invoice)
		switch {
		case invoice == nil || invoice.Status != InvoiceOpen:
			return refuse("The Checkout Session %s has no pending payment.", id)
		case succeeds:
			a.pay(invoice)
			c.Paid = true
			a.emit("checkout.session.async_payment_succeeded", *c)
		default:
			a.fail(invoice)
			a.writeOff(invoice, InvoiceVoid)
			a.emit("checkout.session.async_payment_failed", *c)
		}
		return nil
	})
}

// ExpireCheckout closes an open session.
func (a *Account) ExpireCheckout(id string) (Checkout, error) {
	return step(a, &a.checkouts, id, a.expireOpen)
}

func (a *Account) openCheckout(params CheckoutParams) (*Checkout, error) {
	now := a.now()
	if params.ExpiresAt.IsZero() {
		params.ExpiresAt = now.Add(day)
	}
	if life := params.ExpiresAt.Sub(now); life < 30*time.Minute || life > day {
		return nil, refuse("The `expires_at` timestamp must be between 30 minutes and 24 hours from Checkout Session creation.").about("expires_at")
	}
	if params.Order.Customer != "" {
		if params.Email != "" {
			return nil, refuse("You may only specify one of these parameters: customer, customer_email.").about("customer")
		}
		if _, err := a.existingCustomer(params.Order.Customer); err != nil {
			return nil, err
		}
	}
	items, err := a.itemsOf(params.Order)
	if err != nil {
		return nil, err
	}

	params.Metadata, params.Order.Metadata = maps.Clone(params.Metadata), maps.Clone(params.Order.Metadata)
	c := &Checkout{
		CheckoutParams: params, ID: a.newID("cs_" + a.mode()), Status: CheckoutOpen, Customer: params.Order.Customer, Created: now,
	}
	if params.Order.TrialDays == 0 {
		for _, item := range items {
			c.Amount += item.Price.Amount * item.Quantity
		}
	}
	return a.checkouts.add(c.ID, c), nil
}

// submit is the buyer pressing the button. A second try reuses what a declined card left.
func (a *Account) submit(id string, born Status, collect func(*Checkout, *Invoice)) (Checkout, error) {
	return step(a, &a.checkouts, id, func(c *Checkout) error {
		if a.expireIfDue(c); c.Status != CheckoutOpen {
			return refuse("The Checkout Session %s is %s.", id, c.Status)
		}
		if s := a.subscriptions.get(c.declined); s != nil && s.Status == Incomplete {
			collect(c, a.invoices.get(s.LatestInvoice))
			return nil
		}
		order := c.Order
		if order.Customer == "" {
			order.Customer = a.addCustomer(Customer{Email: c.Email}).ID
		}
		_, invoice, err := a.start(order, born)
		if err == nil {
			collect(c, invoice)
		}
		return err
	})
}

func (a *Account) complete(c *Checkout, invoice *Invoice) {
	c.Status, c.Paid = CheckoutComplete, invoice.Status == InvoicePaid
	c.Customer, c.Subscription, c.Invoice = invoice.Customer, invoice.Subscription, invoice.ID
	a.emit("checkout.session.completed", *c)
}

func (a *Account) expireOpen(c *Checkout) error {
	if a.expireIfDue(c); c.Status != CheckoutOpen {
		// The same words for a completed session and an expired one, so a caller has to fetch it.
		return refuse(`Only Checkout Sessions with a status in ["open"] can be expired.`)
	}
	a.expire(c)
	return nil
}

func (a *Account) expireIfDue(c *Checkout) {
	if c.Status == CheckoutOpen && !a.now().Before(c.ExpiresAt) {
		a.expire(c)
	}
}

func (a *Account) expire(c *Checkout) {
	c.Status = CheckoutExpired
	if s := a.subscriptions.get(c.declined); s != nil && s.Status == Incomplete {
		a.end(s, a.now())
	}
	a.emit("checkout.session.expired", *c)
}
