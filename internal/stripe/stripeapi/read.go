package stripeapi

import (
	"bytes"
	"context"
	"fmt"
	"iter"
	"maps"
	"net/http"
	"net/url"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/pawl/pawl/schema"
)

// A Kind is Stripe's name for a type of object.
type Kind string

// The kinds that Pawl reads.
const (
	Charge               Kind = "charge"
	CheckoutSession      Kind = "checkout.session"
	Coupon               Kind = "coupon"
	CreditNote           Kind = "credit_note"
	Customer             Kind = "customer"
	Dispute              Kind = "dispute"
	Event                Kind = "event"
	Invoice              Kind = "invoice"
	InvoicePayment       Kind = "invoice_payment"
	PortalConfiguration  Kind = "billing_portal.configuration"
	Price                Kind = "price"
	Refund               Kind = "refund"
	Subscription         Kind = "subscription"
	SubscriptionSchedule Kind = "subscription_schedule"
	WebhookEndpoint      Kind = "webhook_endpoint"
)

var paths = map[Kind]string{
	Charge:               "/v1/charges",
	CheckoutSession:      "/v1/checkout/sessions",
	Coupon:               "/v1/coupons",
	CreditNote:           "/v1/credit_notes",
	Customer:             "/v1/customers",
	Dispute:              "/v1/disputes",
	Event:                "/v1/events",
	Invoice:              "/v1/invoices",
	InvoicePayment:       "/v1/invoice_payments",
	PortalConfiguration:  "/v1/billing_portal/configurations",
	Price:                "/v1/prices",
	Refund:               "/v1/refunds",
	Subscription:         "/v1/subscriptions",
	SubscriptionSchedule: "/v1/subscription_schedules",
	WebhookEndpoint:      "/v1/webhook_endpoints",
}

func (k Kind) path(id string) string { return paths[k] + "/" + url.PathEscape(id) }

// Stripe's own limits are 20 items on a subscription and 250 on an invoice.
const maxParts = 2500

// Get reads one object, with all of its items or lines.
func (c *Client) Get(ctx context.Context, kind Kind, id string, expand ...string) (schema.Fetched, error) {
	if id == "" { // The path would be the list's.
		return schema.Fetched{}, fmt.Errorf("the id of the %s to get is empty", kind)
	}
	object, err := c.do(ctx, request{operation: "get", method: http.MethodGet, path: kind.path(id), params: url.Values{"expand[]": expand}})
	if err != nil {
		return object, err
	}
	return c.complete(ctx, object)
}

// List yields objects, newest first, holding one page at a time. A listing
// that breaks off ends with an error.
func (c *Client) List(ctx context.Context, kind Kind, filter url.Values) iter.Seq2[schema.Fetched, error] {
	return func(yield func(schema.Fetched, error) bool) {
		for page, err := range c.Pages(ctx, kind, filter) {
			if err != nil {
				yield(schema.Fetched{}, err)
				return
			}
			for _, object := range page {
				if !yield(object, nil) {
					return
				}
			}
		}
	}
}

// FirstPage returns the newest objects: 100 at most, or the filter's limit.
func (c *Client) FirstPage(ctx context.Context, kind Kind, filter url.Values) ([]schema.Fetched, error) {
	for page, err := range c.Pages(ctx, kind, filter) {
		return page, err
	}
	return nil, nil
}

// Pages is [Client.List] by the page, none of them empty. The filter may hold
// starting_after, to resume, and a limit below 100.
func (c *Client) Pages(ctx context.Context, kind Kind, filter url.Values) iter.Seq2[[]schema.Fetched, error] {
	return c.pages(ctx, paths[kind], filter)
}

func (c *Client) pages(ctx context.Context, path string, filter url.Values) iter.Seq2[[]schema.Fetched, error] {
	return func(yield func([]schema.Fetched, error) bool) {
		params := url.Values{"limit": {"100"}}
		maps.Copy(params, filter)
		listed := 0
		for more := true; more; {
			var page []schema.Fetched
			var err error
			page, more, err = c.page(ctx, path, params)
			if err != nil && listed > 0 {
				err = fmt.Errorf("the list broke off after %d objects: %w", listed, err)
			}
			if err != nil {
				yield(nil, err)
				return
			}
			if len(page) == 0 || !yield(page, nil) {
				return
			}
			listed += len(page)
			params.Set("starting_after", page[len(page)-1].ID())
		}
	}
}

func (c *Client) page(ctx context.Context, path string, params url.Values) (page []schema.Fetched, more bool, err error) {
	list, err := c.do(ctx, request{operation: "list", method: http.MethodGet, path: path, params: params})
	if err != nil {
		return nil, false, err
	}
	data := gjson.GetBytes(list.JSON, "data")
	more = gjson.GetBytes(list.JSON, "has_more").Bool()
	for _, entry := range data.Array() {
		object, err := c.complete(ctx, schema.Fetched{JSON: []byte(entry.Raw), At: list.At})
		if err != nil {
			return nil, false, err
		}
		page = append(page, object)
	}
	stuck := more && (len(page) == 0 || page[len(page)-1].ID() == params.Get("starting_after"))
	if !data.IsArray() || stuck {
		return nil, false, &Error{Call: "GET " + path, cause: errUnreadable}
	}
	return page, more, nil
}

// complete fills in a subscription's items or an invoice's lines, if Stripe cut them short.
func (c *Client) complete(ctx context.Context, object schema.Fetched) (schema.Fetched, error) {
	cut := func(field string) bool { return gjson.GetBytes(object.JSON, field+".has_more").Bool() }
	switch kind := Kind(gjson.GetBytes(object.JSON, "object").Str); {
	case kind == Subscription && cut("items"):
		return c.withList(ctx, object, "items", "/v1/subscription_items", url.Values{"subscription": {object.ID()}})
	case kind == Invoice && cut("lines"):
		return c.withList(ctx, object, "lines", Invoice.path(object.ID())+"/lines", nil)
	}
	return object, nil
}

// WithLineItems returns a Checkout session with its line items, which Stripe leaves out unless it is asked.
func (c *Client) WithLineItems(ctx context.Context, session schema.Fetched) (schema.Fetched, error) {
	return c.withList(ctx, session, "line_items", CheckoutSession.path(session.ID())+"/line_items", nil)
}

// withList returns the object with the whole of the list at a path as one of its fields.
func (c *Client) withList(ctx context.Context, object schema.Fetched, field, path string, filter url.Values) (schema.Fetched, error) {
	var parts [][]byte
	for page, err := range c.pages(ctx, path, filter) {
		if err != nil {
			return schema.Fetched{}, err
		}
		for _, part := range page {
			parts = append(parts, part.JSON)
		}
		if len(parts) > maxParts {
			return schema.Fetched{}, fmt.Errorf("%s has over %d %s", object.ID(), maxParts, field)
		}
	}
	list := fmt.Appendf(nil, `{"object":"list","has_more":false,"data":[%s]}`, bytes.Join(parts, []byte(",")))
	if old := gjson.GetBytes(object.JSON, field); old.Exists() {
		object.JSON = slices.Concat(object.JSON[:old.Index], list, object.JSON[old.Index+len(old.Raw):])
		return object, nil
	}
	_, members, _ := bytes.Cut(object.JSON, []byte("{"))
	object.JSON = fmt.Appendf(nil, `{%q:%s,%s`, field, list, members)
	return object, nil
}

const eventDestinationsPath = "/v2/core/event_destinations"

// EventDestinations returns the first 100. Only this list has those that get thin events.
func (c *Client) EventDestinations(ctx context.Context) ([]schema.Fetched, error) {
	page, _, err := c.page(ctx, eventDestinationsPath, url.Values{"limit": {"100"}, "include[0]": {"webhook_endpoint.url"}})
	return page, err
}
