package billing

import (
	"context"
	"fmt"

	"github.com/pawl/pawl/internal/billing/notices"
	"github.com/pawl/pawl/internal/billing/rules"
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
	owners := make(map[string]*rules.State, len(b.locked.subscriptions))
	var newlyOwned []string
	for _, s := range b.locked.subscriptions {
		if s.User == "" || s.Kind == rules.KindOtherProduct {
			continue
		}
		owners[s.id] = &s.State
		// A subscription with no stored age is new, and has no failures from before this batch.
		if s.stored.User == "" && s.stored.Since != 0 {
			newlyOwned = append(newlyOwned, s.id)
		}
	}
	if len(newlyOwned) == 0 && len(b.payments) == 0 {
		return nil
	}
	clock, err := b.tx.GetAccessClock(ctx)
	if err != nil {
		return fmt.Errorf("read the clock: %w", err)
	}
	now := schema.TimeOf(&clock)
	payments, err := notices.EarlierFailures(ctx, b.tx.Queries, newlyOwned, now)
	if err != nil {
		return err
	}
	payments = append(payments, b.payments...)
	for _, payment := range payments {
		if s := owners[payment.Subscription]; s != nil {
			if err := b.outbox.Payment(ctx, b.tx.Queries, s, payment, now); err != nil {
				return err
			}
		}
	}
	return nil
}
