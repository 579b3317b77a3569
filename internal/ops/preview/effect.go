package preview

import (
	"cmp"
	"maps"
	"slices"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/schema"
)

// A User is one whose entitlement would change.
type User struct {
	ID      string   `json:"user_id"`
	Effect  Effect   `json:"effect"`
	Changes []Change `json:"changes"`
}

// A Change is one field of an entitlement.
type Change struct {
	Field  string `json:"field"`
	Before string `json:"before"`
	After  string `json:"after"`
}

// An Effect sums up a user's changes by the gravest of them.
type Effect string

// The effects.
const (
	LosesAccess  Effect = "loses_access"
	EndsSooner   Effect = "ends_sooner"
	OtherPlan    Effect = "other_plan"
	OtherLimits  Effect = "other_features_or_limits"
	GainsAccess  Effect = "gains_access"
	EndsLater    Effect = "ends_later"
	OtherDetails Effect = "details_only"
)

// Effects lists them, the gravest first.
var Effects = []Effect{LosesAccess, EndsSooner, OtherPlan, OtherLimits, GainsAccess, EndsLater, OtherDetails}

func effectOf(before, after rules.Entitlement) Effect {
	longer := schema.TimeOf(after.AccessUntil) - schema.TimeOf(before.AccessUntil)
	switch {
	case before.HasAccess && !after.HasAccess:
		return LosesAccess
	case after.HasAccess && !before.HasAccess:
		return GainsAccess
	case after.HasAccess && longer < 0:
		return EndsSooner
	case *cmp.Or(before.Plan, new("")) != *cmp.Or(after.Plan, new("")) || !slices.Equal(before.AddOns, after.AddOns):
		return OtherPlan
	case !slices.Equal(before.Features, after.Features) || !maps.Equal(before.Limits, after.Limits):
		return OtherLimits
	case after.HasAccess && longer > 0:
		return EndsLater
	}
	return OtherDetails
}

func gravestFirst(a, b User) int {
	return cmp.Or(cmp.Compare(slices.Index(Effects, a.Effect), slices.Index(Effects, b.Effect)), cmp.Compare(a.ID, b.ID))
}
