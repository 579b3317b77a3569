package rules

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

// StatusMissing marks a subscription that Stripe told reconciliation does not exist. Unlike
// canceled it is not final, so a run with the wrong account's key can be undone.
const StatusMissing = "missing"
