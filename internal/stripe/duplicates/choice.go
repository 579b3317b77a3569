package duplicates

import (
	"cmp"
	"slices"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
)

// BestFirst returns the subscriptions that can be kept, beginning with the one whose loss the user would feel most.
func BestFirst(catalog rules.Catalog, rows []db.PawlSubscription) (live []rules.State) {
	for _, row := range rows {
		if s := store.State(row); s.Live && s.Kind != rules.KindOtherProduct {
			live = append(live, s)
		}
	}
	slices.SortFunc(live, func(a, b rules.State) int {
		return cmp.Or(
			compareWorth(catalog, a, b),
			trueFirst(a.CancelAt == 0, b.CancelAt == 0),
			trueFirst(a.Status == rules.StatusActive, b.Status == rules.StatusActive),
			cmp.Compare(months(b), months(a)),
			cmp.Compare(a.Since, b.Since),
			cmp.Compare(a.ID, b.ID),
		)
	})
	return live
}

// compareWorth is negative if a gives more than b: a plan that comes sooner in the plans file, or more of the same.
func compareWorth(catalog rules.Catalog, a, b rules.State) int {
	rank := func(s rules.State) int {
		if i := slices.IndexFunc(catalog.Plans, func(p rules.Plan) bool { return p.Name == s.Plan }); i >= 0 {
			return i
		}
		return len(catalog.Plans)
	}
	return cmp.Or(trueFirst(a.Kind == rules.KindPlan, b.Kind == rules.KindPlan), cmp.Compare(rank(a), rank(b)), cmp.Compare(b.Quantity, a.Quantity))
}

// months returns the length of a period roughly, so that February's is no shorter than March's.
func months(s rules.State) int {
	const shortestMonth = 27 * 24 * 60 * 60
	return int((s.PeriodEnd - s.PeriodStart) / shortestMonth)
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}
