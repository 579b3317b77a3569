package billing

import (
	"context"

	"github.com/pawl/pawl/internal/billing/contacts"
	"github.com/pawl/pawl/internal/billing/notices"
	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/schema"
)

// A batch is the work of one transaction. It is filled with edits, from events or from an
// operator, and then takes three steps:
//
//	merge   locks the rows and applies the edits to their facts
//	derive  works out, in memory, what the facts give each subscription, purchase and user
//	save    writes what has changed, and tells the application
//
// Facts flow one way: charges, payment intents, invoices, checkouts, customers, contacts,
// subscriptions, purchases, users. The batch locks all its rows of one kind, sorted by
// id, and hands on to the next kinds what they need. A refund, for example, goes from its
// charge to the invoice that the charge paid, on to that invoice's subscription, and then to its user.
//
// Every batch takes its locks in this one order, so no two can deadlock. And when two
// batches each hold half of a link, such as a refund and its invoice, both lock the
// payment's row, so the second always sees what the first one wrote.
type batch struct {
	*Writer
	tx     *db.Tx
	policy *rules.Policy
	source store.Source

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
	users         map[string]*user
	// contacts holds the emails and names that the events carry.
	contacts contacts.Batch
	// preferred holds the subscriptions that an operator wants to be current.
	preferred map[string]bool

	// locked holds the rows that have derived columns, each as it was stored and as it is to be.
	locked struct {
		invoices      []*invoice
		customers     []*customer
		subscriptions []*subscription
		purchases     []*purchase
		users         []*entitlement
	}
	// now is the database's clock once the users are locked.
	now schema.Time
	// leastVersion is real time then, in microseconds. A version that is only counted would be given again by a
	// database that has gone back. The clock does not go back with it, and stays below 2^53 until the year 2255.
	leastVersion int64

	// outbox holds what the application is to be told, and the other two what awaits its subscription's user.
	outbox    notices.Outbox
	payments  []notices.Payment
	transfers []notices.Transfer
}

func (w *Writer) newBatch(tx *db.Tx, source store.Source) *batch {
	return &batch{
		Writer:        w,
		tx:            tx,
		source:        source,
		charges:       rowSet[rules.Payment]{},
		intents:       rowSet[rules.Payment]{},
		invoices:      rowSet[rules.Invoice]{},
		checkouts:     rowSet[rules.Checkout]{},
		customers:     rowSet[rules.Customer]{},
		subscriptions: rowSet[rules.Subscription]{},
		purchases:     rowSet[rules.Purchase]{},
		users:         map[string]*user{},
		preferred:     map[string]bool{},
	}
}

// lockPolicy reads the policy, which then cannot change until the batch ends.
func (b *batch) lockPolicy(ctx context.Context) (err error) {
	b.policy, err = b.policies.Share(ctx, b.tx)
	return err
}

func (b *batch) run(ctx context.Context) error {
	return inOrder(ctx, b.merge, b.derive, b.save)
}

// merge writes the rows that depend on nothing but their own facts. The others are written once, together with their derived columns.
func (b *batch) merge(ctx context.Context) error {
	return inOrder(ctx,
		b.mergeCharges, b.mergeIntents, b.mergeInvoices, b.mergeCheckouts,
		b.mergeCustomers, b.mergeContacts, b.mergeSubscriptions, b.mergePurchases)
}

func (b *batch) derive(ctx context.Context) error {
	return inOrder(ctx, b.deriveSubscriptions, b.derivePurchases, b.deriveUsers)
}

func (b *batch) save(ctx context.Context) error {
	return inOrder(ctx,
		b.saveCustomers, b.saveSubscriptions, b.savePurchases, b.saveUsers,
		b.saveFindings, b.saveWorkspaces, b.askSeatChecks, b.saveChanges, b.saveNotices)
}

func (b *batch) mergeContacts(ctx context.Context) error { return b.contacts.Save(ctx, b.tx) }

// inOrder takes the steps until one fails.
func inOrder(ctx context.Context, steps ...func(context.Context) error) error {
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// inBatch hands fn an empty batch, in a transaction of its own.
func (w *Writer) inBatch(ctx context.Context, source store.Source, fn func(*batch) error) error {
	return db.InTx(ctx, w.config.Pool, func(tx *db.Tx) error {
		b := w.newBatch(tx, source)
		if err := b.lockPolicy(ctx); err != nil {
			return err
		}
		return fn(b)
	})
}

// transact runs a batch that fill fills, in a transaction of its own.
func (w *Writer) transact(ctx context.Context, source store.Source, fill func(*batch) error) error {
	return w.inBatch(ctx, source, func(b *batch) error {
		if err := fill(b); err != nil {
			return err
		}
		return b.run(ctx)
	})
}
