package rules

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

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
	// PaymentLink marks a session that a Payment Link opened. Its Items are known only once they have been fetched.
	PaymentLink bool          `json:"payment_link,omitzero"`
	Items       []schema.Item `json:"items,omitempty"`
	Returns     Returns       `json:"returns,omitempty"`
	// LinkedUser is set by an operator; no event sets it.
	LinkedUser string `json:"linked_user,omitzero"`
}

// MayBuy reports whether a session in payment mode may be a purchase, or else a payment that an operator must hear of.
func (p *Policy) MayBuy(session *schema.Purchase) bool {
	if p.Catalog.SellsOnce(session.Metadata["plan"]) {
		return true
	}
	return session.PaymentLink && (p.Catalog.SellsAnyOnce() || p.User(session.Metadata) != "")
}

// PurchaseFacts returns what an event about a session in payment mode says.
func PurchaseFacts(event *schema.StripeEvent) Purchase {
	p := event.Purchase
	facts := Purchase{
		Session:       CheckoutFacts(event),
		Created:       p.Created,
		PaymentIntent: p.PaymentIntent,
		Amount:        p.Amount,
		Currency:      p.Currency,
		PaymentLink:   p.PaymentLink,
		Items:         p.Items,
	}
	if p.State == schema.CheckoutPaid && !event.Fetched() {
		facts.PaidAt = event.Created
	}
	return facts
}

// Merge adds the facts from Stripe that other holds.
func (p *Purchase) Merge(other Purchase) {
	p.Session.Merge(other.Session)
	p.Created = earliest(p.Created, other.Created)
	p.PaidAt = earliest(p.PaidAt, other.PaidAt)
	p.PaymentIntent = max(p.PaymentIntent, other.PaymentIntent)
	p.Amount = max(p.Amount, other.Amount)
	p.Currency = max(p.Currency, other.Currency)
	p.PaymentLink = p.PaymentLink || other.PaymentLink
	// A paid session's items never change, but Stripe takes a lookup key off a price when it moves to a new one.
	if slices.CompareFunc(other.Items, p.Items, func(a, b schema.Item) int { return cmp.Compare(a.LookupKey, b.LookupKey) }) > 0 {
		p.Items = other.Items
	}
	p.Returns.merge(other.Returns)
}

// A lot is some units of a plan or an add-on that were bought once.
type lot struct {
	Plan
	units int64
	// price tells apart the lots of one session. It is empty for the lot that the metadata names.
	price string
}

// QuantityKey is the metadata key by which a session says how many of a credit pack it sells, since no event shows its items.
const QuantityKey = "plan_quantity"

// lots returns what was bought: the plan that the session's metadata names, else those that list its items.
func (p *Purchase) lots(policy *Policy) (lots []lot) {
	for _, item := range p.Items {
		if plan, _ := policy.Sold(item); plan.OneTime != 0 && item.Quantity > 0 {
			lots = append(lots, lot{Plan: plan, units: item.Quantity, price: item.Price})
		}
	}
	named, _ := policy.Catalog.PlanOrAddOn(p.Session.Metadata["plan"])
	switch {
	case named.OneTime == 0:
		return lots
	case !named.IsPack():
		return []lot{{Plan: named, units: 1}}
	case slices.ContainsFunc(lots, func(l lot) bool { return l.Name == named.Name }):
		return lots
	}
	return []lot{{Plan: named, units: max(p.statedQuantity(), 1)}}
}

// statedQuantity returns the quantity in the session's metadata, or zero.
func (p *Purchase) statedQuantity() int64 {
	quantity, err := strconv.ParseInt(p.Session.Metadata[QuantityKey], 10, 64)
	if err != nil || quantity < 1 || quantity > MaxGrantQuantity {
		return 0
	}
	return quantity
}

// Plans returns the names of the plans and add-ons that were bought.
func (p *Purchase) Plans(policy *Policy) (names []string) {
	for _, lot := range p.lots(policy) {
		names = append(names, lot.Name)
	}
	if named := p.Session.Metadata["plan"]; len(names) == 0 && named != "" {
		return []string{named}
	}
	return names
}

// LacksItems reports whether only the session's line items, which no event carries, can tell what was bought.
func (p *Purchase) LacksItems(policy *Policy) bool {
	ordered := p.Paid() || p.Session.State == schema.CheckoutPending
	if !ordered || len(p.Items) > 0 {
		return false
	}
	if named, _ := policy.Catalog.PlanOrAddOn(p.Session.Metadata["plan"]); named.IsPack() {
		return p.statedQuantity() == 0
	}
	return p.PaymentLink && len(p.lots(policy)) == 0
}

// Paid reports whether the money arrived, or none was due. It may have gone back since.
func (p *Purchase) Paid() bool { return p.Session.State == schema.CheckoutPaid }

// Reversal returns how the purchase's money went back, or nothing while some of it is kept.
func (p *Purchase) Reversal(policy *Policy) Reversal {
	return p.Returns.reversal(policy, p.Amount, nil)
}

// Kept reports whether the purchase was paid for, and its money has not gone back.
func (p *Purchase) Kept(policy *Policy) bool { return p.Paid() && p.Reversal(policy).At == 0 }

// Grants reports whether the purchase is kept, and is of something in the plans file.
func (p *Purchase) Grants(policy *Policy) bool { return p.Kept(policy) && len(p.lots(policy)) > 0 }

// Owner returns the user who made the purchase, if any is named.
func (p *Purchase) Owner(policy *Policy, customer *Customer) string {
	return cmp.Or(p.LinkedUser, customer.LinkedUser, policy.User(p.Session.Metadata), customer.Owner(policy))
}

func (p *Purchase) paidAt() schema.Time { return cmp.Or(p.PaidAt, p.Created, p.Session.At) }

// Findings returns what an operator must do about the purchase with this id and owner.
// With canFetch, a Payment Link's items are awaited first.
func (p *Purchase) Findings(policy *Policy, id, owner string, canFetch bool) []Finding {
	unmatched := p.PaymentLink && len(p.lots(policy)) == 0
	awaited := canFetch && len(p.Items) == 0
	notOurs := owner == "" || p.ofOtherProduct(policy)
	if unmatched && (awaited || notOurs) {
		return nil
	}
	findings := p.Returns.findings(id)
	switch {
	case unmatched && p.needsMatching():
		findings = append(findings, Finding{Kind: UnmatchedPayment, Detail: p.unmatchedDetail(id, owner)})
	case owner == "" && p.Kept(policy):
		findings = append(findings, Finding{Kind: UnownedPurchase, Detail: fmt.Sprintf(
			"No event names the user who bought %s in %s, so nobody has it. Link it to its user.", p.Plans(policy)[0], id)})
	}
	for i := range findings {
		findings[i].User = owner
	}
	return findings
}

func (p *Purchase) ofOtherProduct(policy *Policy) bool {
	listed := slices.ContainsFunc(p.Items, func(item schema.Item) bool {
		_, ok := policy.Sold(item)
		return ok
	})
	return policy.Catalog.IgnoreOtherPrices && len(p.Items) > 0 && !listed
}

// needsMatching is false once the money has gone back, under any policy, or an operator has dealt with the payment.
func (p *Purchase) needsMatching() bool { return p.Kept(&Policy{}) && p.LinkedUser == "" }

func (p *Purchase) unmatchedDetail(id, owner string) string {
	cause := "its metadata names no plan with one_time, and without an API key its items cannot be read"
	if len(p.Items) > 0 {
		cause = "no plan with one_time lists its price " + p.Items[0].Price
	}
	return fmt.Sprintf("%s paid through a Payment Link in %s and got nothing, because %s. "+
		"Mend that, or refund the payment. If you settle it by a grant, link the session to its user afterwards.", owner, id, cause)
}

// purchaseGrants returns what one user's purchases, by id, give. Those of a credit pack add up. Those of any other
// plan run end to end, in the order of payment. One whose money went back holds no place in that line.
func purchaseGrants(policy *Policy, purchases map[string]*Purchase) (grants []Grant) {
	if len(purchases) == 0 {
		return nil
	}
	inOrderOfPayment := slices.SortedFunc(maps.Keys(purchases), func(a, b string) int {
		return cmp.Or(cmp.Compare(purchases[a].paidAt(), purchases[b].paidAt()), cmp.Compare(a, b))
	})
	ends := map[string]schema.Time{}
	for _, id := range inOrderOfPayment {
		p := purchases[id]
		if !p.Paid() {
			continue
		}
		for _, lot := range p.lots(policy) {
			g := lot.grant(id, p.paidAt(), ends[lot.Name])
			if back := p.Reversal(policy); back.At != 0 {
				g = g.revoked(back.At)
			} else if !lot.IsPack() {
				ends[lot.Name] = g.Until
			}
			grants = append(grants, g)
		}
	}
	return grants
}

// grant returns what the lot gives, after the earlier purchases of its plan, which last until taken.
// Several units are the quantity of a plan with per_unit limits. Of any other plan, they run end to end.
func (l lot) grant(session string, paidAt, taken schema.Time) Grant {
	g := Grant{Source: SourcePurchase, SourceID: session, Item: l.price, Plan: l.Name, AddOn: l.AddOn, Quantity: 1}.until(NoEnd, ReasonPurchase)
	terms := schema.Time(l.units)
	if len(l.PerUnit) > 0 {
		g.Quantity = l.units
		terms = 1
	}
	if taken > paidAt {
		g.From = taken
	}
	if l.OneTime != Forever {
		start := cmp.Or(g.From, paidAt)
		term := start.Add(l.OneTime) - start
		g.Until = min(start+terms*term, NoEnd)
	}
	return g
}
