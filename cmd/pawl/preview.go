package main

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/ops/preview"
)

// showPreview ends with status 1 if the settings would be refused, so that a deployment can stop before it starts.
func showPreview(ctx context.Context, pool *pgxpool.Pool, settings policy.Settings, asJSON bool) error {
	report, err := preview.Run(ctx, pool, settings)
	switch {
	case err != nil:
		return err
	case asJSON:
		err = printJSON(report)
	default:
		err = printPreview(report)
	}
	if err == nil && report.Refusal != "" {
		return errReported
	}
	return err
}

func printPreview(report preview.Report) error {
	counts := map[preview.Effect]int{}
	rows := [][]string{{"USER", "EFFECT", "FIELD", "BEFORE", "AFTER"}}
	for _, u := range report.Users {
		counts[u.Effect]++
		for _, c := range u.Changes {
			rows = append(rows, []string{u.ID, string(u.Effect), c.Field, c.Before, c.After})
		}
	}
	if len(report.Users) > 0 {
		if err := printTable(rows...); err != nil {
			return err
		}
		fmt.Println()
	}
	fmt.Printf("Migrations to apply: %d. Users whose entitlement would change: %d.\n", report.Migrations, len(report.Users))
	for _, effect := range preview.Effects {
		if counts[effect] > 0 {
			fmt.Printf("  %s: %d\n", effect, counts[effect])
		}
	}
	if report.Refusal != "" {
		fmt.Printf("These settings would be refused: %s.\n", report.Refusal)
	}
	fmt.Println("This was a dry run; nothing was written.")
	return nil
}
