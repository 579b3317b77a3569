package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pawl/pawl/schema"
)

// A Grant says that a user has a plan or an add-on, in some quantity, until some time, and why.
// Its JSON form is stored, and the view pawl.grants reads it.
type Grant struct {
	Source Source `json:"source"`
	// SourceID is the subscription's id, the Checkout session's, or a manual grant's key.
	SourceID string `json:"source_id"`
	// Item tells a subscription's items apart. One item can give several grants, and counts once.
	Item string `json:"item,omitzero"`
	// Plan names the plan or the add-on. An unlisted price goes by its lookup key or its id.
	Plan     string `json:"plan"`
	AddOn    bool   `json:"add_on,omitzero"`
	Quantity int64  `json:"quantity"`
	// From is set on a purchase that waits for an earlier one to run out.
	From schema.Time `json:"from,omitzero"`
	Deadline
	Note string `json:"note,omitzero"`
}

// A Source is the kind of thing that gives a grant.
type Source string

// The sources.
const (
	SourceSubscription Source = "subscription"
	SourcePurchase     Source = "purchase"
	SourceManual       Source = "manual"
)

// A Deadline is the end of access, and why.
type Deadline struct {
	Until  schema.Time `json:"access_until"`
	Reason Reason      `json:"reason"`
}

// NoEnd is the deadline of a grant that never ends: 9999-01-01. Callers can compare it with the clock like any other.
const NoEnd schema.Time = 253370764800

// A Reason says what set a deadline.
type Reason string

// The reasons.
const (
	ReasonNone      Reason = "none"
	ReasonActive    Reason = "active"
	ReasonTrial     Reason = "trial"
	ReasonGrace     Reason = "grace"
	ReasonEnded     Reason = "ended"
	ReasonPayment   Reason = "payment"
	ReasonProtected Reason = "protected"
	ReasonRevoked   Reason = "revoked"
	ReasonPurchase  Reason = "purchase"
	ReasonGranted   Reason = "granted"
)

// RunsAt reports whether the grant is in effect at a moment.
func (g Grant) RunsAt(t schema.Time) bool { return g.From <= t && t < g.Until }

func (g Grant) until(t schema.Time, reason Reason) Grant {
	g.Deadline = Deadline{t, reason}
	return g
}

// revoked returns the grant cut short at the moment its money went back. That never lengthens it.
func (g Grant) revoked(at schema.Time) Grant {
	if at != 0 && at < g.Until {
		return g.until(at, ReasonRevoked)
	}
	return g
}

// latest returns the latest deadline among the grants. Of equal ones, the first gives the reason.
func latest(grants []Grant) Deadline {
	last := Deadline{Reason: ReasonNone}
	for _, g := range grants {
		if g.Until > last.Until {
			last = g.Deadline
		}
	}
	return last
}

// distinct leaves out each of an item's grants that gives no more, for no longer, than another does.
func (c Catalog) distinct(grants []Grant) (kept []Grant) {
	covers := func(a, b Grant) bool {
		asGood := a.Plan == b.Plan || !a.AddOn && !b.AddOn && c.rank(a.Plan) <= c.rank(b.Plan)
		return asGood && a.Quantity >= b.Quantity && a.Until >= b.Until
	}
	for _, g := range grants {
		if g.Until != 0 && !slices.ContainsFunc(kept, func(other Grant) bool { return covers(other, g) }) {
			kept = append(slices.DeleteFunc(kept, func(other Grant) bool { return covers(g, other) }), g)
		}
	}
	return kept
}

// User holds what operators have said about a user. No event sets it.
type User struct {
	// Grants holds the manual grants by their keys.
	Grants map[string]ManualGrant `json:"grants,omitempty"`
	// OwnsTeam keeps a workspace for a user who has never had anything, because they were given members.
	OwnsTeam bool `json:"owns_team,omitzero"`
}

// A ManualGrant gives a plan or an add-on with no payment.
type ManualGrant struct {
	Plan string `json:"plan"`
	// AddOn is remembered so that an add-on which leaves the plans file does not turn into access.
	AddOn    bool        `json:"add_on,omitzero"`
	Quantity int64       `json:"quantity"`
	Until    schema.Time `json:"until"`
	Note     string      `json:"note,omitzero"`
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
	switch _, listed := catalog.PlanOrAddOn(g.Plan); {
	case g.Plan == "":
		return &GrantError{"plan", "is missing"}
	case !listed:
		return &GrantError{"plan", fmt.Sprintf("is %q, which is no plan or add-on in the plans file", g.Plan)}
	case g.Quantity < 0 || g.Quantity > MaxGrantQuantity:
		return &GrantError{"quantity", fmt.Sprintf("must be from 0 to %d", MaxGrantQuantity)}
	case g.Until < 1 || g.Until > NoEnd:
		return &GrantError{"until", "must be between 1970 and 9999-01-01"}
	case len(g.Note) > MaxGrantNote || !utf8.ValidString(g.Note) || strings.ContainsRune(g.Note, 0):
		return &GrantError{"note", fmt.Sprintf("must be at most %d bytes of UTF-8, with no NUL", MaxGrantNote)}
	}
	return nil
}

// SetGrant replaces the manual grant under a key or, given nil, removes it.
func (u *User) SetGrant(catalog Catalog, key string, grant *ManualGrant) {
	if delete(u.Grants, key); grant != nil {
		plan, _ := catalog.PlanOrAddOn(grant.Plan)
		mergeMap(&u.Grants, map[string]ManualGrant{key: *grant}, func(g *ManualGrant, given ManualGrant) { *g, g.AddOn = given, plan.AddOn })
	}
}

// manualGrants returns what the user was given by hand, in the order of the keys.
func (u *User) manualGrants(catalog Catalog) (grants []Grant) {
	for key, g := range u.Grants {
		if plan, listed := catalog.PlanOrAddOn(g.Plan); listed {
			g.AddOn = plan.AddOn
		}
		grants = append(grants, Grant{
			Source: SourceManual, SourceID: key, Plan: g.Plan, AddOn: g.AddOn, Quantity: g.Quantity,
			Deadline: Deadline{g.Until, ReasonGranted}, Note: g.Note,
		})
	}
	slices.SortFunc(grants, func(a, b Grant) int { return cmp.Compare(a.SourceID, b.SourceID) })
	return grants
}
