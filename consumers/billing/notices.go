package billing

import (
	"context"
	"fmt"

	"github.com/pawl/pawl/internal/billing/notices"
	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/schema"
)

// notifying is false unless some URL takes notices. An upgrade's second reading of old events tells nothing.
func (b *batch) notifying() bool { return b.policy.Notify && !b.factsOnly }

// mergeInvoice adds an event's facts to its invoice's, and notes a payment that failed or ended a debt.
func (b *batch) mergeInvoice(e *event, known *rules.Invoice, facts rules.Invoice) {
	wasInDebt := known.Failed()
	if known.Merge(facts); !b.notifying() {
		return
	}
	if payment, ok := notices.PaymentOf(&e.StripeEvent, wasInDebt, known); ok {
		b.payments = append(b.payments, payment)
		b.subscriptions.touch(payment.Subscription, nil) // to learn its user
	}
}

// tellUser tells of the user's change, which is the feed's last entry, and of the endings that are near.
func (b *batch) tellUser(e *entitlement, feed db.AppendChangesParams, now schema.Time) {
	if !b.notifying() {
		return
	}
	if e.visible() {
		b.outbox.LastChange(feed)
	}
	b.outbox.Endings(e.id, e.endings, now)
}

// storeNotices comes after every other row lock of the batch.
func (b *batch) storeNotices(ctx context.Context) error {
	if !b.notifying() {
		return nil
	}
	if err := b.tellPayments(ctx); err != nil || b.outbox.Empty() {
		return err
	}
	if b.sender != nil {
		b.tx.AfterCommit(b.sender.Wake)
	}
	return b.outbox.Store(ctx, b.tx)
}

func (b *batch) tellPayments(ctx context.Context) error {
	owners := make(map[string]*rules.State, len(b.derived))
	var newlyOwned []string
	for _, s := range b.derived {
		if s.User == "" || s.Kind == rules.KindOtherProduct {
			continue
		}
		// A subscription with no stored age is new, and has no failures from before this batch.
		if owners[s.id] = &s.State; s.stored.User == "" && s.stored.Since != 0 {
			newlyOwned = append(newlyOwned, s.id)
		}
	}
	payments, err := notices.EarlierFailures(ctx, b.tx.Queries, newlyOwned)
	if payments = append(payments, b.payments...); err != nil || len(payments) == 0 {
		return err
	}
	now, err := b.tx.GetAccessClock(ctx)
	if err != nil {
		return fmt.Errorf("read the clock: %w", err)
	}
	for _, payment := range payments {
		if s := owners[payment.Subscription]; s != nil {
			if err := b.outbox.Payment(ctx, b.tx.Queries, s, payment, schema.TimeOf(&now)); err != nil {
				return err
			}
		}
	}
	return nil
}
