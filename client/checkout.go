package client

import (
	"context"
	"encoding/json"
	"time"
)

// A Catalog is what a pricing page shows.
type Catalog struct {
	DefaultPlan string `json:"default_plan"`
	Plans       []Plan `json:"plans"`
	AddOns      []Plan `json:"add_ons"`
}

// A Plan is a plan or an add-on from the plans file, with its prices that are on sale.
type Plan struct {
	Name     string             `json:"name"`
	Title    string             `json:"title"`
	Features []string           `json:"features"`
	Limits   map[string]float64 `json:"limits"`
	PerUnit  map[string]float64 `json:"per_unit"`
	// OneTime is nil unless it is sold as a one-time purchase.
	OneTime   *Term `json:"one_time"`
	TrialDays int   `json:"trial_days"`
	// Plans are those that an add-on is sold with. If there are none, any will do.
	Plans  []string `json:"plans"`
	Prices []Price  `json:"prices"`
}

// A Term is how long a one-time purchase lasts.
type Term struct {
	// Seconds is nil for one that never ends.
	Seconds *int64 `json:"seconds"`
}

// A Price is one of Stripe's.
type Price struct {
	ID            string `json:"id"`
	LookupKey     string `json:"lookup_key"`
	Product       string `json:"product"`
	Currency      string `json:"currency"`
	UnitAmount    *int64 `json:"unit_amount"`
	Interval      string `json:"interval"`
	IntervalCount int64  `json:"interval_count"`
	Metered       bool   `json:"metered"`
	OneTime       bool   `json:"one_time"`
	// UnitAmounts holds UnitAmount in each currency that the price has.
	UnitAmounts map[string]*int64 `json:"unit_amounts"`
}

// Plans returns the plans in the order of the plans file.
func (c *Client) Plans(ctx context.Context) (Catalog, error) {
	return c.PlansIn(ctx, "")
}

// PlansIn is Plans with each price in a currency, such as "eur", if it has that one.
func (c *Client) PlansIn(ctx context.Context, currency string) (Catalog, error) {
	return call[Catalog](ctx, c, request{route: "GET /v1/plans", query: map[string]string{"currency": currency}, callsStripe: true})
}

// An Order is what a user wants to buy. It needs UserID, SuccessURL, and Plan or Price.
type Order struct {
	UserID     string `json:"user_id"`
	Plan       string `json:"plan,omitempty"`
	Price      string `json:"price,omitempty"`
	SuccessURL string `json:"success_url"`
	CancelURL  string `json:"cancel_url,omitempty"`
	Email      string `json:"email,omitempty"`
	// Quantity is 1 if it is zero.
	Quantity int64 `json:"quantity,omitempty"`
	// TrialDays is the plan's own if it is nil.
	TrialDays *int `json:"trial_days,omitempty"`
	// StripeParams is a JSON object of further parameters for the session, such as {"locale": "de"}.
	StripeParams json.RawMessage `json:"stripe_params,omitempty"`
	// AllowHidden lets Price name a hidden price.
	AllowHidden bool `json:"allow_hidden,omitempty"`
	// Replace expires a different purchase that is open.
	Replace bool `json:"replace,omitempty"`
}

// A Checkout says where to send a buyer.
type Checkout struct {
	// Kind is "checkout", or "portal" for a user who already pays.
	Kind      string    `json:"kind"`
	URL       string    `json:"url"`
	SessionID string    `json:"session_id"`
	ExpiresAt time.Time `json:"expires_at"`
	// TrialDropped says that a trial was asked for, and that the Checkout has none.
	TrialDropped bool `json:"trial_dropped"`
}

// Checkout returns where to send a buyer. The same order again gets the same URL.
func (c *Client) Checkout(ctx context.Context, order Order) (Checkout, error) {
	return call[Checkout](ctx, c, request{route: "POST /v1/checkout", body: order, callsStripe: true})
}

// SyncCheckout applies a Checkout session now, for the success page, and returns the buyer's entitlement.
func (c *Client) SyncCheckout(ctx context.Context, session string) (Entitlement, error) {
	return call[Entitlement](ctx, c, request{route: "POST /v1/checkout/{session_id}/sync", ids: []string{session}, callsStripe: true})
}

// Portal returns the URL of Stripe's Billing Portal for a user. The return URL may be empty.
func (c *Client) Portal(ctx context.Context, user, returnURL string) (string, error) {
	answer, err := call[struct {
		URL string `json:"url"`
	}](ctx, c, request{route: "POST /v1/portal", callsStripe: true, body: struct {
		UserID    string `json:"user_id"`
		ReturnURL string `json:"return_url,omitempty"`
	}{user, returnURL}})
	return answer.URL, err
}

// A Payer is what to tell Stripe about a user. A nil field stays as it is, and an empty one is cleared.
type Payer struct {
	Email *string `json:"email,omitempty"`
	Name  *string `json:"name,omitempty"`
	// Replace expires an open Checkout that would make a customer of its own.
	Replace bool `json:"replace,omitempty"`
}

// A Customer is a user's Stripe customer.
type Customer struct {
	ID    string `json:"customer_id"`
	Email string `json:"email"`
	Name  string `json:"name"`
}

// PutCustomer sets the name and email of a user's Stripe customer. If they have none, it makes one.
func (c *Client) PutCustomer(ctx context.Context, user string, payer Payer) (Customer, error) {
	return call[Customer](ctx, c, request{route: "PUT /v1/users/{id}/customer", ids: []string{user}, body: payer, callsStripe: true})
}
