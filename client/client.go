// Package client calls Pawl's API from an application: entitlements, usage, teams, selling and billing.
// It needs only the standard library. To send task events, use the package taskclient.
//
// In its types, a string that the API gives as null is empty. Amounts of money are in the currency's smallest unit.
package client

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// Config describes a Client.
type Config struct {
	// URL is where the API is served, such as http://127.0.0.1:8081.
	URL string
	// Token is an API token or a user's JWT.
	Token string
	// Timeout is how long a call may take with its retries, besides any wait that it asks for.
	// By default it is 10 seconds, or 35 if Pawl calls Stripe for it.
	Timeout time.Duration
	// Transport is by default one of the Client's own, which keeps up to 100 connections open.
	Transport http.RoundTripper
}

// A Client is safe for concurrent use. While Pawl is down, as in a restart, it tries each call
// again for about five seconds, unless that could count a use twice.
type Client struct {
	base, token string
	timeout     time.Duration
	http        *http.Client
}

// New returns a Client. It makes no call.
func New(config Config) (*Client, error) {
	address := strings.TrimSpace(config.URL)
	if !isBaseURL(address) {
		return nil, errors.New("pawl: the URL must start with http:// or https://, name a host and have no query")
	}
	token := strings.TrimSpace(config.Token)
	if token == "" {
		return nil, errors.New("pawl: the token is missing")
	}
	if config.Transport == nil {
		config.Transport = &http.Transport{Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: 100, IdleConnTimeout: 90 * time.Second}
	}
	// Following a redirect would turn a POST into a GET.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{
		base:    strings.TrimRight(address, "/"),
		token:   token,
		timeout: config.Timeout,
		http:    &http.Client{Transport: config.Transport, CheckRedirect: stay},
	}, nil
}

func isBaseURL(address string) bool {
	parsed, err := url.Parse(address)
	if err != nil || strings.ContainsAny(address, "?#") {
		return false
	}
	isHTTP := parsed.Scheme == "http" || parsed.Scheme == "https"
	return isHTTP && parsed.Host != ""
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
	var e *Error
	if errors.As(err, &e) {
		return e.Code
	}
	return ""
}
