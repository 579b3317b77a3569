package billing

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pawl/pawl/internal/billing/contacts"
	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
)

// This file has the writer's part in an erasure. Package erasure has the rest.

// tie returns, by event id, the ties to store. It also asks for the erasure of the events that are tied to an
// erased user. That includes repeats, since their copies are on the stream.
func tie(ctx context.Context, tx *db.Tx, policy *rules.Policy, events map[string]*event) (map[string]string, error) {
	var all []string
	stored := map[string]string{}
	for id, e := range events {
		ties := contacts.Ties(e.Links, policy)
		all = append(all, ties...)
		// Most events are found by their subscription's row, which spares the index.
		if !e.taken() || !strings.HasPrefix(e.about(), "sub_") {
			stored[id] = strings.Join(ties, " ")
		}
	}
	return stored, tx.Later.RequestErasureOfTiedEvents(ctx, all)
}

// Facts are the stored facts of one row. The JSON names are stored.
type Facts struct {
	Kind string         `json:"kind"`
	ID   string         `json:"id"`
	JSON jsontext.Value `json:"facts"`
}

// ListFacts returns the facts of the rows that have these ids.
func ListFacts(ctx context.Context, q *db.Queries, ids []string) ([]Facts, error) {
	rows, err := q.ListFacts(ctx, ids)
	all := make([]Facts, len(rows))
	for i, row := range rows {
		all[i] = Facts{Kind: row.Kind, ID: row.ID, JSON: row.Facts}
	}
	return all, err
}

// Forget drops what may be personal from the facts of the rows that have these ids: the metadata that no rule
// reads, and the addresses of Stripe's pages for invoices, which show the buyer's name. No entitlement changes.
func (w *Writer) Forget(ctx context.Context, ids []string) error {
	return w.transact(ctx, store.SourceRepair, func(b *batch) error {
		rows, err := ListFacts(ctx, b.tx.Queries, ids)
		for _, row := range rows {
			b.forget(row)
		}
		return err
	})
}

func (b *batch) forget(row Facts) {
	read := append([]string{"plan", rules.QuantityKey}, b.policy.UserKeys...)
	unread := func(key, _ string) bool { return !slices.Contains(read, key) }
	switch row.Kind {
	case "invoice":
		b.invoices.edit(row.ID, nil, (*rules.Invoice).ForgetURLs)
	case "checkout":
		b.checkouts.edit(row.ID, nil, func(known *rules.Checkout) { maps.DeleteFunc(known.Metadata, unread) })
	case "customer":
		b.customers.edit(row.ID, nil, func(known *rules.Customer) {
			maps.DeleteFunc(known.Own.Metadata, unread)
			maps.DeleteFunc(known.Names, func(key string, name rules.Name) bool { return unread(key, name.Value) })
		})
	case "subscription":
		b.subscriptions.edit(row.ID, nil, func(known *rules.Subscription) {
			for _, snapshot := range known.Snapshots {
				maps.DeleteFunc(snapshot.Metadata, unread)
				maps.DeleteFunc(snapshot.MetadataWas, unread)
			}
			for _, checkout := range known.Checkouts {
				maps.DeleteFunc(checkout.Metadata, unread)
			}
		})
	case "purchase":
		b.purchases.edit(row.ID, nil, func(known *rules.Purchase) { maps.DeleteFunc(known.Session.Metadata, unread) })
	}
}

// ForgetGrantNotes drops the notes of a known user's manual grants. The grants stay.
func (w *Writer) ForgetGrantNotes(ctx context.Context, user string) error {
	return w.editUser(ctx, user, func(known *rules.User) {
		for key, grant := range known.Grants {
			grant.Note = ""
			known.Grants[key] = grant
		}
	})
}

// RecallGrants replaces a user's manual grants with those that they had when they were erased.
func (w *Writer) RecallGrants(ctx context.Context, user string, grants map[string]rules.ManualGrant) error {
	return w.editUser(ctx, user, func(known *rules.User) { known.Grants = grants })
}

func (w *Writer) editUser(ctx context.Context, user string, edit func(*rules.User)) error {
	return w.transact(ctx, store.SourceRepair, func(b *batch) error {
		u := b.touchUser(user, nil)
		u.edits = append(u.edits, edit)
		return nil
	})
}

// Recall merges facts that an erasure kept in place of their events. Like an event, they may be merged at any time, and twice.
func (w *Writer) Recall(ctx context.Context, rows []Facts) error {
	return w.transact(ctx, store.SourceRepair, func(b *batch) (err error) {
		for _, row := range rows {
			err = errors.Join(err, b.recall(row))
		}
		return err
	})
}

func (b *batch) recall(row Facts) error {
	switch row.Kind {
	case "payment":
		if strings.HasPrefix(row.ID, "pi_") {
			return mergeFacts(b.intents, row, (*rules.Payment).Merge)
		}
		return mergeFacts(b.charges, row, (*rules.Payment).Merge)
	case "invoice":
		return mergeFacts(b.invoices, row, (*rules.Invoice).Merge)
	case "checkout":
		return mergeFacts(b.checkouts, row, (*rules.Checkout).Merge)
	case "customer":
		return mergeFacts(b.customers, row, (*rules.Customer).Merge)
	case "subscription":
		return mergeFacts(b.subscriptions, row, (*rules.Subscription).Merge)
	case "purchase":
		return mergeFacts(b.purchases, row, (*rules.Purchase).Merge)
	}
	return fmt.Errorf("%s has facts of the unknown kind %q", row.ID, row.Kind)
}

func mergeFacts[F any](rows rowSet[F], row Facts, merge func(*F, F)) error {
	facts, err := store.Facts[F](row.ID, row.JSON)
	if err == nil {
		rows.edit(row.ID, nil, func(known *F) { merge(known, *facts) })
	}
	return err
}
