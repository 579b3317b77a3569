// Package userdata finds all that Pawl holds about someone, to explain it or to erase it.
package userdata

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/platform/db"
)

// A Seed is where to start. Any of its ids may be empty.
type Seed struct{ User, Customer, Subscription string }

// A Footprint is the rows that belong to a Seed.
type Footprint struct {
	User string
	// Customers holds the user's own and the seed's, but not another's on which the user has a subscription.
	Customers []string
	// Subscriptions has the newest first.
	Subscriptions []Subscription
	// Checkouts holds, by id, the sessions that name the user and led to none of these subscriptions.
	Checkouts map[string]*rules.Checkout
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

// Gather reads a Footprint.
func Gather(ctx context.Context, q *db.Queries, policy *rules.Policy, seed Seed) (*Footprint, error) {
	f := &Footprint{User: seed.User, Checkouts: map[string]*rules.Checkout{}, policy: policy}
	customers, err := q.FindCustomers(ctx, seed.User, []string{seed.Customer})
	if err != nil {
		return nil, fmt.Errorf("read customers: %w", err)
	}
	for _, customer := range customers {
		f.Customers = append(f.Customers, customer.ID)
	}
	f.Subjects = slices.Clone(f.Customers)
	if err := f.gatherSubscriptions(ctx, q, seed); err != nil {
		return nil, fmt.Errorf("read subscriptions: %w", err)
	}
	if err := f.gatherCheckouts(ctx, q); err != nil {
		return nil, fmt.Errorf("read checkouts: %w", err)
	}
	return f, nil
}

func (f *Footprint) gatherSubscriptions(ctx context.Context, q *db.Queries, seed Seed) error {
	rows, err := q.FindSubscriptions(ctx, seed.User, seed.Customer, seed.Subscription)
	if err != nil {
		return err
	}
	var ids []string
	for _, row := range rows {
		ids = append(ids, row.ID)
	}
	f.Subjects = append(f.Subjects, ids...)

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
		f.Subjects = slices.AppendSeq(append(f.Subjects, row.ID), maps.Keys(invoice.Returns))
	}
	for _, row := range rows {
		facts, err := store.Facts[rules.Subscription](row.ID, row.Facts)
		if err != nil {
			return err
		}
		f.Subscriptions = append(f.Subscriptions, Subscription{store.State(row), facts, invoices[row.ID]})
		f.Subjects = slices.AppendSeq(f.Subjects, maps.Keys(facts.Checkouts))
	}
	return nil
}

func (f *Footprint) gatherCheckouts(ctx context.Context, q *db.Queries) error {
	for _, key := range f.policy.UserKeys {
		rows, err := q.FindCheckouts(ctx, key, f.User)
		if err != nil {
			return err
		}
		for _, row := range rows {
			checkout, err := store.Facts[rules.Checkout](row.ID, row.Facts)
			if err != nil {
				return err
			}
			if f.policy.User(checkout.Metadata) == f.User && !slices.Contains(f.Subjects, row.ID) {
				f.Checkouts[row.ID] = checkout
				f.Subjects = append(f.Subjects, row.ID)
			}
		}
	}
	return nil
}
