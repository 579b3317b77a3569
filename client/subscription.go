package client

import (
	"context"
	"time"
)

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

// Resume undoes a scheduled cancellation or a pause, and returns the user's entitlement. An empty subscription is the current one.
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
	Price string `json:"price,omitempty"`
	// AllowHidden lets Price name one of the plan's hidden prices.
	AllowHidden bool `json:"allow_hidden,omitempty"`
	// Bill is "now", "next_invoice" or "none".
	Bill string `json:"bill,omitempty"`
	// At is "now" or "period_end".
	At string `json:"at,omitempty"`
	// ProrationDate is that of a Preview, whose amount the invoice then has.
	ProrationDate  *time.Time `json:"proration_date,omitempty"`
	SubscriptionID string     `json:"subscription_id,omitempty"`
}

const itemRoute = "PUT /v1/users/{id}/subscription/items/{name}"

// PutItem changes the plan or its seats, or adds or removes an add-on, and returns the user's entitlement.
// By default the difference is charged at once. If that fails, the error's code is "payment_pending" or "payment_declined".
func (c *Client) PutItem(ctx context.Context, user, planOrAddOn string, item Item) (Entitlement, error) {
	return call[Entitlement](ctx, c, request{route: itemRoute, ids: []string{user, planOrAddOn}, body: item, callsStripe: true})
}

// A Preview is what a change would cost.
type Preview struct {
	// Total is negative for a credit.
	Total int64 `json:"total"`
	// AmountDue would be charged now, after the customer's balance.
	AmountDue     int64      `json:"amount_due"`
	Currency      string     `json:"currency"`
	ProrationDate *time.Time `json:"proration_date"`
	// EffectiveAt is set for a change at the period's end.
	EffectiveAt   *time.Time `json:"effective_at"`
	DropsSchedule bool       `json:"drops_schedule"`
	// Resumes says that the change would undo the subscription's cancellation.
	Resumes bool `json:"resumes"`
}

// PreviewItem returns what PutItem would cost, and changes nothing.
func (c *Client) PreviewItem(ctx context.Context, user, planOrAddOn string, item Item) (Preview, error) {
	return call[Preview](ctx, c, request{route: itemRoute, ids: []string{user, planOrAddOn}, callsStripe: true, body: struct {
		Item
		Preview bool `json:"preview"`
	}{item, true}})
}

const endTrialRoute = "POST /v1/users/{id}/subscription/end-trial"

type trialEnd struct {
	Preview        bool   `json:"preview,omitempty"`
	SubscriptionID string `json:"subscription_id,omitempty"`
}

// EndTrial charges for the first period now, and returns the user's entitlement. If the payment fails, the trial goes on.
// An empty subscription is the current one.
func (c *Client) EndTrial(ctx context.Context, user, subscription string) (Entitlement, error) {
	return call[Entitlement](ctx, c, request{route: endTrialRoute, ids: []string{user}, body: trialEnd{false, subscription}, callsStripe: true})
}

// PreviewEndTrial returns what EndTrial would cost, and changes nothing.
func (c *Client) PreviewEndTrial(ctx context.Context, user, subscription string) (Preview, error) {
	return call[Preview](ctx, c, request{route: endTrialRoute, ids: []string{user}, body: trialEnd{true, subscription}, callsStripe: true})
}

// A Discount has either a coupon's id, or a promotion code as the customer types it.
type Discount struct {
	Coupon         string `json:"coupon,omitempty"`
	PromotionCode  string `json:"promotion_code,omitempty"`
	SubscriptionID string `json:"subscription_id,omitempty"`
}

// PutDiscount replaces a subscription's discounts, and returns the user's entitlement.
func (c *Client) PutDiscount(ctx context.Context, user string, discount Discount) (Entitlement, error) {
	return call[Entitlement](ctx, c, request{route: "PUT /v1/users/{id}/subscription/discount", ids: []string{user}, body: discount, callsStripe: true})
}

// DeleteDiscount takes a subscription's discounts away, and returns the user's entitlement. An empty subscription is the current one.
func (c *Client) DeleteDiscount(ctx context.Context, user, subscription string) (Entitlement, error) {
	return call[Entitlement](ctx, c, request{
		route: "DELETE /v1/users/{id}/subscription/discount", ids: []string{user}, query: map[string]string{"subscription_id": subscription}, callsStripe: true,
	})
}
