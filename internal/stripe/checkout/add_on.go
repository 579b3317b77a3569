package checkout

import (
	"context"

	"github.com/pawl/pawl/internal/billing/members"
	"github.com/pawl/pawl/internal/billing/rules"
)

// CheckAddOn refuses to sell an add-on to a user who lacks its plan, or to whom it would add nothing. A plan passes.
func (g *Guard) CheckAddOn(ctx context.Context, policy *rules.Policy, user string, addOn rules.Plan) error {
	if !addOn.AddOn {
		return nil
	}
	running, err := members.RunningGrants(ctx, g.queries, user)
	if err != nil {
		return err
	}
	switch policy.Catalog.Fit(addOn, running, 0) {
	case rules.LacksPlan:
		return planRequired(addOn)
	case rules.AddsNothing:
		return addsNothing(addOn.Name)
	default:
		return nil
	}
}
