package rules

import (
	"cmp"
	"slices"

	"github.com/pawl/pawl/schema"
)

// Current picks a user's current subscription, given the id of the one that was.
// It returns the zero State if the user has none that sells a plan.
func Current(policy *Policy, was string, subscriptions []State) State {
	var renewed schema.Time
	var candidates []*State
	for i := range subscriptions {
		if s := &subscriptions[i]; s.Kind == KindPlan {
			if candidates = append(candidates, s); s.Live {
				renewed = max(renewed, s.Renewed)
			}
		}
	}
	if len(candidates) == 0 {
		return State{}
	}
	// One whose deletion never came still looks live, but ran out before another began its period.
	holds := func(s *State) bool { return s.Live && (s.Until >= renewed || s.Renewed == renewed) }
	listed := func(s *State) bool { _, ok := policy.Catalog.Plan(s.Plan); return ok }
	return *slices.MaxFunc(candidates, func(a, b *State) int {
		if holds(a) && holds(b) {
			return cmp.Or(compareBool(listed(a), listed(b)), compareBool(a.ID == was, b.ID == was), compareSince(*a, *b))
		}
		return cmp.Or(compareBool(holds(a), holds(b)), cmp.Compare(a.Until, b.Until), compareSince(*a, *b))
	})
}

// Duplicates returns the ids, sorted, of the live subscriptions that a user pays for
// needlessly beside the one that is kept: other plans, and add-ons that add nothing.
func Duplicates(policy *Policy, subscriptions []State, kept string) (ids []string) {
	if len(subscriptions) < 2 {
		return nil
	}
	var held []string
	adds := func(g Grant) bool {
		addOn, _ := policy.Catalog.PlanOrAddOn(g.Plan)
		return !slices.Contains(held, g.Plan) || len(addOn.Limits)+len(addOn.PerUnit) > 0
	}
	for _, s := range slices.SortedFunc(slices.Values(subscriptions), func(a, b State) int {
		return cmp.Or(compareBool(b.ID == kept, a.ID == kept), compareSince(a, b))
	}) {
		switch {
		case !s.Live:
		case s.ID != kept && (s.Kind == KindPlan || !slices.ContainsFunc(s.Grants, adds)):
			ids = append(ids, s.ID)
		default:
			for _, g := range s.Grants {
				held = append(held, g.Plan)
			}
		}
	}
	slices.Sort(ids)
	return ids
}

func compareSince(a, b State) int {
	return cmp.Or(cmp.Compare(a.Since, b.Since), cmp.Compare(a.Event, b.Event), cmp.Compare(a.ID, b.ID))
}
