// Package taskclient sends task events to Pawl, over HTTP or NATS.
//
// Every attempt at an event carries the same id, and Pawl applies an id once, so
// retries are safe. A user's events apply in the order in which they were stored:
// let one call return before making the next for the same user.
package taskclient

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"

	"github.com/pawl/pawl/schema"
)

const (
	defaultDeadline = time.Minute
	storeTimeout    = 5 * time.Second
	// A receipt can be lost. After this long the event is sent again, for another.
	receiptTimeout = 5 * time.Second
	firstBackoff   = 50 * time.Millisecond
	maxBackoff     = 5 * time.Second
)

var (
	// ErrRefused means that the event is malformed or the credentials are wrong.
	// Sending the same again will not help.
	ErrRefused = errors.New("the task event was refused")
	// ErrRejected means that the rules did not allow the event, so it changed nothing. The receipt's
	// Code says why. Its ID is used up, so this is also an ErrRefused.
	ErrRejected = fmt.Errorf("%w by the rules", ErrRefused)
	// ErrPending means that the event is stored and will be applied, but its
	// result did not come in time.
	ErrPending = errors.New("the task event is stored, but has no result yet")
)

// A Client is safe for concurrent use. Its calls retry until their context ends,
// or for a minute if that has no deadline.
type Client struct {
	attempt attempt
}

// An attempt sends an event once. It returns a nil receipt if the event was
// stored, and either wait is zero or no result came within it.
type attempt func(ctx context.Context, body []byte, wait time.Duration) (*schema.Receipt, error)

// Publish returns once the event is stored, which is before the rules may reject it. An event without
// an ID gets a random one. The ID comes back even with an error, for sending the event again later.
func (c *Client) Publish(ctx context.Context, event schema.TaskEvent) (id string, err error) {
	receipt, err := c.send(ctx, event, 0)
	return receipt.ID, err
}

// Apply is Publish, but waits for the result. It returns no error only if the event took effect.
// With ErrRejected it also returns the receipt, whose outcome and action are both "rejected".
func (c *Client) Apply(ctx context.Context, event schema.TaskEvent) (schema.Receipt, error) {
	return c.send(ctx, event, receiptTimeout)
}

func (c *Client) send(ctx context.Context, event schema.TaskEvent, wait time.Duration) (schema.Receipt, error) {
	if _, ok := ctx.Deadline(); !ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, defaultDeadline)
		defer cancel()
	}
	if event.ID == "" {
		event.ID = rand.Text()
	}
	noResult := schema.Receipt{ID: event.ID}
	body, err := json.Marshal(event)
	if err != nil {
		return noResult, fmt.Errorf("%w: %w", ErrRefused, err)
	}

	// The most telling reason so far for having no result.
	var reason error
	for backoff := firstBackoff; ; backoff = min(2*backoff, maxBackoff) {
		receipt, err := c.attempt(ctx, body, wait)
		stored := errors.Is(reason, ErrPending)
		final := errors.Is(err, ErrRefused) || errors.Is(err, nats.ErrConnectionClosed)
		switch {
		case final && stored: // A JWT can expire between attempts, and that takes nothing back.
			return noResult, fmt.Errorf("%w: %s", ErrPending, err.Error())
		case final:
			return noResult, err
		case err != nil:
			if reason == nil || !stored && ctx.Err() == nil {
				reason = err
			}
		case wait == 0:
			return noResult, nil
		case receipt == nil:
			reason = ErrPending
		case receipt.Outcome == schema.OutcomeDead:
			return *receipt, fmt.Errorf("%w, and kept as a dead letter: %s", ErrRefused, receipt.Detail)
		case receipt.Action == schema.ActionRejected:
			receipt.Outcome = schema.ActionRejected
			return *receipt, fmt.Errorf("%w: %s", ErrRejected, receipt.Code)
		default:
			return *receipt, nil
		}

		select {
		case <-time.After(backoff/2 + mathrand.N(backoff/2)):
		case <-ctx.Done():
			return noResult, fmt.Errorf("%w: %w", ctx.Err(), reason)
		}
	}
}
