package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pawl/pawl/schema"
)

// The kinds of finding that follow from the facts alone.
const (
	DuplicateSubscription = "duplicate_subscription"
	UnknownPrice          = "unknown_price"
	UnownedSubscription   = "unowned_subscription"
	OwnershipMismatch     = "ownership_mismatch"
	RevokedButBilling     = "revoked_but_billing"
	ActiveButUnpaid       = "active_but_unpaid"
	RefundFailed          = "refund_failed"
	UnownedPurchase       = "unowned_purchase"
	DisputeOpen           = "dispute_open"
	InvoiceNotFinalized   = "invoice_not_finalized"
	UnmatchedPayment      = "unmatched_payment"
	NeedlessAddOn         = "needless_add_on"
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
	UsageMismatch     = "usage_mismatch"
	CollectionStopped = "collection_stopped"
)

// FindingKinds lists every kind of finding.
var FindingKinds = []string{
	DuplicateSubscription, UnknownPrice, UnownedSubscription, OwnershipMismatch, RevokedButBilling,
	ActiveButUnpaid, RefundFailed, UnownedPurchase, DisputeOpen, InvoiceNotFinalized, UnmatchedPayment, NeedlessAddOn,
	LiveOnlyInStripe, LiveOnlyHere, PlanMismatch, SubscriptionDrift, LimitMismatch, BelowFloor, DerivedMismatch, UsageMismatch, CollectionStopped,
}

// FindingCommand returns the command that settles a kind of finding, or "" if the remedy is in Stripe or in the
// plans file. A finding's detail names no command, because the console offers a button in its place.
func FindingCommand(kind string) string {
	switch kind {
	case UnownedSubscription, UnownedPurchase, OwnershipMismatch, UnmatchedPayment:
		return "pawl link"
	case DuplicateSubscription:
		return "pawl resolve-duplicate"
	case ActiveButUnpaid:
		return "pawl grant"
	case LiveOnlyInStripe, LiveOnlyHere, PlanMismatch, SubscriptionDrift, LimitMismatch, BelowFloor, DerivedMismatch:
		return "pawl reconcile --apply"
	}
	return ""
}

// A Finding is something that needs an operator. It lasts as long as its cause.
type Finding struct {
	Kind         string
	User         string
	Subscription string
	Detail       string
}

func (l *ledger) findings(d Derivation, claims []claim) (findings []Finding) {
	add := func(kind, format string, args ...any) {
		findings = append(findings, Finding{Kind: kind, User: d.User, Subscription: d.ID, Detail: fmt.Sprintf(format, args...)})
	}
	findings = invoiceFindings(d.State, l.invoices)
	// Nothing else is left to do about a subscription that has ended, unless it still promises access.
	if !d.Heard || Final(d.Status) && d.Reason != ReasonProtected {
		return findings
	}
	if d.User == "" {
		add(UnownedSubscription, "No event names the user of %s (customer %s), so nobody has its access. Link it to its user.", d.ID, d.Customer)
	}
	if i := slices.IndexFunc(claims, func(c claim) bool { return c.user != d.User }); i >= 0 {
		add(OwnershipMismatch, "%s belongs to %s by %s, but to %s by %s. Link it to the right one.",
			d.ID, d.User, claims[0].source, claims[i].user, claims[i].source)
	}
	if !l.items[0].listed && d.Price != "" && len(l.policy.Catalog.Plans) > 0 {
		add(UnknownPrice, "No plan lists the price %s, so %s gives access with only the default plan's features and limits. Add it to the plans file.", d.Price, d.ID)
	}
	if d.RevokedAt != 0 && Billing(d.Status) {
		add(RevokedButBilling, "%s was revoked at %s because its payment went back, but is still %s in Stripe. Cancel it there.", d.ID, d.RevokedAt, d.Status)
	}
	if detail := d.unpaid(); detail != "" && !l.renewalJustFailed(d) {
		add(ActiveButUnpaid, "%s", detail)
	}
	return findings
}

// unpaid says what the subscription has that nobody paid for, if Stripe does not show that as a debt.
func (d Derivation) unpaid() string {
	for _, v := range d.Items {
		switch {
		case v.Reversal.At != 0 && (d.RevokedAt != 0 || v.Reversal.Refunded()):
			// revoked_but_billing tells of a plan, and an add-on's refund was the merchant's own doing.
		case v.UnpaidSince != 0 && d.Status == StatusActive:
			return fmt.Sprintf("%s is active in Stripe with %d × %s, which is more than was paid for since %s. "+
				"Collect the money or cancel it there. To forgive the invoice, give a grant.", d.ID, v.Holds.Quantity, v.Holds.Plan, v.UnpaidSince)
		case v.Credited:
			return fmt.Sprintf("A change of %s credited the customer's balance for time on %s that was never paid for. "+
				"Collect the unpaid invoice, or correct the balance in Stripe.", d.ID, v.Holds.Plan)
		}
	}
	return ""
}

// renewalJustFailed reports whether the only debt is a renewal whose first failure is newer than the snapshot.
// Stripe then says past_due in an event of its own, which may come second.
func (l *ledger) renewalJustFailed(d Derivation) bool {
	newest := l.invoices[len(l.invoices)-1]
	firstFailure := newest.State == schema.InvoiceOpen && newest.Reason == reasonCycle && len(newest.Failures) <= 1
	return firstFailure && l.snapshot != nil && !slices.ContainsFunc(d.Items, func(v Verdict) bool {
		return v.Credited || v.UnpaidSince != 0 && v.UnpaidSince <= l.snapshot.At
	})
}

// UserFindings returns the findings about a user's subscriptions taken together.
func UserFindings(policy *Policy, user string, subscriptions []State, current string) []Finding {
	others := Duplicates(policy, subscriptions, current)
	if len(others) == 0 {
		return nil
	}
	const maxNamed = 10
	return []Finding{{
		Kind: DuplicateSubscription, User: user, Subscription: others[0],
		Detail: fmt.Sprintf("%s has %d live subscriptions: %s is current, beside %s. Keep one, and cancel the rest.",
			user, len(others)+1, cmp.Or(current, "none"), strings.Join(others[:min(len(others), maxNamed)], ", ")),
	}}
}
