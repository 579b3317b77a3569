package rules

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/pawl/pawl/schema"
)

// Purchase holds the facts about a one-time purchase, which goes by the id of its Checkout session.
type Purchase struct {
	Session Checkout    `json:"session,omitzero"`
	Created schema.Time `json:"created,omitzero"`
	// PaidAt is known only from a webhook. A fetched session does not say when it was paid.
	PaidAt        schema.Time `json:"paid_at,omitzero"`
	PaymentIntent string      `json:"payment_intent,omitzero"`
	Amount        int64       `json:"amount,omitzero"`
	Currency      string      `json:"currency,omitzero"`
	Returns       Returns     `json:"returns,omitempty"`
	// LinkedUser is set by an operator; no event sets it.
	LinkedUser string `json:"linked_user,omitzero"`
}

// PurchaseFacts returns what an event about a session in payment mode says.
func PurchaseFacts(event *schema.StripeEvent) Purchase {
	p := event.Purchase
	facts := Purchase{Session: CheckoutFacts(event), Created: p.Created, PaymentIntent: p.PaymentIntent, Amount: p.Amount, Currency: p.Currency}
	if p.State == schema.CheckoutPaid && !event.Fetched() {
		facts.PaidAt = event.Created
	}
	return facts
}

// Merge adds the facts from Stripe that other holds.
func (p *Purchase) Merge(other Purchase) {
	p.Session.Merge(other.Session)
	p.Created, p.PaidAt = earliest(p.Created, other.Created), earliest(p.PaidAt, other.PaidAt)
	p.PaymentIntent, p.Amount = max(p.PaymentIntent, other.PaymentIntent), max(p.Amount, other.Amount)
	p.Currency = max(p.Currency, other.Currency)
	p.Returns.merge(other.Returns)
}

// Plan returns the name of the plan or add-on that was bought.
func (p *Purchase) Plan() string { return p.Session.Metadata["plan"] }

// Paid reports whether the money arrived, or none was due. It may have gone back since.
func (p *Purchase) Paid() bool { return p.Session.State == schema.CheckoutPaid }

// Reversal returns how the purchase's money went back, or nothing while some of it is kept.
func (p *Purchase) Reversal(policy *Policy) Reversal {
	return p.Returns.reversal(policy, p.Amount, nil)
}

// Kept reports whether the purchase was paid for, and its money has not gone back.
func (p *Purchase) Kept(policy *Policy) bool { return p.Paid() && p.Reversal(policy).At == 0 }

// Owner returns the user who made the purchase, if any is named.
func (p *Purchase) Owner(policy *Policy, customer *Customer) string {
	return cmp.Or(p.LinkedUser, customer.LinkedUser, policy.User(p.Session.Metadata), customer.Owner(policy))
}

func (p *Purchase) paidAt() schema.Time { return cmp.Or(p.PaidAt, p.Created, p.Session.At) }

// Findings returns what an operator must do about the purchase with this id and owner.
func (p *Purchase) Findings(policy *Policy, id, owner string) (findings []Finding) {
	if owner == "" && p.Kept(policy) {
		findings = append(findings, Finding{Kind: UnownedPurchase, Detail: fmt.Sprintf(
			"No event names the user who bought %s in %s, so nobody has it. Link it to its user.", p.Plan(), id)})
	}
	if refund := p.Returns.failedRefund(); refund != "" {
		findings = append(findings, Finding{Kind: RefundFailed, User: owner, Detail: fmt.Sprintf(refundFailedDetail, refund, id)})
	}
	return findings
}

// purchaseGrants returns what one user's purchases, by id, give. Those of one plan run end to
// end, in the order of payment. One whose money went back holds no place in that line.
func purchaseGrants(policy *Policy, purchases map[string]*Purchase) (grants []Grant) {
	if len(purchases) == 0 {
		return nil
	}
	ends := map[string]schema.Time{}
	for _, id := range slices.SortedFunc(maps.Keys(purchases), func(a, b string) int {
		return cmp.Or(cmp.Compare(purchases[a].paidAt(), purchases[b].paidAt()), cmp.Compare(a, b))
	}) {
		p := purchases[id]
		plan, _ := policy.Catalog.PlanOrAddOn(p.Plan())
		if !p.Paid() || plan.OneTime == 0 {
			continue
		}
		g := Grant{Source: SourcePurchase, SourceID: id, Plan: plan.Name, AddOn: plan.AddOn, Quantity: 1}.until(NoEnd, ReasonPurchase)
		if ends[plan.Name] > p.paidAt() {
			g.From = ends[plan.Name]
		}
		if plan.OneTime != Forever {
			g.Until = min(cmp.Or(g.From, p.paidAt()).Add(plan.OneTime), NoEnd)
		}
		if back := p.Reversal(policy); back.At != 0 {
			g = g.revoked(back.At)
		} else {
			ends[plan.Name] = g.Until
		}
		grants = append(grants, g)
	}
	return grants
}
