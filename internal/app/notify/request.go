package notify

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/pawl/pawl/internal/billing/notices"
	"github.com/pawl/pawl/internal/db"
)

const (
	// maxReplyBytes bounds a reply's headers, and what is read of its body.
	maxReplyBytes = 64 << 10
	// bodyPatience is how long the body may take. It is read only so that the connection can be used again.
	bodyPatience  = 250 * time.Millisecond
	maxErrorBytes = 300
)

// A reply is what came of one request.
type reply struct {
	// status is zero if there was no answer.
	status     int
	retryAfter time.Duration
	// problem is empty if the receiver took the notice.
	problem string
}

func newTransport() *http.Transport {
	t := http.DefaultTransport.(*http.Transport).Clone()
	t.MaxIdleConns, t.MaxIdleConnsPerHost = 0, firstAttempts+retries
	t.MaxResponseHeaderBytes, t.DisableCompression = maxReplyBytes, true
	return t
}

// post sends a notice. It uses the transport without a client, so it follows no redirect.
func (s *Sender) post(ctx context.Context, claim notices.Claim) reply {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	to := s.urls[claim.URL]
	request, err := s.signedRequest(ctx, to, claim)
	if err != nil {
		return reply{problem: describe(err, to)}
	}
	response, err := s.transport.RoundTrip(request)
	if err != nil {
		return reply{problem: describe(err, to)}
	}
	defer response.Body.Close()
	defer time.AfterFunc(bodyPatience, cancel).Stop()
	_, _ = io.CopyN(io.Discard, response.Body, maxReplyBytes) // The status alone decides.

	r := reply{status: response.StatusCode, retryAfter: parseRetryAfter(response.Header.Get("Retry-After"))}
	if r.status/100 != 2 {
		// The receiver's own words are left out, because they may repeat the query string.
		r.problem = strings.TrimSpace(fmt.Sprintf("it answered %d %s", r.status, http.StatusText(r.status)))
	}
	if r.status/100 == 3 {
		r.problem += ", and Pawl follows no redirect"
	}
	return r
}

func (s *Sender) signedRequest(ctx context.Context, to *url.URL, claim notices.Claim) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, to.String(), bytes.NewReader(claim.Body))
	if err != nil {
		return nil, err
	}
	now := time.Now()
	signatures := make([]string, len(s.signers))
	for i, signer := range s.signers {
		if signatures[i], err = signer.Sign(claim.ID, now, claim.Body); err != nil {
			return nil, err
		}
	}
	request.Header.Set(standardwebhooks.HeaderWebhookID, claim.ID)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, strings.Join(signatures, " "))
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "Pawl")
	// This header is not sent. It lets Go repeat the request if the receiver has just closed an idle connection.
	request.Header["Idempotency-Key"] = nil
	if to.User != nil {
		password, _ := to.User.Password()
		request.SetBasicAuth(to.User.Username(), password)
	}
	return request, nil
}

// describe returns an error's text without the query string, which a malformed answer can echo.
func describe(err error, to *url.URL) string {
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Sprintf("it did not answer within %s", requestTimeout)
	}
	text := err.Error()
	if to.RawQuery != "" {
		text = strings.ReplaceAll(text, "?"+to.RawQuery, "")
	}
	return db.Text(text, maxErrorBytes)
}

// parseRetryAfter reads seconds or a date. Anything else asks for no wait.
func parseRetryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(header); err == nil {
		return time.Until(at)
	}
	return 0
}
