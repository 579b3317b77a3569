package stripeapi

import (
	"context"
	"errors"
	"net/url"
	"strconv"

	"github.com/pawl/pawl/schema"
)

// UpdateSubscription sends the parameters exactly as given. It drops the answer, because one that Stripe
// replays for an idempotency key shows the subscription as it was then. An empty key makes a new one.
func (c *Client) UpdateSubscription(ctx context.Context, id, idempotencyKey string, params url.Values) error {
	_, err := c.post(ctx, "update_subscription", Subscription.path(id), idempotencyKey, params)
	return err
}

// ResumeSubscription makes the invoice for a paused subscription's new period. It stays paused until that is paid.
func (c *Client) ResumeSubscription(ctx context.Context, id, idempotencyKey string) error {
	params := url.Values{"billing_cycle_anchor": {"now"}}
	_, err := c.post(ctx, "update_subscription", Subscription.path(id)+"/resume", idempotencyKey, params)
	return err
}

// PreviewInvoice returns the next invoice that a change would bring, and changes nothing. If none is to come, its JSON is nil.
func (c *Client) PreviewInvoice(ctx context.Context, params url.Values) (schema.Fetched, error) {
	invoice, err := c.post(ctx, "preview_invoice", paths[Invoice]+"/create_preview", "", params)
	if failure, ok := errors.AsType[*Error](err); ok && failure.Code == "invoice_upcoming_none" {
		return schema.Fetched{}, nil
	}
	if err != nil {
		return schema.Fetched{}, err
	}
	return c.complete(ctx, invoice)
}

// PayInvoice tries to collect an open invoice.
func (c *Client) PayInvoice(ctx context.Context, id, idempotencyKey string) error {
	_, err := c.post(ctx, "update_invoice", Invoice.path(id)+"/pay", idempotencyKey, nil)
	return err
}

// VoidInvoice makes an open invoice unpayable. A pending update goes with its invoice.
func (c *Client) VoidInvoice(ctx context.Context, id string) error {
	_, err := c.post(ctx, "update_invoice", Invoice.path(id)+"/void", "", nil)
	return err
}

// CreateSchedule gives a subscription a schedule whose only phase is the running period.
func (c *Client) CreateSchedule(ctx context.Context, subscription string) error {
	_, err := c.post(ctx, "update_schedule", paths[SubscriptionSchedule], "", url.Values{"from_subscription": {subscription}})
	return err
}

// UpdateSchedule sends the parameters exactly as given.
func (c *Client) UpdateSchedule(ctx context.Context, id string, params url.Values) error {
	_, err := c.post(ctx, "update_schedule", SubscriptionSchedule.path(id), "", params)
	return err
}

// ReleaseSchedule takes a schedule off its subscription, which drops the phases still to come.
func (c *Client) ReleaseSchedule(ctx context.Context, id string, keepCancellation bool) error {
	params := url.Values{"preserve_cancel_date": {strconv.FormatBool(keepCancellation)}}
	_, err := c.post(ctx, "update_schedule", SubscriptionSchedule.path(id)+"/release", "", params)
	return err
}

// PromotionCodes returns those that customers type as this code, the newest first. They may be inactive.
func (c *Client) PromotionCodes(ctx context.Context, code string) ([]schema.Fetched, error) {
	page, _, err := c.page(ctx, "/v1/promotion_codes", url.Values{"code": {code}, "limit": {"100"}})
	return page, err
}
