package stripeapi

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"github.com/pawl/pawl/schema"
)

const schedulesPath = "/v1/subscription_schedules/"

// UpdateSubscription sends the parameters exactly as given. It drops the answer, because one that Stripe
// replays for an idempotency key shows the subscription as it was then. An empty key makes a new one.
func (c *Client) UpdateSubscription(ctx context.Context, id, idempotencyKey string, params url.Values) error {
	_, err := c.post(ctx, "update_subscription", Subscription.path(id), idempotencyKey, params)
	return err
}

// CancelWithCredit ends a subscription now, and credits its unused time to the customer's balance.
func (c *Client) CancelWithCredit(ctx context.Context, id string) error {
	params := url.Values{"prorate": {"true"}, "invoice_now": {"true"}}
	_, err := c.do(ctx, request{operation: "cancel_subscription", method: http.MethodDelete, path: Subscription.path(id), params: params})
	return err
}

// A Preview is an invoice that Stripe would make.
type Preview struct {
	Created   schema.Time `json:"created"`
	Currency  string      `json:"currency"`
	Total     int64       `json:"total"`
	AmountDue int64       `json:"amount_due"`
}

// PreviewInvoice returns the next invoice that a change would bring, and changes nothing.
func (c *Client) PreviewInvoice(ctx context.Context, params url.Values) (Preview, error) {
	invoice, err := c.post(ctx, "preview_invoice", paths[Invoice]+"/create_preview", "", params)
	if err != nil {
		return Preview{}, err
	}
	return Read[Preview](invoice)
}

// ReleaseSchedule takes a schedule off its subscription, which drops the phases still to come.
func (c *Client) ReleaseSchedule(ctx context.Context, id string, keepCancellation bool) error {
	params := url.Values{"preserve_cancel_date": {strconv.FormatBool(keepCancellation)}}
	_, err := c.post(ctx, "update_schedule", schedulesPath+url.PathEscape(id)+"/release", "", params)
	return err
}

// ContinueAfterSchedule lets a subscription go on after its schedule's last phase, and returns the schedule.
func (c *Client) ContinueAfterSchedule(ctx context.Context, id string) (schema.Fetched, error) {
	return c.post(ctx, "update_schedule", schedulesPath+url.PathEscape(id), "", url.Values{"end_behavior": {"release"}})
}
