package rules

import (
	"cmp"
	"slices"
	"time"

	"github.com/pawl/pawl/schema"
)

// Current picks a user's current subscription, given the id of the one that was.
// It returns the zero State if the user has none.
func Current(was string, subscriptions []State) State {
	var renewed schema.Time
	for _, s := range subscriptions {
		if s.Live {
			renewed = max(renewed, s.Renewed)
		}
	}
	// One whose deletion never came still looks live, but ran out before another began its period.
	holds := func(s State) bool { return s.Live && (s.Until >= renewed || s.Renewed == renewed) }

	if len(subscriptions) == 0 {
		return State{}
	}
	return slices.MaxFunc(subscriptions, func(a, b State) int {
		if holds(a) && holds(b) {
			return cmp.Or(compareBool(a.ID == was, b.ID == was), compareSince(a, b))
		}
		return cmp.Or(compareBool(holds(a), holds(b)), cmp.Compare(a.Until, b.Until), compareSince(a, b))
	})
}

// Longest returns the subscription that sets a user's deadline.
func Longest(current string, subscriptions []State) State {
	if len(subscriptions) == 0 {
		return State{Deadline: Deadline{Reason: ReasonNone}}
	}
	return slices.MaxFunc(subscriptions, func(a, b State) int {
		return cmp.Or(cmp.Compare(a.Until, b.Until), compareBool(a.ID == current, b.ID == current), compareSince(a, b))
	})
}

func compareSince(a, b State) int {
	return cmp.Or(cmp.Compare(a.Since, b.Since), cmp.Compare(a.Event, b.Event), cmp.Compare(a.ID, b.ID))
}

// An Entitlement is what a user may do. Its JSON form is that of the HTTP API
// and the change feed, and its fields are the columns of pawl.entitlements.
type Entitlement struct {
	UserID      string     `json:"user_id"`
	HasAccess   bool       `json:"has_access"`
	AccessUntil *time.Time `json:"access_until"`
	Reason      Reason     `json:"reason"`
	Version     int64      `json:"version"`

	Plan     *string            `json:"plan"`
	Features []string           `json:"features"`
	Limits   map[string]float64 `json:"limits"`

	SubscribedPlan     *string    `json:"subscribed_plan"`
	SubscriptionID     *string    `json:"subscription_id"`
	CustomerID         *string    `json:"customer_id"`
	Status             *string    `json:"status"`
	PriceID            *string    `json:"price_id"`
	Interval           *string    `json:"interval"`
	Quantity           *int64     `json:"quantity"`
	CurrentPeriodStart *time.Time `json:"current_period_start"`
	CurrentPeriodEnd   *time.Time `json:"current_period_end"`
	TrialEnd           *time.Time `json:"trial_end"`
	CancelAt           *time.Time `json:"cancel_at"`
	PauseCollection    *string    `json:"pause_collection"`
}

// Entitle returns a user's entitlement at the given moment, without its version.
func Entitle(policy *Policy, user string, current State, deadline Deadline, now time.Time) Entitlement {
	e := Entitlement{
		UserID: user, HasAccess: int64(deadline.Until) > now.Unix(), AccessUntil: deadline.Until.UTC(), Reason: deadline.Reason,
		SubscribedPlan: OrNil(current.Plan), SubscriptionID: OrNil(current.ID), CustomerID: OrNil(current.Customer),
		Status: OrNil(current.Status), PriceID: OrNil(current.Price), Interval: OrNil(current.Interval), Quantity: OrNil(current.Quantity),
		CurrentPeriodStart: current.PeriodStart.UTC(), CurrentPeriodEnd: current.PeriodEnd.UTC(),
		TrialEnd: current.TrialEnd.UTC(), CancelAt: current.CancelAt.UTC(), PauseCollection: OrNil(current.PauseBehavior),
	}
	name := policy.Catalog.Default
	if e.HasAccess {
		name = cmp.Or(current.Plan, name)
	}
	plan, _ := policy.Catalog.Plan(name)
	e.Plan, e.Features, e.Limits = OrNil(name), plan.Features, plan.Limits
	return e
}

// OrNil returns nil for the zero value, which JSON then shows as null.
func OrNil[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}
