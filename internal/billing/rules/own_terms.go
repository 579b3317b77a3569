package rules

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// OwnTerms are one user's own limits and features. They replace the plan's, up or down, and give no access.
type OwnTerms struct {
	Limits   map[string]float64 `json:"limits,omitempty"`
	Features map[string]bool    `json:"features,omitempty"`
	// WhilePlan, if set, names the plan that must be in effect.
	WhilePlan string `json:"while_plan,omitzero"`
	// Order rises with each that a user is given. For each name, the newest wins.
	Order int64 `json:"order,omitzero"`
}

func (o *OwnTerms) check(catalog Catalog) error {
	if len(o.Limits)+len(o.Features) == 0 {
		return &GrantError{"limits", "is missing; give limits or features, or a plan alone"}
	}
	if _, listed := catalog.Plan(o.WhilePlan); o.WhilePlan != "" && !listed {
		return &GrantError{"while_plan", fmt.Sprintf("is %q, which is no plan in the plans file", o.WhilePlan)}
	}
	all := slices.Concat(catalog.Plans, catalog.AddOns)
	for _, name := range slices.Sorted(maps.Keys(o.Limits)) {
		known := slices.ContainsFunc(all, func(p Plan) bool {
			_, has := p.LimitsFor(1)[name]
			return has
		})
		if !known {
			return &GrantError{"limits", fmt.Sprintf("has %q, which is a limit of no plan or add-on in the plans file", name)}
		}
		if inRange := 0 <= o.Limits[name] && o.Limits[name] <= Unlimited; !inRange {
			return &GrantError{"limits", fmt.Sprintf("has %q, which must be from 0 to %d", name, Unlimited)}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(o.Features)) {
		if !slices.ContainsFunc(all, func(p Plan) bool { return slices.Contains(p.Features, name) }) {
			return &GrantError{"features", fmt.Sprintf("has %q, which is a feature of no plan or add-on in the plans file", name)}
		}
	}
	return nil
}

// String gives the terms in the form in which an operator writes them, as in "tokens=5000, sso=false while on pro".
func (o OwnTerms) String() string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(o.Limits)) {
		limit := strconv.FormatFloat(o.Limits[name], 'f', -1, 64)
		if o.Limits[name] == Unlimited {
			limit = "unlimited"
		}
		parts = append(parts, name+"="+limit)
	}
	for _, name := range slices.Sorted(maps.Keys(o.Features)) {
		parts = append(parts, fmt.Sprintf("%s=%t", name, o.Features[name]))
	}
	if o.WhilePlan == "" {
		return strings.Join(parts, ", ")
	}
	return strings.Join(parts, ", ") + " while on " + o.WhilePlan
}

// Subject names what the terms are about, without their values, as in "own:tokens+sso@pro".
func (o OwnTerms) Subject() string {
	names := slices.Concat(slices.Sorted(maps.Keys(o.Limits)), slices.Sorted(maps.Keys(o.Features)))
	return strings.TrimSuffix("own:"+strings.Join(names, "+")+"@"+o.WhilePlan, "@")
}

// same reports whether both say the same, whenever they were given. Either may be nil.
func (o *OwnTerms) same(other *OwnTerms) bool {
	if o == nil || other == nil {
		return o == other
	}
	return o.WhilePlan == other.WhilePlan && maps.Equal(o.Limits, other.Limits) && maps.Equal(o.Features, other.Features)
}

// ownGrants returns the grants that have own terms, the oldest first.
func ownGrants(grants []Grant) (own []Grant) {
	for _, g := range grants {
		if g.Own != nil {
			own = append(own, g)
		}
	}
	slices.SortFunc(own, func(a, b Grant) int { return cmp.Compare(a.Own.Order, b.Own.Order) })
	return own
}

// replaceIn puts the terms in place of those that a phase has from its plans.
func (o *OwnTerms) replaceIn(phase *Phase) {
	if o.WhilePlan != "" && o.WhilePlan != phase.Plan {
		return
	}
	maps.Copy(phase.Limits, o.Limits)
	for _, name := range slices.Sorted(maps.Keys(o.Features)) {
		if o.Features[name] {
			phase.Features = union(phase.Features, name)
		} else {
			phase.Features = slices.DeleteFunc(phase.Features, func(has string) bool { return has == name })
		}
	}
}
