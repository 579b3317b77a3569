package checkout_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/testkit/natstest"
	"github.com/pawl/pawl/internal/testkit/pawltest"
)

func TestWhatStripeIsSent(t *testing.T) {
	t.Parallel()
	s := openShop(t, func(config *service.Config) { config.Policy.UserKeys = []string{"team_id"} })
	const user, fields = "team/ü&x=1", `"plan": "team", "email": " buyer@app.test ", "quantity": 4, "trial_days": 14, "stripe_params": {
		"automatic_tax": {"enabled": true}, "tax_id_collection": {"enabled": true}, "allow_promotion_codes": true, "locale": null,
		"customer_update": {"name": "never"}, "payment_method_types": ["card", "link"], "metadata": {"user_id": "a&b"},
		"subscription_data": {"trial_settings": {"end_behavior": {"missing_payment_method": "pause"}}}}`
	both := "mode=subscription&line_items[0][price]=price_team&line_items[0][quantity]=4&cancel_url=https://app.test/pricing" +
		"&subscription_data[billing_mode][type]=flexible&success_url=" + url.QueryEscape("https://app.test/done?session={CHECKOUT_SESSION_ID}&tab=1") +
		"&automatic_tax[enabled]=true&tax_id_collection[enabled]=true&allow_promotion_codes=true&metadata[user_id]=a%26b" +
		"&payment_method_types[0]=card&payment_method_types[1]=link&metadata[plan]=team&subscription_data[metadata][plan]=team" +
		strings.ReplaceAll("&client_reference_id=U&metadata[team_id]=U&subscription_data[metadata][team_id]=U", "U", url.QueryEscape(user))
	check := func(session stripesim.Checkout, query string) {
		t.Helper()
		wanted := stripesim.Must(url.ParseQuery(both + query))
		wanted["expires_at"] = session.Form["expires_at"]
		if diff := cmp.Diff(wanted, session.Form); diff != "" {
			t.Errorf("(-want +got)\n%s", diff)
		}
		if life := session.ExpiresAt.Sub(session.Created); life <= 30*time.Minute || life > 31*time.Minute {
			t.Errorf("the session lasts %s", life)
		}
	}

	paid := s.buy(user, fields)
	check(paid, "&customer_email=buyer@app.test&subscription_data[trial_period_days]=14&subscription_data[trial_settings][end_behavior][missing_payment_method]=pause")
	want(t, "the reason for access", s.Entitlement(user).Reason, "trial")
	stripesim.Must(s.stripe.Cancel(paid.Subscription))
	check(s.checkout(user, fields), "&customer_update[name]=never&customer_update[address]=auto&customer="+paid.Customer)
}

func TestBadRequestsNameTheirField(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	params := func(text string) string { return order("u1", pro+`, "stripe_params": `+text) }
	cases := [][2]string{
		{"user_id", order("", pro)},
		{"user_id", order(strings.Repeat("u", 201), pro)},
		{"success_url", `{"user_id": "u1", "plan": "pro"}`},
		{"success_url", `{"user_id": "u1", "plan": "pro", "success_url": "/done"}`},
		{"success_url", `{"user_id": "u1", "plan": "pro", "success_url": "localhost:3000/done"}`},
		{"plan", order("u1", `"quantity": 1`)},
		{"plan", order("u1", `"plan": "gold"`)},
		{"plan", order("u1", `"plan": "free"`)},
		{"plan", order("u1", `"plan": "legacy"`)},
		{"price", order("u1", `"price": "price_legacy"`)},
		{"price", order("u1", `"price": "price_unlisted"`)},
		{"price", order("u1", `"price": "../customers"`)},
		{"price", order("u1", basic+`, "price": "pro_yearly"`)},
		{"email", order("u1", pro+`, "email": "nobody"`)},
		{"quantity", order("u1", pro+`, "quantity": 0`)},
		{"trial_days", order("u1", pro+`, "trial_days": 731`)},
		{"seats", order("u1", pro+`, "seats": 2`)},
		{"stripe_params", params(`["locale"]`)},
		{"stripe_params", params(`{"metadata[user_id]": "u2"}`)},
		{"stripe_params", params(`{"locale": [` + strings.Repeat("1,", 500) + `1]}`)},
		{"stripe_params.a.0.0.0.0.0.0.0.0", params(`{"a": ` + strings.Repeat("[", 50) + strings.Repeat("]", 50) + `}`)},
		{"stripe_params.customer", params(`{"customer": "cus_1"}`)},
		{"stripe_params.client_reference_id", params(`{"client_reference_id": "u2"}`)},
		{"stripe_params.metadata", params(`{"metadata": ""}`)},
		{"stripe_params.line_items", params(`{"line_items": [null, {"price": "price_basic"}]}`)},
		{"stripe_params.optional_items", params(`{"optional_items": [{"price": "price_basic", "quantity": 1}]}`)},
		{"stripe_params.subscription_data.items", params(`{"subscription_data": {"items": [{"plan": "price_basic"}]}}`)},
		{"stripe_params.metadata.plan_quantity", params(`{"metadata": {"cart_items": "fine", "plan_quantity": 9}}`)},
		{"stripe_params.subscription_data.metadata.user_id", params(`{"subscription_data": {"metadata": {"user_id": "u2"}}}`)},
		{"stripe_params.subscription_data.trial_end", params(`{"subscription_data": {"trial_end": 2000000000}}`)},
		{"stripe_params.after_expiration.recovery.enabled", params(`{"after_expiration": {"recovery": {"enabled": true}}}`)},
	}
	for _, c := range cases {
		answer := s.Call(http.MethodPost, "/v1/checkout", c[1])
		wantProblem(t, answer, http.StatusBadRequest, "invalid_request")
		want(t, "the field of "+answer.Body, answer.Get("field").Str, c[0])
	}
	want(t, "counted as invalid", s.counted("invalid"), float64(len(cases)))
	want(t, "calls to open a session", s.api.Calls(stripesim.CreateCheckout), 0)
	wantProblem(t, s.Call(http.MethodPost, "/v1/checkout", order("u1", pro), "Authorization", s.Bearer("u1")), http.StatusForbidden, "forbidden")
}

func TestSyncWorksWithNATSDown(t *testing.T) {
	t.Parallel()
	broker := natstest.Start(t)
	s := openShop(t, onNATS(broker))
	broker.Stop()
	session := s.checkout("u1", `"price": "pro_yearly"`)
	want(t, "the plan before paying", s.sync(session.ID).Get("[user_id,plan]").Raw, `["u1","free"]`)
	stripesim.Must(s.stripe.PayCheckout(session.ID))
	answer := s.sync(session.ID)
	want(t, "the entitlement", answer.Get("[has_access,plan,interval,reason]").Raw, `[true,"pro","year","active"]`)
	want(t, "a reload's answer", s.sync(session.ID).Body, answer.Body)

	wantProblem(t, s.sync("cs_unknown"), http.StatusNotFound, "not_found")
	anonymous := stripesim.Must(s.stripe.OpenCheckout(stripesim.CheckoutParams{Order: stripesim.Order{Price: "price_pro"}}))
	wantProblem(t, s.sync(stripesim.Must(s.stripe.PayCheckout(anonymous.ID)).ID), http.StatusUnprocessableEntity, "no_user")

	paid := stripesim.Must(s.stripe.PayCheckout(s.checkout("u2", basic).ID))
	s.api.Unavailable(stripesim.GetSubscription, stripesim.Always)
	want(t, "from the session alone", s.sync(paid.ID).Get("[has_access,plan,reason]").Raw, `[true,"basic","payment"]`)
	broker.Restart()
}

func TestManageBilling(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	manage := func() pawltest.Answer {
		return s.Call(http.MethodPost, "/v1/portal", `{"user_id": "u1", "return_url": "https://app.test/account"}`)
	}
	wantProblem(t, manage(), http.StatusNotFound, "no_customer")
	paid := stripesim.Must(s.stripe.PayCheckout(s.checkout("u1", pro).ID))
	visit := s.wantPortal(manage())
	want(t, "the customer, ahead of the webhooks", visit.Customer, paid.Customer)
	want(t, "the way back", visit.ReturnURL, "https://app.test/account")

	stripesim.Must(s.stripe.Cancel(paid.Subscription))
	s.deliver()
	want(t, "the customer, for old invoices", s.wantPortal(manage()).Customer, paid.Customer)
	stripesim.Must(s.stripe.DeleteCustomer(paid.Customer))
	s.deliver()
	pawltest.Eventually(t, "access to end", func() bool { return !s.Entitlement("u1").HasAccess })
	wantProblem(t, manage(), http.StatusNotFound, "no_customer")
}

func TestPlansComeWithTheirPrices(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	answer := s.Get("/v1/plans")
	want(t, "the plans", answer.Get("[default_plan,plans.#.name]").Raw, `["free",["pro","basic","team","legacy","free"]]`)
	want(t, "their prices", answer.Get("plans.#.prices.#.id").Raw, `[["price_pro","price_pro_year"],["price_basic"],["price_team","price_team_year"],[],[]]`)
	want(t, "a plan", answer.Get("plans.0.[features,limits]").Raw, `[["export"],{"monthly":10000}]`)
	want(t, "a price", answer.Get("plans.0.prices.1").Raw,
		`{"id":"price_pro_year","lookup_key":"pro_yearly","product":"prod_pro","currency":"usd","unit_amount":20000,"unit_amounts":{"usd":20000},"interval":"year","interval_count":1,"metered":false,"one_time":false}`)

	calls := s.api.Calls(stripesim.AnyRoute)
	want(t, "the second answer", s.Get("/v1/plans").Body, answer.Body)
	want(t, "calls for it", s.api.Calls(stripesim.AnyRoute), calls)
}

func TestAPriceIDSellsWhileStripeShowsNoPrices(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	s.api.Unavailable(stripesim.GetPrice, stripesim.Always)
	want(t, "the price", s.checkout("u1", pro).Order.Price, "price_pro")
	wantProblem(t, s.click("u2", `"price": "price_team"`), http.StatusServiceUnavailable, "stripe_unavailable")
	wantProblem(t, s.Call(http.MethodGet, "/v1/plans", ""), http.StatusServiceUnavailable, "stripe_unavailable")
}

func TestWithoutAPlansFileAnyPriceSells(t *testing.T) {
	t.Parallel()
	s := openShop(t, func(config *service.Config) { config.Policy.Catalog = nil })
	want(t, "the plan", s.checkout("u1", `"price": "price_pro_year"`).Metadata["plan"], "pro_yearly")
}

func TestWithoutAKey(t *testing.T) {
	t.Parallel()
	p := pawltest.Start(t)
	for _, path := range []string{"/v1/checkout", "/v1/checkout/cs_1/sync", "/v1/portal"} {
		wantProblem(t, p.Call(http.MethodPost, path, "{}"), http.StatusNotImplemented, "no_stripe_key")
	}
	want(t, "the plans", p.Get("/v1/plans").Get("plans.#.[name,prices]").Raw, `[["pro",[]],["basic",[]]]`)
}

func TestPruningKeepsWhatMayStillBePaid(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	s.buy("paid", pro)
	s.checkout("replaced", pro)
	s.checkout("replaced", basic+`, "replace": true`)
	s.checkout("open", pro+`, "email": "buyer@app.test"`)
	left := func() (rows string) {
		const query = `SELECT string_agg(user_id || params, ' ' ORDER BY id) FROM pawl.checkout_sessions`
		if err := s.Pool.QueryRow(t.Context(), query).Scan(&rows); err != nil {
			t.Fatal(err)
		}
		return rows
	}
	prune := func(before time.Duration) int64 {
		return stripesim.Must(db.New(s.Pool).PruneCheckoutSessions(t.Context(), time.Now().Add(before), 1))
	}
	want(t, "rows pruned", [4]int64{prune(-time.Hour), prune(time.Hour), prune(time.Hour), prune(time.Hour)}, [4]int64{0, 1, 1, 0})
	want(t, "rows left, with no email in them", left(), "replaced open")
}
