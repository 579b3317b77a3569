// Package ingress takes events in over HTTP. It authenticates each request, finds the key
// that orders the event, and answers once a stream has stored it on disk. The consumers
// apply it later. The ingress never uses the database, so it keeps answering while PostgreSQL is down.
package ingress

import (
	"errors"
	"net/http"
	"regexp"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/internal/platform/stream"
	"github.com/pawl/pawl/schema"
)

// checkoutWait is how long the answer to a completed Checkout waits for its effect. Stripe holds
// the buyer's redirect for that answer, and a buyer who returns to the old plan pays again.
const checkoutWait = 2 * time.Second

// StripeConfig configures the webhook.
type StripeConfig struct {
	// Secrets are the endpoint's signing secrets. There are several while one is being rotated.
	Secrets   []string
	Publisher *stream.Publisher
	// OnRefusal, if set, is told of each webhook whose signature was refused, and why.
	// If the secret or the clock is wrong, those were real events.
	OnRefusal func(why string)
	// Registry may be nil.
	Registry prometheus.Registerer
}

// Stripe is the handler of Stripe's webhook. Its 200 means that the event is on disk.
type Stripe struct {
	config StripeConfig
	*meter
}

var apiKey = regexp.MustCompile(`^[srp]k_(live|test|org)_`)

// NewStripe returns the webhook's handler.
func NewStripe(config StripeConfig) (*Stripe, error) {
	// Anyone can sign with an empty secret.
	if len(config.Secrets) == 0 || slices.Contains(config.Secrets, "") {
		return nil, errors.New("--stripe-webhook-secret is missing or has an empty entry; give the endpoint's signing secret (whsec_…)")
	}
	// With an API key in its place, Pawl would start and then refuse every webhook.
	if slices.ContainsFunc(config.Secrets, apiKey.MatchString) {
		return nil, errors.New("--stripe-webhook-secret is an API key; give the endpoint's signing secret (whsec_…)")
	}
	refusals := []string{codeMissingSignature, codeBadSignature, codeStaleSignature, codeFutureSignature, codeNotAnEvent}
	return &Stripe{config, newMeter(config.Registry, schema.StreamStripe, refusals)}, nil
}

const codeNotAnEvent = "not_an_event"

// ServeHTTP implements http.Handler.
func (s *Stripe) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.measure(s.receive).ServeHTTP(w, r)
}

func (s *Stripe) receive(w http.ResponseWriter, r *http.Request) error {
	body, err := httpjson.ReadBody(w, r, schema.MaxBodyBytes)
	if err != nil {
		return err
	}
	signature := r.Header.Get("Stripe-Signature")
	if err := verify(body, signature, s.config.Secrets, time.Now()); err != nil {
		// Stripe always signs, so a request without a signature's time is somebody else's.
		if s.config.OnRefusal != nil && signedAt(signature) != 0 {
			s.config.OnRefusal(err.Error())
		}
		return err
	}
	route, err := schema.RouteStripeEvent(body)
	if err != nil {
		return httpjson.Errorf(http.StatusBadRequest, codeNotAnEvent, "%v", err)
	}

	if route.Type == "checkout.session.completed" {
		_, err = s.config.Publisher.PublishAndWait(r.Context(), route.Key, body, checkoutWait)
	} else {
		err = s.config.Publisher.Publish(r.Context(), route.Key, body)
	}
	if err != nil {
		return s.notStored(r, err)
	}
	return httpjson.JSON(w, http.StatusOK, struct {
		Received bool `json:"received"`
	}{true})
}
