package rules

import "github.com/pawl/pawl/schema"

// A gift is a manual grant or a protection that may take nothing away. Each replaces an
// earlier one, so a month given to a whole list must not end one user's grant for life.

// Covers reports whether one manual grant gives all that another does: the same plan or a better one, as many, and as long.
// Own terms can be meant to give less, so they cover only their like.
func (g ManualGrant) Covers(other ManualGrant, catalog Catalog) bool {
	_, isPlan := catalog.Plan(g.Plan)
	_, otherIsPlan := catalog.Plan(other.Plan)
	better := isPlan && otherIsPlan && catalog.rank(g.Plan) < catalog.rank(other.Plan)
	asGood := (g.Plan == other.Plan || better) && g.Own.same(other.Own)
	return asGood && g.Quantity >= other.Quantity && g.Until >= other.Until
}

// LosesBy reports whether the user would lose anything, from a moment on, if a grant replaced theirs under this key.
func (u *User) LosesBy(catalog Catalog, key string, grant ManualGrant, now schema.Time) bool {
	held := u.Grants[key]
	// Whoever sets the same limits again means the new values, up or down.
	if held.Own != nil && grant.Own != nil && held.Own.Subject() == grant.Own.Subject() {
		return held.Until > max(now, grant.Until)
	}
	return held.Until > now && !grant.Covers(held, catalog)
}

// LosesBy reports whether a floor that is still to come would be lowered if another protection replaced this one.
func (p *Protection) LosesBy(other *Protection, now schema.Time) bool {
	return p.Floor() > max(now, other.Floor())
}
