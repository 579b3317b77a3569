package schema

import "errors"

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
	fields := []string{"subscription", "parent", "customer", "id"}
	if objectKind(env.eventType) == "subscription" {
		fields = []string{"id", "customer"}
	}
	route := StripeRoute{ID: env.id, Type: env.eventType}
	fits := func(key string) bool {
		route.Key = key
		return key != "" && len(key) <= MaxKeyBytes
	}
	for _, field := range fields {
		if fits(env.object.id(field)) {
			return route, nil
		}
	}
	if fits(env.relatedID) || fits(env.id) {
		return route, nil
	}
	return StripeRoute{}, errors.New("the body is not a Stripe event: its id is over 255 bytes long")
}
