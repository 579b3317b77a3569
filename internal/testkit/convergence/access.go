package convergence

import (
	"fmt"
	"time"
)

// Access is what a user has at one moment: a plan, and the limits that count their seats and add-ons.
type Access struct {
	At     time.Time
	Plan   string
	Limits map[string]int64
}

func (a Access) String() string { return fmt.Sprint(a.Plan, " ", a.Limits) }

// accessAt returns what the claims come to at a moment.
func accessAt(claims []claim, at time.Time) Access {
	a := Access{At: at, Plan: freePlan, Limits: map[string]int64{}}
	for _, c := range claims {
		var most holding
		for _, h := range c {
			if !h.until.After(at) {
				continue
			}
			if rank(h.product) > rank(a.Plan) {
				a.Plan = h.product
			}
			if h.quantity > most.quantity {
				most = h
			}
		}
		if isPlan(most.product) {
			a.Limits[seats] = max(a.Limits[seats], most.quantity)
		} else if most.quantity > 0 {
			a.Limits[most.product] += most.quantity
		}
	}
	return a
}

// covers reports whether a has as good a plan as other, and as much of everything.
func (a Access) covers(other Access) bool {
	for name, units := range other.Limits {
		if a.Limits[name] < units {
			return false
		}
	}
	return isPlan(other.Plan) && rank(a.Plan) >= rank(other.Plan)
}

// common returns what both a and other have.
func (a Access) common(other Access) Access {
	both := Access{At: a.At, Plan: plans[min(rank(a.Plan), rank(other.Plan))], Limits: map[string]int64{}}
	for name, units := range a.Limits {
		both.Limits[name] = min(units, other.Limits[name])
	}
	return both
}
