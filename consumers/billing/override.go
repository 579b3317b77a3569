package billing

import (
	"context"
	"slices"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
)

// ApplyOverrides applies an operator's protections, links and grants, and returns
// what they change or, in a dry run, would change. They are committed a page at a
// time; applying them again after an error is harmless. If a grant is bad, the error
// is a *rules.GrantError, and nothing is written.
func (w *Writer) ApplyOverrides(ctx context.Context, overrides []store.Override, dryRun bool) ([]store.Difference, error) {
	source := store.SourceProtection
	switch {
	case slices.ContainsFunc(overrides, func(o store.Override) bool { return o.GrantKey != "" }):
		source = store.SourceGrant
	case slices.ContainsFunc(overrides, func(o store.Override) bool { return o.Protect == nil && !o.Unprotect }):
		source = store.SourceLink
	}
	unchecked := overrides
	var all []store.Difference
	for page := range slices.Chunk(overrides, pageSize) {
		differences, err := w.transactAndCompare(ctx, source, dryRun, func(b *batch) error {
			// The first page checks them all, so that a bad one leaves nothing half done.
			if err := checkGrants(unchecked, b.policy.Catalog); err != nil {
				return err
			}
			unchecked = nil
			for _, o := range page {
				b.override(o)
			}
			return nil
		})
		if err != nil {
			return all, err
		}
		all = append(all, differences...)
	}
	return all, nil
}

func checkGrants(overrides []store.Override, catalog rules.Catalog) error {
	for _, o := range overrides {
		if o.Grant == nil {
			continue
		}
		if err := o.Grant.Check(catalog); err != nil {
			return err
		}
	}
	return nil
}

func (b *batch) override(o store.Override) {
	link := func(user *string) {
		if o.Link != "" || o.Unlink {
			*user = o.Link
		}
	}
	b.customers.edit(o.Customer, nil, func(known *rules.Customer) { link(&known.LinkedUser) })
	b.purchases.edit(o.Purchase, nil, func(known *rules.Purchase) { link(&known.LinkedUser) })
	b.subscriptions.edit(o.Subscription, nil, func(known *rules.Subscription) {
		link(&known.LinkedUser)
		setsProtection := o.Protect != nil || o.Unprotect
		if setsProtection && !o.Lowers(known.Protection) {
			known.Protection = o.Protect
		}
	})
	if o.MakeCurrent {
		b.preferred[o.Subscription] = true
	}
	if o.GrantKey != "" {
		u := b.touchUser(o.User, nil)
		u.edits = append(u.edits, func(known *rules.User) {
			if !o.Lessens(known, b.policy.Catalog) {
				known.SetGrant(b.policy.Catalog, o.GrantKey, o.Grant)
			}
		})
	}
}
