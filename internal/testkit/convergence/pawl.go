package convergence

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/platform/periodic"
)

const (
	// callers is how many requests are in flight at once.
	callers      = 128
	pollInterval = 10 * time.Millisecond
	maxTries     = 5
	maxAnswer    = 64 << 20
)

// Pawl is a running Pawl, seen from outside. For a run it must be in test mode, with [Plans] and the default policy.
type Pawl struct {
	WebhookURL    string
	WebhookSecret string
	APIURL        string
	APIToken      string
	Client        *http.Client  // Should keep as many idle connections as NewClient's does.
	Database      *pgxpool.Pool // Only a run needs it, to ask what users will have on coming days.
}

// Terms are what an entitlement says of the current subscription.
type Terms struct {
	Subscription string    `json:"subscription_id"`
	Customer     string    `json:"customer_id"`
	Status       string    `json:"status"`
	Plan         string    `json:"subscribed_plan"`
	Price        string    `json:"price_id"`
	Interval     string    `json:"interval"`
	Quantity     int64     `json:"quantity"`
	PeriodStart  time.Time `json:"current_period_start"`
	PeriodEnd    time.Time `json:"current_period_end"`
	TrialEnd     time.Time `json:"trial_end"`
	CancelAt     time.Time `json:"cancel_at"`
}

// Entitlement is Pawl's answer about a user. Null reads as zero.
type Entitlement struct {
	Terms
	AccessUntil time.Time `json:"access_until"`
	Reason      string    `json:"reason"`
	Version     int64     `json:"version"`
}

// Subscription is Pawl's answer about a subscription.
type Subscription struct {
	ID             string    `json:"id"`
	User           string    `json:"user_id"`
	Customer       string    `json:"customer_id"`
	Status         string    `json:"status"`
	CancelAt       time.Time `json:"cancel_at"`
	ProtectedUntil time.Time `json:"protected_until"`
}

// NewClient returns a client that keeps a connection for each request that a run has in flight.
func NewClient() *http.Client {
	return &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: callers}, Timeout: 2 * time.Minute}
}

var errUnavailable = errors.New("unavailable for now")

// Deliver makes one call. Like Stripe, it tries again after a 503, which Pawl may answer on a busy machine.
func (p Pawl) Deliver(ctx context.Context, d Delivery) error {
	for try := 1; ; try++ {
		if err := p.deliverOnce(ctx, d); !errors.Is(err, errUnavailable) || try == maxTries {
			return err
		}
		if err := periodic.Sleep(ctx, time.Second); err != nil {
			return err
		}
	}
}

func (p Pawl) deliverOnce(ctx context.Context, d Delivery) error {
	switch {
	case d.Protection != nil:
		return p.call(ctx, http.MethodPut, "/v1/subscriptions/"+d.Protection.Subscription+"/protection", must(json.Marshal(d.Protection)), nil)
	case d.Grant != nil:
		// A withdrawal gives the grant first, because a disordered run leaves the earlier call out.
		path := "/v1/users/" + d.User + "/grants/" + d.Grant.Key
		if err := p.call(ctx, http.MethodPut, path, must(json.Marshal(d.Grant)), nil); err != nil || !d.Grant.Withdrawn {
			return err
		}
		return p.call(ctx, http.MethodDelete, path, nil, nil)
	}
	payload := d.Event.Payload()
	return p.send(ctx, http.MethodPost, p.WebhookURL, "Stripe-Signature", stripesim.Sign(payload, p.WebhookSecret, time.Now()), payload, nil)
}

// Settle waits until Pawl has applied all it has stored. A dead letter is an error: every simulated event is good.
func (p Pawl) Settle(ctx context.Context) error {
	for {
		var status struct {
			Pending     int `json:"pending"`
			DeadLetters int `json:"dead_letters"`
		}
		switch err := p.call(ctx, http.MethodGet, "/v1/status", nil, &status); {
		case err != nil:
			return err
		case status.DeadLetters > 0:
			return fmt.Errorf("%d events became dead letters", status.DeadLetters)
		case status.Pending == 0:
			return nil
		}
		// Counting a long backlog takes work, which a benchmark would charge to its drain.
		if err := periodic.Sleep(ctx, min(pollInterval+time.Duration(status.Pending)*50*time.Microsecond, 5*time.Second)); err != nil {
			return fmt.Errorf("%d events are still pending: %w", status.Pending, err)
		}
	}
}

// Entitlement asks about a user.
func (p Pawl) Entitlement(ctx context.Context, user string) (e Entitlement, err error) {
	err = p.call(ctx, http.MethodGet, "/v1/users/"+user+"/entitlement", nil, &e)
	return e, err
}

// Subscription asks about a subscription.
func (p Pawl) Subscription(ctx context.Context, id string) (s Subscription, err error) {
	err = p.call(ctx, http.MethodGet, "/v1/subscriptions/"+id, nil, &s)
	return s, err
}

// answers asks about a user now, and at each of the moments.
func (p Pawl) answers(ctx context.Context, user string, moments []time.Time) (a Answers, err error) {
	if a.Entitlement, err = p.Entitlement(ctx, user); err != nil {
		return a, err
	}
	a.Future, err = p.future(ctx, user, moments)
	return a, err
}

// Changes reads a page of the change feed. An empty cursor is its beginning.
func (p Pawl) Changes(ctx context.Context, cursor string) (changes []Change, next string, err error) {
	var page struct {
		Changes []Change `json:"changes"`
		Next    string   `json:"next"`
	}
	err = p.call(ctx, http.MethodGet, "/v1/changes?limit=1000&after="+url.QueryEscape(cursor), nil, &page)
	return page.Changes, page.Next, err
}

func (p Pawl) call(ctx context.Context, method, path string, body []byte, answer any) error {
	return p.send(ctx, method, p.APIURL+path, "Authorization", "Bearer "+p.APIToken, body, answer)
}

func (p Pawl) send(ctx context.Context, method, address, header, credential string, body []byte, answer any) error {
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set(header, credential)
	response, err := p.Client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	switch {
	case err != nil:
		return err
	case response.StatusCode == http.StatusServiceUnavailable:
		return fmt.Errorf("%s %s: %w: %s", method, address, errUnavailable, text)
	case response.StatusCode/100 != 2:
		return fmt.Errorf("%s %s: %s: %s", method, address, response.Status, text)
	case answer == nil:
		return nil
	}
	return json.Unmarshal(text, answer)
}
