package billing

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/schema"
)

// A sighting is a price with the lookup key that a snapshot showed it with.
type sighting struct {
	key, product string
	at           schema.Time
}

// sells returns the name of what the price buys where it shows no key of its own.
func (s sighting) sells(policy *rules.Policy, price string) string {
	plan, _ := policy.Sold(schema.Item{Price: price, Product: s.product})
	return plan.Name
}

// sightings returns the newest sighting of each price in the events that count.
func sightings(events []*event, counts func(*event) bool) map[string]sighting {
	seen := map[string]sighting{}
	for _, e := range events {
		if e.Subscription == nil || !counts(e) {
			continue
		}
		for _, item := range e.Subscription.Items {
			if known := seen[item.Price]; item.LookupKey != "" && cmp.Or(cmp.Compare(e.Created, known.at), cmp.Compare(item.LookupKey, known.key)) > 0 {
				seen[item.Price] = sighting{item.LookupKey, item.Product, e.Created}
			}
		}
	}
	return seen
}

// lockPolicy reads the policy, judges the events by it, and learns their lookup keys.
//
// A price's key decides its plan on every subscription, so the keys are part of the policy, and
// changing one takes the policy's exclusive lock. That is rare. Most batches only share the lock.
func (w *Writer) lockPolicy(ctx context.Context, b *batch) (err error) {
	share := func() (err error) {
		b.policy, err = w.policy.Share(ctx, b.tx)
		var account db.GetStripeAccountRow
		if err == nil && slices.ContainsFunc(b.events, func(e *event) bool { return e.Context != "" }) {
			account, err = b.tx.GetStripeAccount(ctx, b.policy.Livemode)
		}
		for i := 0; err == nil && i < len(b.events); i++ {
			b.events[i].judge(b.policy, account.ID, w.config.CanFetch)
		}
		return err
	}
	if len(sightings(b.events, func(*event) bool { return true })) == 0 {
		return share()
	}

	if err := cmp.Or(b.tx.Later.MarkPolicyLock(ctx), share()); err != nil {
		return err
	}
	seen := sightings(b.events, (*event).taken)
	prices := slices.Sorted(maps.Keys(seen))
	keys, times := make([]string, len(prices)), make([]int64, len(prices))
	known := true
	for i, price := range prices {
		keys[i], times[i] = seen[price].key, int64(seen[price].at)
		known = known && b.policy.LookupKeys[price] == keys[i]
	}
	if known {
		// The rows are contested, so they are locked only for the commit.
		return cmp.Or(b.tx.Later.UnmarkPolicyLock(ctx), b.tx.Last.ConfirmLookupKeys(ctx, prices, times))
	}

	// Two batches that both kept the shared lock while waiting for the exclusive one would deadlock.
	if err := cmp.Or(b.tx.Later.GiveUpPolicyLock(ctx), b.tx.Later.UnmarkPolicyLock(ctx), b.tx.Later.LockPolicy(ctx), share()); err != nil {
		return err
	}
	replaced, err := b.tx.ReplaceLookupKeys(ctx, prices, keys, times)
	if err != nil {
		return fmt.Errorf("store the lookup keys: %w", err)
	}
	var changed []string
	for _, row := range replaced {
		if b.policy.LookupKeys[row.PriceID] != row.LookupKey {
			changed = append(changed, row.PriceID)
		}
	}
	if len(changed) == 0 {
		return nil
	}
	before := b.policy
	if err := cmp.Or(b.tx.Later.RevisePolicy(ctx), share()); err != nil || b.factsOnly {
		return err
	}
	// Finding a price's subscriptions reads them all while every writer waits. That is needless
	// if the key leaves its plan as it was, as it does where the plans file lists its id or its product.
	changed = slices.DeleteFunc(changed, func(price string) bool {
		return seen[price].sells(before, price) == seen[price].sells(b.policy, price)
	})
	if len(changed) == 0 {
		return nil
	}
	return b.touchSubscriptionsOf(ctx, changed)
}

// touchSubscriptionsOf brings in the subscriptions that have one of the prices. If there are many, they are left to a recomputation.
func (b *batch) touchSubscriptionsOf(ctx context.Context, prices []string) error {
	ids, err := b.tx.ListSubscriptionIDsMentioning(ctx, prices, pageSize+1)
	if err != nil {
		return fmt.Errorf("find the subscriptions of a price: %w", err)
	}
	if len(ids) > pageSize {
		return b.tx.Later.StartRecomputation(ctx)
	}
	for _, id := range ids {
		b.subscriptions.touch(id, nil)
	}
	return nil
}
