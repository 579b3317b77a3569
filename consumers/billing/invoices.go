package billing

import (
	"context"
	"fmt"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/schema"
)

// An invoice is a locked row, with the columns that it had and those that its facts give.
type invoice struct {
	id              string
	stored, derived invoiceColumns
}

type invoiceColumns struct {
	Horizon schema.Time `json:"horizon"`
	rules.Cash
}

func (b *batch) mergeInvoices(ctx context.Context) error {
	if len(b.invoices) == 0 {
		return nil
	}
	locked, err := lock(ctx, b.invoices.ids(), b.tx.Later.EnsureInvoices, b.tx.LockInvoices)
	if err != nil {
		return fmt.Errorf("lock invoices: %w", err)
	}
	var save db.SaveInvoicesParams
	fetches := fetchList{scope: "invoice"}
	for _, stored := range locked {
		r, err := b.invoices.load(stored.ID, stored.Facts)
		if err != nil {
			return err
		}
		cash := rules.Cash{Currency: stored.Currency, At: schema.Time(stored.CashAt), Paid: stored.Paid, Returned: stored.Returned, Owed: stored.Owed}
		in := &invoice{
			id:      r.id,
			stored:  invoiceColumns{schema.Time(stored.Horizon), cash},
			derived: invoiceColumns{r.facts.Horizon(), r.facts.Cash()},
		}
		b.locked.invoices = append(b.locked.invoices, in)
		if r.changed || in.derived != in.stored {
			save.Ids = append(save.Ids, r.id)
			save.Facts = append(save.Facts, r.encoded)
			save.SubscriptionIds = append(save.SubscriptionIds, r.facts.Subscription)
			save.Horizons = append(save.Horizons, int64(in.derived.Horizon))
			save.Currencies = append(save.Currencies, in.derived.Currency)
			save.CashAt = append(save.CashAt, int64(in.derived.At))
			save.Paid = append(save.Paid, in.derived.Paid)
			save.Returned = append(save.Returned, in.derived.Returned)
			save.Owed = append(save.Owed, in.derived.Owed)
		}
		if !r.changed {
			continue
		}
		b.subscriptions.touch(r.facts.Subscription, r.causes)
		if err := b.noteTransfers(r, stored.Facts); err != nil {
			return err
		}
		switch {
		case r.facts.Subscription == "" && r.facts.MayHaveGoneBack():
			fetches.request(r.id, fetch{kind: "invoice", id: r.id, reason: store.FetchNoInvoice, delay: straggleTime})
		case r.facts.Cut:
			fetches.request(r.id, fetch{kind: "invoice", id: r.id, reason: store.FetchCutList, event: r.facts.Event})
		default:
			fetches.cancel(r.id)
		}
	}
	if len(save.Ids) == 0 {
		return nil
	}
	if err := b.tx.Later.SaveInvoices(ctx, save); err != nil {
		return err
	}
	if err := b.watchDueDates(ctx); err != nil {
		return err
	}
	return fetches.save(ctx, b.tx)
}

// readInvoices returns, by subscription, the invoices whose horizon is not before its readFrom.
// It is a statement of its own, so that it sees what the last holder of a subscription's lock committed.
func (b *batch) readInvoices(ctx context.Context, subscriptions []*subscription) (map[string][]*rules.Invoice, error) {
	var ids []string
	var from []int64
	for _, s := range subscriptions {
		ids = append(ids, s.id)
		from = append(from, int64(s.readFrom))
	}
	rows, err := b.tx.ListNeededInvoices(ctx, ids, from)
	if err != nil {
		return nil, fmt.Errorf("read invoices: %w", err)
	}
	invoices := map[string][]*rules.Invoice{}
	for _, stored := range rows {
		facts, err := store.Facts[rules.Invoice](stored.ID, stored.Facts)
		if err != nil {
			return nil, err
		}
		invoices[stored.SubscriptionID] = append(invoices[stored.SubscriptionID], facts)
	}
	return invoices, nil
}
