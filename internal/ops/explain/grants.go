package explain

import (
	"context"
	"fmt"
	"slices"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/schema"
)

func (in *inquiry) readGrants(ctx context.Context) error {
	if in.User == "" {
		return nil
	}
	grants, err := store.Grants(ctx, in.q, in.User)
	in.Grants = cut(in, "grants", grants, maxGrants)
	return err
}

// grantVerdict says what the user has, if a grant gives them access now or a purchase or manual grant gave it last.
func (in *inquiry) grantVerdict() (verdict string, ok bool) {
	// The grants are sorted by deadline, so the first of a plan sets the user's.
	last := slices.IndexFunc(in.Grants, func(g store.Grant) bool { return !g.AddOn })
	if last < 0 {
		return "", false
	}
	e, g := in.Entitlement, in.Grants[last]
	switch {
	case !e.HasAccess && g.Source == rules.SourceSubscription:
		return "", false
	case !e.HasAccess && g.Reason == rules.ReasonRevoked:
		return fmt.Sprintf("%s has no access: %s gave it until %s, when its money went back.", in.User, sourceOf(g), schema.TimeOf(&g.Until)), true
	case !e.HasAccess:
		return fmt.Sprintf("%s has no access: %s gave it until %s, and has run out.", in.User, sourceOf(g), schema.TimeOf(&g.Until)), true
	}
	// The plan in effect may come from a grant that ends sooner.
	best := slices.IndexFunc(in.Grants, func(g store.Grant) bool { return g.Plan != nil && e.Plan != nil && *g.Plan == *e.Plan })
	if best < 0 || best == last {
		return fmt.Sprintf("%s has access%s.", in.User, describe(g)), true
	}
	return fmt.Sprintf("%s has access%s, and after that%s.", in.User, describe(in.Grants[best]), describe(g)), true
}

func describe(g store.Grant) (text string) {
	if g.Plan != nil {
		text = " to " + *g.Plan
	}
	if until := schema.TimeOf(&g.Until); until < rules.NoEnd {
		text += fmt.Sprintf(" until %s", until)
	} else {
		text += " with no end"
	}
	return fmt.Sprintf("%s, through %s (%s)", text, sourceOf(g), g.Reason)
}

func sourceOf(g store.Grant) string {
	switch g.Source {
	case rules.SourcePurchase:
		return "the purchase " + g.SourceID
	case rules.SourceManual:
		return "the manual grant " + g.SourceID
	}
	return g.SourceID
}
