package rules

import (
	"cmp"
	"slices"
	"time"

	"github.com/pawl/pawl/schema"
)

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
	AddOns   []string           `json:"add_ons"`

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

// A Timeline is a user's entitlement from now on, if no more news comes. It is stored
// whole, so that a read only has to pick the phase by the clock, even while Pawl is stopped.
type Timeline struct {
	Summary
	// Phases has the present one first. The last never ends.
	Phases []Phase
}

// A Summary is the part of an entitlement that the clock does not change.
type Summary struct {
	Deadline
	// Floor is the latest time to which a protection holds the user's access.
	Floor schema.Time

	Customer string
	// Subscription is the id of the current one, and Terms are its terms.
	Subscription string
	Terms
}

// Holdings are all that one user's entitlement is made from.
type Holdings struct {
	// Current is one of Subscriptions, or the zero State.
	Current       State
	Subscriptions []State
	// Purchases holds their one-time purchases by session.
	Purchases map[string]*Purchase
	User      User
}

// OtherGrants returns the grants that come from no subscription: those of purchases, and the manual ones.
func (held Holdings) OtherGrants(policy *Policy) []Grant {
	return append(purchaseGrants(policy, held.Purchases), held.User.manualGrants(policy.Catalog)...)
}

// Entitle returns a user's entitlement from a moment on. It is the only definition of an entitlement.
func Entitle(policy *Policy, held Holdings, now schema.Time) Timeline {
	c := held.Current
	t := Timeline{Summary: Summary{Subscription: c.ID, Terms: c.Terms}}
	// Where grants tie, the current subscription's speak first, and then the newest one's.
	var grants []Grant
	for _, s := range slices.SortedFunc(slices.Values(held.Subscriptions), func(a, b State) int {
		return cmp.Or(compareBool(b.ID == c.ID, a.ID == c.ID), compareSince(b, a))
	}) {
		grants = append(grants, s.Grants...)
		if s.Kind == KindPlan && s.Floor != 0 {
			t.Floor = max(t.Floor, min(s.Floor, s.Until))
		}
		if s.Kind != KindOtherProduct {
			t.Customer = cmp.Or(t.Customer, s.Customer)
		}
	}
	for _, g := range held.OtherGrants(policy) {
		grants = append(grants, g)
		if g.Source == SourcePurchase {
			t.Customer = cmp.Or(t.Customer, held.Purchases[g.SourceID].Session.Customer)
		}
	}
	t.Deadline = latest(slices.DeleteFunc(slices.Clone(grants), func(g Grant) bool { return !g.GivesAccess() }))
	t.Phases = policy.Catalog.phases(grants, held.Subscriptions, now)
	return t
}

// Entitlement returns the timeline's present phase as the API and the change feed show it.
func (t Timeline) Entitlement(user string, version int64) Entitlement {
	now := t.Phases[0]
	e := Entitlement{
		UserID: user, HasAccess: now.HasAccess, AccessUntil: t.Until.UTC(), Reason: t.Reason, Version: version,
		Plan: OrNil(now.Plan), Features: now.Features, Limits: now.Limits, AddOns: now.AddOns,
		SubscribedPlan: OrNil(t.Plan), SubscriptionID: OrNil(t.Subscription), CustomerID: OrNil(t.Customer),
		Status: OrNil(t.Status), PriceID: OrNil(t.Price), Interval: OrNil(t.Interval), Quantity: OrNil(t.Quantity),
		CurrentPeriodStart: t.PeriodStart.UTC(), CurrentPeriodEnd: t.PeriodEnd.UTC(),
		TrialEnd: t.TrialEnd.UTC(), CancelAt: t.CancelAt.UTC(), PauseCollection: OrNil(t.PauseBehavior),
	}
	if t.ZeroQuantity {
		e.Quantity = new(int64)
	}
	return e
}

// Shows reports whether two timelines give the same entitlement at present.
func (t Timeline) Shows(other Timeline) bool {
	t.Floor = other.Floor // The floor is no part of an entitlement.
	return t.Summary == other.Summary && t.Phases[0].shows(other.Phases[0])
}

// OrNil returns nil for the zero value, which JSON then shows as null.
func OrNil[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}
