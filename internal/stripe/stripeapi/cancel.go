package stripeapi

import (
	"context"
	"errors"
	"net/http"
	"net/url"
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
	return c.keepingCollection(ctx, s, func() error {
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
	return c.keepingCollection(ctx, s, func() error { return c.deleteSubscription(ctx, s.ID, nil) })
}

func (c *Client) deleteSubscription(ctx context.Context, id string, params url.Values) error {
	_, err := c.do(ctx, request{operation: "cancel_subscription", method: http.MethodDelete, path: Subscription.path(id), params: params})
	return err
}

// keepingCollection cancels a subscription, and keeps its last invoice and the customer's other ones in collection, which
// Stripe says that a cancellation turns off. Reconciliation reports what a failure or a crash leaves off.
func (c *Client) keepingCollection(ctx context.Context, s *schema.Subscription, cancel func() error) error {
	before, err := c.collection(ctx, s.Customer)
	// After a failure too, since only the reply may have been lost.
	failure := cancel()
	if err == nil {
		err = c.recollect(ctx, s, before)
	}
	if err != nil {
		zerolog.Ctx(ctx).Warn().Err(err).Str("subscription_id", s.ID).
			Msg("a cancellation may have stopped the collection of invoices; reconciliation will name them")
	}
	return failure
}

// An invoiceState is what a cancellation may change of an invoice.
type invoiceState struct {
	subscription string
	unpaid       bool
	collected    bool
}

// collection returns the states of a customer's newest 100 invoices, by id.
func (c *Client) collection(ctx context.Context, customer string) (map[string]invoiceState, error) {
	page, err := c.FirstPage(ctx, Invoice, url.Values{"customer": {customer}})
	states := map[string]invoiceState{}
	for _, invoice := range page {
		status := gjson.GetBytes(invoice.JSON, "status").Str
		state := invoiceState{
			unpaid:    status == "open" || status == "draft",
			collected: gjson.GetBytes(invoice.JSON, "auto_advance").Bool(),
		}
		if event, _ := invoice.Decode(); event.Invoice != nil {
			state.subscription = event.Invoice.Subscription
		}
		states[invoice.ID()] = state
	}
	return states, err
}

// recollect turns collection on for the last invoice, and for others only where it was on, since the merchant may have held one.
func (c *Client) recollect(ctx context.Context, s *schema.Subscription, before map[string]invoiceState) error {
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), recollectTimeout)
	defer stop()
	after, err := c.collection(ctx, s.Customer)
	if err != nil {
		return err
	}
	var failures []error
	for id, now := range after {
		was, existed := before[id]
		wanted := was.collected
		if now.subscription == s.ID {
			wanted = !existed && s.PauseBehavior == ""
		}
		stopped := now.unpaid && !now.collected
		if wanted && stopped {
			_, err := c.post(ctx, "update_invoice", Invoice.path(id), "", url.Values{"auto_advance": {"true"}})
			failures = append(failures, err)
		}
	}
	return errors.Join(failures...)
}
