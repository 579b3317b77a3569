package billing

import (
	"context"
	"fmt"

	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
)

// derivePurchases finds each purchase's owner, and brings in the users, old and new, of those that change.
// What a purchase grants depends on the user's other purchases, so that is worked out with the user.
func (b *batch) derivePurchases(ctx context.Context) error {
	if len(b.purchases) == 0 {
		return nil
	}
	locked, err := lock(ctx, b.purchases.ids(), b.tx.Later.EnsurePurchases, b.tx.LockPurchases)
	if err != nil {
		return fmt.Errorf("lock purchases: %w", err)
	}
	customerIDs := make([]string, len(locked))
	for i, stored := range locked {
		r, err := b.purchases.load(stored.ID, stored.Facts)
		if err != nil {
			return err
		}
		customerIDs[i] = r.facts.Session.Customer
	}
	customers, err := b.customerFacts(ctx, customerIDs)
	if err != nil {
		return err
	}

	var save db.SavePurchasesParams
	findings := findingList{scope: "purchase"}
	for i, stored := range locked {
		r := b.purchases[stored.ID]
		owner := r.facts.Owner(b.policy, customers[customerIDs[i]])
		findings.replace(r.id, r.facts.Findings(b.policy, r.id, owner))
		changed := r.changed || owner != stored.UserID || customerIDs[i] != stored.CustomerID
		if changed {
			note(b, "purchases", r.id, ownerColumn{stored.UserID}, ownerColumn{owner})
			save.Ids, save.Facts = append(save.Ids, r.id), append(save.Facts, r.encoded)
			save.UserIds, save.CustomerIds = append(save.UserIds, owner), append(save.CustomerIds, customerIDs[i])
		}
		if (changed || b.thorough) && r.facts.Paid() {
			b.touchUser(stored.UserID, r.causes)
			b.touchUser(owner, r.causes)
		}
	}
	if len(save.Ids) > 0 {
		if err := b.tx.Later.SavePurchases(ctx, save); err != nil {
			return err
		}
	}
	return findings.save(ctx, b)
}

// gatherPurchases gives each locked user their purchases, this batch's included.
func (b *batch) gatherPurchases(ctx context.Context, users []string) error {
	if !b.policy.Catalog.SellsAnyOnce() {
		return nil
	}
	purchases, err := store.Purchases(ctx, b.tx.Queries, users)
	for id, owned := range purchases {
		b.users[id].purchases = owned
	}
	return err
}
