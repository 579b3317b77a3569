package billing

import (
	"context"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
)

// MakeWorkspace gives a workspace to a user whom no event has named yet.
// The user is known from then on, so a change of plans reaches the workspace's limits.
func (w *Writer) MakeWorkspace(ctx context.Context, user string) error {
	return w.transact(ctx, store.SourceRepair, false, func(b *batch) error {
		b.thorough = true
		u := b.touchUser(user, nil)
		u.edits = append(u.edits, func(known *rules.User) { known.OwnsTeam = true })
		return nil
	})
}
