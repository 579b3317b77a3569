package client

import (
	"context"
	"time"
)

// A Subscription is one of Stripe's, with its deadline.
type Subscription struct {
	ID              string     `json:"id"`
	UserID          string     `json:"user_id"`
	CustomerID      string     `json:"customer_id"`
	Status          string     `json:"status"`
	Plan            string     `json:"plan"`
	AccessUntil     *time.Time `json:"access_until"`
	Reason          string     `json:"reason"`
	CancelAt        *time.Time `json:"cancel_at"`
	Protected       bool       `json:"protected"`
	ProtectedUntil  *time.Time `json:"protected_until"`
	RevokedAt       *time.Time `json:"revoked_at"`
	PauseCollection string     `json:"pause_collection"`
}

// Subscription returns a subscription by its id in Stripe.
func (c *Client) Subscription(ctx context.Context, id string) (Subscription, error) {
	return call[Subscription](ctx, c, request{route: "GET /v1/subscriptions/{id}", ids: []string{id}})
}

// A Protection promises a period that no renewal shortens.
type Protection struct {
	// StartedAt is nil while the period has not begun.
	StartedAt *time.Time `json:"started_at"`
	// Days is 90 if it is zero.
	Days int `json:"days,omitempty"`
}

// Protect gives a subscription a protection, in place of any earlier one.
func (c *Client) Protect(ctx context.Context, subscription string, protection Protection) (Subscription, error) {
	return call[Subscription](ctx, c, request{route: "PUT /v1/subscriptions/{id}/protection", ids: []string{subscription}, body: protection})
}

// Unprotect lifts a subscription's protection.
func (c *Client) Unprotect(ctx context.Context, subscription string) error {
	return send(ctx, c, request{route: "DELETE /v1/subscriptions/{id}/protection", ids: []string{subscription}})
}

// LinkCustomer says which user a Stripe customer is, whatever the events say.
func (c *Client) LinkCustomer(ctx context.Context, customer, user string) error {
	return send(ctx, c, request{route: "PUT /v1/customers/{id}/owner", ids: []string{customer}, body: map[string]string{"user_id": user}})
}
