package rules

import (
	"fmt"
	"slices"
	"strings"
)

// The kinds of finding that follow from the facts alone.
const (
	DuplicateSubscription = "duplicate_subscription"
	UnknownPrice          = "unknown_price"
	UnownedSubscription   = "unowned_subscription"
	OwnershipMismatch     = "ownership_mismatch"
	RevokedButBilling     = "revoked_but_billing"
)

// The kinds of finding that only reconciliation opens.
const (
	LiveOnlyInStripe  = "live_only_in_stripe"
	LiveOnlyHere      = "live_only_here"
	PlanMismatch      = "plan_mismatch"
	SubscriptionDrift = "subscription_drift"
	LimitMismatch     = "limit_mismatch"
	BelowFloor        = "below_floor"
	DerivedMismatch   = "derived_mismatch"
)

// FindingKinds lists every kind of finding.
var FindingKinds = []string{
	DuplicateSubscription, UnknownPrice, UnownedSubscription, OwnershipMismatch, RevokedButBilling,
	LiveOnlyInStripe, LiveOnlyHere, PlanMismatch, SubscriptionDrift, LimitMismatch, BelowFloor, DerivedMismatch,
}

// A Finding is something that needs an operator. It lasts as long as its cause.
type Finding struct {
	Kind         string
	User         string
	Subscription string
	Detail       string
}

func subscriptionFindings(d Derivation, claims []claim, priceKnown bool) (findings []Finding) {
	// Nothing is left to do about a subscription that has ended, unless it still promises access.
	if !d.Heard || Final(d.Status) && d.Reason != ReasonProtected {
		return nil
	}
	add := func(kind, format string, args ...any) {
		findings = append(findings, Finding{Kind: kind, User: d.User, Subscription: d.ID, Detail: fmt.Sprintf(format, args...)})
	}
	if d.User == "" {
		add(UnownedSubscription, "No event names the user of %s (customer %s), so nobody has its access. Link it with `pawl link`.", d.ID, d.Customer)
	}
	if i := slices.IndexFunc(claims, func(c claim) bool { return c.user != d.User }); i >= 0 {
		add(OwnershipMismatch, "%s belongs to %s by %s, but to %s by %s. Settle it with `pawl link`.",
			d.ID, d.User, claims[0].source, claims[i].user, claims[i].source)
	}
	if !priceKnown && d.Price != "" {
		add(UnknownPrice, "No plan lists the price %s, so %s gives access but no features or limits. Add it to the plans file.", d.Price, d.ID)
	}
	if d.RevokedAt != 0 && slices.Contains([]string{StatusActive, StatusTrialing, StatusPastDue, StatusUnpaid}, d.Status) {
		add(RevokedButBilling, "%s was revoked at %s because its payment went back, but is still %s in Stripe. Cancel it there.", d.ID, d.RevokedAt, d.Status)
	}
	return findings
}

// UserFindings returns the findings about a user's subscriptions taken together.
func UserFindings(user string, subscriptions []State, current string) []Finding {
	var others []string
	for _, s := range subscriptions {
		if s.Live && s.ID != current {
			others = append(others, s.ID)
		}
	}
	if len(others) == 0 {
		return nil
	}
	slices.Sort(others)
	const maxNamed = 10
	return []Finding{{
		Kind: DuplicateSubscription, User: user, Subscription: others[0],
		Detail: fmt.Sprintf("%s has %d live subscriptions: %s is current, beside %s. Keep one with `pawl resolve-duplicate`.",
			user, len(others)+1, current, strings.Join(others[:min(len(others), maxNamed)], ", ")),
	}}
}
