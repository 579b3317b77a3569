package billing

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/pawl/pawl/internal/billing/rules"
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
			known := seen[item.Price]
			newer := cmp.Or(cmp.Compare(e.Created, known.at), cmp.Compare(item.LookupKey, known.key)) > 0
			if item.LookupKey != "" && newer {
				seen[item.Price] = sighting{item.LookupKey, item.Product, e.Created}
			}
		}
	}
	return seen
}

// admit gives an empty batch its events: it locks the policy, judges them by it, and stores their lookup keys.
// It returns the prices that sell another plan as a result.
//
// A price's key decides its plan on every subscription, so the keys are part of the policy, and
// changing one takes the policy's exclusive lock. That is rare. Most batches only share the lock.
func (b *batch) admit(ctx context.Context, events []*event) (repriced []string, err error) {
	b.events = events
	if len(sightings(events, func(*event) bool { return true })) == 0 {
		return nil, inOrder(ctx, b.lockPolicy, b.judgeEvents)
	}
	later := b.tx.Later
	if err := inOrder(ctx, later.MarkPolicyLock, b.lockPolicy, b.judgeEvents); err != nil {
		return nil, err
	}
	seen := sightings(events, (*event).taken)
	if allKnown(seen, b.policy) {
		if err := later.UnmarkPolicyLock(ctx); err != nil {
			return nil, err
		}
		// The rows are contested, so they are locked only for the commit.
		prices, _, times := columnsOf(seen)
		return nil, b.tx.Last.ConfirmLookupKeys(ctx, prices, times)
	}
	// Two batches that both kept the shared lock while waiting for the exclusive one would deadlock.
	// In the moment without a lock the policy may change, so the events are judged again.
	if err := inOrder(ctx, later.GiveUpPolicyLock, later.UnmarkPolicyLock, later.LockPolicy, b.lockPolicy, b.judgeEvents); err != nil {
		return nil, err
	}
	return b.replaceLookupKeys(ctx, sightings(events, (*event).taken))
}

func allKnown(seen map[string]sighting, policy *rules.Policy) bool {
	for price, s := range seen {
		if policy.LookupKeys[price] != s.key {
			return false
		}
	}
	return true
}

// columnsOf returns sightings as SQL takes them, in the order in which their rows are locked.
func columnsOf(seen map[string]sighting) (prices, keys []string, times []int64) {
	prices = slices.Sorted(maps.Keys(seen))
	for _, price := range prices {
		keys = append(keys, seen[price].key)
		times = append(times, int64(seen[price].at))
	}
	return prices, keys, times
}

// replaceLookupKeys needs the policy's exclusive lock.
func (b *batch) replaceLookupKeys(ctx context.Context, seen map[string]sighting) (repriced []string, err error) {
	prices, keys, times := columnsOf(seen)
	replaced, err := b.tx.ReplaceLookupKeys(ctx, prices, keys, times)
	if err != nil {
		return nil, fmt.Errorf("store the lookup keys: %w", err)
	}
	var changed []string
	for _, row := range replaced {
		if b.policy.LookupKeys[row.PriceID] != row.LookupKey {
			changed = append(changed, row.PriceID)
		}
	}
	if len(changed) == 0 {
		return nil, nil
	}
	before := b.policy
	if err := inOrder(ctx, b.tx.Later.RevisePolicy, b.lockPolicy); err != nil {
		return nil, err
	}
	// Finding a price's subscriptions reads them all while every writer waits. That is needless
	// if the key leaves its plan as it was, as it does where the plans file lists its id or its product.
	return slices.DeleteFunc(changed, func(price string) bool {
		return seen[price].sells(before, price) == seen[price].sells(b.policy, price)
	}), nil
}

// touchSubscriptionsOf brings in the subscriptions that have one of the prices. If there are many, they are left to a recomputation.
func (b *batch) touchSubscriptionsOf(ctx context.Context, prices []string) error {
	if len(prices) == 0 {
		return nil
	}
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
