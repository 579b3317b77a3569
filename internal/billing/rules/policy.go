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
