package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pawl/pawl/schema"
)

// User holds what operators have said about a user. No event sets it.
type User struct {
	// Grants holds the manual grants by their keys.
	Grants map[string]ManualGrant `json:"grants,omitempty"`
	// OwnsTeam keeps a workspace for a user who has never had anything, because they were given members.
	OwnsTeam bool `json:"owns_team,omitzero"`
}

// A ManualGrant gives a plan or an add-on with no payment, or else has a user's own terms.
type ManualGrant struct {
	Plan string `json:"plan"`
	// AddOn is remembered so that an add-on which leaves the plans file does not turn into access.
	AddOn    bool        `json:"add_on,omitzero"`
	Quantity int64       `json:"quantity"`
	Until    schema.Time `json:"until"`
	Note     string      `json:"note,omitzero"`
	Own      *OwnTerms   `json:"own,omitzero"`
}

// The limits on manual grants.
const (
	MaxManualGrants  = 1000
	MaxGrantQuantity = 1_000_000_000
	MaxGrantNote     = 1000
)

// A GrantError says which field of a manual grant is wrong. Problem completes a sentence that begins with Field.
type GrantError struct{ Field, Problem string }

func (e *GrantError) Error() string { return e.Field + " " + e.Problem }

// Check returns a *GrantError unless the grant can be given under this catalog.
func (g ManualGrant) Check(catalog Catalog) error {
	if err := g.checkGiven(catalog); err != nil {
		return err
	}
	switch {
	case g.Quantity < 0 || g.Quantity > MaxGrantQuantity:
		return &GrantError{"quantity", fmt.Sprintf("must be from 0 to %d", MaxGrantQuantity)}
	case g.Until < 1 || g.Until > NoEnd:
		return &GrantError{"until", "must be between 1970 and 9999-01-01"}
	case len(g.Note) > MaxGrantNote || !utf8.ValidString(g.Note) || strings.ContainsRune(g.Note, 0):
		return &GrantError{"note", fmt.Sprintf("must be at most %d bytes of UTF-8, with no NUL", MaxGrantNote)}
	}
	return nil
}

func (g ManualGrant) checkGiven(catalog Catalog) error {
	_, listed := catalog.PlanOrAddOn(g.Plan)
	switch {
	case g.Own != nil && g.Plan != "":
		return &GrantError{"plan", "cannot stand beside limits, features or while_plan; give those in a grant of their own"}
	case g.Own != nil && g.Quantity != 1:
		return &GrantError{"quantity", "needs a plan"}
	case g.Own != nil:
		return g.Own.check(catalog)
	case g.Plan == "":
		return &GrantError{"plan", "is missing"}
	case !listed:
		return &GrantError{"plan", fmt.Sprintf("is %q, which is no plan or add-on in the plans file", g.Plan)}
	}
	return nil
}

// SetGrant replaces the manual grant under a key or, given nil, removes it.
func (u *User) SetGrant(catalog Catalog, key string, grant *ManualGrant) {
	if grant == nil {
		delete(u.Grants, key)
		return
	}
	plan, _ := catalog.PlanOrAddOn(grant.Plan)
	given := *grant
	given.AddOn = plan.AddOn
	if given.Own != nil {
		given.Own = new(*given.Own)
		given.Own.Order = u.lastOrder(key) + 1
	}
	if u.Grants == nil {
		u.Grants = map[string]ManualGrant{}
	}
	u.Grants[key] = given
}

// lastOrder returns the greatest Order among the user's own terms, apart from those under one key.
func (u *User) lastOrder(except string) (last int64) {
	for key, g := range u.Grants {
		if g.Own != nil && key != except {
			last = max(last, g.Own.Order)
		}
	}
	return last
}

// manualGrants returns what the user was given by hand, in the order of the keys.
func (u *User) manualGrants(catalog Catalog) (grants []Grant) {
	for key, g := range u.Grants {
		if plan, listed := catalog.PlanOrAddOn(g.Plan); listed {
			g.AddOn = plan.AddOn
		}
		grants = append(grants, Grant{
			Source: SourceManual, SourceID: key, Plan: g.Plan, AddOn: g.AddOn, Quantity: g.Quantity,
			Deadline: Deadline{g.Until, ReasonGranted}, Note: g.Note, Own: g.Own,
		})
	}
	slices.SortFunc(grants, func(a, b Grant) int { return cmp.Compare(a.SourceID, b.SourceID) })
	return grants
}
