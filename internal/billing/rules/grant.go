package rules

import "github.com/pawl/pawl/schema"

// A Grant says that a user has a plan or an add-on, in some quantity, until some time, and why.
// Its JSON form is stored, and the view pawl.grants reads it.
type Grant struct {
	Source Source `json:"source"`
	// SourceID is the subscription's id, the Checkout session's, or a manual grant's key.
	SourceID string `json:"source_id"`
	// Item tells a subscription's items apart, or a purchase's. One item can give several grants, and counts once.
	Item string `json:"item,omitzero"`
	// Plan names the plan or the add-on. An unlisted price goes by its lookup key or its id.
	Plan     string `json:"plan"`
	AddOn    bool   `json:"add_on,omitzero"`
	Quantity int64  `json:"quantity"`
	// From is set if the grant begins later, as a purchase does that waits for an earlier one to run out.
	From schema.Time `json:"from,omitzero"`
	Deadline
	Note string `json:"note,omitzero"`
	// Own is set in place of Plan, in a manual grant.
	Own *OwnTerms `json:"own,omitzero"`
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

// GivesAccess reports whether the grant is of a plan.
func (g Grant) GivesAccess() bool { return !g.AddOn && g.Own == nil }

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
