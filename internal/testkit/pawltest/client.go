package pawltest

import (
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/golang-jwt/jwt/v5"
	"github.com/tidwall/gjson"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/ops/eventfile"
	"github.com/pawl/pawl/internal/testkit/scenario"
)

// A Client calls a Pawl over HTTP, and fails the test if it cannot.
type Client struct {
	t               testing.TB
	Public, Private string
	HTTP            *http.Client
}

// NewClient returns a client for a Pawl's two listeners.
func NewClient(t testing.TB, public, private string) *Client {
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 256}, Timeout: Patience}
	t.Cleanup(client.CloseIdleConnections)
	return &Client{t, public, private, client}
}

// For returns the client for use in a subtest.
func (c Client) For(t testing.TB) *Client {
	c.t = t
	return &c
}

// An Answer is a whole HTTP response.
type Answer struct {
	Status int
	Header http.Header
	Body   string
}

// Get returns a part of a JSON body, by a gjson path.
func (a Answer) Get(path string) gjson.Result { return gjson.Get(a.Body, path) }

// Do sends a request. The headers are pairs of name and value.
func (c *Client) Do(method, address, body string, headers ...string) Answer {
	c.t.Helper()
	request, err := http.NewRequestWithContext(c.t.Context(), method, address, strings.NewReader(body))
	c.check(err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := c.HTTP.Do(request)
	c.check(err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	c.check(err)
	return Answer{response.StatusCode, response.Header, string(text)}
}

// Call calls the API with the API token, unless the headers have another.
func (c *Client) Call(method, path, body string, headers ...string) Answer {
	c.t.Helper()
	return c.Do(method, c.Private+path, body, append([]string{"Authorization", "Bearer " + APIToken}, headers...)...)
}

// Must is Call for a request that has to succeed.
func (c *Client) Must(method, path, body string, headers ...string) Answer {
	c.t.Helper()
	answer := c.Call(method, path, body, headers...)
	if answer.Status/100 != 2 {
		c.t.Fatalf("%s %s: %d %s", method, path, answer.Status, answer.Body)
	}
	return answer
}

// Get is Must for a GET.
func (c *Client) Get(path string) Answer {
	c.t.Helper()
	return c.Must(http.MethodGet, path, "")
}

// WebhookURL returns where Stripe would post.
func (c *Client) WebhookURL() string { return c.Public + "/webhooks/stripe" }

// Deliver signs and posts events, one after another.
func (c *Client) Deliver(events ...[]byte) {
	c.t.Helper()
	for _, event := range events {
		c.check(eventfile.Deliver(c.t.Context(), c.HTTP, c.WebhookURL(), WebhookSecret, event))
	}
}

// Play takes a scenario's steps in order, each applied before the next is sent.
func (c *Client) Play(steps ...scenario.Step) {
	c.t.Helper()
	for _, step := range steps {
		if step.Event != nil {
			c.Deliver(step.Event)
			c.Settle()
			continue
		}
		if step.GrantKey != "" {
			c.Must(http.MethodPut, "/v1/users/"+step.User+"/grants/"+step.GrantKey, `{"plan":"`+step.Plan+`","until":"`+step.Until.Format(time.RFC3339)+`"}`)
			continue
		}
		startedAt, err := json.Marshal(step.StartedAt)
		c.check(err)
		c.Must(http.MethodPut, "/v1/subscriptions/"+step.Subscription+"/protection", `{"started_at":`+string(startedAt)+`,"days":`+strconv.Itoa(step.Days)+`}`)
	}
}

// Settle waits until all that is stored has been applied, and returns the status.
func (c *Client) Settle() (status Answer) {
	c.t.Helper()
	Eventually(c.t, "the streams to be applied", func() bool {
		status = c.Call(http.MethodGet, "/v1/status", "")
		return status.Get("pending").Raw == "0" && !status.Get("recomputing").Bool()
	})
	return status
}

// Entitlement asks about a user.
func (c *Client) Entitlement(user string) (entitlement rules.Entitlement) {
	c.t.Helper()
	c.check(json.Unmarshal([]byte(c.Get("/v1/users/"+url.PathEscape(user)+"/entitlement").Body), &entitlement))
	return entitlement
}

// Metric returns the value of a series, written as /metrics writes it, with its labels in order.
func (c *Client) Metric(series string) float64 {
	c.t.Helper()
	_, rest, found := strings.Cut(c.Get("/metrics").Body, "\n"+series+" ")
	if !found {
		c.t.Fatalf("there is no series %s", series)
	}
	line, _, _ := strings.Cut(rest, "\n")
	value, err := strconv.ParseFloat(line, 64)
	c.check(err)
	return value
}

// Bearer returns an Authorization header with a user's own JWT.
func (c *Client) Bearer(user string) string {
	c.t.Helper()
	claims := jwt.RegisteredClaims{Subject: user, ExpiresAt: jwt.NewNumericDate(time.Now().Add(time.Hour))}
	token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte(JWTSecret))
	c.check(err)
	return "Bearer " + token
}

func (c *Client) check(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}
