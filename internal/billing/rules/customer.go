package rules

import (
	"cmp"

	"github.com/pawl/pawl/schema"
)

// Customer holds the facts about a Stripe customer. All metadata keys are kept,
// so that a change of Policy.UserKeys applies to the past as well.
type Customer struct {
	// Own is the customer's own newest metadata.
	Own OwnMetadata `json:"own,omitzero"`
	// Names holds, by metadata key, the earliest value on any of its sessions and subscriptions.
	Names   map[string]Name `json:"names,omitempty"`
	Deleted bool            `json:"deleted,omitzero"`
	// PaymentLink says that a Payment Link made the customer, so the buyer chose its client_reference_id.
	PaymentLink bool     `json:"payment_link,omitzero"`
	Standing    Standing `json:"standing,omitzero"`
	// LinkedUser is set by an operator; no event sets it.
	LinkedUser string `json:"linked_user,omitzero"`
}

// OwnMetadata is a customer's metadata as one event showed it.
type OwnMetadata struct {
	Report
	// Creation marks customer.created, which comes before any other event of its second.
	Creation bool            `json:"creation,omitzero"`
	Metadata schema.Metadata `json:"metadata,omitempty"`
}

// A Name is a metadata value and the event that gave it.
type Name struct {
	Report
	Value string `json:"value"`
}

// CustomerFacts returns what an event says about the customer of an object with this metadata.
func CustomerFacts(event *schema.StripeEvent, metadata schema.Metadata) (facts Customer) {
	if event.Customer != nil {
		// Stripe's API shows nothing of a deleted customer but its id.
		facts.Deleted = event.Customer.Deleted
		if !facts.Deleted || len(metadata) > 0 {
			facts.Own = OwnMetadata{reportOf(event), event.Type == "customer.created", metadata}
		}
		facts.Standing = standingOf(event)
		return facts
	}
	switch {
	case event.Checkout != nil:
		facts.PaymentLink = event.Checkout.PaymentLink
	case event.Purchase != nil:
		facts.PaymentLink = event.Purchase.PaymentLink
	}
	facts.Names = make(map[string]Name, len(metadata))
	for key, value := range metadata {
		facts.Names[key] = Name{Report: reportOf(event), Value: value}
	}
	return facts
}

// Merge adds the facts from Stripe that other holds.
func (c *Customer) Merge(other Customer) {
	c.Deleted = c.Deleted || other.Deleted
	c.PaymentLink = c.PaymentLink || other.PaymentLink
	if a, b := other.Own, c.Own; cmp.Or(cmp.Compare(a.At, b.At), compareBool(b.Creation, a.Creation), cmp.Compare(a.Event, b.Event)) > 0 {
		c.Own = other.Own
	}
	c.Standing.merge(other.Standing)
	mergeMap(&c.Names, other.Names, (*Name).merge)
}

func (n *Name) merge(other Name) {
	if n.Value == "" || other.precedes(n.Report) {
		*n = other
	}
}

// Owner returns the user that the customer belongs to, if any.
func (c *Customer) Owner(policy *Policy) string {
	var first Name
	for _, key := range policy.UserKeys {
		if name, ok := c.Names[key]; ok {
			first.merge(name)
		}
	}
	return cmp.Or(c.LinkedUser, policy.User(c.Own.Metadata), first.Value)
}
