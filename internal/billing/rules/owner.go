package rules

import "cmp"

// CustomerID returns the customer whose facts Derive needs.
func CustomerID(policy *Policy, facts *Subscription, invoices []*Invoice) string {
	if snapshot, _ := policy.winner(facts.Snapshots); snapshot != nil && snapshot.Customer != "" {
		return snapshot.Customer
	}
	return newLedger(policy, facts, invoices).customerID()
}

func (l *ledger) customerID() (id string) {
	if l.snapshot != nil && l.snapshot.Customer != "" {
		return l.snapshot.Customer
	}
	if l.checkout != nil {
		id = l.checkout.Customer
	}
	for _, invoice := range l.invoices {
		id = max(id, invoice.Customer)
	}
	return id
}

// A claim is one place that names a subscription's owner.
type claim struct{ user, source string }

// claims returns who is named as the owner, the strongest first. An operator's word stands alone.
func (l *ledger) claims(customer *Customer) (claims []claim) {
	if user := cmp.Or(l.LinkedUser, customer.LinkedUser); user != "" {
		return []claim{{user, "an operator"}}
	}
	add := func(user, source string) {
		if user != "" {
			claims = append(claims, claim{user, source})
		}
	}
	if l.snapshot != nil {
		add(l.policy.User(l.snapshot.Metadata), "its metadata")
	}
	if l.checkout != nil {
		add(l.policy.User(l.checkout.Metadata), "its Checkout session")
	}
	add(customer.Owner(l.policy), "its customer")
	return claims
}
