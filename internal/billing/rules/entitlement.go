package rules

import (
	"cmp"
	"maps"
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

	// The rest describes the current subscription.
	Subscription, Customer, Plan, Status, Price, Interval, PauseBehavior string
	Quantity                                                             int64
	ZeroQuantity                                                         bool
	PeriodStart, PeriodEnd, TrialEnd, CancelAt                           schema.Time
}

// A Phase is what a user has until the next of their grants begins or ends.
// Its JSON form is stored, and the view pawl.entitlements reads it.
type Phase struct {
	Until     schema.Time        `json:"until"`
	HasAccess bool               `json:"has_access"`
	Plan      string             `json:"plan,omitzero"`
	Features  []string           `json:"features"`
	Limits    map[string]float64 `json:"limits"`
	AddOns    []string           `json:"add_ons"`
}

// Same reports whether two phases give the same, whenever they end.
func (p Phase) Same(other Phase) bool {
	return p.HasAccess == other.HasAccess && p.Plan == other.Plan && slices.Equal(p.Features, other.Features) &&
		maps.Equal(p.Limits, other.Limits) && slices.Equal(p.AddOns, other.AddOns)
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
	t := Timeline{Summary: Summary{
		Subscription: c.ID, Plan: c.Plan, Status: c.Status, Price: c.Price, Interval: c.Interval, PauseBehavior: c.PauseBehavior,
		Quantity: c.Quantity, ZeroQuantity: c.ZeroQuantity, PeriodStart: c.PeriodStart, PeriodEnd: c.PeriodEnd, TrialEnd: c.TrialEnd, CancelAt: c.CancelAt,
	}}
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
		if grants = append(grants, g); g.Source == SourcePurchase {
			t.Customer = cmp.Or(t.Customer, held.Purchases[g.SourceID].Session.Customer)
		}
	}
	t.Deadline = latest(slices.DeleteFunc(slices.Clone(grants), func(g Grant) bool { return g.AddOn }))

	ends := []schema.Time{schema.MaxTime}
	for _, g := range grants {
		ends = append(ends, g.From, g.Until)
	}
	slices.Sort(ends)
	start := now
	for _, end := range ends {
		if end <= start || end >= NoEnd && end != schema.MaxTime {
			continue
		}
		if phase := policy.Catalog.phaseAt(grants, start); len(t.Phases) == 0 || !phase.Same(t.Phases[len(t.Phases)-1]) {
			t.Phases = append(t.Phases, phase)
		}
		t.Phases[len(t.Phases)-1].Until, start = end, end
	}
	return t
}

// phaseAt folds the grants that run at a moment into what the user then has.
func (c Catalog) phaseAt(grants []Grant, t schema.Time) Phase {
	var plans, addOns []Grant
	for _, g := range grants {
		switch {
		case !g.RunsAt(t):
		case !g.AddOn:
			plans = append(plans, g)
		default:
			addOns = countOnce(addOns, g)
		}
	}
	slices.SortStableFunc(plans, func(a, b Grant) int {
		return cmp.Or(cmp.Compare(c.rank(a.Plan), c.rank(b.Plan)), compareBool(a.Plan == "", b.Plan == ""))
	})
	slices.SortStableFunc(addOns, func(a, b Grant) int { return cmp.Compare(a.Plan, b.Plan) })

	phase := Phase{HasAccess: len(plans) > 0, Plan: c.Default, Limits: map[string]float64{}}
	if phase.HasAccess {
		phase.Plan = cmp.Or(plans[0].Plan, c.Default)
	}
	// An unlisted price has no features or limits of its own, and gets the default plan's.
	if !phase.HasAccess || c.rank(plans[0].Plan) == len(c.Plans) {
		plans = []Grant{{Plan: c.Default, Quantity: 1}}
	}
	for _, g := range plans {
		plan, _ := c.Plan(g.Plan)
		phase.Features = union(phase.Features, plan.Features...)
		for name, limit := range plan.LimitsFor(g.Quantity) {
			if known, ok := phase.Limits[name]; !ok || limit > known {
				phase.Limits[name] = limit
			}
		}
	}
	for _, g := range addOns {
		addOn, listed := named(c.AddOns, g.Plan)
		if !listed {
			continue
		}
		phase.Features, phase.AddOns = union(phase.Features, addOn.Features...), union(phase.AddOns, g.Plan)
		for name, limit := range addOn.LimitsFor(g.Quantity) {
			phase.Limits[name] = addLimit(phase.Limits[name], limit)
		}
	}
	return phase
}

// countOnce adds an add-on's grant to those that run. Of one item's grants, only the greatest counts.
func countOnce(running []Grant, g Grant) []Grant {
	for i, other := range running {
		if other.Source == g.Source && other.SourceID == g.SourceID && other.Item == g.Item {
			if g.Quantity > other.Quantity {
				running[i] = g
			}
			return running
		}
	}
	return append(running, g)
}

func union(list []string, more ...string) []string {
	for _, name := range more {
		if !slices.Contains(list, name) {
			list = append(list, name)
		}
	}
	return list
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
	return t.Summary == other.Summary && t.Phases[0].Same(other.Phases[0])
}

// OrNil returns nil for the zero value, which JSON then shows as null.
func OrNil[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}
