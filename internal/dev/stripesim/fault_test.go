package stripesim_test

import (
	"strings"
	"testing"

	"github.com/stripe/stripe-go/v76"

	sim "github.com/pawl/pawl/internal/dev/stripesim"
)

func (f fixture) buy(key, user string) (*stripe.CheckoutSession, error) {
	return f.api.CheckoutSessions.New(purchase(func(p *stripe.CheckoutSessionParams) { p.IdempotencyKey, p.ClientReferenceID = &key, &user }))
}

func TestIdempotencyKey(t *testing.T) {
	f := serve(t)
	gate := f.server.Hold(sim.CreateCheckout)
	first := make(chan *stripe.CheckoutSession)
	go func() { first <- sim.Must(f.buy("key", "user_1")) }()
	<-gate.Arrived()
	equal(t, "in flight", refusal(f.buy("key", "user_1")), "409 idempotency_key_in_use")
	gate.Release()

	id := (<-first).ID
	equal(t, "replay", sim.Must(f.buy("key", "user_1")).ID, id)
	equal(t, "other parameters", refusal(f.buy("key", "user_2")), "400 idempotency_error")
	equal(t, "sessions", len(f.Checkouts()), 1)

	equal(t, "a refused parameter", refusal(f.buy("other", "")), "400 client_reference_id")
	equal(t, "its key, used again", refusal(f.buy("other", "user_1")), "<nil>")
	f.Advance(2 * day)
	equal(t, "a key that has expired", refusal(f.buy("key", "user_2")), "<nil>")
}

func TestFaultsAndWhatARetryFinds(t *testing.T) {
	for name, test := range map[string]struct {
		set          func(*sim.Server, sim.Route, int)
		first, retry string
		workDone     int
	}{
		"rate limit":      {(*sim.Server).RateLimit, "429 rate_limit", "<nil>", 0},
		"unavailable":     {(*sim.Server).Unavailable, "503 api_error", "<nil>", 0},
		"fail":            {(*sim.Server).Fail, "500 api_error", "500 api_error", 0},
		"fail after work": {(*sim.Server).FailAfterWork, "500 api_error", "500 api_error", 1},
		"lost reply":      {(*sim.Server).LoseReply, "unexpected EOF", "<nil>", 1},
	} {
		t.Run(name, func(t *testing.T) {
			f := serve(t)
			test.set(f.server, sim.CreateCheckout, 1)
			sim.Must(f.api.Prices.Get("price_pro", nil))
			if got := refusal(f.buy("key", "user_1")); !strings.Contains(got, test.first) {
				t.Errorf("first answer: got %s, want %s", got, test.first)
			}
			equal(t, "sessions", len(f.Checkouts()), test.workDone)
			equal(t, "retry", refusal(f.buy("key", "user_1")), test.retry)
			equal(t, "at most one session", len(f.Checkouts()) <= 1, true)
			equal(t, "calls", []int{f.server.Calls(sim.CreateCheckout), f.server.Calls(sim.AnyRoute)}, []int{2, 3})
		})
	}
}

func TestHeldReplyGrowsStale(t *testing.T) {
	f := serve(t)
	s := subscribed(f.Account, sim.Order{Price: "price_pro"})
	gate := f.server.HoldReply(sim.AnyRoute)
	answer := make(chan *stripe.Subscription)
	go func() { answer <- sim.Must(f.api.Subscriptions.Get(s.ID, nil)) }()
	<-gate.Arrived()
	sim.Must(f.Cancel(s.ID))
	f.server.Heal()
	equal(t, "status", (<-answer).Status, "active")
}
