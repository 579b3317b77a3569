package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pawl/pawl/schema"
)

// A Fit says whether an add-on makes sense for a user.
type Fit int

// The fits.
const (
	Fits Fit = iota
	// LacksPlan means that the user has none of the plans that the add-on is sold with.
	LacksPlan
	// AddsNothing means that the user has all of its features without it, and that it raises none of their limits.
	AddsNothing
)

// Fit judges an add-on by those of a user's grants that run at a moment.
func (c Catalog) Fit(addOn Plan, grants []Grant, now schema.Time) Fit {
	others := slices.DeleteFunc(slices.Clone(grants), func(g Grant) bool { return g.Plan == addOn.Name || !g.RunsAt(now) })
	without := c.phases(others, nil, now)[0]
	plans := []string{without.Plan}
	for _, g := range others {
		plans = append(plans, g.Plan)
	}
	switch {
	case len(addOn.SoldWith) > 0 && !overlap(addOn.SoldWith, plans):
		return LacksPlan
	case !addOn.addsTo(without):
		return AddsNothing
	}
	return Fits
}

func (p Plan) addsTo(phase Phase) bool {
	limits := p.LimitsFor(1)
	for name, more := range limits {
		if more > 0 && phase.Limits[name] < Unlimited {
			return true
		}
	}
	// With neither features nor limits, it is sold for its name in add_ons, as premium support may be.
	nameOnly := len(p.Features) == 0 && len(limits) == 0
	return nameOnly || slices.ContainsFunc(p.Features, func(feature string) bool { return !slices.Contains(phase.Features, feature) })
}

// AddOnFindings returns a finding if a user goes on paying for an add-on that does not fit.
// It names only one, since two add-ons can each make the other needless.
func AddOnFindings(policy *Policy, user string, held Holdings, now schema.Time) []Finding {
	billed := billedAddOns(held.Subscriptions, now)
	if len(billed) == 0 {
		return nil
	}
	grants := held.OtherGrants(policy)
	for _, s := range held.Subscriptions {
		grants = append(grants, s.Grants...)
	}
	for _, g := range billed {
		addOn, _ := policy.Catalog.PlanOrAddOn(g.Plan)
		why := "it adds nothing to what they have"
		switch policy.Catalog.Fit(addOn, grants, now) {
		case Fits:
			continue
		case LacksPlan:
			why = "it is sold only with " + strings.Join(addOn.SoldWith, " or ")
		case AddsNothing:
		}
		detail := fmt.Sprintf("%s is still billed for the add-on %s in %s, but %s. Remove it from the subscription.", user, g.Plan, g.SourceID, why)
		return []Finding{{Kind: NeedlessAddOn, User: user, Subscription: g.SourceID, Detail: detail}}
	}
	return nil
}

// billedAddOns returns the running grants of the add-ons that Stripe will bill again, the newest subscription's first.
func billedAddOns(subscriptions []State, now schema.Time) (billed []Grant) {
	for _, s := range slices.SortedFunc(slices.Values(subscriptions), func(a, b State) int { return compareSince(b, a) }) {
		endsFirst := s.CancelAt != 0 && s.CancelAt <= s.PeriodEnd
		if !Billing(s.Status) || endsFirst {
			continue
		}
		for _, g := range s.Grants {
			if g.AddOn && g.RunsAt(now) {
				billed = append(billed, g)
			}
		}
	}
	return billed
}
