// Package override runs an operator's protections, links, grants and repairs through the
// billing writer, and reports what they change.
package override

import (
	"cmp"
	"context"
	"fmt"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pawl/pawl/consumers/billing"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
)

// A Report says what overrides changed or, in a dry run, would change.
type Report struct {
	DryRun bool `json:"dry_run"`
	// IDs counts the subscriptions, customers and purchases that were named.
	IDs     int      `json:"ids"`
	Changes []Change `json:"changes"`
	// Unknown holds the ids of which Pawl knows no subscription or purchase: too new, or mistyped.
	Unknown []string `json:"unknown"`
	// Kept is that of Gifts.
	Kept []string `json:"kept"`
	// WithoutStart counts the protections that have no start, and so hold no deadline.
	WithoutStart int `json:"without_start"`
	// FloorsLowered counts the subscriptions that are left with less protection than they had.
	FloorsLowered int `json:"floors_lowered"`
}

// A Change is one field of one row.
type Change struct {
	Table  string `json:"table"`
	ID     string `json:"id"`
	Field  string `json:"field"`
	Before string `json:"before"`
	After  string `json:"after"`
}

func changeOf(d store.Difference) Change { return Change{d.Table, d.ID, d.Field, d.Stored, d.Derived} }

// Apply applies overrides. After an error some may have been applied, and applying all again is harmless.
func Apply(ctx context.Context, pool *pgxpool.Pool, overrides []store.Override, dryRun bool) (report Report, err error) {
	report = Report{DryRun: dryRun, IDs: len(overrides)}
	ids := make([]string, len(overrides))
	for i, a := range overrides {
		ids[i] = cmp.Or(a.Subscription, a.Customer, a.Purchase)
		if a.Protect != nil && a.Protect.Start == 0 {
			report.WithoutStart++
		}
	}
	if report.Unknown, err = db.New(pool).ListIDsWithoutSubscription(ctx, ids); err != nil {
		return report, fmt.Errorf("look up the ids: %w", err)
	}

	differences, err := billing.New(billing.Config{Pool: pool}).ApplyOverrides(ctx, overrides, dryRun)
	for _, d := range differences {
		report.Changes = append(report.Changes, changeOf(d))
		if d.Field == "protected_until" && d.DerivedTime < d.StoredTime {
			report.FloorsLowered++
		}
	}
	return report, err
}
