package prices

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/pawl/pawl/internal/billing/rules"
)

// Overage returns the metered prices that go with a plan, each once.
func (l *List) Overage(ctx context.Context, catalog rules.Catalog, plan rules.Plan) (all []Price, _ error) {
	l.follow(catalog)
	for _, limit := range slices.Sorted(maps.Keys(plan.Overage)) {
		name := plan.Overage[limit].Price
		found, err := l.get(ctx, name)
		if err != nil {
			return nil, err
		}
		i := slices.IndexFunc(found, func(p Price) bool { return p.HasName(name) && p.Metered && !p.archived })
		if i < 0 {
			return nil, fmt.Errorf("the overage price %s of the plan %s is no active, metered price in Stripe", name, plan.Name)
		}
		if !slices.ContainsFunc(all, func(p Price) bool { return p.ID == found[i].ID }) {
			all = append(all, found[i])
		}
	}
	return all, nil
}
