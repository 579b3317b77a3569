package eventfile

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/stripe/stripe-go/v76/webhook"
	"github.com/tidwall/gjson"
)

const (
	deliveryTimeout = 15 * time.Second
	maxAnswerBytes  = 4 << 10
)

// Deliver signs a body as Stripe would and posts it. It returns nil once the webhook has accepted it.
func Deliver(ctx context.Context, client *http.Client, url, secret string, body []byte) error {
	ctx, cancel := context.WithTimeout(ctx, deliveryTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json; charset=utf-8")
	request.Header.Set("Stripe-Signature", webhook.GenerateTestSignedPayload(&webhook.UnsignedPayload{Payload: body, Secret: secret}).Header)
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes))
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("%s: %s", response.Status, cmp.Or(gjson.GetBytes(answer, "detail").Str, "this is not Pawl's webhook"))
	}
	return err
}
