package override

import (
	"cmp"
	"context"
	"errors"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pawl/pawl/consumers/billing"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
)

// A RepairReport lists the stored values that differ from what the facts give.
type RepairReport struct {
	Applied bool `json:"applied"`
	// BelowFloor counts the protected deadlines that were stored below their floor. They come first in Differences.
	BelowFloor  int                `json:"below_floor"`
	Differences []store.Difference `json:"differences"`
	// Obstacles are the rows that could not be checked. After --apply, a running Pawl mends them once it can.
	Obstacles store.Obstacles `json:"obstacles"`
}

// Repair checks every derived row and, with apply, mends those that are wrong.
// With an error, it returns what it found until then.
func Repair(ctx context.Context, pool *pgxpool.Pool, apply bool) (RepairReport, error) {
	type field struct{ table, id, name string }
	seen := map[field]bool{}
	var floors, others []store.Difference
	// Repair works through the subscriptions in pages, and a dry run does not correct a wrong one. On that
	// subscription's page, its user is derived from the corrected value. On later pages the user is derived from
	// the wrong row, which gives false differences. misled holds such users, so that those are left out.
	misled := map[string]bool{}
	var lookupErr error
	err := billing.New(billing.Config{Pool: pool}).Repair(ctx, apply, func(page []store.Difference) {
		for _, d := range page {
			aboutUser := d.Table != "subscriptions" && d.Table != "customers"
			key := field{d.Table, d.ID, d.Field}
			switch {
			case seen[key], aboutUser && misled[d.ID]:
			case d.BelowFloor:
				floors = append(floors, d)
			default:
				others = append(others, d)
			}
			seen[key] = true
		}
		if !apply && lookupErr == nil {
			lookupErr = markOwners(ctx, db.New(pool), page, misled)
		}
	})
	report := RepairReport{Applied: apply, BelowFloor: len(floors), Differences: append(floors, others...)}
	if errors.As(err, &report.Obstacles) {
		err = nil
	}
	return report, cmp.Or(err, lookupErr)
}

// markOwners marks the users, stored and derived, of the subscriptions that differ.
func markOwners(ctx context.Context, queries *db.Queries, page []store.Difference, marked map[string]bool) error {
	var ids []string
	for _, d := range page {
		if d.Table != "subscriptions" {
			continue
		}
		if ids = append(ids, d.ID); d.Field == "user_id" {
			marked[d.Derived] = true
		}
	}
	if len(ids) == 0 {
		return nil
	}
	owners, err := queries.ListSubscriptionOwners(ctx, ids)
	for _, owner := range owners {
		marked[owner] = true
	}
	return err
}
