// Package preview shows whose entitlement an upgrade or a change of policy would alter. It runs the
// real migrations and the real writer on a private copy of the rows, and then throws the copy away.
package preview

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pawl/pawl/consumers/billing"
	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/ops/shadow"
)

// A Report says what `pawl migrate` would do.
type Report struct {
	// Migrations counts those that the database lacks.
	Migrations int `json:"migrations"`
	// Refusal is the error with which the settings would be refused. Users then shows what overruling it does.
	Refusal string `json:"refusal,omitempty"`
	// Users holds those whose entitlement would change, the gravest effect first.
	Users []User `json:"users"`
}

// Run previews the pending migrations together with the settings. It changes nothing, and takes no lock that a running Pawl waits for.
func Run(ctx context.Context, pool *pgxpool.Pool, settings policy.Settings) (report Report, err error) {
	// With one snapshot for the copy and the comparison, events that arrive meanwhile do not show as changes.
	s, err := shadow.Begin(ctx, pool, pgx.RepeatableRead)
	if err != nil {
		return report, err
	}
	defer s.Rollback(ctx) //nolint:errcheck // If it fails, the connection is closed, which rolls back as well.
	used, err := copyRows(ctx, s)
	if err != nil {
		return report, fmt.Errorf("copy the database: %w", err)
	}
	if report.Migrations, err = s.Migrate(ctx); err != nil {
		return report, err
	}

	_, _, err = policy.Store(ctx, s.Tx, settings)
	if _, refused := errors.AsType[policy.Refusal](err); refused {
		report.Refusal = err.Error()
		settings.AllowModeChange = true
		settings.AllowDroppedPlans = true
		settings.AllowOwnerChange = true
		_, _, err = policy.Store(ctx, s.Tx, settings)
	}
	if err != nil || !used {
		return report, err
	}
	if err := billing.New(billing.Config{Pool: s.Tx}).Recompute(ctx); err != nil {
		return report, fmt.Errorf("recompute the copy: %w", err)
	}
	if report.Users, err = compare(ctx, s); err != nil {
		return report, fmt.Errorf("compare the entitlements: %w", err)
	}
	return report, nil
}

// unneeded lists large tables on which no entitlement depends. Leaving one out of the list only costs time.
var unneeded = []string{"changes", "dead_letters", "task_users", "task_requests", "task_suggestions", "usage_requests"}

// copyRows brings the copy to the database's own version, and fills it. It reports false for a database that Pawl has never used.
func copyRows(ctx context.Context, s *shadow.Shadow) (used bool, err error) {
	if err := s.QueryRow(ctx, "SELECT to_regclass('pawl_real.entitlements') IS NOT NULL").Scan(&used); err != nil || !used {
		return false, err
	}
	var version int64
	var recomputing bool
	if err := s.QueryRow(ctx, "SELECT max(version_id), EXISTS (SELECT FROM pawl_real.recomputation) FROM pawl_real.migrations").Scan(&version, &recomputing); err != nil {
		return false, err
	}
	if err := s.MigrateTo(ctx, version); err != nil {
		return false, err
	}
	skipped := slices.Clone(unneeded)
	if s.IsCurrent() && !recomputing {
		skipped = append(skipped, "stripe_events") // Only an upgrade reads the payloads again.
	}
	tables, err := s.Tables(ctx)
	if err != nil {
		return false, err
	}
	if err := s.Refill(ctx, shadow.Copy, tables, func() error {
		for _, t := range tables {
			if slices.ContainsFunc(append(t.Parents, t.Name), func(name string) bool { return slices.Contains(skipped, name) }) {
				skipped = append(skipped, t.Name)
			} else if _, err := s.Exec(ctx, t.Insert(shadow.Real, shadow.Copy)); err != nil {
				return fmt.Errorf("pawl.%s: %w", t.Name, err)
			}
		}
		return nil
	}); err != nil {
		return false, err
	}
	return true, s.AdvanceSequences(ctx, shadow.Real, shadow.Copy)
}

// Both views are read in one statement, and so by the same clock. The first release's has no add_ons.
const listChanged = `
SELECT was, will FROM (
    SELECT jsonb_build_object('add_ons', '[]'::jsonb) || coalesce(to_jsonb(b), to_jsonb(pawl.entitlement('')) || jsonb_build_object('user_id', a.user_id)) AS was,
           to_jsonb(a) AS will
    FROM pawl.entitlements a LEFT JOIN pawl_real.entitlements b ON b.user_id = a.user_id
) pair WHERE was - 'version' <> will - 'version'`

func compare(ctx context.Context, s *shadow.Shadow) (users []User, err error) {
	// The writer has held the planner to index lookups, and this reads every row.
	if _, err := s.Exec(ctx, "RESET enable_seqscan; RESET enable_hashjoin"); err != nil {
		return nil, err
	}
	var was, will []byte
	rows, _ := s.Query(ctx, listChanged) // ForEachRow reports the error.
	_, err = pgx.ForEachRow(rows, []any{&was, &will}, func() error {
		var before, after rules.Entitlement
		if err := errors.Join(json.Unmarshal(was, &before), json.Unmarshal(will, &after)); err != nil {
			return err
		}
		after.Version = before.Version
		user := User{ID: after.UserID, Effect: effectOf(before, after)}
		for _, d := range store.Compare("", "", before, after) {
			user.Changes = append(user.Changes, Change{d.Field, d.Stored, d.Derived})
		}
		users = append(users, user)
		return nil
	})
	slices.SortFunc(users, gravestFirst)
	return users, err
}
