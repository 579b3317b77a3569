package checkout_test

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/internal/testkit/pawltest"
)

// sandboxKey names the variable that points TestSandbox at Stripe itself. The sandbox
// needs an active recurring price. The test leaves two expired sessions behind.
const sandboxKey = "PAWL_TEST_STRIPE_KEY"

// TestSandbox takes the steps that need no browser, against a real sandbox if there is a key and the simulator otherwise.
func TestSandbox(t *testing.T) {
	t.Parallel()
	account := stripeapi.Config{Key: os.Getenv(sandboxKey)}
	if account.Key == "" {
		simulated := stripesim.New(stripesim.Config{})
		simulated.AddPrice(stripesim.Price{Amount: 500})
		server := stripesim.Must(stripesim.Listen(simulated))
		t.Cleanup(server.Close)
		account.Key, account.URL = simulated.APIKey(), server.URL
		t.Logf("%s is not set, so this runs against the simulator", sandboxKey)
	}
	stripe, err := stripeapi.New(account) // It refuses a live key.
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stripe.Close)
	var price string
	for listed, err := range stripe.List(t.Context(), stripeapi.Price, url.Values{"active": {"true"}, "type": {"recurring"}}) {
		if err != nil {
			t.Fatal(err)
		}
		price = listed.ID()
		break
	}
	if price == "" {
		t.Fatal("the sandbox has no active recurring price; add one")
	}
	p := pawltest.Start(t, func(config *service.Config) {
		config.StripeKey, config.StripeURL = account.Key, account.URL
		config.Policy.Catalog = pawltest.Catalog(t, fmt.Sprintf("plans: {pro: {prices: [%q]}}", price))
	})
	user := "pawl-test-" + rand.Text()
	click := func(fields string) string {
		return p.Must(http.MethodPost, "/v1/checkout", order(user, fields)).Get("session_id").Str
	}
	shown := func(id string) string {
		session := stripesim.Must(stripe.Get(t.Context(), stripeapi.CheckoutSession, id))
		return fmt.Sprintln(gjson.GetBytes(session.JSON, "status").Str, gjson.GetBytes(session.JSON, "client_reference_id").Str, gjson.GetBytes(session.JSON, "metadata.plan").Str)
	}

	want(t, "the plan's price", p.Get("/v1/plans").Get("plans.0.prices.0.id").Str, price)
	one := click(pro + `, "email": "buyer@example.com", "stripe_params": {"allow_promotion_codes": true}`)
	want(t, "the session", shown(one), fmt.Sprintln("open", user, "pro"))
	want(t, "the same purchase", click(pro+`, "stripe_params": {"allow_promotion_codes": true}`), one)
	wantProblem(t, p.Call(http.MethodPost, "/v1/checkout", order(user, pro+`, "trial_days": 7`)), http.StatusConflict, "checkout_open")
	two := click(pro + `, "trial_days": 7, "replace": true`)
	want(t, "the replaced session", shown(one), fmt.Sprintln("expired", user, "pro"))
	want(t, "access while unpaid", p.Must(http.MethodPost, "/v1/checkout/"+two+"/sync", "").Get("has_access").Raw, "false")
	wantProblem(t, p.Call(http.MethodPost, "/v1/portal", fmt.Sprintf(`{"user_id": %q}`, user)), http.StatusNotFound, "no_customer")
	stripesim.Must(stripe.ExpireCheckout(t.Context(), two))
}
