package doctor_test

import (
	"testing"

	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/ops/doctor"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/stripetest"
)

func TestOveragePrices(t *testing.T) {
	t.Parallel()
	w := stripetest.New(t)
	w.Stripe.AddMeter(stripesim.Meter{ID: "counts", Formula: "count"})
	w.Stripe.AddMeter(stripesim.Meter{ID: "off", Inactive: true})
	w.Stripe.AddPrice(stripesim.Price{LookupKey: "sums", Amount: 1, Meter: "sums"})
	w.Stripe.AddPrice(stripesim.Price{ID: "price_counts", Amount: 1, Meter: "counts"})
	w.Stripe.AddPrice(stripesim.Price{ID: "price_off", Amount: 1, Meter: "off"})
	w.Stripe.AddPrice(stripesim.Price{ID: "price_volume", Meter: "volume", Volume: true, Tiers: []stripesim.Tier{{UpTo: 5}, {Amount: 1}}})
	for price, check := range map[string]string{
		"sums":         string(doctor.OK) + " overage: has a meter that sums",
		"price_counts": string(doctor.Failed) + " overage: does not sum",
		"price_off":    string(doctor.Failed) + " overage: deactivated",
		"price_basic":  string(doctor.Failed) + " overage: has no meter",
		"misspelt":     string(doctor.Failed) + " overage: no price id or lookup key",
		"price_volume": string(doctor.Warning) + " overage: costs nothing",
	} {
		plans := pawltest.Catalog(t, "plans: {pro: {prices: [price_pro], limits: {tokens: 1}, overage: {tokens: {price: "+price+", max: 9}}}}")
		_, _, err := policy.Store(w.Ctx, w.Pool, policy.Settings{Catalog: plans})
		w.Check(err)
		want(t, doctor.Examine(w.Ctx, doctor.Config{DatabaseURL: w.Pool.Config().ConnString(), StripeKey: w.Stripe.APIKey(), StripeURL: w.Server.URL}), check)
	}
}
