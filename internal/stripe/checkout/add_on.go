package checkout

import (
	"context"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
)

// CheckAddOn refuses to sell an add-on to a user who lacks its plan, or to whom it would add nothing. A plan passes.
func (g *Guard) CheckAddOn(ctx context.Context, policy *rules.Policy, user string, addOn rules.Plan) error {
	if !addOn.AddOn {
		return nil
	}
	stored, err := store.Grants(ctx, g.queries, user)
	if err != nil {
		return err
	}
	// The database's clock has said which grants run, so Fit is given only those, with no end.
	var running []rules.Grant
	for _, grant := range stored {
		if grant.Running && grant.Plan != nil {
			running = append(running, rules.Grant{
				Source:   grant.Source,
				SourceID: grant.SourceID,
				Item:     *grant.Plan,
				Plan:     *grant.Plan,
				AddOn:    grant.AddOn,
				Quantity: grant.Quantity,
				Deadline: rules.Deadline{Until: rules.NoEnd},
			})
		}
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
