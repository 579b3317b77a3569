package billing

import (
	"context"

	"github.com/go-json-experiment/json"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
)

// MakeWorkspace gives a workspace to a user whom no event has named yet.
// The user is known from then on, so a change of plans reaches the workspace's limits.
func (w *Writer) MakeWorkspace(ctx context.Context, user string) error {
	return w.transact(ctx, store.SourceRepair, func(b *batch) error {
		u := b.touchUser(user, nil)
		u.recheck = true
		u.edits = append(u.edits, func(known *rules.User) { known.OwnsTeam = true })
		return nil
	})
}

// workspaces returns the users whose workspace is to be written, and the limits of each.
func (b *batch) workspaces() (owners []string, limits []map[string]float64) {
	for _, e := range b.locked.users {
		if e.concernsWorkspace() {
			owners = append(owners, e.id)
			limits = append(limits, e.is.Phases[0].Limits)
		}
	}
	return owners, limits
}

func (e *entitlement) concernsWorkspace() bool {
	if e.recheck {
		// A user who has never had anything needs no workspace, unless they own a team.
		return e.version > 0 || e.facts.OwnsTeam
	}
	// A renewal moves only dates, and a workspace has none.
	onlyDates := e.stored.Version > 0 && e.is.Phases[0].Same(e.was.Phases[0])
	return e.visible() && !onlyDates
}

// saveWorkspaces gives each user a workspace with the limits in effect, and makes them its admin.
func (b *batch) saveWorkspaces(ctx context.Context) (err error) {
	owners, limits := b.workspaces()
	if len(owners) == 0 {
		return nil
	}
	encoded := make([][]byte, len(limits))
	for i := range limits {
		if encoded[i], err = json.Marshal(limits[i]); err != nil {
			return err
		}
	}
	if err := b.tx.Shared.UpsertWorkspaces(ctx, owners, encoded); err != nil {
		return err
	}
	return b.tx.Shared.UpsertWorkspaceAdmins(ctx, owners)
}

// askSeatChecks has the quantity compared with the team's size after any change to a subscription whose seats follow its members.
func (b *batch) askSeatChecks(ctx context.Context) error {
	var owners []string
	for _, e := range b.locked.users {
		plan, _ := b.policy.Catalog.Plan(e.is.Plan)
		if plan.SeatsFollowMembers && (e.visible() || e.recheck) {
			owners = append(owners, e.id)
		}
	}
	if len(owners) == 0 {
		return nil
	}
	return b.tx.Later.AskSeatChecks(ctx, owners)
}
