package stripeapi

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"
)

const (
	// RequestTimeout bounds the work for one request of an application that calls Stripe.
	RequestTimeout = 30 * time.Second
	// storedCallLife is longer than RequestTimeout, so a request never outlives its own call. It is short enough that
	// a call which never reached Stripe is not sent after its user has given up, or with an expiry that Stripe would refuse.
	storedCallLife = 45 * time.Second
	// MaxQuantity is the most that Stripe takes of one price.
	MaxQuantity = 999_999
)

// OutliveCaller returns a context for work that must finish although its caller hangs up.
// Otherwise a change could be made at Stripe and not be stored.
func OutliveCaller(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), RequestTimeout)
}

// A StoredCall is a call that can lead to a charge, and is therefore stored before it is sent. If the process dies or
// the reply is lost, the next request repeats it under the same key, and Stripe acts on it only once.
type StoredCall struct {
	IdempotencyKey string
	// Params is form-encoded. It is empty once the call has its answer.
	Params     string
	AgeSeconds float64
}

// Pending reports whether the call has no answer yet, and is young enough to be repeated.
func (c StoredCall) Pending() bool {
	return c.Params != "" && c.AgeSeconds < storedCallLife.Seconds()
}

// Values returns the parameters to send.
func (c StoredCall) Values() (url.Values, error) {
	params, err := url.ParseQuery(c.Params)
	if err != nil {
		return nil, fmt.Errorf("read the stored call to Stripe: %w", err)
	}
	return params, nil
}

// InFlight reports whether Stripe is still working on another call with the same key.
func InFlight(err error) bool { return Status(err) == http.StatusConflict }

// FailedForGood reports whether err is a call that would only fail again under its key.
func FailedForGood(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Final()
}
