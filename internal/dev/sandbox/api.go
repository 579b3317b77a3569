package sandbox

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/internal/stripe/checkout"
)

const (
	maxAnswerBytes = 1 << 20
	// callTimeout is a little longer than Pawl itself gives the slowest of these calls.
	callTimeout = controlTimeout + 5*time.Second
)

// An API calls Pawl as an application would. A refusal is a *httpjson.Problem.
// The Go client cannot do this job: it is a module of its own, which `go install` would have to download.
type API struct {
	url   string
	token string
	http  *http.Client
}

// Send runs a control in the sandbox whose Pawl serves /v1 at an address.
func Send(ctx context.Context, address, token, control string, arguments Request) (Result, error) {
	api := API{url: address, token: token, http: http.DefaultClient}
	return call[Result](ctx, api, http.MethodPost, controlPath+control, arguments)
}

// Entitlement returns what a user may do.
func (a API) Entitlement(ctx context.Context, user string) (rules.Entitlement, error) {
	return call[rules.Entitlement](ctx, a, http.MethodGet, "/v1/users/"+url.PathEscape(user)+"/entitlement", nil)
}

// Checkout returns where to send a buyer.
func (a API) Checkout(ctx context.Context, request checkout.Request) (checkout.Destination, error) {
	return call[checkout.Destination](ctx, a, http.MethodPost, "/v1/checkout", request)
}

// SyncCheckout applies a Checkout session now.
func (a API) SyncCheckout(ctx context.Context, session string) error {
	_, err := call[struct{}](ctx, a, http.MethodPost, "/v1/checkout/"+url.PathEscape(session)+"/sync", nil)
	return err
}

// Portal returns the URL of the Billing Portal for a user.
func (a API) Portal(ctx context.Context, user, returnURL string) (string, error) {
	request := map[string]string{"user_id": user, "return_url": returnURL}
	answer, err := call[checkout.Destination](ctx, a, http.MethodPost, "/v1/portal", request)
	return answer.URL, err
}

// Protect gives a subscription a protection.
func (a API) Protect(ctx context.Context, subscription string, start time.Time, days int) error {
	request := struct {
		StartedAt time.Time `json:"started_at"`
		Days      int       `json:"days"`
	}{start, days}
	_, err := call[struct{}](ctx, a, http.MethodPut, "/v1/subscriptions/"+url.PathEscape(subscription)+"/protection", request)
	return err
}

func call[Answer any](ctx context.Context, a API, method, path string, arguments any) (answer Answer, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	var body bytes.Buffer
	if arguments != nil {
		if err := json.MarshalWrite(&body, arguments); err != nil {
			return answer, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, a.url+path, &body)
	if err != nil {
		return answer, err
	}
	request.Header.Set("Authorization", "Bearer "+a.token)
	response, err := a.http.Do(request)
	if err != nil {
		return answer, err
	}
	defer response.Body.Close()

	text := io.LimitReader(response.Body, maxAnswerBytes)
	if response.StatusCode == http.StatusOK {
		err = json.UnmarshalRead(text, &answer)
		return answer, err
	}
	problem := &httpjson.Problem{}
	if json.UnmarshalRead(text, problem) != nil || problem.Code == "" {
		return answer, fmt.Errorf("%s answered %q, and not as Pawl does", a.url, response.Status)
	}
	return answer, problem
}
