package billing

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
)

func (b *batch) mergeCheckouts(ctx context.Context) error {
	if len(b.checkouts) == 0 {
		return nil
	}
	locked, err := lock(ctx, b.checkouts.ids(), b.tx.Later.EnsureCheckouts, b.tx.LockCheckouts)
	if err != nil {
		return fmt.Errorf("lock checkouts: %w", err)
	}
	var ids, states []string
	var facts [][]byte
	for _, stored := range locked {
		r, err := b.checkouts.load(stored.ID, stored.Facts)
		if err != nil {
			return err
		}
		if !r.changed {
			continue
		}
		ids = append(ids, r.id)
		facts = append(facts, r.encoded)
		states = append(states, string(r.facts.State))
		b.subscriptions.edit(r.facts.Subscription, r.causes, func(known *rules.Subscription) {
			known.Merge(rules.Subscription{Checkouts: map[string]rules.Checkout{r.id: *r.facts}})
		})
	}
	if len(ids) == 0 {
		return nil
	}
	return b.tx.Later.SaveCheckouts(ctx, ids, facts, states)
}

// A customer is a locked row, with the owner that it had and the one that its facts name.
type customer struct {
	*row[rules.Customer]
	storedOwner, owner string
}

// mergeCustomers also brings in the subscriptions and purchases of each customer whose owner changes.
// That cannot wait for derive, because all rows of a kind are locked together.
func (b *batch) mergeCustomers(ctx context.Context) error {
	if len(b.customers) == 0 {
		return nil
	}
	locked, err := lock(ctx, b.customers.ids(), b.tx.Later.EnsureCustomers, b.tx.LockCustomers)
	if err != nil {
		return fmt.Errorf("lock customers: %w", err)
	}
	moved := map[string]causes{}
	for _, stored := range locked {
		r, err := b.customers.load(stored.ID, stored.Facts)
		if err != nil {
			return err
		}
		c := &customer{row: r, storedOwner: stored.UserID, owner: r.facts.Owner(b.policy)}
		b.locked.customers = append(b.locked.customers, c)
		// Linking a customer to its present owner still overrules what its subscriptions say.
		if c.owner != c.storedOwner || b.source == store.SourceLink {
			moved[c.id] = c.causes
		}
	}
	return b.touchRowsOfCustomers(ctx, moved)
}

func (b *batch) touchRowsOfCustomers(ctx context.Context, customers map[string]causes) error {
	if len(customers) == 0 {
		return nil
	}
	ids := slices.Collect(maps.Keys(customers))
	subscriptions, err := b.tx.ListSubscriptionIDsOfCustomers(ctx, ids)
	if err != nil {
		return fmt.Errorf("find the customers' subscriptions: %w", err)
	}
	for _, s := range subscriptions {
		b.subscriptions.touch(s.ID, customers[s.CustomerID])
	}
	purchases, err := b.tx.ListPurchaseIDsOfCustomers(ctx, ids)
	if err != nil {
		return fmt.Errorf("find the customers' purchases: %w", err)
	}
	for _, p := range purchases {
		b.purchases.touch(p.ID, customers[p.CustomerID])
	}
	return nil
}

// customerFacts returns facts for each id. Customers that the batch has not
// locked need no lock: whoever changes their owner goes on to lock their subscriptions and purchases.
func (b *batch) customerFacts(ctx context.Context, ids []string) (map[string]*rules.Customer, error) {
	facts := make(map[string]*rules.Customer, len(ids))
	var unread []string
	for _, id := range ids {
		if r := b.customers[id]; r != nil {
			facts[id] = r.facts
			continue
		}
		facts[id] = new(rules.Customer)
		if id != "" {
			unread = append(unread, id)
		}
	}
	if len(unread) == 0 {
		return facts, nil
	}
	rows, err := b.tx.ListCustomers(ctx, unread)
	if err != nil {
		return nil, fmt.Errorf("read customers: %w", err)
	}
	for _, stored := range rows {
		if facts[stored.ID], err = store.Facts[rules.Customer](stored.ID, stored.Facts); err != nil {
			return nil, err
		}
	}
	return facts, nil
}

func (b *batch) saveCustomers(ctx context.Context) error {
	var p db.SaveCustomersParams
	for _, c := range b.locked.customers {
		if c.changed || c.owner != c.storedOwner {
			p.Ids = append(p.Ids, c.id)
			p.Facts = append(p.Facts, c.encoded)
			p.UserIds = append(p.UserIds, c.owner)
			p.Deleted = append(p.Deleted, c.facts.Deleted)
		}
	}
	if len(p.Ids) == 0 {
		return nil
	}
	return b.tx.Later.SaveCustomers(ctx, p)
}
