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
	// MaxGrace caps all the grace of one debt, counted from its first failure. Zero sets no cap.
	MaxGrace time.Duration
	// KeepOnRefund leaves refunds, but not lost disputes, out of revocation.
	KeepOnRefund bool
	// UserKeys are the places where a user is named, in order of preference.
	UserKeys []string
	Catalog  Catalog
	// LookupKeys holds, by price, the newest lookup key that any subscription showed it with.
	// Stripe takes the key off a price when it moves to a new one, and shows none on an invoice.
	LookupKeys map[string]string
	// Notify says that some URL takes notices. No rule reads it, but it changes under the same lock.
	Notify bool
}

// FactsVersion rises when the facts gain something that older code would drop. The
// database refuses writers of another version, and kept payloads are then read again.
const FactsVersion = 3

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
