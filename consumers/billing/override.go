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
		var differences []store.Difference
		err := w.transact(ctx, source, dryRun, func(b *batch) error {
			for ; len(unchecked) > 0; unchecked = unchecked[1:] {
				if g := unchecked[0].Grant; g != nil {
					if err := g.Check(b.policy.Catalog); err != nil {
						return err
					}
				}
			}
			b.differences, b.preferred = &differences, map[string]bool{}
			for _, a := range page {
				b.override(a)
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

// Amend is the earlier name of ApplyOverrides.
//
// Deprecated: Use ApplyOverrides.
func (w *Writer) Amend(ctx context.Context, overrides []store.Override, dryRun bool) ([]store.Difference, error) {
	return w.ApplyOverrides(ctx, overrides, dryRun)
}

func (b *batch) override(a store.Override) {
	link := func(user *string) {
		if a.Link != "" || a.Unlink {
			*user = a.Link
		}
	}
	b.customers.edit(a.Customer, nil, func(known *rules.Customer) { link(&known.LinkedUser) })
	b.purchases.edit(a.Purchase, nil, func(known *rules.Purchase) { link(&known.LinkedUser) })
	b.subscriptions.edit(a.Subscription, nil, func(known *rules.Subscription) {
		link(&known.LinkedUser)
		if a.Protect != nil || a.Unprotect {
			known.Protection = a.Protect
		}
	})
	if a.MakeCurrent {
		b.preferred[a.Subscription] = true
	}
	if a.GrantKey != "" {
		u := b.touchUser(a.User, nil)
		u.edits = append(u.edits, func(known *rules.User) { known.SetGrant(b.policy.Catalog, a.GrantKey, a.Grant) })
	}
}
