package rules

import (
	"cmp"
	"slices"
)

// running keeps count of the grants that are in effect, as they begin and end.
//
// Grants that do not add up are rivals, of which only the greatest quantity counts. All the grants
// of one plan are rivals. Those of an add-on are if they come from the same item or the same source.
type running struct {
	grants []Grant
	// rivals has a group for each grant of a plan or an add-on. groups lists those of plans, in the order of their first grants.
	rivals []*rivals
	groups []*rivals
	addOns map[string]addOnCount
}

// rivals holds the positions of the running grants of one group, with the greatest quantity last.
type rivals struct{ running []int }

// An addOnCount says from how many sources a user has an add-on, and how many units in all.
type addOnCount struct{ sources, units int64 }

func newRunning(grants []Grant) *running {
	r := &running{grants: grants, rivals: make([]*rivals, len(grants)), addOns: map[string]addOnCount{}}
	groups := map[Grant]*rivals{}
	for i, g := range grants {
		if g.Own != nil {
			continue
		}
		key := Grant{Plan: g.Plan}
		if g.AddOn {
			key = Grant{AddOn: true, Source: g.Source, SourceID: g.SourceID, Item: g.Item}
		}
		if groups[key] == nil {
			groups[key] = &rivals{}
			if !g.AddOn {
				r.groups = append(r.groups, groups[key])
			}
		}
		r.rivals[i] = groups[key]
	}
	return r
}

// set begins or ends the grant at a position.
func (r *running) set(grant int, runs bool) {
	group := r.rivals[grant]
	if group == nil {
		return
	}
	r.count(group, -1)
	at, _ := slices.BinarySearchFunc(group.running, grant, func(a, b int) int {
		return cmp.Or(cmp.Compare(r.grants[a].Quantity, r.grants[b].Quantity), cmp.Compare(b, a))
	})
	if runs {
		group.running = slices.Insert(group.running, at, grant)
	} else {
		group.running = slices.Delete(group.running, at, at+1)
	}
	r.count(group, +1)
}

// count adds a group's greatest grant to the add-ons, or takes it out.
func (r *running) count(group *rivals, sign int64) {
	g, ok := r.greatest(group)
	if !ok || !g.AddOn {
		return
	}
	held := r.addOns[g.Plan]
	held.sources += sign
	held.units += sign * g.Quantity
	r.addOns[g.Plan] = held
	if held.sources == 0 {
		delete(r.addOns, g.Plan)
	}
}

func (r *running) greatest(group *rivals) (Grant, bool) {
	if len(group.running) == 0 {
		return Grant{}, false
	}
	return r.grants[group.running[len(group.running)-1]], true
}

// plans returns the greatest running grant of each plan.
func (r *running) plans() (plans []Grant) {
	for _, group := range r.groups {
		if g, ok := r.greatest(group); ok {
			plans = append(plans, g)
		}
	}
	return plans
}
