package schema

import (
	"cmp"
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
	// Type, if set, makes it stand for the event of that type that Stripe created at At.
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
	event.Object = "event"
	event.Type = cmp.Or(f.Type, f.fetchedType())
	event.Created = f.At.Unix()
	event.Data.Object = f.JSON
	event.Livemode = livemode
	if shown := gjson.GetBytes(f.JSON, "livemode"); shown.IsBool() {
		event.Livemode = shown.Bool()
	}
	// The same answer in the same second is the same event.
	digest := sha256.Sum256(fmt.Appendf(nil, "%s%s", event.Type, f.JSON))
	event.ID = fmt.Sprintf("%s_%d_%x", source, event.Created, digest[:10])
	return json.Marshal(event, tolerantText)
}

// fetchedType names the event as Stripe names its own events about that kind of object.
func (f Fetched) fetchedType() string {
	switch kind := gjson.GetBytes(f.JSON, "object").Str; kind {
	case "subscription":
		return "customer.subscription.fetched"
	case "dispute":
		return "charge.dispute.fetched"
	default:
		return kind + ".fetched"
	}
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
