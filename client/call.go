package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	usualTimeout = 10 * time.Second
	// stripeTimeout is a little longer than Pawl itself waits for Stripe.
	stripeTimeout  = 35 * time.Second
	maxAnswerBytes = 64 << 20

	badAnswer = "bad_answer"
)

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
	// once says that the call would count twice if Pawl got it twice.
	once bool
}

// call sends a request, again if need be, and decodes its answer.
func call[Answer any](ctx context.Context, c *Client, r request) (answer Answer, err error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeoutOf(r)+r.wait)
	defer cancel()
	built, err := c.build(ctx, r)
	if err != nil {
		return answer, fmt.Errorf("pawl: %s: %w", r.route, err)
	}
	mayRepeat := pawlIsDown
	if r.once {
		mayRepeat = neverArrived
	}
	err = retry(ctx, mayRepeat, func() (err error) {
		answer, err = attempt[Answer](c, built)
		return err
	})
	return answer, err
}

// send is call for a route whose answer says nothing new.
func send(ctx context.Context, c *Client, r request) error {
	_, err := call[struct{}](ctx, c, r)
	return err
}

func (c *Client) timeoutOf(r request) time.Duration {
	switch {
	case c.timeout != 0:
		return c.timeout
	case r.callsStripe:
		return stripeTimeout
	}
	return usualTimeout
}

// attempt sends a copy of a request, once.
func attempt[Answer any](c *Client, built *http.Request) (none Answer, err error) {
	fresh := built.Clone(built.Context())
	fresh.Body, err = built.GetBody()
	if err != nil {
		return none, fmt.Errorf("pawl: %w", err)
	}
	response, err := c.http.Do(fresh)
	if err != nil {
		return none, fmt.Errorf("pawl: %w", err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes))
	if err != nil {
		return none, fmt.Errorf("pawl: read the answer: %w", err)
	}

	switch response.StatusCode {
	case http.StatusNoContent:
		return none, nil
	case http.StatusOK:
		var answer Answer
		if json.Unmarshal(text, &answer) == nil {
			return answer, nil
		}
	}
	return none, readProblem(response.StatusCode, text)
}

func readProblem(status int, text []byte) *Error {
	problem := &Error{}
	if json.Unmarshal(text, problem) != nil || problem.Code == "" {
		problem = &Error{Code: badAnswer, Detail: "the answer is not one of Pawl's"}
	}
	problem.Status = status
	return problem
}

func (c *Client) build(ctx context.Context, r request) (*http.Request, error) {
	method, pattern, _ := strings.Cut(r.route, " ")
	path, err := fill(pattern, r.ids)
	if err != nil {
		return nil, err
	}
	body, err := encode(r.body)
	if err != nil {
		return nil, err
	}
	built, err := http.NewRequestWithContext(ctx, method, c.base+path, bytes.NewReader(body))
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

// fill puts the ids in place of a path's {placeholders}.
func fill(pattern string, ids []string) (string, error) {
	segments := strings.Split(pattern, "/")
	for i, segment := range segments {
		if !strings.HasPrefix(segment, "{") {
			continue
		}
		if ids[0] == "" {
			return "", fmt.Errorf("%s is empty", segment)
		}
		// Unescaped, the ids "." and ".." would lead to another route.
		segments[i] = strings.ReplaceAll(url.PathEscape(ids[0]), ".", "%2E")
		ids = ids[1:]
	}
	return strings.Join(segments, "/"), nil
}

func encode(body any) ([]byte, error) {
	if body == nil {
		return nil, nil
	}
	// Marshal would replace invalid bytes, and so make one id out of two. Sprint shows the strings as they are.
	if !utf8.ValidString(fmt.Sprint(body)) {
		return nil, errors.New("a field is not valid UTF-8")
	}
	return json.Marshal(body)
}
