package sandbox

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/dev/stripesim"
)

// Stock gives the simulated Stripe a price for each name in Pawl's plans that it lacks.
func (s *Sandbox) Stock(ctx context.Context) error {
	stored, err := policy.Load(ctx, s.Pool)
	if err != nil {
		return err
	}
	var portal stripesim.Portal
	for rank, plan := range slices.Concat(stored.Catalog.Plans, stored.Catalog.AddOns) {
		// The best plan comes first, and costs the most.
		cents := max(500, 1000*int64(len(stored.Catalog.Plans)-rank))
		for i := range plan.AllPrices() {
			price := PriceOf(plan, i, cents)
			if s.Stripe.Price(price.ID).ID == "" {
				s.Stripe.AddPrice(price)
			}
			hidden := i >= len(plan.Prices)
			if !plan.AddOn && !hidden {
				portal.Prices = append(portal.Prices, price.ID)
			}
		}
	}
	s.Stripe.SetPortal(portal)
	return nil
}

// PriceOf makes up the price behind one of a plan's names. The first is monthly, or one-time if the plan is
// sold that way. A later one goes by its name: with "year" or "annual" in it, it is yearly.
func PriceOf(plan rules.Plan, i int, monthlyCents int64) stripesim.Price {
	name := plan.AllPrices()[i]
	price := stripesim.Price{ID: "price_" + name, Product: "prod_simulated_" + plan.Name, Name: cmp.Or(plan.Title, plan.Name), Amount: monthlyCents}
	switch {
	case strings.HasPrefix(name, "price_"):
		price.ID = name
	case strings.HasPrefix(name, "prod_"):
		price.Product = name
	default:
		price.LookupKey = name
	}
	switch name = strings.ToLower(name); {
	case i > 0 && (strings.Contains(name, "year") || strings.Contains(name, "annual")):
		price.Interval, price.Amount = stripesim.Yearly, 10*monthlyCents
	case plan.OneTime != 0 && (i == 0 || !strings.Contains(name, "month")):
		price.Interval = stripesim.OneTime
	}
	return price
}
