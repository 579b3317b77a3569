// Package client calls Pawl's API from an application: entitlements, usage, teams, selling and billing.
// To send task events, use the package taskclient.
//
// In its types, a string that the API gives as null is empty. Amounts of money are in the currency's smallest unit.
package client

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
)

const (
	usualTimeout = 10 * time.Second
	// stripeTimeout is a little longer than Pawl itself waits for Stripe.
	stripeTimeout  = 35 * time.Second
	maxAnswerBytes = 64 << 20
)

// Config describes a Client.
type Config struct {
	// URL is where the API is served, such as http://127.0.0.1:8081.
	URL string
	// Token is an API token or a user's JWT.
	Token string
	// Timeout is how long a call may take, besides any wait that it asks for.
	// By default it is 10 seconds, or 35 if Pawl calls Stripe for it.
	Timeout time.Duration
	// Transport is by default one of the Client's own, which keeps up to 100 connections open.
	Transport http.RoundTripper
}

// A Client is safe for concurrent use. It never sends a call again by itself.
type Client struct {
	base, token string
	timeout     time.Duration
	http        *http.Client
}

// New returns a Client. It makes no call.
func New(config Config) (*Client, error) {
	address, token := strings.TrimSpace(config.URL), strings.TrimSpace(config.Token)
	base, err := url.Parse(address)
	if err != nil || base.Host == "" || strings.ContainsAny(address, "?#") || base.Scheme != "http" && base.Scheme != "https" {
		return nil, errors.New("pawl: the URL must start with http:// or https://, name a host and have no query")
	}
	if token == "" {
		return nil, errors.New("pawl: the token is missing")
	}
	if config.Transport == nil {
		config.Transport = &http.Transport{Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: 100, IdleConnTimeout: 90 * time.Second}
	}
	// Following a redirect would turn a POST into a GET.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{strings.TrimRight(address, "/"), token, config.Timeout, &http.Client{Transport: config.Transport, CheckRedirect: stay}}, nil
}

// An Error is a refusal or a failure that Pawl answered with. Any other error means that no answer came.
type Error struct {
	Status int `json:"status"`
	// Code is one of Pawl's stable codes, or "bad_answer" if something else answered in its place.
	Code   string `json:"code"`
	Detail string `json:"detail"`
	// Field names the part of the request that is at fault, if one is.
	Field string `json:"field"`
}

func (e *Error) Error() string { return fmt.Sprintf("pawl: %s (%d %s)", e.Detail, e.Status, e.Code) }

// ErrorCode returns the Code of the Error in err's chain, such as "no_seat", or "" if there is none.
func ErrorCode(err error) string {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Code
	}
	return ""
}

// A request is one call.
type request struct {
	// route is a method and a path, as schema/openapi.yaml writes it. The ids fill its {placeholders}, in their order.
	route string
	ids   []string
	// query may hold empty values, which are left out.
	query       map[string]string
	body        any
	wait        time.Duration
	callsStripe bool
}

// call sends a request and decodes its answer.
func call[Answer any](ctx context.Context, c *Client, r request) (answer Answer, err error) {
	timeout := usualTimeout
	if r.callsStripe {
		timeout = stripeTimeout
	}
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(c.timeout, timeout)+r.wait)
	defer cancel()
	built, err := c.build(ctx, r)
	if err != nil {
		return answer, fmt.Errorf("pawl: %s: %w", r.route, err)
	}
	response, err := c.http.Do(built)
	if err != nil {
		return answer, fmt.Errorf("pawl: %w", err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes))
	if err != nil {
		return answer, fmt.Errorf("pawl: %s: read the answer: %w", r.route, err)
	}

	status := response.StatusCode
	if status == http.StatusNoContent || status == http.StatusOK && json.Unmarshal(text, &answer) == nil {
		return answer, nil
	}
	problem := &Error{}
	if json.Unmarshal(text, problem) != nil || problem.Code == "" {
		problem = &Error{Code: "bad_answer", Detail: "the answer is not one of Pawl's"}
	}
	problem.Status = status
	return *new(Answer), problem
}

// send is call for a route whose answer says nothing new.
func send(ctx context.Context, c *Client, r request) error {
	_, err := call[struct{}](ctx, c, r)
	return err
}

func (c *Client) build(ctx context.Context, r request) (*http.Request, error) {
	method, pattern, _ := strings.Cut(r.route, " ")
	segments, ids := strings.Split(pattern, "/"), r.ids
	for i, segment := range segments {
		if !strings.HasPrefix(segment, "{") {
			continue
		}
		if ids[0] == "" {
			return nil, fmt.Errorf("%s is empty", segment)
		}
		// Unescaped, the ids "." and ".." would lead to another route.
		segments[i], ids = strings.ReplaceAll(url.PathEscape(ids[0]), ".", "%2E"), ids[1:]
	}
	var body []byte
	if r.body != nil {
		var err error
		if body, err = json.Marshal(r.body); err != nil {
			return nil, err
		}
	}
	built, err := http.NewRequestWithContext(ctx, method, c.base+strings.Join(segments, "/"), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	query := url.Values{}
	for name, value := range r.query {
		if value != "" {
			query.Set(name, value)
		}
	}
	built.URL.RawQuery = query.Encode()
	built.Header.Set("Authorization", "Bearer "+c.token)
	built.Header.Set("Content-Type", "application/json")
	return built, nil
}
