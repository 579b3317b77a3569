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

const mendAdvice = " `pawl reconcile --apply` mends it."

// drift returns how a subscription differs between Stripe and Pawl.
func (c Comparison) drift(now time.Time) (findings []rules.Finding) {
	here, stripe := c.Stored, c.InStripe.State
	add := func(kind, format string, args ...any) {
		findings = append(findings, rules.Finding{
			Kind: kind, User: cmp.Or(here.User, stripe.User), Subscription: here.ID, Detail: here.ID + " " + fmt.Sprintf(format, args...),
		})
	}
	switch runsHere, runsInStripe := runs(here, now), runs(stripe, now); {
	case c.unreadable != nil:
		add(rules.SubscriptionDrift, "cannot be read as Stripe sends it: %v.", c.unreadable)
		return findings
	case !runsHere && !runsInStripe:
		return nil
	case !runsHere:
		add(rules.LiveOnlyInStripe, "is %s in Stripe, but %s here."+mendAdvice, DescribeStatus(stripe), DescribeStatus(here))
		return findings
	case !runsInStripe:
		add(rules.LiveOnlyHere, "is %s here, but %s in Stripe."+mendAdvice, DescribeStatus(here), DescribeStatus(stripe))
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
			add(kind, "has %s."+mendAdvice, strings.Join(parts, "; "))
		}
		return len(parts) > 0
	}
	differ(rules.PlanMismatch, "plan", "price_id", "quantity")
	differ(rules.SubscriptionDrift, "status", "access_until", "period_end", "trial_end", "cancel_at", "pause_behavior")
	if !differ(rules.OwnershipMismatch, "user_id", "customer_id") && c.customersUser != "" && c.customersUser != stripe.User {
		add(rules.OwnershipMismatch, "belongs to %s, but its customer %s names %s in Stripe. Correct the metadata, or settle it with `pawl link`.",
			stripe.User, stripe.Customer, c.customersUser)
	}
	return findings
}

// runs reports whether a subscription is live, or in a grace that has not run out.
func runs(s rules.State, now time.Time) bool {
	return s.Live || s.Reason == rules.ReasonGrace && givesAccess(s.Until, now)
}

func givesAccess(until schema.Time, now time.Time) bool { return int64(until) > now.Unix() }

// revokes reports whether taking Stripe's word would end access that the subscription gives its user now.
func (c Comparison) revokes(now time.Time) bool {
	return givesAccess(c.Stored.Until, now) && (!givesAccess(c.InStripe.Until, now) || c.Stored.User != "" && c.Stored.User != c.InStripe.User)
}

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
		Detail: fmt.Sprintf("In pawl.%s, %s has %s %s, but its facts give %s."+mendAdvice, d.Table, d.ID, d.Field, d.Stored, d.Derived),
	}
	switch d.Table {
	case "subscriptions":
		f.Subscription = d.ID
	case "users", "workspaces":
		f.User = d.ID
	case "customers":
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

// shortens reports whether mending a difference would end access.
func shortens(d store.Difference, now time.Time) bool {
	ahead := func(text string) bool {
		t, err := time.Parse(time.RFC3339, text)
		return err == nil && t.After(now)
	}
	return d.Table == "subscriptions" && d.Field == "access_until" && ahead(d.Stored) && !ahead(d.Derived)
}
