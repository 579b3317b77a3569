// Package rules decides what Stripe's events mean for access. It does no I/O
// and never reads the clock.
//
// An event is first turned into facts. Every Merge method here is commutative,
// associative and idempotent, so a set of events gives the same facts in any
// order and with any repeats. State is then derived from the facts alone.
//
// The JSON form of the facts is stored, so its names must never change.
package rules

import (
	"slices"
	"time"

	"github.com/pawl/pawl/schema"
)

// Policy is everything besides the facts that state depends on.
type Policy struct {
	Livemode bool
	// Leeway is added to a paid period, to cover the time that a renewal takes.
	Leeway time.Duration
	// Grace is how long access lasts while a payment is awaited with no date set.
	Grace time.Duration
	// KeepOnRefund leaves refunds, but not lost disputes, out of revocation.
	KeepOnRefund bool
	// UserKeys are the places where a user is named, in order of preference.
	UserKeys []string
	Catalog  Catalog
}

// DefaultPolicy is the policy of an empty database.
func DefaultPolicy() Policy {
	return Policy{
		Livemode: true, Leeway: 24 * time.Hour, Grace: 7 * 24 * time.Hour,
		UserKeys: []string{schema.ClientReferenceID, "user_id"},
	}
}

// User returns the user that metadata names, if any.
func (p *Policy) User(metadata schema.Metadata) string {
	for _, key := range p.UserKeys {
		if user := metadata[key]; user != "" {
			return user
		}
	}
	return ""
}

// A Catalog is the content of the plans file.
type Catalog struct {
	// Default names the plan in effect without access, if any.
	Default string
	// Plans are in the file's order, which settles which plan wins.
	Plans []Plan
}

// A Plan is what a price buys.
type Plan struct {
	Name string
	// Prices holds price ids, lookup keys and product ids.
	Prices   []string
	Features []string
	Limits   map[string]float64
}

// Plan finds a plan by name.
func (c Catalog) Plan(name string) (Plan, bool) {
	i := slices.IndexFunc(c.Plans, func(p Plan) bool { return p.Name == name })
	if i < 0 {
		return Plan{}, false
	}
	return c.Plans[i], true
}

// Match returns the first plan that lists one of the items, and that item.
func (c Catalog) Match(items []schema.Item) (Plan, schema.Item, bool) {
	for _, plan := range c.Plans {
		for _, item := range items {
			if slices.ContainsFunc(plan.Prices, func(name string) bool {
				return name == item.Price || name == item.LookupKey || name == item.Product
			}) {
				return plan, item, true
			}
		}
	}
	return Plan{}, schema.Item{}, false
}
