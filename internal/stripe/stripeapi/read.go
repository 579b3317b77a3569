package stripeapi

import (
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
	Charge              Kind = "charge"
	CheckoutSession     Kind = "checkout.session"
	Customer            Kind = "customer"
	Dispute             Kind = "dispute"
	Event               Kind = "event"
	Invoice             Kind = "invoice"
	InvoicePayment      Kind = "invoice_payment"
	PortalConfiguration Kind = "billing_portal.configuration"
	Price               Kind = "price"
	Refund              Kind = "refund"
	Subscription        Kind = "subscription"
	WebhookEndpoint     Kind = "webhook_endpoint"
)

var paths = map[Kind]string{
	Charge:              "/v1/charges",
	CheckoutSession:     "/v1/checkout/sessions",
	Customer:            "/v1/customers",
	Dispute:             "/v1/disputes",
	Event:               "/v1/events",
	Invoice:             "/v1/invoices",
	InvoicePayment:      "/v1/invoice_payments",
	PortalConfiguration: "/v1/billing_portal/configurations",
	Price:               "/v1/prices",
	Refund:              "/v1/refunds",
	Subscription:        "/v1/subscriptions",
	WebhookEndpoint:     "/v1/webhook_endpoints",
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
		for listed, more := 0, true; more; {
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
	data, more := gjson.GetBytes(list.JSON, "data"), gjson.GetBytes(list.JSON, "has_more").Bool()
	for _, entry := range data.Array() {
		object, err := c.complete(ctx, schema.Fetched{JSON: []byte(entry.Raw), At: list.At})
		if err != nil {
			return nil, false, err
		}
		page = append(page, object)
	}
	if !data.IsArray() || more && (len(page) == 0 || page[len(page)-1].ID() == params.Get("starting_after")) {
		return nil, false, &Error{Call: "GET " + path, cause: errUnreadable}
	}
	return page, more, nil
}

// complete fills in a subscription's items or an invoice's lines, if Stripe cut them short.
func (c *Client) complete(ctx context.Context, object schema.Fetched) (schema.Fetched, error) {
	var field, path string
	var filter url.Values
	switch id := object.ID(); Kind(gjson.GetBytes(object.JSON, "object").Str) {
	case Subscription:
		field, path, filter = "items", "/v1/subscription_items", url.Values{"subscription": {id}}
	case Invoice:
		field, path = "lines", Invoice.path(id)+"/lines"
	default:
		return object, nil
	}
	cut := gjson.GetBytes(object.JSON, field)
	if !cut.Get("has_more").Bool() {
		return object, nil
	}

	whole, count := []byte(`{"object":"list","has_more":false,"data":[`), 0
	for page, err := range c.pages(ctx, path, filter) {
		if err != nil {
			return schema.Fetched{}, err
		}
		for _, part := range page {
			if count++; count > 1 {
				whole = append(whole, ',')
			}
			whole = append(whole, part.JSON...)
		}
		if count > maxParts {
			return schema.Fetched{}, fmt.Errorf("%s has over %d %s", object.ID(), maxParts, field)
		}
	}
	object.JSON = slices.Concat(object.JSON[:cut.Index], whole, []byte("]}"), object.JSON[cut.Index+len(cut.Raw):])
	return object, nil
}
