package rules

import (
	"cmp"
	"slices"

	"github.com/pawl/pawl/schema"
)

// Checkout holds the facts about a Checkout session: its first report of the
// furthest state that it reached.
type Checkout struct {
	Report
	State        schema.CheckoutState `json:"state,omitzero"`
	Subscription string               `json:"subscription,omitzero"`
	Customer     string               `json:"customer,omitzero"`
	Metadata     schema.Metadata      `json:"metadata,omitempty"`
	FirstSeen    schema.Time          `json:"first_seen,omitzero"`
}

var checkoutProgress = []schema.CheckoutState{
	schema.CheckoutOpen, schema.CheckoutExpired, schema.CheckoutPending, schema.CheckoutFailed, schema.CheckoutPaid,
}

// CheckoutFacts returns what a checkout.session event says, in either mode.
func CheckoutFacts(event *schema.StripeEvent) Checkout {
	c := event.Checkout
	if event.Purchase != nil {
		c = &event.Purchase.Checkout
	}
	return Checkout{
		Report: reportOf(event), State: c.State, Subscription: c.Subscription,
		Customer: c.Customer, Metadata: c.Metadata, FirstSeen: event.Created,
	}
}

// Merge adds the facts that other holds.
func (c *Checkout) Merge(other Checkout) {
	firstSeen := earliest(c.FirstSeen, other.FirstSeen)
	toldSooner := other.State == c.State && other.precedes(c.Report)
	if other.Outdates(*c) || toldSooner {
		*c = other
	}
	c.FirstSeen = firstSeen
}

// Outdates reports whether c has come further than other.
func (c *Checkout) Outdates(other Checkout) bool {
	return cmp.Less(slices.Index(checkoutProgress, other.State), slices.Index(checkoutProgress, c.State))
}
