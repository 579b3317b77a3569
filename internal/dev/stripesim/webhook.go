package stripesim

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/stripe/stripe-go/v76/webhook"
)

const (
	deliveryTimeout = 20 * time.Second
	firstRetryWait  = 20 * time.Millisecond
	longestWait     = time.Second
)

// Sign returns the Stripe-Signature header for a payload sent at the given time.
func Sign(payload []byte, secret string, at time.Time) string {
	return fmt.Sprintf("t=%d,v1=%x", at.Unix(), webhook.ComputeSignature(at, payload, secret))
}

// EndpointConfig describes a webhook endpoint.
type EndpointConfig struct {
	URL      string
	Secret   string
	Types    []string // Such as "invoice.paid" or "charge.dispute.*". Nil means every type.
	Disabled bool     // Listed by the API, but sent nothing.
	Thin     bool     // It is sent thin events, and only the v2 API lists it. Its Types are still written without "v1.".
}

// Endpoint sends the account's events to a URL, one at a time and in order. An event that gets no 2xx
// goes to the back of the queue, and is signed anew for each try.
type Endpoint struct {
	id     string
	config EndpointConfig
	client *http.Client
	stop   context.CancelFunc
	done   chan struct{}

	mu       sync.Mutex
	changed  chan struct{} // Closed and replaced whenever the fields below change.
	queue    []Event
	sending  bool
	held     bool
	dropping bool
	failure  error
}

// AddEndpoint starts sending the events that happen from now on. Close the endpoint when done.
func (a *Account) AddEndpoint(config EndpointConfig) *Endpoint {
	if config.Types == nil {
		config.Types = []string{"*"}
	}
	ctx, stop := context.WithCancel(context.Background())
	e := &Endpoint{
		config: config, stop: stop, done: make(chan struct{}), changed: make(chan struct{}),
		client: &http.Client{
			Transport:     &http.Transport{MaxIdleConnsPerHost: 256},
			Timeout:       deliveryTimeout,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
	go e.run(ctx)
	a.mu.Lock()
	defer a.mu.Unlock()
	e.id = a.newID(cmp.Or(when(config.Thin, "ed"), "we"))
	return a.endpoints.add(e.id, e)
}

// Hold keeps events in the queue until Release.
func (e *Endpoint) Hold() { e.update(func() { e.held = true }) }

// Drop loses the queued events and all that happen until Release. The API still lists them.
func (e *Endpoint) Drop() { e.update(func() { e.queue, e.dropping = nil, true }) }

// Release ends a Hold or a Drop.
func (e *Endpoint) Release() { e.update(func() { e.held, e.dropping = false, false }) }

// Take empties the queue and returns what was in it, for the caller to Deliver in any order, or never.
func (e *Endpoint) Take() (events []Event) {
	e.update(func() { events, e.queue = e.queue, nil })
	return events
}

// Wait returns once every event that is not held has been acknowledged.
func (e *Endpoint) Wait(ctx context.Context) error {
	err := e.await(ctx, func() bool { return !e.sending && (e.held || len(e.queue) == 0) })
	if err != nil {
		e.mu.Lock()
		defer e.mu.Unlock()
		return errors.Join(err, e.failure)
	}
	return nil
}

// Deliver sends events now, past the queue, and stops at the first that gets no 2xx. It may be called concurrently.
func (e *Endpoint) Deliver(ctx context.Context, events ...Event) error {
	for _, event := range events {
		if err := e.post(ctx, event.Payload()); err != nil {
			return fmt.Errorf("deliver %s (%s): %w", event.ID, event.Type, err)
		}
	}
	return nil
}

// Close stops sending, and drops what is queued.
func (e *Endpoint) Close() {
	e.stop()
	<-e.done
	e.Drop()
	e.client.CloseIdleConnections()
}

func (e *Endpoint) post(ctx context.Context, payload []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.config.URL, bytes.NewReader(payload))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json; charset=utf-8")
	// Signed on real time, whatever the account's clock says, because the receiver compares with its own.
	request.Header.Set("Stripe-Signature", Sign(payload, e.config.Secret, time.Now()))
	response, err := e.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, 4096))
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("the endpoint answered %s: %s", response.Status, answer)
	}
	return err
}

func (e *Endpoint) enqueue(event Event) {
	if e.config.Disabled || !slices.ContainsFunc(e.config.Types, event.matchesType) {
		return
	}
	event.Format.Thin = event.Format.Thin || e.config.Thin
	e.update(func() {
		if !e.dropping {
			e.queue = append(e.queue, event)
		}
	})
}

func (e *Endpoint) run(ctx context.Context) {
	defer close(e.done)
	var event Event
	takeNext := func() bool {
		if e.held || len(e.queue) == 0 {
			return false
		}
		event, e.queue, e.sending = e.queue[0], e.queue[1:], true
		return true
	}
	for wait := firstRetryWait; ctx.Err() == nil && e.await(ctx, takeNext) == nil; {
		err := e.Deliver(ctx, event)
		e.update(func() {
			e.sending = false
			if err != nil && !e.dropping {
				e.queue, e.failure = append(e.queue, event), err
			}
		})
		if err == nil {
			wait = firstRetryWait
			continue
		}
		select {
		case <-ctx.Done():
		case <-time.After(wait):
			wait = min(2*wait, longestWait)
		}
	}
}

func (e *Endpoint) update(change func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	change()
	close(e.changed)
	e.changed = make(chan struct{})
}

// await calls ready under the lock after each change, until it holds.
func (e *Endpoint) await(ctx context.Context, ready func() bool) error {
	for {
		e.mu.Lock()
		ok, changed := ready(), e.changed
		e.mu.Unlock()
		if ok {
			return nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-changed:
		}
	}
}
