package schema

import (
	"errors"
	"strings"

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
		route.Key = strings.Clone(key)
		return key != "" && len(key) <= MaxKeyBytes
	}
	for _, path := range paths {
		value := env.object.Get(path)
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

// envelope is the part of an event that is the same for every type.
type envelope struct {
	id, eventType, account, relatedID string
	created                           string
	livemode, thin                    bool
	object, previous                  gjson.Result
}

func readEnvelope(body []byte) (envelope, error) {
	text := string(body)
	if !gjson.Valid(text) {
		return envelope{}, errors.New("the body is not JSON")
	}
	var env envelope
	var kind, context string
	gjson.Parse(text).ForEach(func(name, value gjson.Result) bool {
		switch name.Str {
		case "id":
			env.id = strings.Clone(value.Str)
		case "object":
			kind = value.Str
		case "type":
			env.eventType = strings.Clone(value.Str)
		case "created":
			env.created = value.Raw
		case "livemode":
			env.livemode = value.Type == gjson.True
		case "account":
			env.account = value.Str
		case "context":
			context = value.Str
		case "related_object":
			env.relatedID = value.Get("id").Str
		case "data":
			value.ForEach(func(name, value gjson.Result) bool {
				switch name.Str {
				case "object":
					env.object = value
				case "previous_attributes":
					env.previous = value
				}
				return true
			})
		}
		return true
	})
	if env.id == "" || env.eventType == "" {
		return envelope{}, errors.New("the body is not a Stripe event: it needs an id and a type")
	}
	if env.thin = kind == "v2.core.event"; env.thin && context != "" {
		env.account = context // where a thin event names a connected account
	}
	return env, nil
}
