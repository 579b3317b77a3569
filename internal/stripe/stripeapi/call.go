package stripeapi

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/stripe/stripe-go/v76"
	"github.com/stripe/stripe-go/v76/form"
	"github.com/tidwall/gjson"

	"github.com/pawl/pawl/internal/platform/periodic"
	"github.com/pawl/pawl/schema"
)

const (
	// Pauses double from the first, so these give up after about 0.3 s and 3 s of them.
	interactiveAttempts = 3
	backgroundAttempts  = 6
	// Background work waits out about 25 s of being rate-limited.
	rateLimitedAttempts = 9
	firstPause          = 100 * time.Millisecond
	// interactiveTimeout bounds a whole call, with its waits and retries.
	interactiveTimeout = 20 * time.Second
	// WriteVersion is the API version of every write, so that each can change what another made. It is the oldest that
	// takes items with different intervals. Most reads keep stripe-go's older version, in which one request
	// can bring a subscription, its invoice and its charge.
	WriteVersion = "2025-07-30.basil"
)

// The metric's labels.
var (
	operations = []string{
		"create_customer", "update_customer",
		"get", "list", "create_checkout", "expire_checkout", "create_portal", "cancel_subscription", "create_refund",
		"update_subscription", "update_schedule", "preview_invoice", "update_invoice", "report_usage",
	}
	results = []string{"ok", "refused", "rate_limited", "failed"}
)

type request struct {
	operation      string
	method, path   string
	params         url.Values
	idempotencyKey string
}

// do makes a call, with retries.
func (c *Client) do(ctx context.Context, r request) (schema.Fetched, error) {
	attempts := backgroundAttempts
	if !c.background {
		attempts = interactiveAttempts
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, interactiveTimeout)
		defer cancel()
	}
	account, err := c.Account(ctx)
	if err != nil {
		return schema.Fetched{}, err
	}
	header := c.header(r, account)
	mayHaveActed := false
	for attempt := 1; ; attempt++ {
		object, failure := c.attempt(ctx, r, header)
		if failure == nil {
			return object, nil
		}
		// A retry's refusal does not show that the attempt before it did nothing.
		mayHaveActed = mayHaveActed || !failure.Refused && r.method != http.MethodGet
		failure.Refused = failure.Refused && !mayHaveActed
		if c.background && failure.Status == http.StatusTooManyRequests {
			attempts = rateLimitedAttempts
		}
		if attempt == attempts || !r.worthRepeating(failure) {
			return schema.Fetched{}, failure
		}
		pause := firstPause << (attempt - 1)
		if periodic.Sleep(ctx, pause*3/4+rand.N(pause/2)) != nil {
			return schema.Fetched{}, failure
		}
	}
}

func (c *Client) header(r request, account string) http.Header {
	header := http.Header{}
	if c.HasOrganizationKey() {
		header.Set("Stripe-Context", account)
	}
	// An account with Managed Payments takes no call about Checkout in the older version, which also lacks the v2 API.
	onlyInNewer := strings.HasPrefix(r.path, paths[CheckoutSession]) || r.path == eventDestinationsPath
	if r.method != http.MethodGet || onlyInNewer || c.readsAsItWrites {
		header.Set("Stripe-Version", WriteVersion)
	}
	return header
}

// worthRepeating holds for writes too: a POST always has an idempotency key,
// and a subscription can be canceled only once.
func (r request) worthRepeating(failure *Error) bool {
	switch failure.Status {
	case 0, http.StatusConflict, http.StatusTooManyRequests:
		return true
	case http.StatusInternalServerError:
		return r.method != http.MethodPost // The key would replay it.
	}
	return failure.Status > http.StatusInternalServerError
}

func (c *Client) attempt(ctx context.Context, r request, header http.Header) (schema.Fetched, *Error) {
	call := r.method + " " + r.path
	if err := c.limits.wait(ctx, r, c.background); err != nil {
		return schema.Fetched{}, &Error{Call: call, Refused: true, cause: err}
	}
	body := &form.Values{}
	for _, name := range slices.Sorted(maps.Keys(r.params)) {
		for _, value := range r.params[name] {
			body.Add(name, value)
		}
	}
	params := &stripe.Params{Context: ctx, Headers: header}
	if r.idempotencyKey != "" {
		params.SetIdempotencyKey(r.idempotencyKey)
	}

	var reply stripe.APIResource
	stamp := c.clock.start()
	err := c.backend.CallRaw(r.method, r.path, c.key, body, params, &reply)
	var object schema.Fetched
	if err == nil {
		object.JSON = reply.LastResponse.RawJSON
		object.At, err = stamp(reply.LastResponse.Header)
		// A list of the v2 API does not say what it is.
		if !gjson.GetBytes(object.JSON, "object").Exists() && !gjson.GetBytes(object.JSON, "data").IsArray() {
			err = errUnreadable
		}
	}
	if err == nil {
		c.requests.WithLabelValues(r.operation, "ok").Inc()
		return object, nil
	}

	failure := newError(call, err)
	result := "failed"
	switch {
	case failure.Status == http.StatusTooManyRequests:
		result = "rate_limited"
	case failure.Refused:
		result = "refused"
	case failure.Status == 0 && ctx.Err() != nil:
		failure.cause = ctx.Err()
	case errors.Is(err, context.DeadlineExceeded):
		failure.cause = fmt.Errorf("it took over %s", requestTimeout)
	}
	c.requests.WithLabelValues(r.operation, result).Inc()
	return schema.Fetched{}, failure
}
