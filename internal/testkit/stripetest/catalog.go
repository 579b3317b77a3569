package stripetest

import (
	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/testkit/pawltest"
)

// FullPlans is a plans file with add-ons and one-time purchases, in an account that also sells another product.
const FullPlans = `
default_plan: free
other_prices: ignore
plans:
  lifetime: {prices: [price_life], one_time: forever, title: For good}
  pro: {prices: [price_pro, price_pro_year]}
  pass: {prices: [price_pass], one_time: 30d}
  basic: {prices: [price_basic]}
  starter: {prices: [price_starter], trial_days: 14}
  free: {}
add_ons:
  storage: {prices: [price_storage], per_unit: {gigabytes: 50}}
  sso: {prices: [price_sso], features: [sso]}
`

// AddFullPrices gives an account the prices of FullPlans that go beyond pro and basic, and price_other.
func AddFullPrices(account *stripesim.Account) {
	for _, price := range []stripesim.Price{
		{ID: "price_life", Amount: 30000, Interval: stripesim.OneTime},
		{ID: "price_pass", Amount: 1500, Interval: stripesim.OneTime},
		{ID: "price_starter", Amount: 300},
		{ID: "price_storage", Amount: 200},
		{ID: "price_sso", Amount: 400},
		{ID: "price_other", Amount: 700},
	} {
		account.AddPrice(price)
	}
}

// SellEverything switches the world to FullPlans.
func (w *World) SellEverything() {
	w.Helper()
	AddFullPrices(w.Stripe)
	w.Stripe.AddPrice(stripesim.Price{ID: "price_pro_year", Amount: 20000, Interval: stripesim.Yearly})
	_, _, err := policy.Store(w.Ctx, w.Pool, policy.Settings{Catalog: pawltest.Catalog(w, FullPlans)})
	w.Check(err)
}

// Purchase pays for a one-time price through Checkout, and returns its charge.
func (w *World) Purchase(user, plan, price string) (charge string) {
	session := stripesim.Must(w.Stripe.OpenCheckout(stripesim.CheckoutParams{
		Order: stripesim.Order{Price: price}, ClientReferenceID: user, Metadata: stripesim.Metadata{"plan": plan},
	}))
	return w.Stripe.Payment(stripesim.Must(w.Stripe.PayCheckout(session.ID)).PaymentIntent).LatestCharge
}
