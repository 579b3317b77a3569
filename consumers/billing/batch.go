package billing

import (
	"context"
	"errors"

	"github.com/pawl/pawl/internal/billing/contacts"
	"github.com/pawl/pawl/internal/billing/notices"
	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
)

// A batch is the work of one transaction.
//
// Facts flow one way: charges, payment intents, invoices, checkouts, customers, contacts,
// subscriptions, purchases, users. The batch locks all its rows of one kind, sorted by
// id, merges their facts, and hands on to the next kinds what they need. A refund, for
// example, goes from its charge to the invoice that the charge paid, on to that
// invoice's subscription, and then to its user.
//
// Every batch takes its locks in this one order, so no two can deadlock. And when two
// batches each hold half of a link, such as a refund and its invoice, both lock the
// payment's row, so the second always sees what the first one wrote.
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
	purchases     rowSet[rules.Purchase]
	// derived holds the subscriptions as this batch leaves them.
	derived []*subscription
	users   map[string]*user
	// contacts holds the emails and names that the events carry.
	contacts contacts.Batch

	// outbox holds what the application is to be told, and payments what awaits its subscription's user.
	outbox   notices.Outbox
	payments []notices.Payment
	sender   Waker

	// preferred holds the subscriptions that an operator wants to be current.
	preferred map[string]bool
	// thorough checks a subscription's user and workspace even if the subscription is right.
	thorough bool
	// factsOnly stores facts and leaves what is derived from them as it is.
	factsOnly bool
	// differences, if not nil, collects what the batch changes.
	differences *[]store.Difference
}

func (w *Writer) newBatch(tx *db.Tx, source store.Source, events []*event) *batch {
	return &batch{
		tx: tx, source: source, metrics: w.metrics, events: events, sender: w.config.Sender,
		charges: rowSet[rules.Payment]{}, intents: rowSet[rules.Payment]{}, invoices: rowSet[rules.Invoice]{},
		checkouts: rowSet[rules.Checkout]{}, customers: rowSet[rules.Customer]{}, subscriptions: rowSet[rules.Subscription]{},
		purchases: rowSet[rules.Purchase]{}, users: map[string]*user{},
	}
}

func (b *batch) run(ctx context.Context) error {
	for _, step := range []func(context.Context) error{
		b.fileEvents, b.mergeCharges, b.mergeIntents, b.mergeInvoices, b.mergeCheckouts,
		b.mergeCustomers, b.saveContacts, b.deriveSubscriptions, b.derivePurchases, b.settleUsers, b.markStale, b.storeNotices,
	} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (b *batch) saveContacts(ctx context.Context) error { return b.contacts.Save(ctx, b.tx) }

var errDryRun = errors.New("dry run")

// transact runs a batch that prepare fills, in a transaction of its own. A dry run is rolled back.
func (w *Writer) transact(ctx context.Context, source store.Source, dryRun bool, prepare func(*batch) error) error {
	err := db.InTx(ctx, w.config.Pool, func(tx *db.Tx) error {
		b := w.newBatch(tx, source, nil)
		if err := w.lockPolicy(ctx, b); err != nil {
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
