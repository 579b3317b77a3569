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
		ids, facts, states = append(ids, r.id), append(facts, r.encoded), append(states, string(r.facts.State))
		b.subscriptions.edit(r.facts.Subscription, r.causes, func(known *rules.Subscription) {
			known.Merge(rules.Subscription{Checkouts: map[string]rules.Checkout{r.id: *r.facts}})
		})
	}
	if len(ids) == 0 {
		return nil
	}
	return b.tx.Later.SaveCheckouts(ctx, ids, facts, states)
}

type ownerColumn struct {
	User string `json:"user_id"`
}

// mergeCustomers also brings in the subscriptions and purchases of each customer whose owner changes.
func (b *batch) mergeCustomers(ctx context.Context) error {
	if len(b.customers) == 0 {
		return nil
	}
	// Linking a customer to its present owner still overrules what its subscriptions say.
	relinked := b.source == store.SourceLink
	locked, err := lock(ctx, b.customers.ids(), b.tx.Later.EnsureCustomers, b.tx.LockCustomers)
	if err != nil {
		return fmt.Errorf("lock customers: %w", err)
	}
	var save db.SaveCustomersParams
	moved := map[string]causes{}
	for _, stored := range locked {
		r, err := b.customers.load(stored.ID, stored.Facts)
		if err != nil {
			return err
		}
		owner := r.facts.Owner(b.policy)
		if b.factsOnly {
			owner = stored.UserID
		}
		if owner != stored.UserID || relinked {
			moved[r.id] = r.causes
			note(b, "customers", r.id, ownerColumn{stored.UserID}, ownerColumn{owner})
		} else if !r.changed {
			continue
		}
		save.Ids, save.Facts = append(save.Ids, r.id), append(save.Facts, r.encoded)
		save.UserIds, save.Deleted = append(save.UserIds, owner), append(save.Deleted, r.facts.Deleted)
	}
	if len(save.Ids) == 0 {
		return nil
	}
	if err := b.tx.Later.SaveCustomers(ctx, save); err != nil || len(moved) == 0 {
		return err
	}

	ids := slices.Collect(maps.Keys(moved))
	subscriptions, err := b.tx.ListSubscriptionIDsOfCustomers(ctx, ids)
	if err != nil {
		return fmt.Errorf("find the customers' subscriptions: %w", err)
	}
	for _, s := range subscriptions {
		b.subscriptions.touch(s.ID, moved[s.CustomerID])
	}
	purchases, err := b.tx.ListPurchaseIDsOfCustomers(ctx, ids)
	if err != nil {
		return fmt.Errorf("find the customers' purchases: %w", err)
	}
	for _, p := range purchases {
		b.purchases.touch(p.ID, moved[p.CustomerID])
	}
	return nil
}
