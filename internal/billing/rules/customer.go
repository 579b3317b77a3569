package rules

import "github.com/pawl/pawl/schema"

// Customer holds the facts about a Stripe customer.
type Customer struct {
	// Names holds, by metadata key, the earliest value on the customer or on any
	// of its sessions and subscriptions. All keys are kept, so that a change of
	// Policy.UserKeys applies to the past as well.
	Names   map[string]Name `json:"names,omitempty"`
	Deleted bool            `json:"deleted,omitzero"`
	// LinkedUser is set by an operator; no event sets it.
	LinkedUser string `json:"linked_user,omitzero"`
}

// A Name is a metadata value and the event that gave it.
type Name struct {
	Report
	Value string `json:"value"`
}

// CustomerFacts returns what an event says about the customer of an object with this metadata.
func CustomerFacts(event *schema.StripeEvent, metadata schema.Metadata) Customer {
	facts := Customer{Deleted: event.Customer != nil && event.Customer.Deleted, Names: make(map[string]Name, len(metadata))}
	for key, value := range metadata {
		facts.Names[key] = Name{Report: reportOf(event), Value: value}
	}
	return facts
}

// Merge adds the facts from Stripe that other holds.
func (c *Customer) Merge(other Customer) {
	c.Deleted = c.Deleted || other.Deleted
	mergeMap(&c.Names, other.Names, (*Name).merge)
}

func (n *Name) merge(other Name) {
	if n.Value == "" || other.precedes(n.Report) {
		*n = other
	}
}

// Owner returns the user that the customer belongs to, if any.
func (c *Customer) Owner(policy *Policy) string {
	if c.LinkedUser != "" {
		return c.LinkedUser
	}
	var first Name
	for _, key := range policy.UserKeys {
		if name, ok := c.Names[key]; ok {
			first.merge(name)
		}
	}
	return first.Value
}
