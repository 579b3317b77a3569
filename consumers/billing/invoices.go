package billing

import (
	"context"
	"fmt"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/schema"
)

// An invoice is a locked row, with the horizon that it had and the one that its facts give.
type invoice struct {
	id                     string
	storedHorizon, horizon schema.Time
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
		in := &invoice{id: r.id, storedHorizon: schema.Time(stored.Horizon), horizon: r.facts.Horizon()}
		b.locked.invoices = append(b.locked.invoices, in)
		if r.changed || in.horizon != in.storedHorizon {
			save.Ids = append(save.Ids, r.id)
			save.Facts = append(save.Facts, r.encoded)
			save.SubscriptionIds = append(save.SubscriptionIds, r.facts.Subscription)
			save.Horizons = append(save.Horizons, int64(in.horizon))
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
