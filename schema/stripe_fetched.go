package schema

import (
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

// Fetched is an object read from Stripe's API.
type Fetched struct {
	// JSON is the object as Stripe sent it, in any API version.
	JSON []byte
	// At is when the request began, on Stripe's clock.
	At time.Time
	// Type, if set, is the type of the event that told of the object, for the
	// news that the object alone does not show: a Checkout's failed payment.
	Type string
}

// ID returns the object's id.
func (f Fetched) ID() string { return gjson.GetBytes(f.JSON, "id").Str }

// Event wraps the object in an event of Pawl's own, which is then applied like a webhook.
// The event's id begins with source. livemode is used if the object shows none, as a deleted customer does.
func (f Fetched) Event(source string, livemode bool) ([]byte, error) {
	var event struct {
		ID       string `json:"id"`
		Object   string `json:"object"`
		Type     string `json:"type"`
		Created  int64  `json:"created"`
		Livemode bool   `json:"livemode"`
		Data     struct {
			Object jsontext.Value `json:"object"`
		} `json:"data"`
	}
	event.Object, event.Type, event.Created, event.Data.Object = "event", f.Type, f.At.Unix(), f.JSON

	fields := gjson.GetManyBytes(f.JSON, "object", "livemode")
	if event.Livemode = livemode; fields[1].IsBool() {
		event.Livemode = fields[1].Bool()
	}
	if kind := fields[0].Str; event.Type == "" {
		event.Type = map[string]string{"subscription": "customer.", "dispute": "charge."}[kind] + kind + ".fetched"
	}
	// The same answer in the same second is the same event.
	digest := sha256.Sum256(fmt.Appendf(nil, "%s%s", event.Type, f.JSON))
	event.ID = fmt.Sprintf("%s_%d_%x", source, event.Created, digest[:10])
	return json.Marshal(event, tolerantText)
}

// Decode reads the object exactly as applying it would. With an error, none of the event's objects is set.
func (f Fetched) Decode() (*StripeEvent, error) {
	body, err := f.Event("fetched", false)
	if err != nil {
		return &StripeEvent{}, err
	}
	event, err := DecodeStripeEvent(body)
	return &event, err
}
