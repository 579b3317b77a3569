package sandbox

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/dev/stripesim"
)

// What the made-up prices cost, in cents.
const (
	planStep     = 1000
	addOnCost    = 500
	hiddenSaving = 200
	overageCost  = 1
	yearCost     = 10 // In months.
)

// Stock makes the simulated Stripe's prices those of Pawl's plans as they stand.
func (s *Sandbox) Stock(ctx context.Context) error {
	stored, err := policy.Load(ctx, s.Pool)
	if err != nil {
		return err
	}
	portal := stripesim.Portal{Prices: []string{}}
	for rank, plan := range slices.Concat(stored.Catalog.Plans, stored.Catalog.AddOns) {
		// The best plan comes first, and costs the most.
		cents := max(addOnCost, planStep*int64(len(stored.Catalog.Plans)-rank))
		for i := range plan.AllPrices() {
			price := PriceOf(plan, i, cents)
			s.Stripe.SetPrice(price)
			if !plan.AddOn && i < len(plan.Prices) {
				portal.Prices = append(portal.Prices, price.ID)
			}
		}
		for limit, overage := range plan.Overage {
			s.Stripe.SetPrice(overagePrice(limit, overage))
		}
	}
	s.Stripe.SetPortal(portal)
	return nil
}

// restocking brings the prices up to date before they are read, since the plans can be edited while the sandbox runs.
func (s *Sandbox) restocking(stripe http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := s.Stock(r.Context()); err != nil {
			http.Error(w, "The sandbox failed: "+err.Error(), http.StatusInternalServerError)
			return
		}
		stripe.ServeHTTP(w, r)
	})
}

// PriceOf makes up the price behind one of a plan's names, counting its hidden prices last. It is monthly, or yearly
// if the name says so. A plan that is sold once has a one-time price first, and for every name that gives no interval.
func PriceOf(plan rules.Plan, i int, monthlyCents int64) stripesim.Price {
	name := plan.AllPrices()[i]
	price := named(name, "prod_simulated_"+plan.Name)
	price.Name = cmp.Or(plan.Title, plan.Name)
	price.Amount = monthlyCents
	if i >= len(plan.Prices) {
		price.Amount -= hiddenSaving
	}
	name = strings.ToLower(name)
	yearly := strings.Contains(name, "year") || strings.Contains(name, "annual")
	recurs := yearly || strings.Contains(name, "month")
	switch {
	case plan.OneTime != 0 && (i == 0 || !recurs):
		price.Interval = stripesim.OneTime
	case yearly:
		price.Interval = stripesim.Yearly
		price.Amount *= yearCost
	}
	return price
}

// overagePrice makes up a metered price. All prices of one limit share its meter.
func overagePrice(limit string, overage rules.Overage) stripesim.Price {
	price := named(overage.Price, "prod_simulated_overage_"+limit)
	price.Name = "Extra " + limit
	price.Amount = overageCost
	price.Meter = "mtr_simulated_" + limit
	return price
}

// named returns a price that Pawl finds under a name from the plans file: a price id, a product id or a lookup key.
func named(name, product string) stripesim.Price {
	switch {
	case strings.HasPrefix(name, "price_"):
		return stripesim.Price{ID: name, Product: product}
	case strings.HasPrefix(name, "prod_"):
		return stripesim.Price{ID: "price_" + name, Product: name}
	}
	return stripesim.Price{ID: "price_" + name, Product: product, LookupKey: name}
}
