package checkout_test

import (
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/pawl/pawl/consumers/billing"
	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/testkit/pawltest"
)

const offers = `
default_plan: free
plans:
  team: {prices: [prod_team], features: [sso], limits: {credits: unlimited}}
  pro: {prices: [prod_pro], hidden_prices: [pro_2024]}
  basic: {prices: [price_basic]}
  partner: {hidden_prices: [price_partner]}
  free: {}
add_ons:
  sso: {prices: [price_sso], features: [sso], plans: [pro, team]}
  pack: {prices: [price_pack], one_time: forever, per_unit: {credits: 1000}}
`

// needless counts the findings about the user's add-ons.
func (s *shopUser) needless() string {
	return s.Ask("SELECT count(*)::text FROM pawl.findings WHERE kind = 'needless_add_on' AND user_id = '" + s.user + "'")
}

func TestWhatIsOnOffer(t *testing.T) {
	t.Parallel()
	shop := openShop(t, func(config *service.Config) { config.Policy.Catalog = pawltest.Catalog(t, offers) })
	for _, price := range []stripesim.Price{
		{ID: "price_old", LookupKey: "pro_2024", Product: "prod_pro", Amount: 1000},
		{ID: "price_partner", Product: "prod_team", Amount: 100},
		{ID: "price_sso", Amount: 400, Currencies: map[string]int64{"eur": 350}},
		{ID: "price_pack", Amount: 500, Interval: stripesim.OneTime},
	} {
		shop.stripe.AddPrice(price)
	}
	const sso, pack = `"plan": "sso"`, `"plan": "pack"`
	for name, story := range map[string]func(*testing.T, *shopUser){
		"the pricing page has every currency, and no hidden price": func(t *testing.T, s *shopUser) {
			answer := s.Get("/v1/plans?currency=EUR")
			want(t, "prices", answer.Get("plans.#.prices.#.id").Raw, `[["price_team","price_team_year"],["price_pro","price_pro_year"],["price_basic"],[],[]]`)
			want(t, "in euros", answer.Get("add_ons.0.[plans,prices.0.currency,prices.0.unit_amount,prices.0.unit_amounts.usd]").Raw, `[["pro","team"],"eur",350,400]`)
			want(t, "with no price in euros", answer.Get("add_ons.1.prices.0.[currency,unit_amount]").Raw, `["usd",500]`)
			wantProblem(t, s.Call(http.MethodGet, "/v1/plans?currency=euro", ""), http.StatusBadRequest, "invalid_request")
		},
		"a hidden price is sold only by name, and with allow_hidden": func(t *testing.T, s *shopUser) {
			for _, fields := range []string{`"price": "price_old"`, `"price": "pro_2024"`, `"price": "price_partner"`, `"plan": "partner", "allow_hidden": true`} {
				wantProblem(t, s.click(s.user, fields), http.StatusBadRequest, "invalid_request")
			}
			s.buy(s.user, `"price": "pro_2024", "allow_hidden": true`)
			want(t, "the plan", *s.Entitlement(s.user).Plan, "pro")
			want(t, "the price of more seats", s.portal(s.user, pro+`, "quantity": 2`).Change.Price, "price_old")
		},
		"a yearly plan takes a monthly add-on, until a better plan includes it": func(t *testing.T, s *shopUser) {
			items := "/v1/users/" + url.PathEscape(s.user) + "/subscription/items/"
			bought := s.buy(s.user, `"price": "pro_yearly"`)
			s.Must(http.MethodPut, items+"sso", "")
			want(t, "items", len(s.stripe.Subscription(bought.Subscription).Items), 2)
			s.Must(http.MethodPut, items+"team", "")
			want(t, "findings", s.needless(), "1")
			s.Must(http.MethodPut, items+"sso", `{"quantity": 0, "bill": "none"}`)
			want(t, "findings once it is removed", s.needless(), "0")
		},
		"an add-on needs its plan, and must add something": func(t *testing.T, s *shopUser) {
			changePlan := func(subscription, price string) {
				s.stripe.Advance(time.Second)
				stripesim.Must(s.stripe.ChangePlan(subscription, stripesim.Change{Price: price}))
				s.deliver()
			}
			plan := s.buy(s.user, basic).Subscription
			wantProblem(t, s.click(s.user, sso), http.StatusConflict, "plan_required")
			changePlan(plan, "price_pro")
			addOn := s.buy(s.user, sso).Subscription
			want(t, "findings with the right plan", s.needless(), "0")

			open := s.checkout(s.user, pack)
			changePlan(plan, "price_team")
			wantProblem(t, s.click(s.user, pack), http.StatusConflict, "adds_nothing")
			want(t, "the session from before the upgrade", s.stripe.Checkout(open.ID).Status, stripesim.CheckoutExpired)
			want(t, "findings once the plan has the feature", s.needless(), "1")
			wantProblem(t, s.click(s.user, sso+`, "quantity": 2`), http.StatusConflict, "adds_nothing")

			changePlan(plan, "price_pro")
			want(t, "findings after going back", s.needless(), "0")
			stripesim.Must(s.stripe.Cancel(plan))
			s.deliver()
			pawltest.Eventually(t, "a finding once the plan has run out", func() bool { return s.needless() == "1" })
			stripesim.Must(s.stripe.Cancel(addOn))
			s.deliver()
			want(t, "findings once it is canceled", s.needless(), "0")
		},
		"own terms decide what an add-on adds": func(t *testing.T, s *shopUser) {
			grant := func(terms string) {
				s.Must(http.MethodPut, "/v1/users/"+url.PathEscape(s.user)+"/grants/deal", `{"until": null, `+terms+`}`)
			}
			plan := s.buy(s.user, pro).Subscription
			grant(`"features": {"sso": true}, "limits": {"credits": "unlimited"}`)
			wantProblem(t, s.click(s.user, sso), http.StatusConflict, "adds_nothing")
			wantProblem(t, s.click(s.user, pack), http.StatusConflict, "adds_nothing")
			wantProblem(t, s.Call(http.MethodPut, "/v1/users/"+url.PathEscape(s.user)+"/subscription/items/sso", ""), http.StatusConflict, "adds_nothing")

			s.stripe.Advance(time.Second)
			stripesim.Must(s.stripe.ChangePlan(plan, stripesim.Change{Price: "price_team"}))
			s.deliver()
			grant(`"features": {"sso": false}`)
			s.buy(s.user, sso)
			want(t, "findings once it gives what their terms took away", s.needless(), "0")
		},
		"credit packs add up": func(t *testing.T, s *shopUser) {
			credits := func() float64 { return s.Entitlement(s.user).Limits["credits"] }
			first := s.buy(s.user, pack+`, "quantity": 3`)
			want(t, "by webhook", credits(), 3000)
			second := stripesim.Must(s.stripe.PayCheckout(s.checkout(s.user, pack+`, "quantity": 2`).ID))
			s.sync(second.ID)
			want(t, "by the success page", credits(), 5000)
			if err := billing.New(billing.Config{Pool: s.Pool}).Forget(t.Context(), []string{first.ID, second.ID}); err != nil {
				t.Fatal(err)
			}
			want(t, "after an erasure", credits(), 5000)

			link := stripesim.CheckoutParams{
				Order: stripesim.Order{Price: "price_pack", Quantity: 4}, ClientReferenceID: s.user, Metadata: stripesim.Metadata{"plan": "pack"}, PaymentLink: "plink_1",
			}
			stripesim.Must(s.stripe.PayCheckout(stripesim.Must(s.stripe.OpenCheckout(link)).ID))
			s.deliver()
			pawltest.Eventually(t, "the quantity that the buyer chose at a Payment Link", func() bool { return credits() == 9000 })

			stripesim.Must(s.stripe.Refund(s.stripe.Payment(first.PaymentIntent).LatestCharge, 0))
			s.deliver()
			pawltest.Eventually(t, "the refund", func() bool { return credits() == 6000 })
		},
	} {
		shop.tell(t, name, story)
	}
}
