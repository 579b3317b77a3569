package stripesync

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/schema"
)

// drift returns how a subscription differs between Stripe and Pawl.
func (c Comparison) drift(now time.Time) (findings []rules.Finding) {
	here := c.Stored
	stripe := c.InStripe.State
	add := func(kind, format string, args ...any) {
		findings = append(findings, rules.Finding{
			Kind: kind, User: cmp.Or(here.User, stripe.User), Subscription: here.ID, Detail: here.ID + " " + fmt.Sprintf(format, args...),
		})
	}
	runsHere := runs(here, now)
	runsInStripe := runs(stripe, now)
	switch {
	case c.Fetched.unreadable != nil:
		add(rules.SubscriptionDrift, "cannot be read as Stripe sends it: %v.", c.Fetched.unreadable)
		return findings
	case !runsHere && !runsInStripe:
		return nil
	case !runsHere:
		add(rules.LiveOnlyInStripe, "is %s in Stripe, but %s here.", DescribeStatus(stripe), DescribeStatus(here))
		return findings
	case !runsInStripe:
		add(rules.LiveOnlyHere, "is %s here, but %s in Stripe.", DescribeStatus(here), DescribeStatus(stripe))
		return findings
	}

	differences := store.Compare("", "", here, stripe)
	differ := func(kind string, fields ...string) bool {
		var parts []string
		for _, d := range differences {
			if slices.Contains(fields, d.Field) {
				parts = append(parts, fmt.Sprintf("%s %s here and %s in Stripe", d.Field, d.Stored, d.Derived))
			}
		}
		if len(parts) > 0 {
			add(kind, "has %s.", strings.Join(parts, "; "))
		}
		return len(parts) > 0
	}
	// The columns describe the main item. An add-on's differences show only in the grants.
	held := runningGrants(here, now)
	owed := runningGrants(stripe, now)
	sameThing := func(a, b rules.Grant) bool { return a.Plan == b.Plan && a.Quantity == b.Quantity }
	sameEnd := func(a, b rules.Grant) bool { return a.Until == b.Until }
	planDiffers := differ(rules.PlanMismatch, "plan", "price_id", "quantity")
	timeDiffers := differ(rules.SubscriptionDrift, "status", "access_until", "period_end", "trial_end", "cancel_at", "pause_behavior")
	switch {
	case planDiffers || timeDiffers:
	case !slices.EqualFunc(held, owed, sameThing):
		add(rules.PlanMismatch, "gives %s here, and %s in Stripe.", describeGrants(held), describeGrants(owed))
	case !slices.EqualFunc(held, owed, sameEnd):
		add(rules.SubscriptionDrift, "gives %s here, and %s in Stripe.", describeGrants(held), describeGrants(owed))
	}
	userDiffers := differ(rules.OwnershipMismatch, "user_id", "customer_id")
	owner := c.customerOwner
	ownerDiffers := owner.stored != "" && owner.stored != owner.inStripe
	if ownerDiffers && !userDiffers {
		add(rules.OwnershipMismatch, "has the customer %s, which belongs to %s here and to %s in Stripe. Fetch it from Stripe, or link it to the right one.", stripe.Customer, owner.stored, cmp.Or(owner.inStripe, "nobody"))
	}
	return findings
}

// runs reports whether a subscription is live, or still has grace or paid time left.
func runs(s rules.State, now time.Time) bool {
	return s.Live || (s.Reason == rules.ReasonGrace || s.Reason == rules.ReasonPayment) && givesAccess(s.Until, now)
}

// runningGrants returns what a subscription gives now, in an order that does not depend on its items' ids.
func runningGrants(s rules.State, now time.Time) []rules.Grant {
	grants := slices.DeleteFunc(slices.Clone(s.Grants), func(g rules.Grant) bool { return !givesAccess(g.Until, now) })
	slices.SortFunc(grants, func(a, b rules.Grant) int {
		return cmp.Or(cmp.Compare(a.Plan, b.Plan), cmp.Compare(a.Quantity, b.Quantity), cmp.Compare(a.Until, b.Until))
	})
	return grants
}

func describeGrants(grants []rules.Grant) string {
	parts := make([]string, len(grants))
	for i, g := range grants {
		parts[i] = fmt.Sprintf("%d of %s until %s", g.Quantity, g.Plan, g.Until)
	}
	return cmp.Or(strings.Join(parts, ", "), "nothing")
}

func givesAccess(until schema.Time, now time.Time) bool { return int64(until) > now.Unix() }

// revokes reports whether taking Stripe's word would end access that the subscription gives its user now.
func (c Comparison) revokes(now time.Time) bool {
	return givesAccess(c.Stored.Until, now) && (!givesAccess(c.InStripe.Until, now) || c.Stored.User != "" && c.Stored.User != c.InStripe.User)
}

// DescribeStatus completes "the subscription is".
func DescribeStatus(s rules.State) string {
	switch {
	case s.RevokedAt != 0:
		return "revoked (its payment went back)"
	case s.Status == "" && s.Live:
		return "paid for"
	}
	return cmp.Or(s.Status, "unknown")
}

// wrongValueFinding returns the finding for a stored value that its own facts contradict, if it calls for one.
func wrongValueFinding(d store.Difference) (_ rules.Finding, ok bool) {
	f := rules.Finding{
		Kind:   rules.DerivedMismatch,
		Detail: fmt.Sprintf("In pawl.%s, %s has %s %s, but its facts give %s.", d.Table, d.ID, d.Field, d.Stored, d.Derived),
	}
	switch d.Table {
	case "subscriptions":
		f.Subscription = d.ID
	case "users", "workspaces":
		f.User = d.ID
	case "customers", "purchases":
	default: // The published entitlement and the findings follow from the others.
		return f, false
	}
	switch {
	case d.BelowFloor:
		f.Kind = rules.BelowFloor
	case d.Field == "limits":
		f.Kind = rules.LimitMismatch
	case d.Field == "plan" || d.Field == "price_id":
		f.Kind = rules.PlanMismatch
	case d.Field == "user_id" || d.Field == "customer_id":
		f.Kind = rules.OwnershipMismatch
	}
	return f, true
}

// endsAccess reports whether mending a stored value would end access.
func endsAccess(d store.Difference, now time.Time) bool {
	ownDeadline := d.Table == "subscriptions" && d.Field == "access_until"
	return ownDeadline && givesAccess(d.StoredTime, now) && !givesAccess(d.DerivedTime, now)
}
