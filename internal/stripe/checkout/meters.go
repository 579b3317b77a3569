package checkout

import (
	"context"
	"slices"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/stripe/prices"
)

// metersAwaited is the value of rules.MetersKey while a subscription lacks its first plan's meters. No plan has that name.
const metersAwaited = "(awaited)"

// chooseMeters gives an order the plan's overage prices that Checkout can sell with it. It sells only one
// interval, so a yearly plan gets a monthly meter just afterwards. So does a sale for which a price could not be read.
func (g *Guard) chooseMeters(ctx context.Context, o *order) {
	sellsOverage := slices.ContainsFunc(o.policy.Catalog.Plans, func(p rules.Plan) bool { return len(p.Overage) > 0 })
	if !sellsOverage || o.price.OneTime {
		return
	}
	all, err := g.Prices.Overage(ctx, o.policy.Catalog, o.plan)
	if err != nil {
		warn(ctx, err, "could not read an overage price; it is added after the Checkout")
	}
	o.meters = slices.DeleteFunc(slices.Clone(all), func(meter prices.Price) bool {
		sameInterval := meter.Interval == o.price.Interval && meter.IntervalCount == o.price.IntervalCount
		_, hasCurrency := meter.UnitAmounts[o.price.Currency]
		return !sameInterval || !hasCurrency
	})
	o.metersOf = o.plan.Name
	if err != nil || len(o.meters) < len(all) {
		o.metersOf = metersAwaited
	}
}
