package taskclient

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

	"github.com/pawl/pawl/schema"
)

const maxAnswerBytes = 64 << 10

// NewHTTP returns a client for the API at baseURL, such as http://127.0.0.1:8081.
// The token is an API token or a user's JWT. A nil httpClient is http.DefaultClient.
func NewHTTP(baseURL, token string, httpClient *http.Client) (*Client, error) {
	base, err := url.Parse(baseURL)
	if err != nil || base.Host == "" || base.RawQuery != "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, errors.New("the base URL must start with http:// or https://, name a host and have no query")
	}
	producer := httpProducer{base.JoinPath("v1/tasks/events").String(), strings.TrimSpace(token), cmp.Or(httpClient, http.DefaultClient)}
	return &Client{producer.attempt}, nil
}

type httpProducer struct {
	url, token string
	client     *http.Client
}

func (p httpProducer) attempt(ctx context.Context, body []byte, wait time.Duration) (*schema.Receipt, error) {
	// Have the 202 come before the caller's deadline, so that they learn that the event is stored.
	if deadline, ok := ctx.Deadline(); ok {
		wait = min(wait, max(time.Until(deadline)*3/4, time.Millisecond))
	}
	ctx, cancel := context.WithTimeout(ctx, storeTimeout+wait)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, fmt.Sprintf("%s?wait=%.3f", p.url, wait.Seconds()), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+p.token)
	request.Header.Set("Content-Type", "application/json")
	response, err := p.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes))
	if err != nil {
		return nil, err
	}

	switch status := response.StatusCode; {
	case status == http.StatusAccepted:
		return nil, nil
	case status == http.StatusOK:
		var receipt schema.Receipt
		if json.Unmarshal(answer, &receipt) != nil || receipt.Outcome == "" {
			return nil, fmt.Errorf("%w: the answer is no receipt; is this Pawl's API?", ErrRefused)
		}
		return &receipt, nil
	case status >= http.StatusInternalServerError, status == http.StatusTooManyRequests, status == http.StatusRequestTimeout:
		return nil, problem(response, answer)
	default:
		return nil, fmt.Errorf("%w: %w", ErrRefused, problem(response, answer))
	}
}

func problem(response *http.Response, answer []byte) error {
	var body struct {
		Detail string `json:"detail"`
	}
	if json.Unmarshal(answer, &body) != nil || body.Detail == "" {
		return errors.New(response.Status)
	}
	return fmt.Errorf("%s: %s", response.Status, body.Detail)
}
