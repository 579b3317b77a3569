// Package userdata finds the billing rows and dead letters that belong to one user. `pawl explain` shows them, and
// `pawl erase` uses them to find what to remove.
package userdata

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
)

// IDs name whose rows to gather. Any of them may be empty.
type IDs struct{ User, Customer, Subscription string }

// Records are the rows that belong to one user, customer or subscription.
type Records struct {
	User string
	// Customers holds the user's own customers, and the one that was asked for. It leaves out another user's
	// customer, even if this user has a subscription on it.
	Customers []string
	// Subscriptions has the newest first.
	Subscriptions []Subscription
	// Checkouts holds, by id, the sessions that name the user and led to none of these subscriptions.
	Checkouts map[string]*rules.Checkout
	// Purchases holds the session ids of the user's one-time purchases, paid or not.
	Purchases []string
	// Subjects are the ids under which their events are filed.
	Subjects []string

	policy *rules.Policy
}

// A Subscription is a stored subscription and the facts behind it.
type Subscription struct {
	rules.State
	Facts    *rules.Subscription
	Invoices []*rules.Invoice
}

// Gather reads the rows that the given ids lead to.
func Gather(ctx context.Context, q *db.Queries, policy *rules.Policy, start IDs) (*Records, error) {
	r := &Records{User: start.User, Checkouts: map[string]*rules.Checkout{}, policy: policy}
	customers, err := q.FindCustomers(ctx, start.User, []string{start.Customer})
	if err != nil {
		return nil, fmt.Errorf("read customers: %w", err)
	}
	for _, customer := range customers {
		r.Customers = append(r.Customers, customer.ID)
	}
	r.Subjects = slices.Clone(r.Customers)
	if err := r.gatherSubscriptions(ctx, q, start); err != nil {
		return nil, fmt.Errorf("read subscriptions: %w", err)
	}
	if err := r.gatherCheckouts(ctx, q); err != nil {
		return nil, fmt.Errorf("read checkouts: %w", err)
	}
	if err := r.gatherPurchases(ctx, q); err != nil {
		return nil, err
	}
	return r, nil
}

// OfNobody returns empty records, whose DeadLetters are only those under the given keys.
func (r *Records) OfNobody() *Records { return &Records{policy: r.policy} }

// gatherPurchases also finds those that are the user's by a link or by their customer, and so name nobody themselves.
func (r *Records) gatherPurchases(ctx context.Context, q *db.Queries) error {
	if r.User == "" {
		return nil
	}
	owned, err := store.Purchases(ctx, q, []string{r.User})
	r.Purchases = slices.Sorted(maps.Keys(owned[r.User]))
	for id, purchase := range owned[r.User] {
		for _, subject := range slices.AppendSeq([]string{id, purchase.PaymentIntent}, maps.Keys(purchase.Returns)) {
			if subject != "" && !slices.Contains(r.Subjects, subject) {
				r.Subjects = append(r.Subjects, subject)
			}
		}
	}
	return err
}

func (r *Records) gatherSubscriptions(ctx context.Context, q *db.Queries, start IDs) error {
	rows, err := q.FindSubscriptions(ctx, start.User, start.Customer, start.Subscription)
	if err != nil {
		return err
	}
	var ids []string
	for _, row := range rows {
		ids = append(ids, row.ID)
	}
	r.Subjects = append(r.Subjects, ids...)

	invoiceRows, err := q.ListInvoicesOfSubscriptions(ctx, ids)
	if err != nil {
		return err
	}
	invoices := map[string][]*rules.Invoice{}
	for _, row := range invoiceRows {
		invoice, err := store.Facts[rules.Invoice](row.ID, row.Facts)
		if err != nil {
			return err
		}
		invoices[invoice.Subscription] = append(invoices[invoice.Subscription], invoice)
		r.Subjects = slices.AppendSeq(append(r.Subjects, row.ID), maps.Keys(invoice.Returns))
	}
	for _, row := range rows {
		facts, err := store.Facts[rules.Subscription](row.ID, row.Facts)
		if err != nil {
			return err
		}
		r.Subscriptions = append(r.Subscriptions, Subscription{store.State(row), facts, invoices[row.ID]})
		r.Subjects = slices.AppendSeq(r.Subjects, maps.Keys(facts.Checkouts))
	}
	return nil
}

func (r *Records) gatherCheckouts(ctx context.Context, q *db.Queries) error {
	for _, key := range r.policy.UserKeys {
		rows, err := q.FindCheckouts(ctx, key, r.User)
		if err != nil {
			return err
		}
		for _, row := range rows {
			checkout, err := store.Facts[rules.Checkout](row.ID, row.Facts)
			if err != nil {
				return err
			}
			if r.policy.User(checkout.Metadata) == r.User && !slices.Contains(r.Subjects, row.ID) {
				r.Checkouts[row.ID] = checkout
				r.Subjects = append(r.Subjects, row.ID)
			}
		}
	}
	return nil
}
