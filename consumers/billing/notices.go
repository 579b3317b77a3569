package billing

import (
	"context"
	"fmt"

	"github.com/pawl/pawl/internal/billing/notices"
	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/schema"
)

// mergeInvoice adds an event's facts to its invoice's, and notes a payment that failed or ended a debt.
func (b *batch) mergeInvoice(e *event, known *rules.Invoice, facts rules.Invoice) {
	wasInDebt := known.Owed(facts.PaidAt)
	known.Merge(facts)
	if !b.policy.Notify {
		return
	}
	if payment, ok := notices.PaymentOf(&e.StripeEvent, wasInDebt, known); ok {
		b.payments = append(b.payments, payment)
		b.subscriptions.touch(payment.Subscription, nil) // to learn its user
	}
}

// noteTransfers notes the money that has come or gone back since an invoice's facts were stored.
func (b *batch) noteTransfers(r *row[rules.Invoice], stored []byte) error {
	if !b.policy.Notify {
		return nil
	}
	before, err := store.Facts[rules.Invoice](r.id, stored)
	if err != nil {
		return err
	}
	b.transfers = append(b.transfers, notices.InvoiceTransfers(r.id, before, r.facts)...)
	return nil
}

// watchDueDates arranges for the application to hear if an emailed invoice is not paid in time.
func (b *batch) watchDueDates(ctx context.Context) error {
	var ids []string
	var dueAt []int64
	for id, r := range b.invoices {
		if r.changed && r.facts.Overdue(schema.MaxTime) {
			ids = append(ids, id)
			dueAt = append(dueAt, int64(r.facts.DueAt))
		}
	}
	if len(ids) == 0 {
		return nil
	}
	return b.tx.Later.WatchDueDates(ctx, ids, dueAt)
}

// tellUser tells of the user's change, which is the feed's last entry, and of the endings that are near.
func (b *batch) tellUser(e *entitlement, feed db.AppendChangesParams) {
	if !b.policy.Notify {
		return
	}
	if e.visible() {
		b.outbox.LastChange(feed)
	}
	b.outbox.Endings(e.id, e.endings, b.now)
}

// saveNotices comes after every other row lock of the batch.
func (b *batch) saveNotices(ctx context.Context) error {
	if !b.policy.Notify {
		return nil
	}
	if err := b.tellPayments(ctx); err != nil {
		return err
	}
	if b.outbox.Empty() {
		return nil
	}
	if b.config.Sender != nil {
		b.tx.AfterCommit(b.config.Sender.Wake)
	}
	return b.outbox.Store(ctx, b.tx)
}

func (b *batch) tellPayments(ctx context.Context) error {
	owners := make(map[string]*subscription, len(b.locked.subscriptions))
	var newlyKnown []string
	for _, s := range b.locked.subscriptions {
		if !notices.CanTell(&s.State) {
			continue
		}
		owners[s.id] = s
		// A subscription with no stored age is new, and has no payments from before this batch.
		if !notices.CanTell(&s.stored) && s.stored.Since != 0 {
			newlyKnown = append(newlyKnown, s.id)
		}
	}
	if len(newlyKnown)+len(b.payments)+len(b.transfers)+len(b.locked.purchases) == 0 {
		return nil
	}
	clock, err := b.tx.GetAccessClock(ctx)
	if err != nil {
		return fmt.Errorf("read the clock: %w", err)
	}
	now := schema.TimeOf(&clock)
	payments, transfers, err := notices.Earlier(ctx, b.tx.Queries, newlyKnown, now)
	if err != nil {
		return err
	}
	var tellable []notices.Payment
	for _, payment := range append(payments, b.payments...) {
		if s := owners[payment.Subscription]; s != nil {
			payment.State = &s.State
			tellable = append(tellable, payment)
		}
	}
	if err := b.outbox.Payments(ctx, b.tx.Queries, b.policy, tellable, now); err != nil {
		return err
	}
	// Whatever billed these customers before Pawl has sent their receipts.
	if b.source == store.SourceImport {
		return nil
	}
	for _, transfer := range append(transfers, b.transfers...) {
		if s := owners[transfer.Subscription]; s != nil {
			b.outbox.Transfer(s.User, s.Snapshot.Metadata, transfer, now)
		}
	}
	return b.tellPurchases(now)
}

func (b *batch) tellPurchases(now schema.Time) error {
	for _, p := range b.locked.purchases {
		if p.owner == "" || !p.needsSaving() {
			continue
		}
		before, err := store.Facts[rules.Purchase](p.id, p.storedFacts)
		if err != nil {
			return err
		}
		if p.storedOwner == "" { // Nobody could be told of it so far.
			before = &rules.Purchase{}
		}
		for _, transfer := range notices.PurchaseTransfers(b.policy, p.id, before, p.facts) {
			b.outbox.Transfer(p.owner, p.facts.Session.Metadata, transfer, now)
		}
	}
	return nil
}
