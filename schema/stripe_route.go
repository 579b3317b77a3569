package schema

import (
	"errors"

	"github.com/tidwall/gjson"
)

// A StripeRoute is what the ingress needs to know about an event.
type StripeRoute struct {
	ID   string
	Type string
	// Key orders the event: the id of its subscription, else of its customer,
	// else of its object, else its own.
	Key string
}

// RouteStripeEvent reads only an event's routing fields. It accepts any JSON
// object with an id and a type, so that a damaged event is stored, not lost.
func RouteStripeEvent(body []byte) (StripeRoute, error) {
	env, err := readEnvelope(body)
	if err != nil {
		return StripeRoute{}, err
	}
	paths := []string{"subscription", "parent.subscription_details.subscription", "customer", "id"}
	if objectKind(env.eventType) == "subscription" {
		paths = []string{"id", "customer"}
	}
	route := StripeRoute{ID: env.id, Type: env.eventType}
	fits := func(key string) bool {
		route.Key = key
		return key != "" && len(key) <= MaxKeyBytes
	}
	for _, path := range paths {
		value := gjson.GetBytes(env.object, path)
		if value.IsObject() {
			value = value.Get("id")
		}
		if fits(value.Str) {
			return route, nil
		}
	}
	if fits(env.relatedID) || fits(env.id) {
		return route, nil
	}
	return StripeRoute{}, errors.New("the body is not a Stripe event: its id is over 255 bytes long")
}
