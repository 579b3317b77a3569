package stripeapi

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/pawl/pawl/schema"
)

// Read decodes an object that no billing rule reads, such as a price, into a small
// struct of the caller's. For the others, use [schema.Fetched.Decode].
func Read[T any](object schema.Fetched) (value T, _ error) {
	if json.Unmarshal(object.JSON, &value, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)) != nil {
		return value, fmt.Errorf("read %s: %w", object.ID(), errUnreadable) // The library's error would quote the object.
	}
	return value, nil
}

// CheckMode refuses an object of the other mode, which the writer would quietly ignore.
func (c *Client) CheckMode(object schema.Fetched) error {
	if live := gjson.GetBytes(object.JSON, "livemode"); live.IsBool() && live.Bool() != c.livemode {
		return fmt.Errorf("the API answers in %s mode, but Pawl is in %s mode; check --stripe-api-key and --stripe-api-url",
			ModeName(live.Bool()), ModeName(c.livemode))
	}
	return nil
}

// Detach takes an expanded object out of its parent and leaves its id in its place, so that each
// is stored once. The child comes with all of its items or lines. If none is there, its JSON is nil.
func (c *Client) Detach(ctx context.Context, parent *schema.Fetched, field string) (schema.Fetched, error) {
	child := gjson.GetBytes(parent.JSON, field)
	id := child.Get("id")
	if !child.IsObject() || !id.Exists() {
		return schema.Fetched{}, nil
	}
	parent.JSON = slices.Concat(parent.JSON[:child.Index], []byte(id.Raw), parent.JSON[child.Index+len(child.Raw):])
	return c.complete(ctx, schema.Fetched{JSON: []byte(child.Raw), At: parent.At})
}

// InvoicePayments lists invoice payments that were paid. From basil on, only they tie an invoice to its charges.
func (c *Client) InvoicePayments(ctx context.Context, filter url.Values) ([]schema.Fetched, error) {
	payments, err := c.FirstPage(ctx, InvoicePayment, filter)
	if NotServed(err) || Status(err) == http.StatusBadRequest { // An API version before basil may not know the list.
		return nil, nil
	}
	return slices.DeleteFunc(payments, func(p schema.Fetched) bool {
		payment, _ := Read[struct {
			Status string `json:"status"`
		}](p)
		return payment.Status != "paid"
	}), err
}

// Charges returns the charges of a payment, the newest first. A payment intent has one for each attempt.
func (c *Client) Charges(ctx context.Context, payment schema.InvoicePayment) ([]schema.Fetched, error) {
	if payment.Charge == "" {
		return c.FirstPage(ctx, Charge, url.Values{"payment_intent": {payment.PaymentIntent}})
	}
	charge, err := c.Get(ctx, Charge, payment.Charge)
	if err != nil {
		return nil, err
	}
	return []schema.Fetched{charge}, nil
}
