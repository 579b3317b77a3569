package checkout_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/testkit/pawltest"
)

const plans = `
default_plan: free
plans:
  pro: {prices: [price_pro, pro_yearly], limits: {monthly: 10000}, features: [export]}
  basic: {prices: [price_basic], limits: {monthly: 1000}}
  team: {prices: [price_of_the_other_mode, prod_team], limits: {monthly: 50000}}
  legacy: {prices: [price_legacy]}
  free: {limits: {monthly: 50}}
`

// A shop is a Pawl in front of a simulated Stripe. Webhooks are held until a test calls deliver.
type shop struct {
	*pawltest.Pawl
	t        *testing.T
	stripe   *stripesim.Account
	api      *stripesim.Server
	webhooks *stripesim.Endpoint
}

func openShop(t *testing.T, changes ...func(*service.Config)) *shop {
	t.Helper()
	// Live mode has the higher rate limit.
	account := stripesim.New(stripesim.Config{Live: true})
	for _, price := range []stripesim.Price{
		{ID: "price_pro", Product: "prod_pro", Amount: 2000},
		{ID: "price_pro_year", Product: "prod_pro", LookupKey: "pro_yearly", Amount: 20000, Interval: stripesim.Yearly},
		{ID: "price_basic", Amount: 500},
		{ID: "price_team", Product: "prod_team", Amount: 900},
		{ID: "price_team_year", Product: "prod_team", Amount: 9000, Interval: stripesim.Yearly},
		{ID: "price_legacy", Amount: 100, Archived: true},
		{ID: "price_unlisted", Amount: 1},
	} {
		account.AddPrice(price)
	}
	s := &shop{t: t, stripe: account, api: stripesim.Must(stripesim.Listen(account))}
	t.Cleanup(s.api.Close)
	s.Pawl = pawltest.Start(t, slices.Insert(changes, 0, func(config *service.Config) {
		config.StripeKey, config.StripeURL = account.APIKey(), s.api.URL
		config.Policy.Livemode, config.Policy.Catalog, config.Partitions = new(true), pawltest.Catalog(t, plans), 1
	})...)
	s.webhooks = account.AddEndpoint(stripesim.EndpointConfig{URL: s.WebhookURL(), Secret: pawltest.WebhookSecret})
	s.webhooks.Hold()
	t.Cleanup(s.webhooks.Close)
	return s
}

// in returns the shop for use in a subtest.
func (s *shop) in(t *testing.T) *shop {
	sub, pawl := *s, *s.Pawl
	pawl.Client = s.For(t)
	sub.t, sub.Pawl = t, &pawl
	return &sub
}

// order writes a request. The fields are JSON members.
func order(user, fields string) string {
	return fmt.Sprintf(`{"user_id": %q, "success_url": "https://app.test/done?session={CHECKOUT_SESSION_ID}&tab=1", "cancel_url": "https://app.test/pricing", %s}`, user, fields)
}

const pro, basic = `"plan": "pro"`, `"plan": "basic"`

func (s *shop) click(user, fields string) pawltest.Answer {
	s.t.Helper()
	return s.Call(http.MethodPost, "/v1/checkout", order(user, fields))
}

// checkout clicks, and returns the open session that the buyer is sent to.
func (s *shop) checkout(user, fields string) stripesim.Checkout {
	s.t.Helper()
	return s.wantCheckout(s.click(user, fields))
}

func (s *shop) wantCheckout(answer pawltest.Answer) stripesim.Checkout {
	s.t.Helper()
	session := s.stripe.Checkout(answer.Get("session_id").Str)
	if answer.Get("kind").Str != "checkout" || session.Status != stripesim.CheckoutOpen || answer.Get("url").Str != s.api.URL+"/pay/"+session.ID {
		s.t.Fatalf("want an open Checkout, got %d %s, which is %q", answer.Status, answer.Body, session.Status)
	}
	return session
}

// portal clicks, and returns the portal session that the buyer is sent to.
func (s *shop) portal(user, fields string) stripesim.PortalSession {
	s.t.Helper()
	answer := s.click(user, fields)
	want(s.t, "the kind of "+answer.Body, answer.Get("kind").Str, "portal")
	return s.wantPortal(answer)
}

func (s *shop) wantPortal(answer pawltest.Answer) stripesim.PortalSession {
	s.t.Helper()
	for _, session := range s.stripe.PortalSessions() {
		if answer.Get("url").Str == s.api.URL+"/portal/"+session.ID {
			return session
		}
	}
	s.t.Fatalf("want the portal, got %d %s", answer.Status, answer.Body)
	return stripesim.PortalSession{}
}

// buy takes a user through Checkout, and lets the webhooks in.
func (s *shop) buy(user, fields string) stripesim.Checkout {
	s.t.Helper()
	paid := stripesim.Must(s.stripe.PayCheckout(s.checkout(user, fields).ID))
	s.deliver()
	return paid
}

func (s *shop) deliver() {
	s.t.Helper()
	if err := s.webhooks.Deliver(s.t.Context(), s.webhooks.Take()...); err != nil {
		s.t.Fatal(err)
	}
	s.Settle()
}

func (s *shop) sync(session string) pawltest.Answer {
	s.t.Helper()
	return s.Call(http.MethodPost, "/v1/checkout/"+session+"/sync", "")
}

func (s *shop) exec(sql string) {
	s.t.Helper()
	if _, err := s.Pool.Exec(s.t.Context(), sql); err != nil {
		s.t.Fatal(err)
	}
}

// sessions counts a user's sessions at Stripe in the given statuses.
func (s *shop) sessions(user string, statuses ...stripesim.CheckoutStatus) int {
	return len(slices.DeleteFunc(s.stripe.Checkouts(), func(c stripesim.Checkout) bool {
		return c.ClientReferenceID != user || len(statuses) > 0 && !slices.Contains(statuses, c.Status)
	}))
}

// later makes a click in the background, and returns what waits for its answer.
func (s *shop) later(user, fields string) func() pawltest.Answer {
	answer := make(chan pawltest.Answer, 1)
	go func() {
		defer close(answer)
		answer <- s.click(user, fields)
	}()
	return func() pawltest.Answer { return <-answer }
}

func (s *shop) counted(result string) float64 {
	return s.Metric(`pawl_checkout_requests_total{result="` + result + `"}`)
}

func want[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func wantProblem(t *testing.T, answer pawltest.Answer, status int, code string) {
	t.Helper()
	if answer.Status != status || answer.Get("code").Str != code {
		t.Errorf("want %d %s, got %d %s", status, code, answer.Status, answer.Body)
	}
}
