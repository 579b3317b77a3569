package billing

import (
	"context"
	"fmt"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
)

// mergeCharges comes before mergeIntents because a dispute may name only its
// charge, whose stored facts then say which payment intent to lock.
func (b *batch) mergeCharges(ctx context.Context) error {
	if err := b.mergePayments(ctx, b.charges); err != nil {
		return err
	}
	for id, r := range b.charges {
		b.intents.edit(r.facts.Charges[id].PaymentIntent, r.causes, func(known *rules.Payment) {
			known.Merge(rules.Payment{Charges: r.facts.Charges})
		})
	}
	return nil
}

func (b *batch) mergeIntents(ctx context.Context) error {
	if err := b.mergePayments(ctx, b.intents); err != nil {
		return err
	}

	linked := map[string]bool{}
	for _, payments := range []rowSet[rules.Payment]{b.charges, b.intents} {
		for _, r := range payments {
			for charge := range r.facts.Charges {
				linked[charge] = linked[charge] || r.facts.Linked()
			}
		}
	}
	fetches := fetchList{scope: "charge"}
	for charge, linked := range linked {
		if linked {
			fetches.cancel(charge)
		} else {
			fetches.request(charge, fetch{kind: "charge", id: charge, reason: store.FetchNoLink, delay: straggleTime})
		}
	}
	return fetches.save(ctx, b.tx)
}

// mergePayments hands each payment's refunds and disputes on to the invoices or the purchase that it paid.
func (b *batch) mergePayments(ctx context.Context, payments rowSet[rules.Payment]) error {
	if len(payments) == 0 {
		return nil
	}
	locked, err := lock(ctx, payments.ids(), b.tx.Later.EnsurePayments, b.tx.LockPayments)
	if err != nil {
		return fmt.Errorf("lock payments: %w", err)
	}
	var ids []string
	var facts [][]byte
	for _, stored := range locked {
		r, err := payments.load(stored.ID, stored.Facts)
		if err != nil {
			return err
		}
		if !r.changed {
			continue
		}
		ids = append(ids, r.id)
		facts = append(facts, r.encoded)
		if len(r.facts.Charges) == 0 {
			continue
		}
		b.purchases.edit(r.facts.Purchase, r.causes, func(known *rules.Purchase) { known.Merge(r.facts.PurchaseFacts()) })
		for invoice := range r.facts.Invoices {
			b.invoices.edit(invoice, r.causes, func(known *rules.Invoice) { known.Merge(r.facts.InvoiceFacts(invoice)) })
		}
	}
	if len(ids) == 0 {
		return nil
	}
	return b.tx.Later.SavePayments(ctx, ids, facts)
}
