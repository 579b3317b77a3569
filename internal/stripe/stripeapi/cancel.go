package stripeapi

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/rs/zerolog"
	"github.com/tidwall/gjson"

	"github.com/pawl/pawl/schema"
)

// recollectTimeout bounds the calls that follow a cancellation, which go on if their caller has left.
const recollectTimeout = 10 * time.Second

// EndSubscription ends a subscription now, through its schedule if it has one. A last invoice bills its usage
// and its waiting prorations. With credit, that invoice also gives the unused time to the customer's balance.
func (c *Client) EndSubscription(ctx context.Context, s *schema.Subscription, credit bool) error {
	params := url.Values{"invoice_now": {"true"}, "prorate": {strconv.FormatBool(credit)}}
	return c.sparingOthers(ctx, s, func() error {
		if s.Schedule == "" {
			return c.deleteSubscription(ctx, s.ID, params)
		}
		_, err := c.post(ctx, "cancel_subscription", SubscriptionSchedule.path(s.Schedule)+"/cancel", "", params)
		return err
	})
}

// CancelSubscription ends a subscription now, with no proration and no final
// invoice. One that has ended already is [NotFound].
func (c *Client) CancelSubscription(ctx context.Context, s *schema.Subscription) error {
	return c.sparingOthers(ctx, s, func() error { return c.deleteSubscription(ctx, s.ID, nil) })
}

func (c *Client) deleteSubscription(ctx context.Context, id string, params url.Values) error {
	_, err := c.do(ctx, request{operation: "cancel_subscription", method: http.MethodDelete, path: Subscription.path(id), params: params})
	return err
}

// sparingOthers cancels a subscription, and keeps the customer's other invoices in collection. Stripe's reference says that
// a cancellation turns that off for all of them. It is turned back on only where it was on, since the merchant may have held one.
func (c *Client) sparingOthers(ctx context.Context, s *schema.Subscription, cancel func() error) error {
	collected, err := c.otherOpenInvoices(ctx, s, true)
	if err != nil && Status(err) != http.StatusForbidden { // A key that may not read invoices can still cancel.
		return err
	}
	// After a failure too, since only the reply may have been lost.
	failure := cancel()
	if len(collected) == 0 {
		return failure
	}
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), recollectTimeout)
	defer stop()
	if err := c.recollect(ctx, s, collected); err != nil {
		zerolog.Ctx(ctx).Error().Err(err).Strs("invoice_ids", collected).
			Msg("a cancellation may have stopped the collection of other invoices; turn it on in Stripe's Dashboard")
	}
	return failure
}

// recollect turns automatic collection on for those of some invoices that are open without it.
func (c *Client) recollect(ctx context.Context, s *schema.Subscription, ids []string) error {
	stopped, err := c.otherOpenInvoices(ctx, s, false)
	if err != nil {
		return err
	}
	for _, id := range stopped {
		if !slices.Contains(ids, id) {
			continue
		}
		if _, err := c.post(ctx, "update_invoice", Invoice.path(id), "", url.Values{"auto_advance": {"true"}}); err != nil {
			return err
		}
	}
	return nil
}

// otherOpenInvoices looks at the customer's newest 100, and returns those of anything but the subscription that Stripe collects, or does not.
func (c *Client) otherOpenInvoices(ctx context.Context, s *schema.Subscription, collected bool) (ids []string, _ error) {
	open, err := c.FirstPage(ctx, Invoice, url.Values{"customer": {s.Customer}, "status": {"open"}})
	for _, invoice := range open {
		event, _ := invoice.Decode()
		own := event.Invoice != nil && event.Invoice.Subscription == s.ID
		if !own && gjson.GetBytes(invoice.JSON, "auto_advance").Bool() == collected {
			ids = append(ids, invoice.ID())
		}
	}
	return ids, err
}
