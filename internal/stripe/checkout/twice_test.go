package checkout_test

import (
	"errors"
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/testkit/natstest"
	"github.com/pawl/pawl/internal/testkit/pawltest"
)

func onNATS(server *natstest.Server) func(*service.Config) {
	return func(config *service.Config) { config.NATS.URL = server.URL() }
}

func TestAHundredClicksOverTwoInstancesMakeOneSession(t *testing.T) {
	t.Parallel()
	s := openShop(t, onNATS(natstest.Start(t)))
	instances := []*pawltest.Pawl{s.Pawl, pawltest.Start(t, pawltest.Like(s.Pawl))}

	var answers [100]pawltest.Answer
	var clicks sync.WaitGroup
	for i := range answers {
		// Half of the bodies differ, so that an instance cannot join them into one.
		body := order("u1", fmt.Sprintf(`"plan": "pro", "stripe_params": {"metadata": {"tab": %d}}`, max(i, 50)))
		clicks.Go(func() { answers[i] = instances[i%2].Call(http.MethodPost, "/v1/checkout", body) })
	}
	clicks.Wait()
	for _, answer := range answers {
		s.wantCheckout(answer)
		want(t, "the answer", answer.Body, answers[0].Body)
	}
	want(t, "sessions at Stripe", s.sessions("u1"), 1)
	const created = `pawl_checkout_requests_total{result="created"}`
	want(t, "counted as created", instances[0].Metric(created)+instances[1].Metric(created), 1)

	for _, state := range []string{"creating", "open"} {
		_, err := s.Pool.Exec(t.Context(), `INSERT INTO pawl.checkout_sessions (user_id, state, plan, purchase, params, session_id, url, expires_at)
			VALUES ('u1', $1, 'pro', '', '', 'cs_second', 'https://second.test', now())`, state)
		if refusal, ok := errors.AsType[*pgconn.PgError](err); !ok || refusal.ConstraintName != "one_open_checkout_per_user" {
			t.Errorf("a second row that is %s: got %v, want the unique index's refusal", state, err)
		}
	}
}

func TestABuyerWhoPaysWhileConsumersAreStoppedIsNotChargedTwice(t *testing.T) {
	t.Parallel()
	s := openShop(t, onNATS(natstest.Start(t)), func(config *service.Config) { config.Roles.Consumers = false })
	paid := stripesim.Must(s.stripe.PayCheckout(s.checkout("u1", pro).ID))
	s.webhooks.Release()
	pawltest.Eventually(t, "a backlog", func() bool { return s.Get("/v1/status").Get("pending").Int() > 0 })
	want(t, "access before the click", s.Entitlement("u1").HasAccess, false)

	want(t, "the portal's customer", s.portal("u1", pro).Customer, paid.Customer)
	want(t, "the subscription to change", s.portal("u1", basic+`, "replace": true`).Subscription, paid.Subscription)
	want(t, "access after it", s.Entitlement("u1").HasAccess, true)
	want(t, "sessions", s.sessions("u1"), 1)
	want(t, "charges", len(s.stripe.Charges()), 1)
}

func TestAnUpgradeKeepsTheCustomerAndTheSubscription(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	paid := s.buy("u1", basic+`, "quantity": 3`)
	want(t, "the first limit", s.Entitlement("u1").Limits["monthly"], 1000)

	s.stripe.Advance(time.Minute)
	visit := s.portal("u1", pro)
	want(t, "the change", visit.Change, stripesim.Change{Price: "price_pro", Quantity: 3})
	want(t, "where it ends", visit.RedirectURL, "https://app.test/done?tab=1")
	want(t, "the way back", visit.ReturnURL, "https://app.test/pricing")
	stripesim.Must(s.stripe.ConfirmUpdate(visit.ID))
	s.deliver()

	entitlement := s.Entitlement("u1")
	want(t, "the new limit", entitlement.Limits["monthly"], 10000)
	want(t, "the subscription", *entitlement.SubscriptionID, paid.Subscription)
	want(t, "customers", len(s.stripe.Customers()), 1)
	want(t, "subscriptions", len(s.stripe.Subscriptions()), 1)
	var limit int
	if err := s.Pool.QueryRow(t.Context(), `SELECT (limits->'monthly')::int FROM pawl.workspaces WHERE owner_id = 'u1'`).Scan(&limit); err != nil {
		t.Fatal(err)
	}
	want(t, "the workspace's limit", limit, 10000)

	want(t, "more seats", s.portal("u1", pro+`, "quantity": 5`).Change, stripesim.Change{Price: "price_pro", Quantity: 5})
	want(t, "yearly", s.portal("u1", `"price": "pro_yearly"`).Change, stripesim.Change{Price: "price_pro_year", Quantity: 3})
	calls := s.api.Calls(stripesim.CreatePortalSession)
	want(t, "the flow for the same plan", s.portal("u1", pro).Subscription, "")
	want(t, "calls for it", s.api.Calls(stripesim.CreatePortalSession)-calls, 1)
	s.stripe.SetPortal(stripesim.Portal{NoUpdates: true})
	want(t, "the flow when Stripe refuses it", s.portal("u1", basic).Subscription, "")
	s.stripe.SetPortal(stripesim.Portal{Unconfigured: true})
	wantProblem(t, s.click("u1", basic), http.StatusBadGateway, "stripe_refused")

	want(t, "sessions", s.sessions("u1"), 1)
	for result, count := range map[string]float64{"created": 1, "update": 3, "portal": 2, "failed": 1, "reused": 0} {
		want(t, "counted as "+result, s.counted(result), count)
	}
}

func TestWhoGetsThePortal(t *testing.T) {
	t.Parallel()
	shop := openShop(t)
	stripe := shop.stripe
	stripe.SetDunning(stripesim.Dunning{Retries: []time.Duration{time.Hour}, Then: stripesim.Unpaid})
	for _, story := range []struct {
		status stripesim.Status
		order  stripesim.Order
		steps  []func(string) (stripesim.Subscription, error)
	}{
		{status: stripesim.Active, order: stripesim.Order{AddOns: []string{"price_unlisted"}}},
		{status: stripesim.Trialing, order: stripesim.Order{TrialDays: 7}},
		{status: stripesim.PastDue, steps: steps(stripe.FailRenewal)},
		{status: stripesim.Unpaid, steps: steps(stripe.FailRenewal, func(id string) (stripesim.Subscription, error) { return stripe.Retry(id, false) })},
		{status: stripesim.Paused, order: stripesim.Order{TrialDays: 7, NoCard: true}, steps: steps(stripe.EndPeriod)},
		{status: stripesim.Canceled, steps: steps(stripe.Cancel)},
	} {
		for _, heard := range []string{"nothing", "its start", "everything"} {
			t.Run(string(story.status)+", Pawl has heard "+heard, func(t *testing.T) {
				s, user := shop.in(t), t.Name()
				order := story.order
				order.Price, order.Customer = "price_basic", stripe.AddCustomer(stripesim.Customer{Metadata: stripesim.Metadata{"user_id": user}}).ID
				s.deliver()
				subscription := stripesim.Must(stripe.Subscribe(order))
				if heard != "nothing" {
					s.deliver()
				}
				for _, step := range story.steps {
					stripe.Advance(time.Minute)
					subscription = stripesim.Must(step(subscription.ID))
				}
				if heard == "everything" {
					s.deliver()
				}
				s.webhooks.Take()
				want(t, "the status", subscription.Status, story.status)

				if !subscription.Ended() {
					// A change of plan would be refused to those who are not paid up.
					want(t, "the portal's customer", s.portal(user, `"plan": "basic"`).Customer, order.Customer)
					want(t, "sessions", s.sessions(user), 0)
					return
				}
				session := s.checkout(user, pro+`, "email": "new@app.test", "trial_days": 14`)
				want(t, "the customer", session.Customer, order.Customer)
				want(t, "the email", session.Email, "")
				want(t, "a second trial's days", session.Order.TrialDays, 0)
			})
		}
	}
}

func steps(all ...func(string) (stripesim.Subscription, error)) []func(string) (stripesim.Subscription, error) {
	return all
}

func TestTheSlot(t *testing.T) {
	t.Parallel()
	shop := openShop(t)
	for name, story := range map[string]func(t *testing.T, s *shopUser){
		"a different purchase waits or replaces": func(t *testing.T, s *shopUser) {
			open := s.checkout(s.user, pro)
			want(t, "the same purchase", s.checkout(s.user, `"price": "price_pro", "quantity": 1, "replace": true, "stripe_params": {"locale": "fr"}`).ID, open.ID)
			for _, other := range []string{basic, pro + `, "quantity": 2`, pro + `, "trial_days": 3`, pro + `, "stripe_params": {"discounts": [{"coupon": "c"}]}`} {
				wantProblem(t, s.click(s.user, other), http.StatusConflict, "checkout_open")
			}
			wantProblem(t, s.click(s.user, `"plan": "legacy", "replace": true`), http.StatusBadRequest, "invalid_request")
			want(t, "the first session after refusals", s.stripe.Checkout(open.ID).Status, stripesim.CheckoutOpen)
			want(t, "the replacement's price", s.checkout(s.user, basic+`, "replace": true`).Order.Price, "price_basic")
			want(t, "the first session", s.stripe.Checkout(open.ID).Status, stripesim.CheckoutExpired)
		},
		"an expired session frees it": func(t *testing.T, s *shopUser) {
			s.checkout(s.user, pro)
			s.stripe.Advance(32 * time.Minute)
			s.checkout(s.user, basic)
			want(t, "open sessions", s.sessions(s.user, stripesim.CheckoutOpen), 1)
		},
		"Stripe's word frees it, not the clock": func(t *testing.T, s *shopUser) {
			stripesim.Must(s.stripe.PayCheckout(s.checkout(s.user, pro).ID))
			s.exec(`UPDATE pawl.checkout_sessions SET expires_at = now() - interval '1 day'`)
			s.api.Unavailable(stripesim.GetCheckout, stripesim.Always)
			wantProblem(t, s.click(s.user, pro), http.StatusServiceUnavailable, "stripe_unavailable")
			s.api.Heal()
			s.portal(s.user, pro)
			want(t, "sessions", s.sessions(s.user), 1)
		},
		"the buyer pays as it is being replaced": func(t *testing.T, s *shopUser) {
			open := s.checkout(s.user, pro)
			gate := s.api.Hold(stripesim.ExpireCheckout)
			answer := s.later(s.user, basic+`, "replace": true`)
			<-gate.Arrived()
			paid := stripesim.Must(s.stripe.PayCheckout(open.ID))
			gate.Release()
			want(t, "the subscription to change", s.wantPortal(answer()).Subscription, paid.Subscription)
			want(t, "sessions", s.sessions(s.user), 1)
		},
		"the buyer pays behind a slow request's back": func(t *testing.T, s *shopUser) {
			s.stripe.AddCustomer(stripesim.Customer{Metadata: stripesim.Metadata{"user_id": s.user}})
			s.deliver()
			gate := s.api.HoldReply(stripesim.ListSubscriptions)
			answer := s.later(s.user, basic)
			<-gate.Arrived()
			s.sync(stripesim.Must(s.stripe.PayCheckout(s.checkout(s.user, pro).ID)).ID)
			gate.Release()
			s.wantPortal(answer())
			want(t, "sessions", s.sessions(s.user), 1)
		},
		"a second click on an upgrade shows the first, though its events are late": func(t *testing.T, s *shopUser) {
			s.buy(s.user, basic)
			s.stripe.Advance(5 * time.Second)
			stripesim.Must(s.stripe.ConfirmUpdate(s.portal(s.user, pro).ID))
			want(t, "the second click's flow", s.portal(s.user, pro).Subscription, "")
			want(t, "the plan", *s.Entitlement(s.user).Plan, "pro")
		},
		"a bank debit is on its way": func(t *testing.T, s *shopUser) {
			stripesim.Must(s.stripe.DebitCheckout(s.checkout(s.user, pro).ID))
			s.api.Unavailable(stripesim.GetSubscription, stripesim.Always)
			s.portal(s.user, pro)
			want(t, "sessions", s.sessions(s.user), 1)
		},
		"a declined card costs no trial and makes no second customer": func(t *testing.T, s *shopUser) {
			open := stripesim.Must(s.stripe.DeclineCheckout(s.checkout(s.user, pro).ID))
			s.deliver()
			want(t, "the session", s.checkout(s.user, pro).ID, open.ID)
			next := s.checkout(s.user, basic+`, "trial_days": 7, "replace": true`)
			want(t, "trial days", next.Order.TrialDays, 7)
			want(t, "the customer", next.Customer, *s.Entitlement(s.user).CustomerID)
		},
		"a subscription made elsewhere closes it": func(t *testing.T, s *shopUser) {
			s.checkout(s.user, pro)
			stripesim.Must(s.stripe.Subscribe(stripesim.Order{Price: "price_pro", Metadata: stripesim.Metadata{"user_id": s.user}}))
			s.deliver()
			s.portal(s.user, pro)
			want(t, "open sessions", s.sessions(s.user, stripesim.CheckoutOpen), 0)
		},
		"another user's subscription on the same customer is not theirs": func(t *testing.T, s *shopUser) {
			customer := s.stripe.AddCustomer(stripesim.Customer{Metadata: stripesim.Metadata{"user_id": s.user}})
			s.deliver()
			s.stripe.Advance(time.Minute)
			stripesim.Must(s.stripe.Subscribe(stripesim.Order{Customer: customer.ID, Price: "price_pro", Metadata: stripesim.Metadata{"user_id": "a team"}}))
			want(t, "the customer", s.checkout(s.user, pro).Customer, customer.ID)
		},
		"a deleted customer is not reused, heard of or not": func(t *testing.T, s *shopUser) {
			stripesim.Must(s.stripe.DeleteCustomer(s.buy(s.user, pro).Customer))
			session := s.checkout(s.user, pro+`, "email": "back@app.test"`)
			want(t, "the customer", session.Customer, "")
			want(t, "the email", session.Email, "back@app.test")
			s.deliver()
			calls := s.api.Calls(stripesim.CreateCheckout)
			s.checkout(s.user, basic+`, "replace": true`)
			want(t, "calls once it is known", s.api.Calls(stripesim.CreateCheckout)-calls, 1)
		},
		"a subscription that reconciliation found missing is no obstacle, once Stripe confirms it": func(t *testing.T, s *shopUser) {
			s.exec(fmt.Sprintf(`INSERT INTO pawl.subscriptions (id, user_id, status) VALUES ('sub_wiped', '%s', 'missing')`, s.user))
			s.api.Unavailable(stripesim.GetSubscription, stripesim.Always)
			wantProblem(t, s.click(s.user, pro), http.StatusServiceUnavailable, "unavailable")
			s.api.Heal()
			s.checkout(s.user, pro)
		},
		"no Checkout opens while Stripe cannot be asked": func(t *testing.T, s *shopUser) {
			stripesim.Must(s.stripe.Cancel(s.buy(s.user, pro).Subscription))
			s.deliver()
			s.api.Unavailable(stripesim.ListSubscriptions, stripesim.Always)
			wantProblem(t, s.click(s.user, pro), http.StatusServiceUnavailable, "stripe_unavailable")
			want(t, "sessions", s.sessions(s.user), 1)
		},
	} {
		shop.tell(t, name, story)
	}
}

// A shopUser is a shop and a user whom it has not seen yet.
type shopUser struct {
	*shop
	user string
}

// tell runs a story as a subtest, and heals Stripe after it.
func (s *shop) tell(t *testing.T, name string, story func(*testing.T, *shopUser)) {
	t.Run(name, func(t *testing.T) {
		defer s.api.Heal()
		story(t, &shopUser{s.in(t), name})
	})
}
