package rules

import (
	"slices"

	"github.com/pawl/pawl/schema"
)

// A Contract is what a subscription means for a user who wants to buy something more.
type Contract struct {
	Status string
	// Bought says that it is paid for, or that the money is on its way, whatever its status shows yet.
	Bought bool
	// Sells holds its plans and add-ons. It is nil while they are unknown, and empty for another product's subscription.
	Sells []Plan
}

// Contract returns a stored subscription's contract, and its items if a snapshot shows them.
func (p *Policy) Contract(state State, facts *Subscription) (c Contract, items []schema.Item) {
	c = Contract{Status: state.Status, Bought: state.Live}
	for _, checkout := range facts.Checkouts {
		c.Bought = c.Bought || checkout.State == schema.CheckoutPaid || checkout.State == schema.CheckoutPending
		if plan, listed := p.Catalog.PlanOrAddOn(checkout.Metadata["plan"]); listed {
			c.Sells = append(c.Sells, plan)
		}
	}
	if snapshot, _ := p.winner(facts.Snapshots); snapshot != nil && len(snapshot.Items) > 0 {
		c.Sells, items = p.Sells(snapshot.Items), snapshot.Items
	}
	return c, items
}

// Sells returns the plans and add-ons that a subscription with these items sells, or nil for no items.
// An unlisted price counts as a plan, unless the plans file says that it is another product's.
func (p *Policy) Sells(items []schema.Item) []Plan {
	if len(items) == 0 {
		return nil
	}
	sells := []Plan{}
	for _, item := range items {
		if plan, listed := p.Sold(item); listed || !p.Catalog.IgnoreOtherPrices {
			sells = append(sells, plan)
		}
	}
	return sells
}

// Had reports whether the subscription ever gave what subscribing to a plan or an add-on
// would. Any plan stands for every other, and an add-on only for itself. What a declined
// card leaves behind never gave anything.
func (c Contract) Had(wanted Plan) bool {
	began := c.Bought || Begun(c.Status)
	return began && (c.Sells == nil || slices.ContainsFunc(c.Sells, func(sold Plan) bool {
		return sold.AddOn == wanted.AddOn && (!sold.AddOn || sold.Name == wanted.Name)
	}))
}

// Blocks reports whether a Checkout for a plan or an add-on would make the user pay twice. That is so
// until the subscription has ended for good: one that is past due, unpaid or paused can be billed again.
func (c Contract) Blocks(wanted Plan) bool { return !Final(c.Status) && c.Had(wanted) }
