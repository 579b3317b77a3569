package rules

import (
	"cmp"
	"slices"
)

// A Ruling is a grant with its causes. Whoever explains access only puts these into words.
type Ruling struct {
	Grant
	Cause  Cause
	Ending Ending
	worth  float64
}

// asGood reports whether one of an item's grants gives at least what another does, while both run.
func (c Catalog) asGood(a, b Grant) bool {
	bothPlans := !a.AddOn && !b.AddOn
	plan := a.Plan == b.Plan || bothPlans && c.rank(a.Plan) <= c.rank(b.Plan)
	return plan && a.Quantity >= b.Quantity
}

// distinct leaves out each of an item's rulings that gives no more, for no longer, than another does.
func (c Catalog) distinct(rulings []Ruling) (kept []Ruling) {
	covers := func(a, b Ruling) bool {
		return c.asGood(a.Grant, b.Grant) && a.From <= b.From && a.Until >= b.Until
	}
	for _, r := range rulings {
		needless := r.Until <= r.From || slices.ContainsFunc(kept, func(other Ruling) bool { return covers(other, r) })
		if !needless {
			kept = slices.DeleteFunc(kept, func(other Ruling) bool { return covers(r, other) })
			kept = append(kept, r)
		}
	}
	return kept
}

// oneAtATime keeps an item's rulings from adding up, as five basic seats and two pro seats would to five pro seats.
// Where two such rulings overlap, the one that is worth more counts.
func (c Catalog) oneAtATime(rulings []Ruling) []Ruling {
	rulings = c.distinct(rulings)
	if len(rulings) < 2 {
		return rulings
	}
	slices.SortStableFunc(rulings, func(a, b Ruling) int { return cmp.Compare(b.worth, a.worth) })
	var kept []Ruling
	for _, r := range rulings {
		parts := []Ruling{r}
		for _, better := range kept {
			if !c.asGood(better.Grant, r.Grant) && !c.asGood(r.Grant, better.Grant) {
				parts = outside(parts, better.Grant)
			}
		}
		kept = append(kept, parts...)
	}
	return kept
}

// outside returns what is left of some rulings before and after a grant's time.
func outside(rulings []Ruling, grant Grant) (left []Ruling) {
	for _, r := range rulings {
		before, after := r, r
		before.Until = min(r.Until, grant.From)
		after.From = max(r.From, grant.Until)
		for _, part := range []Ruling{before, after} {
			if part.From < part.Until {
				left = append(left, part)
			}
		}
	}
	return left
}
