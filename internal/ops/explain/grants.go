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

// planGrants returns the grant of the plan in effect, and the one that sets the user's deadline. They differ
// if the better plan ends sooner. Without access, both are the one that ended last.
func (in *inquiry) planGrants() (present, last *store.Grant, ok bool) {
	// The grants are sorted by deadline, so the first of a plan sets the user's.
	i := slices.IndexFunc(in.Grants, func(g store.Grant) bool { return !g.AddOn && g.Own() == nil })
	if i < 0 {
		return nil, nil, false
	}
	e := in.Entitlement
	best := slices.IndexFunc(in.Grants, func(g store.Grant) bool { return g.Plan != nil && e.Plan != nil && *g.Plan == *e.Plan })
	if best < 0 || !e.HasAccess {
		best = i
	}
	return &in.Grants[best], &in.Grants[i], true
}

// grantVerdict says what the user has, if a grant gives them access now or a purchase or manual grant gave it last.
func (in *inquiry) grantVerdict() (verdict string, ok bool) {
	present, last, granted := in.planGrants()
	switch e := in.Entitlement; {
	case !granted || !e.HasAccess && in.lapsed() != nil:
		return "", false
	case !e.HasAccess && last.Reason == rules.ReasonRevoked:
		return fmt.Sprintf("%s has no access: %s gave it until %s, when its money went back.", in.User, sourceOf(*last), schema.TimeOf(&last.Until)), true
	case !e.HasAccess:
		return fmt.Sprintf("%s has no access: %s gave it until %s, and has run out.", in.User, sourceOf(*last), schema.TimeOf(&last.Until)), true
	case present == last:
		return fmt.Sprintf("%s has access%s.", in.User, describe(*last)), true
	}
	return fmt.Sprintf("%s has access%s, and after that%s.", in.User, describe(*present), describe(*last)), true
}

// lapsed returns the subscription that explains why the user has no access, if one does. That is the newest
// one that Stripe has not ended, since they may expect access from it. Otherwise it is the one that gave access last.
func (in *inquiry) lapsed() (chosen *Subscription) {
	for i := range in.Report.Subscriptions { // The latest deadline comes first.
		switch s := &in.Report.Subscriptions[i]; {
		case s.UserID != in.User || s.Kind != rules.KindPlan:
		case chosen == nil, !rules.Final(s.Status) && (rules.Final(chosen.Status) || schema.TimeOf(s.Since) > schema.TimeOf(chosen.Since)):
			chosen = s
		}
	}
	if _, last, granted := in.planGrants(); chosen != nil && rules.Final(chosen.Status) && granted && last.Source != rules.SourceSubscription {
		return nil
	}
	return chosen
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
