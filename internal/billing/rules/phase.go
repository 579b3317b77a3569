package rules

import (
	"cmp"
	"maps"
	"slices"

	"github.com/pawl/pawl/schema"
)

// A Phase is what a user has until the next of their grants begins or ends.
// Its JSON form is stored, and the view pawl.entitlements reads it.
type Phase struct {
	Until     schema.Time        `json:"until"`
	HasAccess bool               `json:"has_access"`
	Plan      string             `json:"plan,omitzero"`
	Features  []string           `json:"features"`
	Limits    map[string]float64 `json:"limits"`
	AddOns    []string           `json:"add_ons"`
	Metering  Metering           `json:"metering,omitzero"`
}

// Same reports whether two phases give the same, whenever they end.
func (p Phase) Same(other Phase) bool { return p.shows(other) && p.Metering.equal(other.Metering) }

// shows reports whether two phases make the same entitlement.
func (p Phase) shows(other Phase) bool {
	return p.HasAccess == other.HasAccess && p.Plan == other.Plan && slices.Equal(p.Features, other.Features) &&
		maps.Equal(p.Limits, other.Limits) && slices.Equal(p.AddOns, other.AddOns)
}

// phases returns what a user's grants give from a moment on. It meets each grant twice, as it begins and as it ends.
func (c Catalog) phases(grants []Grant, subscriptions []State, now schema.Time) (phases []Phase) {
	type turn struct {
		at schema.Time
		// grant is -1 where only a meter stops.
		grant int
		begin bool
	}
	var turns []turn
	for i, g := range grants {
		if g.Until <= max(now, g.From) {
			continue
		}
		turns = append(turns, turn{max(now, g.From), i, true})
		if g.Until < NoEnd {
			turns = append(turns, turn{g.Until, i, false})
		}
	}
	for _, s := range subscriptions {
		for _, meter := range s.Metered.Meters {
			turns = append(turns, turn{at: meter.Until, grant: -1})
		}
	}
	slices.SortFunc(turns, func(a, b turn) int { return cmp.Compare(a.at, b.at) })

	running := newRunning(grants)
	own := ownGrants(grants)
	metersUse := c.metersUse()
	start := now
	endPhase := func(at schema.Time) {
		phase := c.phaseOf(running, own, start)
		if metersUse {
			phase.Metering = c.metering(subscriptions, phase.Plan, start)
		}
		if len(phases) == 0 || !phase.Same(phases[len(phases)-1]) {
			phases = append(phases, phase)
		}
		phases[len(phases)-1].Until = at
		start = at
	}
	for _, t := range turns {
		if t.at >= NoEnd {
			break
		}
		if t.at > start {
			endPhase(t.at)
		}
		if t.grant >= 0 {
			running.set(t.grant, t.begin)
		}
	}
	endPhase(schema.MaxTime)
	return phases
}

// phaseOf folds the grants that run at some moment into what the user then has.
func (c Catalog) phaseOf(r *running, own []Grant, at schema.Time) Phase {
	plans := r.plans()
	slices.SortStableFunc(plans, func(a, b Grant) int {
		return cmp.Or(cmp.Compare(c.rank(a.Plan), c.rank(b.Plan)), compareBool(a.Plan == "", b.Plan == ""))
	})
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
	for _, g := range own {
		if g.RunsAt(at) {
			g.Own.replaceIn(&phase)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.addOns)) {
		addOn, listed := named(c.AddOns, name)
		if !listed {
			continue
		}
		phase.Features = union(phase.Features, addOn.Features...)
		phase.AddOns = append(phase.AddOns, name)
		held := r.addOns[name]
		for limit, each := range addOn.Limits {
			phase.Limits[limit] = addLimit(phase.Limits[limit], each*float64(held.sources))
		}
		for limit, each := range addOn.PerUnit {
			phase.Limits[limit] = addLimit(phase.Limits[limit], each*float64(held.units))
		}
	}
	return phase
}

func union(list []string, more ...string) []string {
	for _, name := range more {
		if !slices.Contains(list, name) {
			list = append(list, name)
		}
	}
	return list
}
