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

	params.Metadata = maps.Clone(params.Metadata)
	params.Order.Metadata = maps.Clone(params.Order.Metadata)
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

// checkNotCheckouts refuses to pay the invoice that a declined card left, except through its session.
func (a *Account) checkNotCheckouts(invoice *Invoice) error {
	holdsIt := func(c *Checkout) bool { return c.Declined == invoice.Subscription && c.Status == CheckoutOpen }
	if slices.ContainsFunc(a.checkouts.rows, holdsIt) && !a.has(CheckoutInvoicesArePayable) {
		return refuse("The invoice %s can be paid only through its Checkout Session.", invoice.ID)
	}
	return nil
}

func (a *Account) expireOpen(c *Checkout) error {
	a.expireIfDue(c)
	if c.Status != CheckoutOpen {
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
