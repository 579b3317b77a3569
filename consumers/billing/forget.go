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
	return w.transact(ctx, store.SourceRepair, func(b *batch) error {
		unread := b.unreadMetadata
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
		return b.forgetPayURLs(ctx, subscriptions)
	})
}

// forgetPayURLs drops the addresses of Stripe's pages for open invoices, which show the customer's name and address.
func (b *batch) forgetPayURLs(ctx context.Context, subscriptions []string) error {
	invoices, err := b.tx.ListInvoicesOfSubscriptions(ctx, subscriptions)
	for _, invoice := range invoices {
		b.invoices.edit(invoice.ID, nil, func(known *rules.Invoice) { known.PayURL = "" })
	}
	return err
}

// ForgetPurchaseMetadata is ForgetMetadata for one-time purchases.
func (w *Writer) ForgetPurchaseMetadata(ctx context.Context, purchases []string) error {
	return w.transact(ctx, store.SourceRepair, func(b *batch) error {
		for _, id := range purchases {
			b.purchases.edit(id, nil, func(known *rules.Purchase) { maps.DeleteFunc(known.Session.Metadata, b.unreadMetadata) })
		}
		return nil
	})
}

// ForgetGrantNotes drops the notes of a known user's manual grants. The grants stay.
func (w *Writer) ForgetGrantNotes(ctx context.Context, user string) error {
	return w.transact(ctx, store.SourceRepair, func(b *batch) error {
		u := b.touchUser(user, nil)
		u.edits = append(u.edits, func(known *rules.User) {
			for key, grant := range known.Grants {
				grant.Note = ""
				known.Grants[key] = grant
			}
		})
		return nil
	})
}

func (b *batch) unreadMetadata(key, _ string) bool {
	return key != "plan" && !slices.Contains(b.policy.UserKeys, key)
}
