package rules_test

import (
	"maps"
	"slices"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/schema"
)

// facts is all that some events say about one subscription.
type facts struct {
	Subscription rules.Subscription
	Invoices     map[string]*rules.Invoice
	Charges      map[string]*rules.Charge
	Customer     rules.Customer
}

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func entry[V any](in map[string]*V, id string) *V {
	if in[id] == nil {
		in[id] = new(V)
	}
	return in[id]
}

func gather(t failer, events ...[]byte) *facts {
	t.Helper()
	f := &facts{Invoices: map[string]*rules.Invoice{}, Charges: map[string]*rules.Charge{}}
	for _, body := range events {
		e, err := schema.DecodeStripeEvent(body)
		switch {
		case err != nil:
			t.Fatalf("%v: %s", err, body)
		case e.Subscription != nil:
			f.Subscription.Merge(rules.SubscriptionFacts(&e))
			f.Customer.Merge(rules.CustomerFacts(&e, e.Subscription.Metadata))
		case e.Checkout != nil:
			f.Subscription.Merge(rules.Subscription{Checkouts: map[string]rules.Checkout{e.Checkout.ID: rules.CheckoutFacts(&e)}})
			f.Customer.Merge(rules.CustomerFacts(&e, e.Checkout.Metadata))
		case e.Customer != nil:
			f.Customer.Merge(rules.CustomerFacts(&e, e.Customer.Metadata))
		case e.Invoice != nil:
			entry(f.Invoices, e.Invoice.ID).Merge(rules.InvoiceFacts(&e))
		case e.Charge != nil:
			entry(f.Charges, e.Charge.ID).Merge(rules.RefundFacts(&e))
		case e.Refund != nil:
			entry(f.Charges, e.Refund.Charge).Merge(rules.RefundFacts(&e))
		case e.Dispute != nil:
			entry(f.Charges, e.Dispute.Charge).Merge(rules.DisputeFacts(&e))
		}
	}
	return f
}

// derive takes ch_N to have paid in_N; finding that out is the writer's job.
func (f *facts) derive(policy rules.Policy) rules.Derivation {
	for id, invoice := range f.Invoices {
		if charge := f.Charges["ch"+id[2:]]; charge != nil {
			invoice.Merge(rules.Invoice{Returns: map[string]rules.Return{id: {Charge: *charge}}})
		}
	}
	return rules.Derive(&policy, "sub_A", &f.Subscription, slices.Collect(maps.Values(f.Invoices)), &f.Customer)
}
