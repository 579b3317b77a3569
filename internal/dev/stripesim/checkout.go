package stripesim

import (
	"maps"
	"net/url"
	"slices"
	"time"
)

// CheckoutStatus is a Checkout session's status.
type CheckoutStatus string

const (
	CheckoutOpen     CheckoutStatus = "open"
	CheckoutComplete CheckoutStatus = "complete"
	CheckoutExpired  CheckoutStatus = "expired"
)

// CheckoutParams describes a Checkout session. It is in payment mode if the order's price is [OneTime].
type CheckoutParams struct {
	Order             Order  // Its Metadata is subscription_data.metadata, or payment_intent_data.metadata.
	Email             string // Excludes Order.Customer.
	ClientReferenceID string
	Metadata          Metadata
	SuccessURL        string
	CancelURL         string
	ExpiresAt         time.Time // 30 minutes to 24 hours ahead; the latter if zero.
	CreateCustomer    bool      // In payment mode, a buyer stays a guest without this.
	PaymentLink       string    // The id of the Payment Link that the buyer opened, if that made the session.
	OptionalItems     []OptionalItem
}

// OptionalItem is something that the buyer may add to the order.
type OptionalItem struct {
	Price    string `json:"price"`
	Quantity int64  `json:"quantity"`
}

// Checkout is a Checkout session.
type Checkout struct {
	CheckoutParams
	ID            string
	Status        CheckoutStatus
	Paid          bool
	Customer      string // Set on completion, unless the order named one.
	Subscription  string // Set on completion, in subscription mode.
	Invoice       string // Set on completion, in subscription mode.
	PaymentIntent string // Set on the first try to pay, in payment mode. A free purchase has none.
	Items         []Item
	Amount        int64
	Created       time.Time
	Form          url.Values // All that was sent, for a session made through the API.

	Declined string // The incomplete subscription that a declined card left.
}

// Mode is "payment" for a one-time purchase, and otherwise "subscription".
func (c Checkout) Mode() string {
	if c.Items[0].Price.Interval == OneTime {
		return "payment"
	}
	return "subscription"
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

// AddOptionalItem is the buyer adding one of a session's optional items.
func (a *Account) AddOptionalItem(id, price string) (Checkout, error) {
	return a.reorder(id, func(c Checkout, order *Order) error {
		i := slices.IndexFunc(c.OptionalItems, func(item OptionalItem) bool { return item.Price == price })
		if i < 0 || slices.Contains(order.AddOns, price) {
			return refuse("The Checkout Session %s does not offer %s.", id, price)
		}
		order.AddOns = append(slices.Clone(order.AddOns), price)
		order.Quantities = map[string]int64{price: c.OptionalItems[i].Quantity}
		maps.Copy(order.Quantities, c.Order.Quantities)
		return nil
	})
}

// LocalizeCheckout is a buyer abroad opening a session. They are billed in their own currency if every price has
// an amount in it. Otherwise Adaptive Pricing converts at the given rate.
func (a *Account) LocalizeCheckout(id string, local Presentment) (Checkout, error) {
	return a.reorder(id, func(c Checkout, order *Order) error {
		if slices.ContainsFunc(c.Items, func(item Item) bool { return item.Price.checkCurrency(local.Currency) != nil }) {
			order.Presentment = local
		} else {
			order.Currency = local.Currency
		}
		return nil
	})
}

func (a *Account) reorder(id string, edit func(Checkout, *Order) error) (Checkout, error) {
	return step(a, &a.checkouts, id, func(c *Checkout) error {
		if err := a.checkOpen(c); err != nil {
			return err
		}
		order := c.Order
		if err := edit(*c, &order); err != nil {
			return err
		}
		return a.priceCheckout(c, order)
	})
}

func (a *Account) checkOpen(c *Checkout) error {
	a.expireIfDue(c)
	if c.Status != CheckoutOpen {
		return refuse("The Checkout Session %s is %s.", c.ID, c.Status)
	}
	return nil
}

// PayCheckout pays by card. Without a trial, the subscription is created incomplete and turns active in the same second.
func (a *Account) PayCheckout(id string) (Checkout, error) {
	return a.submit(id, ChargeSucceeded)
}

// DeclineCheckout tries a card that is declined. That leaves the session open, and in subscription mode
// an incomplete subscription. If no money is due, the session completes.
func (a *Account) DeclineCheckout(id string) (Checkout, error) {
	return a.submit(id, ChargeFailed)
}

// DebitCheckout pays by bank debit: the session completes unpaid, and a subscription is active
// before any money has moved. [Account.SettleDebit] decides the payment.
func (a *Account) DebitCheckout(id string) (Checkout, error) {
	return a.submit(id, ChargePending)
}

// SettleDebit ends a session's pending bank debit. A failure voids a subscription's invoice and leaves it active.
func (a *Account) SettleDebit(id string, succeeds bool) (Checkout, error) {
	return step(a, &a.checkouts, id, func(c *Checkout) error {
		invoice, payment := a.invoices.get(c.Invoice), a.payments.get(c.PaymentIntent)
		if invoice != nil {
			payment = a.payments.get(invoice.PaymentIntent)
		}
		switch {
		case payment == nil || payment.Status != "processing":
			return refuse("The Checkout Session %s has no pending payment.", id)
		case invoice == nil && succeeds:
			a.collect(payment, ChargeSucceeded)
		case invoice == nil:
			a.collect(payment, ChargeFailed)
		case succeeds:
			a.pay(invoice)
		default:
			a.fail(invoice)
			a.writeOff(invoice, InvoiceVoid)
		}
		if c.Paid = succeeds; succeeds {
			a.emit("checkout.session.async_payment_succeeded", *c)
		} else {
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

	params.Metadata, params.Order.Metadata = maps.Clone(params.Metadata), maps.Clone(params.Order.Metadata)
	c := &Checkout{
		CheckoutParams: params, ID: a.newID("cs_" + a.mode()), Status: CheckoutOpen, Customer: params.Order.Customer,
		Created: now,
	}
	if err := a.priceCheckout(c, params.Order); err != nil {
		return nil, err
	}
	return a.checkouts.add(c.ID, c), nil
}

// priceCheckout puts an order in a session.
func (a *Account) priceCheckout(c *Checkout, order Order) error {
	s, lines, err := a.prepare(order)
	if err != nil {
		return err
	}
	c.Order = order
	c.Items = s.Items
	c.Amount = s.compose(lines, a.now()).Total
	return nil
}

// submit is the buyer pressing the button. The outcome is that of the charge, if any money is due.
func (a *Account) submit(id string, outcome ChargeStatus) (Checkout, error) {
	return step(a, &a.checkouts, id, func(c *Checkout) error {
		if err := a.checkOpen(c); err != nil {
			return err
		}
		if c.Mode() == "payment" {
			a.submitPurchase(c, outcome)
			return nil
		}
		return a.submitSubscription(c, outcome)
	})
}

func (a *Account) submitPurchase(c *Checkout, outcome ChargeStatus) {
	if c.Customer == "" && c.CreateCustomer {
		c.Customer = a.addCustomer(Customer{Email: c.Email}).ID
	}
	if c.Amount == 0 {
		a.complete(c, true)
		return
	}
	if c.PaymentIntent == "" {
		c.PaymentIntent = a.addPayment(Payment{
			Customer: c.Customer, Amount: c.Amount, Currency: c.Order.Currency, Presentment: c.Order.Presentment, Metadata: c.Order.Metadata,
		}).ID
	}
	if a.collect(a.payments.get(c.PaymentIntent), outcome); outcome != ChargeFailed {
		a.complete(c, outcome == ChargeSucceeded)
	}
}

// submitSubscription reuses the incomplete subscription that a declined card left.
func (a *Account) submitSubscription(c *Checkout, outcome ChargeStatus) error {
	s := a.subscriptions.get(c.Declined)
	if s == nil || s.Status != Incomplete {
		order, born := c.Order, Incomplete
		if order.Customer == "" {
			order.Customer = a.addCustomer(Customer{Email: c.Email}).ID
		}
		if outcome == ChargePending {
			born = Active
		}
		var err error
		if s, err = a.start(order, born); err != nil {
			return err
		}
	}
	invoice := a.invoices.get(s.LatestInvoice)
	if invoice != nil {
		a.finalize(invoice)
	}
	switch {
	case invoice == nil:
	case outcome == ChargeSucceeded || invoice.AmountDue == 0:
		a.pay(invoice)
	case outcome == ChargePending:
		a.attempt(invoice, ChargePending)
		a.setStatus(s, Active)
	default:
		a.fail(invoice)
		c.Declined = s.ID
		return nil
	}
	c.Customer = s.Customer
	c.Subscription = s.ID
	c.Invoice = s.LatestInvoice
	a.complete(c, invoice == nil || invoice.Status == InvoicePaid)
	return nil
}

func (a *Account) complete(c *Checkout, paid bool) {
	c.Status, c.Paid = CheckoutComplete, paid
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
	if s := a.subscriptions.get(c.Declined); s != nil && s.Status == Incomplete {
		a.end(s, a.now(), CancellationRequested)
	}
	a.emit("checkout.session.expired", *c)
}
