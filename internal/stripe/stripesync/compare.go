package stripesync

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/schema"
)

// A Comparison is a subscription as it is stored, and as it would be if Stripe's word were taken.
type Comparison struct {
	Fetched  FetchedSubscription
	Stored   rules.State
	InStripe rules.Derivation
	// Protection is the one that an operator gave it, if any.
	Protection *rules.Protection

	// storedIsNewer says that the stored snapshot is no older than the fetched one, which may then be the one that is behind.
	storedIsNewer bool
	// customerOwner holds the user whom its customer belongs to, on each side.
	customerOwner struct{ stored, inStripe string }
}

// compare merges fetched subscriptions into their stored facts, in memory, and derives what they would give.
// A subscription that cannot be decoded is the same on both sides.
func (r reader) compare(ctx context.Context, subscriptions []FetchedSubscription) ([]Comparison, error) {
	ids := make([]string, len(subscriptions))
	customerIDs := make([]string, len(subscriptions))
	for i, f := range subscriptions {
		ids[i] = f.ID
		if f.unreadable == nil {
			customerIDs[i] = f.event.Subscription.Customer
		}
	}
	rows, err := r.subscriptionRows(ctx, ids)
	if err != nil {
		return nil, err
	}
	invoices, err := r.storedInvoices(ctx, ids)
	if err != nil {
		return nil, err
	}
	customerRows, err := r.queries.ListCustomers(ctx, storable(customerIDs))
	if err != nil {
		return nil, fmt.Errorf("read customers: %w", err)
	}
	customers := make(map[string][]byte, len(customerRows))
	for _, row := range customerRows {
		customers[row.ID] = row.Facts
	}

	comparisons := make([]Comparison, len(subscriptions))
	for i, id := range ids {
		facts, err := factsOrNone[rules.Subscription](id, rows[id].Facts)
		if err != nil {
			return nil, err
		}
		customer, err := factsOrNone[rules.Customer](customerIDs[i], customers[customerIDs[i]])
		if err != nil {
			return nil, err
		}
		c := Comparison{Fetched: subscriptions[i], Stored: store.State(rows[id]), Protection: facts.Protection}
		c.Stored.ID = id
		c.InStripe.State = c.Stored
		if c.Fetched.unreadable == nil {
			c.storedIsNewer = len(facts.Snapshots) > 0 && facts.Snapshots[0].At >= c.Fetched.event.Created
			c.customerOwner.stored = customer.Owner(r.policy)
			c.InStripe = c.Fetched.derive(r.policy, facts, invoices[id], customer)
			c.customerOwner.inStripe = customer.Owner(r.policy)
		}
		comparisons[i] = c
	}
	return comparisons, nil
}

func (r reader) compareOne(ctx context.Context, f FetchedSubscription) (Comparison, error) {
	comparisons, err := r.compare(ctx, []FetchedSubscription{f})
	if err != nil {
		return Comparison{}, err
	}
	return comparisons[0], nil
}

// derive merges what was fetched into the given facts. The fetched snapshot wins whatever its age.
func (f FetchedSubscription) derive(policy *rules.Policy, facts *rules.Subscription, invoices invoicesByID, customer *rules.Customer) rules.Derivation {
	facts.Snapshots = nil
	facts.Merge(rules.SubscriptionFacts(f.event))
	customer.Merge(rules.CustomerFacts(f.event, f.event.Subscription.Metadata))
	if event, _ := f.customer.Decode(); event.Customer != nil {
		customer.Merge(rules.CustomerFacts(event, event.Customer.Metadata))
	}
	for _, fetched := range f.invoices {
		if fetched.event.Invoice == nil {
			continue
		}
		id := fetched.event.Invoice.ID
		invoices[id] = cmp.Or(invoices[id], &rules.Invoice{})
		invoices[id].Merge(fetched.facts())
	}
	return rules.Derive(policy, f.ID, facts, slices.Collect(maps.Values(invoices)), customer)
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

func storable(ids []string) []string {
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return schema.CheckID(id) != nil })
}

func factsOrNone[F any](id string, stored []byte) (*F, error) {
	if stored == nil {
		return new(F), nil
	}
	return store.Facts[F](id, stored)
}
