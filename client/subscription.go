package client

import "context"

// A Cancellation says which subscription ends, and when. Its zero value ends the current one with its period.
type Cancellation struct {
	// At is "period_end" or "now".
	At             string `json:"at,omitempty"`
	SubscriptionID string `json:"subscription_id,omitempty"`
}

// Cancel cancels a user's subscription, with no refund, and returns their entitlement.
func (c *Client) Cancel(ctx context.Context, user string, cancellation Cancellation) (Entitlement, error) {
	return call[Entitlement](ctx, c, request{route: "POST /v1/users/{id}/subscription/cancel", ids: []string{user}, body: cancellation, callsStripe: true})
}

// Resume undoes a scheduled cancellation, and returns the user's entitlement. An empty subscription is the current one.
func (c *Client) Resume(ctx context.Context, user, subscription string) (Entitlement, error) {
	return call[Entitlement](ctx, c, request{
		route: "POST /v1/users/{id}/subscription/resume", ids: []string{user}, body: Cancellation{SubscriptionID: subscription}, callsStripe: true,
	})
}

// An Item says how a subscription is to bill a plan or an add-on. What is left out stays as it is.
type Item struct {
	// Quantity 0 removes an add-on.
	Quantity *int64 `json:"quantity,omitempty"`
	// Price is a price's id or lookup key.
	Price          string `json:"price,omitempty"`
	SubscriptionID string `json:"subscription_id,omitempty"`
}

const itemRoute = "PUT /v1/users/{id}/subscription/items/{name}"

// PutItem changes the plan or its seats, or adds or removes an add-on, and returns the user's entitlement.
// The difference is charged at once. If that fails, the error's code is "payment_pending" or "payment_declined".
func (c *Client) PutItem(ctx context.Context, user, planOrAddOn string, item Item) (Entitlement, error) {
	return call[Entitlement](ctx, c, request{route: itemRoute, ids: []string{user, planOrAddOn}, body: item, callsStripe: true})
}

// A Preview is what a change would cost.
type Preview struct {
	// Total is negative for a credit.
	Total int64 `json:"total"`
	// AmountDue would be charged now, after the customer's balance.
	AmountDue     int64  `json:"amount_due"`
	Currency      string `json:"currency"`
	DropsSchedule bool   `json:"drops_schedule"`
}

// PreviewItem returns what PutItem would cost, and changes nothing.
func (c *Client) PreviewItem(ctx context.Context, user, planOrAddOn string, item Item) (Preview, error) {
	return call[Preview](ctx, c, request{route: itemRoute, ids: []string{user, planOrAddOn}, callsStripe: true, body: struct {
		Item
		Preview bool `json:"preview"`
	}{item, true}})
}
