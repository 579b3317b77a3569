package doctor

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/stripe/overage"
	"github.com/pawl/pawl/internal/stripe/prices"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
)

func (r *Report) examineOverage(ctx context.Context, stripe *stripeapi.Client, catalog rules.Catalog) {
	plans := slices.DeleteFunc(slices.Clone(catalog.Plans), func(p rules.Plan) bool { return len(p.Overage) == 0 })
	if len(plans) == 0 {
		return
	}
	t := r.section("overage")
	for _, plan := range plans {
		limitOf := map[string]string{} // By meter.
		for _, limit := range slices.Sorted(maps.Keys(plan.Overage)) {
			meter := t.examineMeter(ctx, stripe, plan.Overage[limit].Price)
			if other := limitOf[meter]; meter != "" && other != "" && plan.Overage[other].Price != plan.Overage[limit].Price {
				t.add(Failed, "Give each price a meter of its own.", "The plan %s bills %s and %s by one meter, so each price would bill both.", plan.Name, other, limit)
			}
			limitOf[meter] = limit
		}
	}
	t.okIfSilent("Each overage price has a meter that sums.")
}

// examineMeter returns the id of the price's meter, if it has one.
func (t section) examineMeter(ctx context.Context, stripe *stripeapi.Client, name string) string {
	found, err := prices.NewList(stripe).LookUp(ctx, name)
	if err != nil {
		t.unchecked("Prices", err)
		return ""
	}
	i := slices.IndexFunc(found, func(p prices.Price) bool { return p.HasName(name) })
	if i < 0 {
		t.add(Failed, "Correct the plans file.", "The overage price %s is no price id or lookup key of this account.", name)
		return ""
	}
	meter, err := overage.ReadMeter(ctx, stripe, found[i].ID)
	switch {
	case errors.Is(err, overage.ErrUnfit):
		t.add(Failed, "Make a usage-based price on an active meter that sums raw events, and name it in the plans file.", "The price %v.", err)
	case err != nil:
		t.unchecked("Meters", err)
	case !found[i].Sells(rules.Plan{}):
		t.add(Failed, "Name an active price in the plans file.", "The overage price %s is archived, so no subscription can get it.", name)
	case meter.FreeByVolume:
		t.add(Warning, "Use graduated tiers, or a price for each unit.", "The first volume tier of %s is free, so some use past the limit costs nothing.", name)
	}
	return meter.ID
}
