package stripesync

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/platform/db"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/schema"
)

// A Comparison is a subscription as it is stored, and as it would be if Stripe's word were taken.
type Comparison struct {
	Fetched  FetchedSubscription
	Stored   rules.State
	InStripe rules.Derivation
	// storedIsNewer says that the stored snapshot is no older than the FetchedSubscription, which may then be the one that is behind.
	storedIsNewer bool
	// customersUser is whom the customer's metadata names today, unless an operator has overruled it.
	customersUser string
	// unreadable says why the subscription could not be decoded. Then stripe is the same as here.
	unreadable error
}

// compare lays subscriptions over the stored facts, in memory, and derives what they would give.
func (s *Syncer) compare(ctx context.Context, policy *rules.Policy, subscriptions []FetchedSubscription) ([]Comparison, error) {
	ids, customerIDs := make([]string, len(subscriptions)), make([]string, len(subscriptions))
	for i, d := range subscriptions {
		ids[i], customerIDs[i] = d.ID(), stripeapi.ID(d[0], "customer")
	}
	rows, err := s.subscriptionRows(ctx, ids)
	if err != nil {
		return nil, err
	}
	invoices, err := s.invoiceFacts(ctx, ids)
	if err != nil {
		return nil, fmt.Errorf("read invoices: %w", err)
	}
	customerRows, err := s.queries.ListCustomers(ctx, storable(customerIDs))
	if err != nil {
		return nil, fmt.Errorf("read customers: %w", err)
	}
	customers := make(map[string][]byte, len(customerRows))
	for _, row := range customerRows {
		customers[row.ID] = row.Facts
	}

	comparisons := make([]Comparison, len(subscriptions))
	for i, id := range ids {
		f := facts{invoices: invoices[id]}
		if f.subscription, err = factsOrNone[rules.Subscription](id, rows[id].Facts); err != nil {
			return nil, err
		}
		if f.customer, err = factsOrNone[rules.Customer](customerIDs[i], customers[customerIDs[i]]); err != nil {
			return nil, err
		}
		comparisons[i] = f.compare(policy, store.State(rows[id]), subscriptions[i])
	}
	return comparisons, nil
}

func (s *Syncer) compareOne(ctx context.Context, policy *rules.Policy, d FetchedSubscription) (Comparison, error) {
	comparisons, err := s.compare(ctx, policy, []FetchedSubscription{d})
	if err != nil {
		return Comparison{}, err
	}
	return comparisons[0], nil
}

// subscriptionRows returns the rows that exist, by id.
func (s *Syncer) subscriptionRows(ctx context.Context, ids []string) (map[string]db.PawlSubscription, error) {
	rows, err := s.queries.ListSubscriptionsByID(ctx, storable(ids))
	if err != nil {
		return nil, fmt.Errorf("read subscriptions: %w", err)
	}
	byID := make(map[string]db.PawlSubscription, len(rows))
	for _, row := range rows {
		byID[row.ID] = row
	}
	return byID, nil
}

// invoiceFacts returns a map for each of the subscriptions, of its invoices by id.
func (s *Syncer) invoiceFacts(ctx context.Context, subscriptions []string) (map[string]map[string]*rules.Invoice, error) {
	rows, err := s.queries.ListInvoicesOfSubscriptions(ctx, storable(subscriptions))
	if err != nil {
		return nil, err
	}
	invoices := make(map[string]map[string]*rules.Invoice, len(subscriptions))
	for _, id := range subscriptions {
		invoices[id] = map[string]*rules.Invoice{}
	}
	for _, row := range rows {
		invoice, err := store.Facts[rules.Invoice](row.ID, row.Facts)
		if err != nil {
			return nil, err
		}
		invoices[invoice.Subscription][row.ID] = invoice
	}
	return invoices, nil
}

func storable(ids []string) []string {
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return schema.CheckID(id) != nil })
}

func factsOrNone[F any](id string, stored []byte) (*F, error) {
	if stored == nil {
		return new(F), nil
	}
	return store.Facts[F](id, stored)
}

// facts are all that one subscription's state is derived from.
type facts struct {
	subscription *rules.Subscription
	customer     *rules.Customer
	invoices     map[string]*rules.Invoice
}

func (f facts) compare(policy *rules.Policy, here rules.State, d FetchedSubscription) Comparison {
	here.ID = d.ID()
	c := Comparison{Fetched: d, Stored: here, InStripe: rules.Derivation{State: here}}
	event, err := Decode(d[0], "customer.subscription.fetched")
	if c.unreadable = err; err != nil {
		return c
	}
	c.storedIsNewer = len(f.subscription.Snapshots) > 0 && f.subscription.Snapshots[0].At >= event.Created
	f.subscription.Snapshots = nil
	f.subscription.Merge(rules.SubscriptionFacts(event))
	f.customer.Merge(rules.CustomerFacts(event, event.Subscription.Metadata))

	// A charge and its disputes follow the invoice that they are about.
	paid := &rules.Invoice{}
	var payments []schema.InvoicePayment
	for _, object := range d[1:] {
		kind := stripeapi.Text(object, "object")
		if kind == string(stripeapi.Dispute) {
			kind = "charge.dispute"
		}
		switch event, err := Decode(object, kind+".fetched"); {
		case err != nil: // It would be a dead letter, and change nothing.
		case event.Customer != nil:
			f.customer.Merge(rules.CustomerFacts(event, event.Customer.Metadata))
			if cmp.Or(f.subscription.LinkedUser, f.customer.LinkedUser) == "" {
				c.customersUser = policy.User(event.Customer.Metadata)
			}
		case event.Invoice != nil:
			paid, payments = f.invoice(event.Invoice.ID), event.Invoice.Payments
			paid.Merge(rules.InvoiceFacts(event))
		case event.Charge != nil:
			paid.Merge(returned(payments, event.Charge.ID, rules.RefundFacts(event)))
		case event.Dispute != nil:
			paid.Merge(returned(payments, event.Dispute.Charge, rules.DisputeFacts(event)))
		}
	}
	c.InStripe = rules.Derive(policy, here.ID, f.subscription, slices.Collect(maps.Values(f.invoices)), f.customer)
	return c
}

func (f facts) invoice(id string) *rules.Invoice {
	if f.invoices[id] == nil {
		f.invoices[id] = &rules.Invoice{}
	}
	return f.invoices[id]
}

// returned counts a charge for its share of an invoice, which several payments may have paid.
func returned(payments []schema.InvoicePayment, id string, charge rules.Charge) rules.Invoice {
	r := rules.Return{Charge: charge}
	for _, p := range payments {
		if p.Charge == id || p.PaymentIntent != "" && p.PaymentIntent == charge.PaymentIntent {
			r.Share = max(r.Share, p.Amount)
		}
	}
	return rules.Invoice{Returns: map[string]rules.Return{id: r}}
}

// Decode reads an object as the writer would.
func Decode(object store.Fetched, eventType string) (*schema.StripeEvent, error) {
	event, err := schema.DecodeStripeEvent(fmt.Appendf(nil, `{"id":"fetched","type":%q,"created":%d,"data":{"object":%s}}`, eventType, object.At.Unix(), object.JSON))
	return &event, err
}
