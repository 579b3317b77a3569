package explain

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/schema"
)

// An Answer is the verdict on a user without ids, as one would tell it to them.
type Answer struct {
	// Has says what they have and until when, and Why says why.
	Has string `json:"has"`
	Why string `json:"why"`
	// Customer is the next step for them.
	Customer string `json:"customer"`
}

func (in *inquiry) answer() *Answer {
	present, last, granted := in.planGrants()
	s := in.lapsed()
	switch {
	case in.Entitlement.HasAccess && granted:
		a := &Answer{Has: "Has " + in.holding(present)}
		if present != last {
			a.Has += ", and then " + in.holding(last)
		}
		a.Why, a.Customer = in.whyHeld(*present)
		return a
	case in.Entitlement.HasAccess: // The upgrade has not yet given the subscription its grants.
		return &Answer{fmt.Sprint("Has access until ", schema.TimeOf(in.Entitlement.AccessUntil)), "They have a subscription.", nothing}
	case in.HasTeamAccess() && s != nil && !rules.Final(s.Status): // They may still expect access from their own.
		why := fmt.Sprintf("Their own subscription to %s gives none, because %s.", in.title(s.Plan), cmp.Or(s.ending.plainCause, s.ending.cause))
		return &Answer{throughTeam, why, s.ending.customer}
	case in.HasTeamAccess():
		return &Answer{throughTeam, "They have no plan of their own in effect, and are a member of a team that has one.", nothing}
	case s != nil:
		why := fmt.Sprintf("Their subscription to %s gives none, because %s.", in.title(s.Plan), cmp.Or(s.ending.plainCause, s.ending.cause))
		return &Answer{in.noAccess(), why, s.ending.customer}
	case granted && last.Reason == rules.ReasonRevoked:
		return &Answer{in.noAccess(), "The money for their one-time purchase went back to them.", buyAgain}
	case granted:
		return &Answer{in.noAccess(), fmt.Sprintf("Their time on %s has run out.", in.title(*cmp.Or(last.Plan, new("")))), buyAgain}
	}
	if slices.ContainsFunc(in.Steps, func(s Step) bool { return s.Action == ActionLink }) {
		return &Answer{in.noAccess(), "A subscription that may be theirs belongs to another user.", waitForUs}
	}
	if len(in.Teams) > 0 {
		return &Answer{in.noAccess(), "They are a member of a team that has no access. Its page says why.", "They need to ask the team's owner."}
	}
	return &Answer{in.noAccess(), "Pawl knows of no plan that they have bought.", waitForUs}
}

const (
	nothing     = "Nothing."
	throughTeam = "Has access only through a team"
)

func (in *inquiry) noAccess() string {
	if until := in.Entitlement.AccessUntil; until != nil {
		return fmt.Sprint("No access since ", schema.TimeOf(until))
	}
	return "No access"
}

func (in *inquiry) title(plan string) string {
	listed, _ := in.policy.Catalog.PlanOrAddOn(plan)
	return cmp.Or(listed.Title, plan, "a plan")
}

func (in *inquiry) holding(g *store.Grant) string {
	title := in.title(*cmp.Or(g.Plan, new("")))
	if until := schema.TimeOf(&g.Until); until < rules.NoEnd {
		return fmt.Sprintf("%s until %s", title, until)
	}
	return title + " with no end"
}

// whyHeld says why a grant runs, and what its holder needs to do to keep it.
func (in *inquiry) whyHeld(g store.Grant) (why, customer string) {
	var s Subscription
	if i := slices.IndexFunc(in.Report.Subscriptions, func(s Subscription) bool { return s.ID == g.SourceID }); i >= 0 {
		s = in.Report.Subscriptions[i]
	}
	switch {
	case g.Source == rules.SourceManual:
		return "An operator granted it, with no payment.", nothing
	case g.Source == rules.SourcePurchase:
		return "They bought it with a one-time payment.", nothing
	case g.Reason == rules.ReasonProtected:
		return "Their subscription is protected until then, whatever Stripe says of it.", nothing
	case g.Reason == rules.ReasonGrace || s.Status == rules.StatusPastDue || s.Status == rules.StatusUnpaid:
		return "A payment failed. They keep access for a grace period, or for the time that they had paid for.",
			"To keep access, they need to update their payment method and pay the open invoice."
	case rules.Final(s.Status):
		return "Their subscription was canceled, and they keep the time that they had paid for.", "To go on after that, they need to buy again."
	case s.CancelAt != nil:
		return "Their subscription is set to cancel, and will not renew.", "To go on after that, they need to resume the subscription before it ends."
	case g.Reason == rules.ReasonTrial:
		return "They are on a free trial.", "They need a payment method on file when the trial ends."
	}
	return "Their subscription is paid for, and renews by itself.", nothing
}
