package demo

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"

	"github.com/pawl/pawl/internal/billing/rules"
)

// A client calls Pawl's API as an application's server would.
type client struct {
	url, token string
	http       *http.Client
}

func newClient(url, token string) client {
	return client{url, token, &http.Client{Transport: &http.Transport{}, Timeout: patience}}
}

// call returns the body of a successful answer.
func (c client) call(ctx context.Context, method, path string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.url+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	response, err := c.http.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s %s: %s: %s", method, path, response.Status, gjson.GetBytes(answer, "detail").Str)
	}
	return answer, err
}

func (c client) entitlement(ctx context.Context, user string) (entitlement rules.Entitlement, _ error) {
	answer, err := c.call(ctx, http.MethodGet, "/v1/users/"+user+"/entitlement", nil)
	if err == nil {
		err = json.Unmarshal(answer, &entitlement)
	}
	return entitlement, err
}

// buy is a click on a plan. It returns the URL of a Checkout or of the portal.
func (c client) buy(ctx context.Context, user, plan, page string) (kind, url string, _ error) {
	body, err := json.Marshal(struct {
		User       string `json:"user_id"`
		Plan       string `json:"plan"`
		SuccessURL string `json:"success_url"`
		CancelURL  string `json:"cancel_url"`
		Replace    bool   `json:"replace"`
	}{user, plan, page + "?session={CHECKOUT_SESSION_ID}", page, true})
	if err != nil {
		return "", "", err
	}
	answer, err := c.call(ctx, http.MethodPost, "/v1/checkout", body)
	return gjson.GetBytes(answer, "kind").Str, gjson.GetBytes(answer, "url").Str, err
}

// settle waits until Pawl has applied all that it has stored.
func (c client) settle(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for ticks := time.Tick(25 * time.Millisecond); ; {
		status, err := c.call(ctx, http.MethodGet, "/v1/status", nil)
		if err == nil && gjson.GetBytes(status, "pending").Raw == "0" && !gjson.GetBytes(status, "recomputing").Bool() {
			return nil
		}
		select {
		case <-ticks:
		case <-ctx.Done():
			return fmt.Errorf("the stored events were not applied within %s; the log may say why", patience)
		}
	}
}
