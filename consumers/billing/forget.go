package billing

import (
	"context"
	"maps"
	"slices"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
)

// ForgetMetadata drops from the rows' facts the metadata that no rule reads,
// since an application may have put anything there. No entitlement changes.
func (w *Writer) ForgetMetadata(ctx context.Context, customers, checkouts, subscriptions []string) error {
	return w.transact(ctx, store.SourceRepair, false, func(b *batch) error {
		unread := func(key, _ string) bool { return key != "plan" && !slices.Contains(b.policy.UserKeys, key) }
		for _, id := range customers {
			b.customers.edit(id, nil, func(known *rules.Customer) {
				maps.DeleteFunc(known.Own.Metadata, unread)
				maps.DeleteFunc(known.Names, func(key string, name rules.Name) bool { return unread(key, name.Value) })
			})
		}
		for _, id := range checkouts {
			b.checkouts.edit(id, nil, func(known *rules.Checkout) { maps.DeleteFunc(known.Metadata, unread) })
		}
		for _, id := range subscriptions {
			b.subscriptions.edit(id, nil, func(known *rules.Subscription) {
				for _, snapshot := range known.Snapshots {
					maps.DeleteFunc(snapshot.Metadata, unread)
					maps.DeleteFunc(snapshot.MetadataWas, unread)
				}
				for _, checkout := range known.Checkouts {
					maps.DeleteFunc(checkout.Metadata, unread)
				}
			})
		}
		return nil
	})
}
