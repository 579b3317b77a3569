package stripeapi

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/tidwall/gjson"
)

const (
	requestTimeout = 30 * time.Second
	// A page of 100 subscriptions, each with its invoice and charge, is a few MiB.
	maxReplyBytes = 64 << 20
)

func newHTTPClient() *http.Client {
	return &http.Client{
		Timeout: requestTimeout,
		Transport: boundedTransport{&http.Transport{
			Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: 16, IdleConnTimeout: time.Minute,
		}},
		// Stripe never redirects, and the key must go nowhere else.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// transportError marks a failure of the connection, whose text is safe to show.
type transportError struct{ error }

// boundedTransport reads each reply whole, since stripe-go would without a limit.
type boundedTransport struct{ *http.Transport }

func (t boundedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.Transport.RoundTrip(request)
	if err != nil {
		return nil, transportError{err}
	}
	defer response.Body.Close()
	body, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxReplyBytes))
	if err != nil {
		return nil, transportError{fmt.Errorf("read the reply: %w", err)}
	}
	// stripe-go would drop the status of an error page, such as a gateway's.
	if response.StatusCode >= http.StatusBadRequest && !gjson.GetBytes(body, "error").IsObject() {
		body = fmt.Appendf(nil, `{"error":{"message":%q}}`, errUnreadable)
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}
