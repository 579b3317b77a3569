package stripeapi

import (
	"cmp"
	"context"
	"net/http"
	"net/url"

	"github.com/stripe/stripe-go/v76"

	"github.com/pawl/pawl/schema"
)

// A Session is a page that Stripe hosts: a Checkout or a visit to the Billing Portal.
type Session struct {
	ID  string `json:"id"`
	URL string `json:"url"`
}

// CreateCheckout opens a Checkout session. The same key and parameters give
// the same session for 24 hours, and the parameters are sent exactly as given.
func (c *Client) CreateCheckout(ctx context.Context, idempotencyKey string, params url.Values) (Session, error) {
	return readSession(c.post(ctx, "create_checkout", paths[CheckoutSession], idempotencyKey, params))
}

func readSession(object schema.Fetched, err error) (Session, error) {
	if err != nil {
		return Session{}, err
	}
	return Read[Session](object)
}

// ExpireCheckout closes an open session. Stripe refuses alike for one that has
// expired and one that was paid, so after a refusal get the session.
func (c *Client) ExpireCheckout(ctx context.Context, id string) (schema.Fetched, error) {
	return c.post(ctx, "expire_checkout", CheckoutSession.path(id)+"/expire", "", nil)
}

// CreatePortal opens a Billing Portal session and returns its URL.
func (c *Client) CreatePortal(ctx context.Context, params url.Values) (string, error) {
	session, err := readSession(c.post(ctx, "create_portal", "/v1/billing_portal/sessions", "", params))
	return session.URL, err
}

// CreateCustomer makes a customer. The same key and parameters give the same one for 24 hours.
func (c *Client) CreateCustomer(ctx context.Context, idempotencyKey string, params url.Values) (schema.Fetched, error) {
	return c.post(ctx, "create_customer", paths[Customer], idempotencyKey, params)
}

// UpdateCustomer changes a customer. One that was deleted is [NotFound].
func (c *Client) UpdateCustomer(ctx context.Context, id string, params url.Values) (schema.Fetched, error) {
	return c.post(ctx, "update_customer", Customer.path(id), "", params)
}

// CreateRefund sends money back.
func (c *Client) CreateRefund(ctx context.Context, idempotencyKey string, params url.Values) (schema.Fetched, error) {
	return c.post(ctx, "create_refund", paths[Refund], idempotencyKey, params)
}

// post makes up a key if none is given, so that its own retries are safe.
func (c *Client) post(ctx context.Context, operation, path, key string, params url.Values) (schema.Fetched, error) {
	return c.do(ctx, request{
		operation: operation, method: http.MethodPost, path: path, params: params,
		idempotencyKey: cmp.Or(key, stripe.NewIdempotencyKey()),
	})
}
