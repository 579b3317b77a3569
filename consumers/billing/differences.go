package billing

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/schema"
)

var errDryRun = errors.New("dry run")

// transactAndCompare is transact, and also returns what the batch changes.
// A dry run writes too, so that it meets the same obstacles, and is rolled back.
func (w *Writer) transactAndCompare(ctx context.Context, source store.Source, dryRun bool, fill func(*batch) error) ([]store.Difference, error) {
	var found []store.Difference
	err := w.inBatch(ctx, source, func(b *batch) error {
		if err := fill(b); err != nil {
			return err
		}
		compare := func(ctx context.Context) (err error) {
			found, err = b.differences(ctx)
			return err
		}
		if err := inOrder(ctx, b.merge, b.derive, compare, b.save); err != nil {
			return err
		}
		if dryRun {
			return errDryRun
		}
		return nil
	})
	if err != nil && !errors.Is(err, errDryRun) {
		return nil, err
	}
	return found, nil
}

// differences compares what the batch has derived with what is stored.
func (b *batch) differences(ctx context.Context) ([]store.Difference, error) {
	var all []store.Difference
	for _, in := range b.locked.invoices {
		all = append(all, in.differences()...)
	}
	for _, c := range b.locked.customers {
		all = append(all, compareOwners("customers", c.id, c.storedOwner, c.owner)...)
	}
	for _, s := range b.locked.subscriptions {
		all = append(all, s.differences()...)
	}
	for _, p := range b.locked.purchases {
		all = append(all, compareOwners("purchases", p.id, p.storedOwner, p.owner)...)
		all = append(all, store.Compare("purchases", p.id, p.storedCash, p.cash)...)
	}
	for _, e := range b.locked.users {
		all = append(all, e.differences(b.now)...)
	}
	for _, list := range b.findings() {
		found, err := b.compareFindings(ctx, list)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	found, err := b.compareWorkspaces(ctx)
	return append(all, found...), err
}

func (in *invoice) differences() []store.Difference {
	return store.Compare("invoices", in.id, in.stored, in.derived)
}

func compareOwners(table, id, stored, derived string) []store.Difference {
	type columns struct {
		User string `json:"user_id"`
	}
	return store.Compare(table, id, columns{stored}, columns{derived})
}

func (s *subscription) differences() []store.Difference {
	all := store.Compare("subscriptions", s.id, s.stored, s.State)
	for i := range all {
		all[i].BelowFloor = all[i].Field == "access_until" && s.stored.Until < min(s.Floor, s.Until)
	}
	return append(all, store.Compare("subscriptions", s.id, s.storedRevenue, s.Revenue)...)
}

func (e *entitlement) differences(now schema.Time) []store.Difference {
	all := store.Compare("entitlements", e.id, e.was.Entitlement(e.id, 0), e.is.Entitlement(e.id, 0))
	// An override or a wrong subscription explains any other difference, and is reported itself.
	if !e.recheck || len(e.moved) > 0 {
		return all
	}
	// These are the parts of a user's row that the clock alone never makes wrong.
	type columns struct {
		Current string        `json:"current_subscription_id"`
		Until   schema.Time   `json:"access_until"`
		Floor   schema.Time   `json:"protected_until"`
		Phases  []rules.Phase `json:"phases"`
		Grants  string        `json:"grants"`
	}
	ahead := slices.DeleteFunc(slices.Clone(e.was.Phases), func(p rules.Phase) bool { return p.Until <= now })
	stored := columns{e.was.Subscription, e.was.Until, e.was.Floor, ahead, string(e.stored.Grants)}
	derived := columns{e.is.Subscription, e.is.Until, e.is.Floor, e.is.Phases, string(e.otherGrants)}
	return append(all, store.Compare("users", e.id, stored, derived)...)
}

func (b *batch) compareFindings(ctx context.Context, list findingList) ([]store.Difference, error) {
	stored, err := b.tx.ListFindingsOfSubjects(ctx, list.Subjects, list.Scope)
	if err != nil {
		return nil, fmt.Errorf("read findings: %w", err)
	}
	type key struct{ subject, kind string }
	toClose := make(map[key]bool, len(stored))
	for _, f := range stored {
		toClose[key{f.Subject, f.Kind}] = true
	}
	var all []store.Difference
	add := func(k key, stored, derived string) {
		all = append(all, store.Difference{Table: "findings", ID: k.subject, Field: k.kind, Stored: stored, Derived: derived})
	}
	for i, subject := range list.FindingSubjects {
		k := key{subject, list.Kinds[i]}
		if !toClose[k] {
			add(k, "closed", "open")
		}
		delete(toClose, k)
	}
	for k := range toClose {
		add(k, "open", "closed")
	}
	return all, nil
}

func (b *batch) compareWorkspaces(ctx context.Context) ([]store.Difference, error) {
	type columns struct {
		Limits    map[string]float64 `json:"limits"`
		OwnerRole string             `json:"owner_role"`
	}
	owners, limits := b.workspaces()
	rows, err := b.tx.ListWorkspaces(ctx, owners)
	if err != nil {
		return nil, fmt.Errorf("read workspaces: %w", err)
	}
	stored := make(map[string]columns, len(rows))
	for _, row := range rows {
		workspace := columns{OwnerRole: row.OwnerRole}
		if json.Unmarshal(row.Limits, &workspace.Limits) != nil {
			workspace.Limits = map[string]float64{"unreadable": 0}
		}
		stored[row.OwnerID] = workspace
	}
	var all []store.Difference
	for i, owner := range owners {
		all = append(all, store.Compare("workspaces", owner, stored[owner], columns{limits[i], "admin"})...)
	}
	return all, nil
}
