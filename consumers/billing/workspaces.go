package billing

import (
	"context"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/pawl/pawl/internal/billing/rules"
)

// provision gives each user a workspace with the limits in effect, and makes them its admin.
func (b *batch) provision(ctx context.Context, entitlements []rules.Entitlement) (err error) {
	if len(entitlements) == 0 {
		return nil
	}
	owners, limits := make([]string, len(entitlements)), make([][]byte, len(entitlements))
	for i, e := range entitlements {
		owners[i] = e.UserID
		if limits[i], err = json.Marshal(e.Limits); err != nil {
			return err
		}
	}
	if b.differences != nil {
		if err := b.noteWorkspaces(ctx, owners, entitlements); err != nil {
			return err
		}
	}
	if err := b.tx.Shared.UpsertWorkspaces(ctx, owners, limits); err != nil {
		return err
	}
	return b.tx.Shared.UpsertWorkspaceAdmins(ctx, owners)
}

type workspaceColumns struct {
	Limits    map[string]float64 `json:"limits"`
	OwnerRole string             `json:"owner_role"`
}

func (b *batch) noteWorkspaces(ctx context.Context, owners []string, entitlements []rules.Entitlement) error {
	rows, err := b.tx.ListWorkspaces(ctx, owners)
	if err != nil {
		return fmt.Errorf("read workspaces: %w", err)
	}
	stored := make(map[string]workspaceColumns, len(rows))
	for _, row := range rows {
		columns := workspaceColumns{OwnerRole: row.OwnerRole}
		if json.Unmarshal(row.Limits, &columns.Limits) != nil {
			columns.Limits = map[string]float64{"unreadable": 0}
		}
		stored[row.OwnerID] = columns
	}
	for _, e := range entitlements {
		note(b, "workspaces", e.UserID, stored[e.UserID], workspaceColumns{e.Limits, "admin"})
	}
	return nil
}
