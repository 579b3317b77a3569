package ingress_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/platform/stream"
	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/testkit/natstest"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/scenario"
	"github.com/pawl/pawl/schema"
)

func subscribed(id string) []byte {
	return scenario.Snapshot{User: "user_1", At: scenario.Day(0), End: scenario.Day(30)}.Event(id)
}

// padded returns an event of exactly the given size, which does not compress.
func padded(id string, size int) []byte {
	event := subscribed(id)
	noise := make([]byte, size-len(event)-len(`"pad":"",`))
	for i := range noise {
		noise[i] = byte('a' + rand.IntN(26))
	}
	return fmt.Appendf(nil, `{"pad":"%s",%s`, noise, event[1:])
}

func postWebhook(p *pawltest.Pawl, body []byte) pawltest.Answer {
	return p.Do(http.MethodPost, p.WebhookURL(), string(body), "Stripe-Signature", stripesim.Sign(body, pawltest.WebhookSecret, time.Now()))
}

func TestWhatTheWebhookAcceptsAndRefuses(t *testing.T) {
	t.Parallel()
	p := pawltest.Start(t, func(c *service.Config) { c.WebhookSecrets = []string{"whsec_old", pawltest.WebhookSecret} })
	event, now := subscribed("evt_1"), time.Now()
	sign := func(body []byte, after time.Duration) string {
		return stripesim.Sign(body, pawltest.WebhookSecret, now.Add(after))
	}
	largest, tooLarge := padded("evt_largest", schema.MaxBodyBytes), padded("evt_too_large", schema.MaxBodyBytes+1)
	stored := 0
	for name, test := range map[string]struct {
		body      []byte
		signature string
		status    int
		code      string
	}{
		"signed":                    {event, sign(event, 0), 200, ""},
		"with the other secret":     {event, stripesim.Sign(event, "whsec_old", now), 200, ""},
		"with two signatures":       {event, sign(event, 0) + ",v1=00,v0=00", 200, ""},
		"of the largest size":       {largest, sign(largest, 0), 200, ""},
		"unsigned":                  {event, "", 400, "missing_signature"},
		"with a wrong secret":       {event, stripesim.Sign(event, "whsec_wrong", now), 400, "bad_signature"},
		"with an empty secret":      {event, stripesim.Sign(event, "", now), 400, "bad_signature"},
		"changed after signing":     {append(bytes.Clone(event), ' '), sign(event, 0), 400, "bad_signature"},
		"stale":                     {event, sign(event, -6*time.Minute), 400, "stale_signature"},
		"stale behind a fresh time": {event, fmt.Sprintf("t=%d,%s", now.Unix(), sign(event, -time.Hour)), 400, "stale_signature"},
		"from the future":           {event, sign(event, 10*time.Minute), 400, "future_signature"},
		"not JSON":                  {[]byte("hello"), sign([]byte("hello"), 0), 400, "not_an_event"},
		"not an event":              {[]byte(`{"id":"evt_1"}`), sign([]byte(`{"id":"evt_1"}`), 0), 400, "not_an_event"},
		"too large":                 {tooLarge, sign(tooLarge, 0), 413, "too_large"},
	} {
		answer := p.Do(http.MethodPost, p.WebhookURL(), string(test.body), "Stripe-Signature", test.signature)
		if answer.Status != test.status || answer.Get("code").Str != test.code {
			t.Errorf("%s: got %d %s, want %d %s", name, answer.Status, answer.Body, test.status, test.code)
		}
		if test.status == http.StatusOK {
			stored++
		}
	}
	p.Settle()
	p.Get("/v1/stripe-events/evt_largest")
	consumed := p.Metric(`pawl_consumer_events_total{outcome="applied",stream="stripe"}`) + p.Metric(`pawl_consumer_events_total{outcome="duplicate",stream="stripe"}`)
	if refused := p.Metric(`pawl_ingress_requests_total{result="bad_signature",stream="stripe"}`); int(consumed) != stored || refused != 3 {
		t.Errorf("%v events were consumed and %v signatures counted as bad, want %d and 3", consumed, refused, stored)
	}
}

func TestABuyerReturnsToTheNewPlan(t *testing.T) {
	t.Parallel()
	p := pawltest.Start(t)
	p.Deliver(subscribed("evt_0"))
	for i := range 20 {
		p.Deliver(scenario.Suffixed(scenario.Checkout{User: "user_1", At: scenario.Day(0)}.Event("evt_1"), fmt.Sprint(i)))
		if !p.Entitlement(fmt.Sprint("user_1_", i)).HasAccess {
			t.Fatal("the webhook answered before the Checkout was applied")
		}
	}
}

func ingressAlone(server *natstest.Server) func(*service.Config) {
	return func(c *service.Config) { c.Roles, c.NATS.URL = service.Roles{Ingress: true}, server.URL() }
}

func TestACheckoutIsAcknowledgedWithNoConsumer(t *testing.T) {
	t.Parallel()
	pawltest.Start(t, ingressAlone(natstest.Start(t))).Deliver(scenario.Checkout{At: scenario.Day(0)}.Event("evt_1"))
}

func TestStripeIsToldToRetryWhileNATSIsDown(t *testing.T) {
	t.Parallel()
	server := natstest.Start(t)
	p := pawltest.Start(t, ingressAlone(server))
	ready := func(status int) func() bool {
		return func() bool { return p.Do(http.MethodGet, p.Public+"/readyz", "").Status == status }
	}
	server.Stop()
	pawltest.Eventually(t, "the ingress to be unready", ready(http.StatusServiceUnavailable))
	if answer := postWebhook(p, subscribed("evt_1")); answer.Status != http.StatusServiceUnavailable || answer.Get("code").Str != "unavailable" {
		t.Errorf("got %d %s", answer.Status, answer.Body)
	}
	server.Restart()
	pawltest.Eventually(t, "the ingress to be ready", ready(http.StatusOK))
	p.Deliver(subscribed("evt_1"))
}

func TestAFullStreamRefusesAndKeepsWhatItHas(t *testing.T) {
	t.Parallel()
	server := natstest.Start(t)
	p := pawltest.Start(t, ingressAlone(server), func(c *service.Config) { c.StreamMaxBytes = stream.MinMaxBytes })
	const size = 200 << 10
	var accepted []string
	for {
		id := fmt.Sprint("evt_", len(accepted))
		if answer := postWebhook(p, padded(id, size)); answer.Status != http.StatusOK {
			if answer.Status != http.StatusServiceUnavailable || !strings.Contains(answer.Body, "stream_full") {
				t.Fatalf("got %d %s", answer.Status, answer.Body)
			}
			break
		}
		if accepted = append(accepted, id); len(accepted) > stream.MinMaxBytes/size {
			t.Fatal("the stream takes more than its limit")
		}
	}

	consumers := pawltest.Start(t, func(c *service.Config) { c.NATS.URL = server.URL() })
	consumers.Settle()
	for _, id := range accepted {
		consumers.Get("/v1/stripe-events/" + id)
	}
	pawltest.Eventually(t, "the applied events to be purged", func() bool { return postWebhook(p, padded("evt_later", size)).Status == http.StatusOK })
}
