package billing

import (
	"context"
	"errors"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/platform/db"
)

// A batch is the work of one transaction.
//
// Facts flow one way: from charges to payment intents, invoices, checkouts,
// customers, subscriptions and users. Each kind is locked in that order, sorted
// by id, merged, and then hands on what the next kind needs. So batches cannot
// deadlock, and the two halves of a link always meet on a row that both lock.
type batch struct {
	tx      *db.Tx
	policy  *rules.Policy
	source  store.Source
	metrics *metrics

	events []*event
	// fresh holds, by id, the events that take effect in this batch.
	fresh map[string]*event

	charges       rowSet[rules.Payment]
	intents       rowSet[rules.Payment]
	invoices      rowSet[rules.Invoice]
	checkouts     rowSet[rules.Checkout]
	customers     rowSet[rules.Customer]
	subscriptions rowSet[rules.Subscription]
	// derived holds the subscriptions as this batch leaves them.
	derived []*subscription
	users   map[string]*user

	// preferred holds the subscriptions that an operator wants to be current.
	preferred map[string]bool
	// thorough checks a subscription's user and workspace even if the subscription is right.
	thorough bool
	// differences, if not nil, collects what the batch changes.
	differences *[]store.Difference
}

func (w *Writer) begin(ctx context.Context, tx *db.Tx, source store.Source) (*batch, error) {
	policy, err := w.policy.Share(ctx, tx)
	if err != nil {
		return nil, err
	}
	return &batch{
		tx: tx, policy: policy, source: source, metrics: w.metrics,
		charges: rowSet[rules.Payment]{}, intents: rowSet[rules.Payment]{}, invoices: rowSet[rules.Invoice]{},
		checkouts: rowSet[rules.Checkout]{}, customers: rowSet[rules.Customer]{}, subscriptions: rowSet[rules.Subscription]{},
		users: map[string]*user{},
	}, nil
}

func (b *batch) run(ctx context.Context) error {
	for _, step := range []func(context.Context) error{
		b.fileEvents, b.mergeCharges, b.mergeIntents, b.mergeInvoices, b.mergeCheckouts,
		b.mergeCustomers, b.deriveSubscriptions, b.settleUsers, b.markStale,
	} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

var errDryRun = errors.New("dry run")

// transact runs a batch that prepare fills, in a transaction of its own. A dry run is rolled back.
func (w *Writer) transact(ctx context.Context, source store.Source, dryRun bool, prepare func(*batch) error) error {
	err := db.InTx(ctx, w.config.Pool, func(tx *db.Tx) error {
		b, err := w.begin(ctx, tx, source)
		if err != nil {
			return err
		}
		if err := prepare(b); err != nil {
			return err
		}
		if err := b.run(ctx); err != nil || !dryRun {
			return err
		}
		return errDryRun
	})
	if errors.Is(err, errDryRun) {
		return nil
	}
	return err
}

// note collects differences, if anyone asked for them.
func note[T any](b *batch, table, id string, stored, derived T) {
	if b.differences != nil {
		*b.differences = append(*b.differences, store.Compare(table, id, stored, derived)...)
	}
}
