package notices

import (
	"context"
	"fmt"

	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/schema"
)

const overdueAtOnce = 200

// TellOverdue tells of the emailed invoices whose due date has passed. Stripe never tries to collect those, so no event says that they failed.
func TellOverdue(ctx context.Context, pool db.Database) error {
	var policies policy.Cache
	for {
		var taken int
		err := db.InTx(ctx, pool, func(tx *db.Tx) error {
			current, err := policies.Share(ctx, tx)
			if err != nil {
				return err
			}
			// They stay locked, so the notice of a payment cannot overtake this one.
			rows, err := tx.TakeDueInvoices(ctx, overdueAtOnce)
			if err != nil {
				return fmt.Errorf("read the invoices that are due: %w", err)
			}
			taken = len(rows)
			return tellOverdue(ctx, tx, current, rows)
		})
		if err != nil || taken < overdueAtOnce {
			return err
		}
	}
}

func tellOverdue(ctx context.Context, tx *db.Tx, current *rules.Policy, rows []db.TakeDueInvoicesRow) error {
	clock, err := tx.GetAccessClock(ctx)
	if err != nil {
		return fmt.Errorf("read the clock: %w", err)
	}
	now := schema.TimeOf(&clock)
	ids := make([]string, len(rows))
	for i, row := range rows {
		ids[i] = row.SubscriptionID
	}
	subscriptions, err := tx.ListSubscriptionsByID(ctx, ids)
	if err != nil {
		return fmt.Errorf("read subscriptions: %w", err)
	}
	states := make(map[string]rules.State, len(subscriptions))
	for _, row := range subscriptions {
		states[row.ID] = store.State(row)
	}

	var payments []Payment
	for _, row := range rows {
		invoice, err := store.Facts[rules.Invoice](row.ID, row.Facts)
		if err != nil {
			return err
		}
		s := states[row.SubscriptionID]
		if !CanTell(&s) || !invoice.Overdue(now) {
			continue
		}
		payment := newPayment(PaymentFailed, row.ID, invoice, invoice.DueAt)
		payment.State = &s
		payments = append(payments, payment)
	}
	var outbox Outbox
	if err := outbox.Payments(ctx, tx.Queries, current, payments, now); err != nil {
		return err
	}
	return outbox.Store(ctx, tx)
}
