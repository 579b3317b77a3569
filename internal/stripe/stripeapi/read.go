package stripeapi

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"net/http"
	"net/url"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/pawl/pawl/internal/billing/store"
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
	PaymentIntent       Kind = "payment_intent"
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
	PaymentIntent:       "/v1/payment_intents",
	PortalConfiguration: "/v1/billing_portal/configurations",
	Price:               "/v1/prices",
	Refund:              "/v1/refunds",
	Subscription:        "/v1/subscriptions",
	WebhookEndpoint:     "/v1/webhook_endpoints",
}

func (k Kind) path(id string) string { return paths[k] + "/" + url.PathEscape(id) }

// Stripe's own limits are 20 items on a subscription and 250 on an invoice.
const maxParts = 2500

// Text returns the string at a dotted path of an object, or "".
func Text(object store.Fetched, path string) string { return gjson.GetBytes(object.JSON, path).Str }

// Get reads one object, with all of its items or lines.
func (c *Client) Get(ctx context.Context, kind Kind, id string, expand ...string) (store.Fetched, error) {
	if id == "" { // The path would be the list's.
		return store.Fetched{}, fmt.Errorf("the id of the %s to get is empty", kind)
	}
	object, err := c.do(ctx, request{operation: "get", method: http.MethodGet, path: kind.path(id), params: url.Values{"expand[]": expand}})
	if err != nil {
		return object, err
	}
	return c.complete(ctx, object)
}

// ID returns the id at a dotted path of an object, whether or not it was expanded there.
func ID(object store.Fetched, path string) string {
	return cmp.Or(Text(object, path), Text(object, path+".id"))
}

// Expanded returns the object that was expanded at a dotted path of another,
// with all of its items or lines. If none is there, its JSON is nil.
func (c *Client) Expanded(ctx context.Context, parent store.Fetched, path string) (store.Fetched, error) {
	child := gjson.GetBytes(parent.JSON, path)
	if !child.IsObject() {
		return store.Fetched{}, nil
	}
	return c.complete(ctx, store.Fetched{JSON: []byte(child.Raw), At: parent.At})
}

// List yields objects, newest first, holding one page at a time. A listing
// that breaks off ends with an error.
func (c *Client) List(ctx context.Context, kind Kind, filter url.Values) iter.Seq2[store.Fetched, error] {
	return func(yield func(store.Fetched, error) bool) {
		for page, err := range c.Pages(ctx, kind, filter) {
			if err != nil {
				yield(store.Fetched{}, err)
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
func (c *Client) FirstPage(ctx context.Context, kind Kind, filter url.Values) ([]store.Fetched, error) {
	for page, err := range c.Pages(ctx, kind, filter) {
		return page, err
	}
	return nil, nil
}

// Pages is [Client.List] by the page, none of them empty. The filter may hold
// starting_after, to resume, and a limit below 100.
func (c *Client) Pages(ctx context.Context, kind Kind, filter url.Values) iter.Seq2[[]store.Fetched, error] {
	return c.pages(ctx, paths[kind], filter)
}

func (c *Client) pages(ctx context.Context, path string, filter url.Values) iter.Seq2[[]store.Fetched, error] {
	return func(yield func([]store.Fetched, error) bool) {
		params := url.Values{"limit": {"100"}}
		maps.Copy(params, filter)
		for listed, more := 0, true; more; {
			var page []store.Fetched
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
			params.Set("starting_after", Text(page[len(page)-1], "id"))
		}
	}
}

func (c *Client) page(ctx context.Context, path string, params url.Values) (page []store.Fetched, more bool, err error) {
	list, err := c.do(ctx, request{operation: "list", method: http.MethodGet, path: path, params: params})
	if err != nil {
		return nil, false, err
	}
	data, more := gjson.GetBytes(list.JSON, "data"), gjson.GetBytes(list.JSON, "has_more").Bool()
	for _, entry := range data.Array() {
		object, err := c.complete(ctx, store.Fetched{JSON: []byte(entry.Raw), At: list.At})
		if err != nil {
			return nil, false, err
		}
		page = append(page, object)
	}
	if !data.IsArray() || more && (len(page) == 0 || Text(page[len(page)-1], "id") == params.Get("starting_after")) {
		return nil, false, &Error{Call: "GET " + path, cause: errUnreadable}
	}
	return page, more, nil
}

// complete fills in a subscription's items or an invoice's lines, if Stripe cut them short.
func (c *Client) complete(ctx context.Context, object store.Fetched) (store.Fetched, error) {
	var field, path string
	var filter url.Values
	switch id := Text(object, "id"); Kind(Text(object, "object")) {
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
			return store.Fetched{}, err
		}
		for _, part := range page {
			if count++; count > 1 {
				whole = append(whole, ',')
			}
			whole = append(whole, part.JSON...)
		}
		if count > maxParts {
			return store.Fetched{}, fmt.Errorf("%s has over %d %s", Text(object, "id"), maxParts, field)
		}
	}
	object.JSON = slices.Concat(object.JSON[:cut.Index], whole, []byte("]}"), object.JSON[cut.Index+len(cut.Raw):])
	return object, nil
}

// Number returns the number at a dotted path of an object, or 0.
func Number(object store.Fetched, path string) int64 { return gjson.GetBytes(object.JSON, path).Int() }

// Flag returns the boolean at a dotted path of an object.
func Flag(object store.Fetched, path string) bool { return gjson.GetBytes(object.JSON, path).Bool() }

// SubscriptionOf returns the id of an invoice's subscription.
func SubscriptionOf(invoice store.Fetched) string {
	return cmp.Or(ID(invoice, "subscription"), ID(invoice, "parent.subscription_details.subscription"))
}

// InvoicePayments returns those that were paid.
func (c *Client) InvoicePayments(ctx context.Context, filter url.Values) ([]store.Fetched, error) {
	payments, err := c.FirstPage(ctx, InvoicePayment, filter)
	if NotServed(err) {
		return nil, nil
	}
	return slices.DeleteFunc(payments, func(p store.Fetched) bool { return Text(p, "status") != "paid" }), err
}
