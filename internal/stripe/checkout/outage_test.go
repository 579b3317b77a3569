package checkout_test

import (
	"net/http"
	"testing"

	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/testkit/pawltest"
)

// A stripeCall is a call that a route cannot answer without. Its prepare returns a request that makes the call.
type stripeCall struct {
	name    string
	call    stripesim.Route
	prepare func(s *shop, user string) func() pawltest.Answer
}

var stripeCalls = []stripeCall{
	{"checkout opens a session", stripesim.CreateCheckout, func(s *shop, user string) func() pawltest.Answer {
		return func() pawltest.Answer { return s.click(user, pro) }
	}},
	{"checkout reads the history", stripesim.ListSubscriptions, func(s *shop, user string) func() pawltest.Answer {
		stripesim.Must(s.stripe.Cancel(s.buy(user, pro).Subscription))
		s.deliver()
		return func() pawltest.Answer { return s.click(user, pro) }
	}},
	{"checkout replaces a session", stripesim.ExpireCheckout, func(s *shop, user string) func() pawltest.Answer {
		s.checkout(user, basic)
		return func() pawltest.Answer { return s.click(user, pro+`, "replace": true`) }
	}},
	{"checkout offers a change", stripesim.CreatePortalSession, func(s *shop, user string) func() pawltest.Answer {
		s.buy(user, basic)
		return func() pawltest.Answer { return s.click(user, pro) }
	}},
	{"sync reads the session", stripesim.GetCheckout, func(s *shop, user string) func() pawltest.Answer {
		paid := stripesim.Must(s.stripe.PayCheckout(s.checkout(user, pro).ID))
		return func() pawltest.Answer { return s.sync(paid.ID) }
	}},
	{"portal reads the customer", stripesim.GetCustomer, func(s *shop, user string) func() pawltest.Answer {
		s.buy(user, pro)
		return func() pawltest.Answer { return s.manage(user) }
	}},
	{"portal opens a session", stripesim.CreatePortalSession, func(s *shop, user string) func() pawltest.Answer {
		s.buy(user, pro)
		return func() pawltest.Answer { return s.manage(user) }
	}},
	{"plans reads the prices", stripesim.ListPrices, func(s *shop, _ string) func() pawltest.Answer {
		return func() pawltest.Answer { return s.Call(http.MethodGet, "/v1/plans", "") }
	}},
}

// wantRecovery repeats a request until it succeeds, as a caller does after a 503.
func (s *shop) wantRecovery(user string, request func() pawltest.Answer) {
	s.t.Helper()
	s.api.Heal()
	pawltest.Eventually(s.t, "the request to succeed", func() bool { return request().Status == http.StatusOK })
	if open := s.sessions(user, stripesim.CheckoutOpen); open > 1 {
		s.t.Errorf("%s has %d sessions to pay", user, open)
	}
}

func TestEachRouteOutlastsAFailingStripe(t *testing.T) {
	t.Parallel()
	shop := openShop(t)
	for _, c := range stripeCalls {
		shop.tell(t, c.name, func(t *testing.T, s *shopUser) {
			request := c.prepare(s.shop, s.user)
			for _, fail := range []func(stripesim.Route, int){s.api.Unavailable, s.api.RateLimit} {
				s.api.Heal()
				fail(c.call, stripesim.Always)
				wantProblem(t, request(), http.StatusServiceUnavailable, "stripe_unavailable")
			}
			s.wantRecovery(s.user, request)
		})
	}
}
