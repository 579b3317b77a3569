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
	a := in.answerOnAccess()
	if !in.Entitlement.HasAccess {
		return a
	}
	// What gives them access, such as a grant or a protection, must not hide a bill.
	present, _, granted := in.planGrants()
	for _, s := range in.Report.Subscriptions {
		givesIt := granted && present.SourceID == s.ID && present.Reason != rules.ReasonProtected
		renewsFirst := schema.TimeOf(s.CancelAt) > schema.TimeOf(s.AccessUntil)
		switch {
		case s.UserID != in.User || s.Kind == rules.KindOtherProduct || !s.Billed():
		case s.owes && a.Customer != toKeep(rules.EndingUnpaid):
			a.Why += fmt.Sprintf(" A payment for their subscription to %s has failed or is late.", in.title(s.Plan))
			a.Customer = "They need to update their payment method and pay the open invoice."
		case s.owes || s.Kind != rules.KindPlan:
		case s.uncollected:
			a.Why += fmt.Sprintf(" They are not charged for %s, because collection is paused in Stripe.", in.title(s.Plan))
		case givesIt && !renewsFirst:
		case s.CancelAt != nil:
			a.Why += fmt.Sprintf(" Their subscription to %s ends on %s.", in.title(s.Plan), schema.TimeOf(s.CancelAt))
		default:
			a.Why += fmt.Sprintf(" Stripe goes on billing them for %s.", in.title(s.Plan))
		}
	}
	return a
}

func (in *inquiry) answerOnAccess() *Answer {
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
		why := fmt.Sprintf("Their own subscription to %s gives none, because %s.", in.title(s.Plan), s.ending.plainCause)
		return &Answer{throughTeam, why, s.ending.customer}
	case in.HasTeamAccess():
		return &Answer{throughTeam, "They have no plan of their own in effect, and are a member of a team that has one.", nothing}
	case s != nil:
		why := fmt.Sprintf("Their subscription to %s gives none, because %s.", in.title(s.Plan), s.ending.plainCause)
		return &Answer{in.noAccess(), why, s.ending.customer}
	case granted && last.Reason == rules.ReasonRevoked:
		return &Answer{in.noAccess(), "The money for their one-time purchase went back to them.", buyAgain}
	case granted:
		return &Answer{in.noAccess(), fmt.Sprintf("Their time on %s has run out.", in.titleOf(last)), buyAgain}
	}
	if slices.ContainsFunc(in.Steps, func(s Step) bool { return s.Action == ActionLink }) {
		return &Answer{in.noAccess(), "A subscription that may be theirs belongs to another user.", waitForUs}
	}
	if slices.ContainsFunc(in.Teams, func(t Team) bool { return t.HasAccess }) {
		return &Answer{in.noAccess(), "Their team has fewer seats than members, and none for them.", "They need to ask the team's owner."}
	}
	if len(in.Teams) > 0 {
		return &Answer{in.noAccess(), "They are a member of a team that has no access. Its page says why.", "They need to ask the team's owner."}
	}
	if i := slices.IndexFunc(in.Grants, func(g store.Grant) bool { return g.AddOn && g.Plan != nil }); i >= 0 {
		addOn := in.Grants[i]
		if !addOn.Running {
			return &Answer{in.noAccess(), fmt.Sprintf("They had the add-on %s, and never a plan.", in.titleOf(&addOn)), buyAPlan}
		}
		return &Answer{"Has the add-on " + in.holding(&addOn) + ", and no plan", "They have what it adds, on top of what everyone has without a plan.", buyAPlan}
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

func (in *inquiry) titleOf(g *store.Grant) string { return in.title(*cmp.Or(g.Plan, new(""))) }

func (in *inquiry) holding(g *store.Grant) string {
	title := in.titleOf(g)
	if until := schema.TimeOf(&g.Until); until < rules.NoEnd {
		return fmt.Sprintf("%s until %s", title, until)
	}
	return title + " with no end"
}

// whyHeld says why a grant runs, and what its holder needs to do to keep it.
func (in *inquiry) whyHeld(g store.Grant) (why, customer string) {
	switch g.Source {
	case rules.SourceManual:
		return "An operator granted it, with no payment.", nothing
	case rules.SourcePurchase:
		return "They bought it with a one-time payment.", nothing
	}
	for _, s := range in.Report.Subscriptions {
		for _, ruling := range s.rulings {
			if ruling.SourceID == g.SourceID && !ruling.AddOn && ruling.Until == schema.TimeOf(&g.Until) {
				return whyHeld(ruling)
			}
		}
	}
	return "They have a subscription.", nothing // Its stored grants are about to be derived again.
}
