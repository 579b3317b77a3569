package checkout_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/stripetest"
)

const lifetime, pass, storage = `"plan": "lifetime"`, `"plan": "pass"`, `"plan": "storage"`

func openFullShop(t *testing.T) *shop {
	s := openShop(t, func(config *service.Config) { config.Policy.Catalog = pawltest.Catalog(t, stripetest.FullPlans) })
	stripetest.AddFullPrices(s.stripe)
	return s
}

func TestPurchasesAndAddOns(t *testing.T) {
	t.Parallel()
	shop := openFullShop(t)
	for name, story := range map[string]func(*testing.T, *shopUser){
		"a lifetime plan is sold once, ahead of the webhooks too": func(t *testing.T, s *shopUser) {
			const fields = lifetime + `, "trial_days": 14, "stripe_params": {"subscription_data": {"description": "d"}, "allow_promotion_codes": true}`
			answer := s.click(s.user, fields)
			open := s.wantCheckout(answer)
			want(t, "the mode, and a dropped trial", open.Mode()+answer.Get("trial_dropped").Raw, "paymenttrue")
			want(t, "a second click", s.checkout(s.user, fields).ID, open.ID)
			wantProblem(t, s.click(s.user, pass), http.StatusConflict, "checkout_open")
			paid := stripesim.Must(s.stripe.PayCheckout(open.ID))
			wantProblem(t, s.click(s.user, fields), http.StatusConflict, "already_owned")
			want(t, "sync", s.sync(open.ID).Get("[plan,reason,access_until]").Raw, `["lifetime","purchase","9999-01-01T00:00:00Z"]`)
			want(t, "the portal, for the receipt", s.wantPortal(s.manage(s.user)).Customer, paid.Customer)

			s.stripe.Advance(time.Minute)
			stripesim.Must(s.stripe.Refund(s.stripe.Payment(paid.PaymentIntent).LatestCharge, 0))
			s.deliver()
			want(t, "the customer after a refund", s.checkout(s.user, lifetime).Customer, paid.Customer)
		},
		"a lifetime plan bought elsewhere closes the open session": func(t *testing.T, s *shopUser) {
			s.checkout(s.user, lifetime)
			link := stripesim.CheckoutParams{Order: stripesim.Order{Price: "price_life"}, ClientReferenceID: s.user, Metadata: stripesim.Metadata{"plan": "lifetime"}}
			stripesim.Must(s.stripe.PayCheckout(stripesim.Must(s.stripe.OpenCheckout(link)).ID))
			s.deliver()
			wantProblem(t, s.click(s.user, lifetime), http.StatusConflict, "already_owned")
			want(t, "open sessions", s.sessions(s.user, stripesim.CheckoutOpen), 0)
		},
		"passes add up, and block no subscription": func(t *testing.T, s *shopUser) {
			wantProblem(t, s.click(s.user, pass+`, "quantity": 2`), http.StatusBadRequest, "invalid_request")
			s.buy(s.user, pass)
			first := *s.Entitlement(s.user).AccessUntil
			s.buy(s.user, `"price": "price_pass"`)
			want(t, "the second pass adds", s.Entitlement(s.user).AccessUntil.Sub(first), 30*24*time.Hour)
			s.buy(s.user, pro)
			want(t, "a subscriber's purchase", s.checkout(s.user, lifetime).Mode(), "payment")
		},
		"a debit that is on its way blocks a second purchase until it fails or arrives": func(t *testing.T, s *shopUser) {
			for _, arrives := range []bool{false, true} {
				debit := stripesim.Must(s.stripe.DebitCheckout(s.checkout(s.user, lifetime).ID))
				wantProblem(t, s.click(s.user, lifetime), http.StatusConflict, "payment_pending")
				stripesim.Must(s.stripe.SettleDebit(debit.ID, arrives))
				if !arrives {
					s.deliver()
				}
			}
			wantProblem(t, s.click(s.user, lifetime), http.StatusConflict, "already_owned")
		},
		"sync takes no other payment": func(t *testing.T, s *shopUser) {
			for _, metadata := range []stripesim.Metadata{nil, {"plan": "pro"}} {
				other := stripesim.Must(s.stripe.OpenCheckout(stripesim.CheckoutParams{Order: stripesim.Order{Price: "price_pass"}, ClientReferenceID: s.user, Metadata: metadata}))
				wantProblem(t, s.sync(stripesim.Must(s.stripe.PayCheckout(other.ID)).ID), http.StatusUnprocessableEntity, "not_a_subscription")
			}
		},
		"an add-on is sold beside a plan, and once": func(t *testing.T, s *shopUser) {
			plan := s.buy(s.user, basic)
			addOn := s.buy(s.user, storage+`, "quantity": 2`)
			want(t, "the customer", addOn.Customer, plan.Customer)
			want(t, "gigabytes", s.Entitlement(s.user).Limits["gigabytes"], 100)
			want(t, "more of it changes", s.portal(s.user, storage+`, "quantity": 3`).Subscription, addOn.Subscription)

			open := s.checkout(s.user, `"price": "price_sso"`)
			want(t, "an upgrade changes", s.portal(s.user, pro).Subscription, plan.Subscription)
			want(t, "the other add-on's session", s.stripe.Checkout(open.ID).Status, stripesim.CheckoutOpen)
		},
		"an add-on inside the plan's subscription is not sold again": func(t *testing.T, s *shopUser) {
			stripesim.Must(s.stripe.AddItem(s.buy(s.user, basic).Subscription, stripesim.Change{Price: "price_storage"}))
			want(t, "the change, ahead of the webhook", s.portal(s.user, storage).Subscription, "")
		},
		"an add-on or another product is no obstacle to a plan, and costs no trial": func(t *testing.T, s *shopUser) {
			customer := s.buy(s.user, storage).Customer
			for _, heard := range []bool{true, false} {
				stripesim.Must(s.stripe.Subscribe(stripesim.Order{Customer: customer, Price: "price_other"}))
				if heard {
					s.deliver()
				}
			}
			answer := s.click(s.user, `"plan": "starter"`)
			session := s.wantCheckout(answer)
			want(t, "the plan's own trial", fmt.Sprint(session.Order.TrialDays, answer.Get("trial_dropped")), "14 false")

			stripesim.Must(s.stripe.Cancel(stripesim.Must(s.stripe.PayCheckout(session.ID)).Subscription))
			want(t, "a second trial is dropped", s.click(s.user, `"plan": "starter"`).Get("trial_dropped").Raw, "true")
		},
		"the pricing page shows them": func(t *testing.T, s *shopUser) {
			answer := s.Get("/v1/plans")
			want(t, "for good", answer.Get("plans.0.[title,one_time,prices.0.one_time]").Raw, `["For good",{"seconds":null},true]`)
			want(t, "terms", answer.Get("[plans.1.one_time,plans.2.one_time,plans.4.trial_days]").Raw, `[null,{"seconds":2592000},14]`)
			want(t, "add-ons", answer.Get("add_ons.#.[name,per_unit,prices.0.id]").Raw, `[["storage",{"gigabytes":50},"price_storage"],["sso",{},"price_sso"]]`)
		},
	} {
		shop.tell(t, name, story)
	}
}
