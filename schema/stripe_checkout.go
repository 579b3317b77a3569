package schema

import (
	"cmp"
	"errors"
)

// A CheckoutState says how far a Checkout session has come.
type CheckoutState string

// The states.
const (
	CheckoutOpen    CheckoutState = "open"
	CheckoutExpired CheckoutState = "expired"
	// CheckoutPending is complete, with the money still on its way.
	CheckoutPending CheckoutState = "pending"
	CheckoutFailed  CheckoutState = "failed"
	// CheckoutPaid is complete, and paid or in need of no payment.
	CheckoutPaid CheckoutState = "paid"
)

// A Checkout is a Checkout session in subscription mode.
type Checkout struct {
	ID           string
	Subscription string
	Customer     string
	State        CheckoutState
	// Metadata includes the session's ClientReferenceID.
	Metadata Metadata
	Contact  Contact
	// PaymentLink says that a Payment Link opened the session.
	PaymentLink bool
}

// A Purchase is a Checkout session in payment mode whose metadata names a plan, or that a Payment Link opened.
type Purchase struct {
	Checkout
	Created Time
	// PaymentIntent is empty if nothing was due.
	PaymentIntent string
	Amount        int64
	Currency      string
	// Items are in no event. Only a fetch that asks for them has them.
	Items []Item
}

// A Customer is a Stripe customer.
type Customer struct {
	ID       string
	Deleted  bool
	Metadata Metadata
	Contact  Contact
	// Balance is added to their next invoice in Currency. A negative one is a credit.
	Balance  int64
	Currency string
	// Discounted reports a discount on the customer themself.
	Discounted bool
}

type wireCheckout struct {
	ID                ref             `json:"id"`
	Mode              string          `json:"mode"`
	Status            string          `json:"status"`
	PaymentStatus     string          `json:"payment_status"`
	Subscription      ref             `json:"subscription"`
	Customer          ref             `json:"customer"`
	ClientReferenceID string          `json:"client_reference_id"`
	Metadata          wireMetadata    `json:"metadata"`
	Created           Time            `json:"created"`
	PaymentIntent     ref             `json:"payment_intent"`
	PaymentLink       present         `json:"payment_link"`
	LineItems         list[wireItem]  `json:"line_items"`
	AmountTotal       int64           `json:"amount_total"`
	Currency          shownText       `json:"currency"`
	Details           customerDetails `json:"customer_details"`
	Email             shownText       `json:"customer_email"`
}

// decodeCheckout returns a session as one of the two kinds, or as neither.
func decodeCheckout(raw []byte, eventType string) (*Checkout, *Purchase, error) {
	var w wireCheckout
	if err := unmarshal(raw, &w); err != nil {
		return nil, nil, err
	}
	mayNamePlan := w.Metadata["plan"] != "" || bool(w.PaymentLink)
	purchase := w.Mode == "payment" && mayNamePlan
	if w.Mode != "subscription" && !purchase {
		return nil, nil, nil
	}
	if w.ID == "" {
		return nil, nil, errors.New("id is missing")
	}
	checkout := w.narrow(eventType)
	if purchase {
		return nil, &Purchase{
			Checkout:      *checkout,
			Created:       w.Created,
			PaymentIntent: string(w.PaymentIntent),
			Amount:        w.AmountTotal,
			Currency:      string(w.Currency),
			Items:         orderedItems(w.LineItems.Data),
		}, nil
	}
	if checkout.State == CheckoutPaid && checkout.Subscription == "" {
		return nil, nil, errors.New("it is paid but subscription is missing")
	}
	return checkout, nil, nil
}

func (w wireCheckout) narrow(eventType string) *Checkout {
	checkout := &Checkout{
		ID:           string(w.ID),
		Subscription: string(w.Subscription),
		Customer:     string(w.Customer),
		State:        w.state(eventType),
		Metadata:     Metadata(w.Metadata),
		Contact:      wireContact{cmp.Or(w.Details.Email, w.Email), w.Details.Name}.narrow(),
		PaymentLink:  bool(w.PaymentLink),
	}
	if CheckID(w.ClientReferenceID) == nil {
		if checkout.Metadata == nil {
			checkout.Metadata = Metadata{}
		}
		checkout.Metadata[ClientReferenceID] = w.ClientReferenceID
	}
	return checkout
}

func (w wireCheckout) state(eventType string) CheckoutState {
	switch {
	case eventType == "checkout.session.async_payment_failed":
		return CheckoutFailed
	case eventType == "checkout.session.async_payment_succeeded":
		return CheckoutPaid
	case eventType == "checkout.session.expired", w.Status == "expired":
		return CheckoutExpired
	case eventType == "checkout.session.fetched" && w.Status != "complete":
		return CheckoutOpen
	case w.PaymentStatus == "paid", w.PaymentStatus == "no_payment_required":
		return CheckoutPaid
	}
	return CheckoutPending
}

func decodeCustomer(raw []byte, eventType string) (*Customer, error) {
	var w struct {
		ID       ref          `json:"id"`
		Deleted  bool         `json:"deleted"`
		Metadata wireMetadata `json:"metadata"`
		Email    shownText    `json:"email"`
		Name     shownText    `json:"name"`
		Balance  shownNumber  `json:"balance"`
		Currency shownText    `json:"currency"`
		Discount present      `json:"discount"`
	}
	if err := unmarshal(raw, &w); err != nil {
		return nil, err
	}
	if w.ID == "" {
		return nil, errors.New("id is missing")
	}
	return &Customer{
		ID:         string(w.ID),
		Deleted:    w.Deleted || eventType == "customer.deleted",
		Metadata:   Metadata(w.Metadata),
		Contact:    wireContact{w.Email, w.Name}.narrow(),
		Balance:    w.Balance.value,
		Currency:   string(w.Currency),
		Discounted: bool(w.Discount),
	}, nil
}
