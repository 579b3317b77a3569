package billing

import (
	"context"
	"fmt"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/schema"
)

// A purchase is a locked row, with the owner that it had and the one that it is to have.
type purchase struct {
	*row[rules.Purchase]
	storedOwner, owner string
	storedCustomer     string
	storedCash, cash   rules.Cash
	storedFacts        []byte
}

func (p *purchase) customer() string { return p.facts.Session.Customer }

func (p *purchase) needsSaving() bool {
	moved := p.owner != p.storedOwner || p.customer() != p.storedCustomer
	return p.changed || moved || p.cash != p.storedCash
}

func (b *batch) mergePurchases(ctx context.Context) error {
	if len(b.purchases) == 0 {
		return nil
	}
	locked, err := lock(ctx, b.purchases.ids(), b.tx.Later.EnsurePurchases, b.tx.LockPurchases)
	if err != nil {
		return fmt.Errorf("lock purchases: %w", err)
	}
	for _, stored := range locked {
		r, err := b.purchases.load(stored.ID, stored.Facts)
		if err != nil {
			return err
		}
		p := &purchase{row: r, storedOwner: stored.UserID, owner: stored.UserID, storedCustomer: stored.CustomerID, storedFacts: stored.Facts}
		p.storedCash = rules.Cash{Currency: stored.Currency, At: schema.Time(stored.CashAt), Paid: stored.Paid, Returned: stored.Returned}
		p.cash = r.facts.Cash(b.policy)
		b.locked.purchases = append(b.locked.purchases, p)
	}
	return nil
}

// derivePurchases finds each purchase's owner, and brings in the users, old and new, of those that change.
// What a purchase grants depends on the user's other purchases, so that is worked out with the user.
func (b *batch) derivePurchases(ctx context.Context) error {
	var customerIDs []string
	for _, p := range b.locked.purchases {
		customerIDs = append(customerIDs, p.customer())
	}
	customers, err := b.customerFacts(ctx, customerIDs)
	if err != nil {
		return err
	}
	for _, p := range b.locked.purchases {
		p.owner = p.facts.Owner(b.policy, customers[p.customer()])
		concernsOwners := p.needsSaving() || p.recheck
		if concernsOwners && p.facts.Paid() {
			b.touchOwners(p.storedOwner, p.owner, p.causes, p.recheck)
		}
	}
	return nil
}

// gatherPurchases gives each locked user their purchases, as this batch leaves them.
func (b *batch) gatherPurchases(ctx context.Context, users []string) error {
	if !b.policy.Catalog.SellsAnyOnce() {
		return nil
	}
	byUser, err := store.Purchases(ctx, b.tx.Queries, users)
	if err != nil {
		return err
	}
	for _, p := range b.locked.purchases {
		delete(byUser[p.storedOwner], p.id)
		if byUser[p.owner] == nil {
			byUser[p.owner] = map[string]*rules.Purchase{}
		}
		byUser[p.owner][p.id] = p.facts
	}
	for _, id := range users {
		b.users[id].purchases = byUser[id]
	}
	return nil
}

func (b *batch) savePurchases(ctx context.Context) error {
	var save db.SavePurchasesParams
	fetches := fetchList{scope: "purchase"}
	for _, p := range b.locked.purchases {
		if p.facts.LacksItems(b.policy) {
			fetches.request(p.id, fetch{kind: "checkout.session", id: p.id, reason: store.FetchNoItems})
		} else {
			fetches.cancel(p.id)
		}
		if p.needsSaving() {
			save.Ids = append(save.Ids, p.id)
			save.Facts = append(save.Facts, p.encoded)
			save.UserIds = append(save.UserIds, p.owner)
			save.CustomerIds = append(save.CustomerIds, p.customer())
			save.Currencies = append(save.Currencies, p.cash.Currency)
			save.CashAt = append(save.CashAt, int64(p.cash.At))
			save.Paid = append(save.Paid, p.cash.Paid)
			save.Returned = append(save.Returned, p.cash.Returned)
		}
	}
	if len(save.Ids) > 0 {
		if err := b.tx.Later.SavePurchases(ctx, save); err != nil {
			return err
		}
	}
	return fetches.save(ctx, b.tx)
}
