package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/pawl/pawl/internal/ops/audit"
	"github.com/pawl/pawl/internal/ops/override"
)

type repairCommand struct {
	Apply    bool          `env:"-" help:"Mend them. Without it nothing is written, and a difference gives the exit status 1."`
	JSON     bool          `name:"json" env:"-" help:"Print the result as JSON."`
	Audit    noteFlag      `embed:""`
	Database databaseFlags `embed:""`
}

func (c *repairCommand) Run(ctx context.Context) error {
	pool, err := c.Database.open(ctx)
	if err != nil {
		return err
	}
	var report override.RepairReport
	err = c.Audit.recordIf(ctx, c.Apply, pool, []audit.Action{{Kind: "repair", Summary: "Mend the rows that differ from their facts"}}, func() (err error) {
		report, err = override.Repair(ctx, pool, c.Apply)
		return err
	})
	if err != nil {
		return fmt.Errorf("%w; stopped after %d differences, and it is safe to run this again", err, len(report.Differences))
	}

	show := printRepair
	if c.JSON {
		show = printJSON
	}
	if err := show(report); err != nil || len(report.Obstacles) > 0 || !c.Apply && len(report.Differences) > 0 {
		return cmp.Or(err, errReported)
	}
	return nil
}

func printRepair(report override.RepairReport) error {
	var obstacles []string
	for _, o := range report.Obstacles {
		obstacles = append(obstacles, fmt.Sprintf("%s %s: %s", o.Kind, o.ID, o.Cause))
	}
	heading, every := "Could not be checked", "Every row"
	if report.Applied {
		heading = "Left for a running Pawl to mend, once the obstacle is gone"
	}
	if len(obstacles) > 0 {
		every = "Every row that could be checked"
	}
	defer printList(heading, obstacles)
	if len(report.Differences) == 0 {
		fmt.Println(every, "is what its facts give.")
		return nil
	}
	rows := [][]string{{"TABLE", "ID", "FIELD", "STORED", "SHOULD BE"}}
	for _, d := range report.Differences {
		row := []string{d.Table, d.ID, d.Field, d.Stored, d.Derived}
		if d.BelowFloor {
			row[3] += " (below its floor)"
		}
		rows = append(rows, row)
	}
	if err := printTable(rows...); err != nil {
		return err
	}
	outcome := "Nothing was written; --apply mends them."
	if report.Applied {
		outcome = "All are mended."
	}
	fmt.Printf("\nDifferences: %d. Protected deadlines below their floor: %d. %s\n", len(report.Differences), report.BelowFloor, outcome)
	return nil
}
