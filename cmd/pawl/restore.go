package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pawl/pawl/internal/ops/restore"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
)

type restoreCommand struct {
	File     string        `arg:"" help:"The SQL that pg_dump or pg_restore wrote. - is the standard input."`
	Apply    bool          `env:"-" help:"Replace Pawl's rows. Without it, the backup is only checked."`
	JSON     bool          `name:"json" env:"-" help:"Print the result as JSON."`
	Database databaseFlags `embed:""`
}

func (c *restoreCommand) Run(ctx context.Context) error {
	pool, err := c.Database.connect(ctx)
	if err != nil {
		return err
	}
	file := os.Stdin
	if c.File != "-" {
		file, err = os.Open(c.File)
		if err != nil {
			return err
		}
		defer file.Close()
	}
	report, err := c.restore(ctx, pool, file)
	if err != nil {
		return fmt.Errorf("nothing was restored: %s", plain(err.Error()))
	}
	if c.JSON {
		return printJSON(report)
	}

	fmt.Printf("The backup is in %s mode, at version %d. Users: %d.\n", stripeapi.ModeName(report.Livemode), report.Version, report.Users)
	if at := report.NewestEventAt; at != nil {
		fmt.Printf("Its newest Stripe event was received at %s.\n", at.Format(time.RFC3339))
	}
	for _, table := range slices.Sorted(maps.Keys(report.Kept)) {
		fmt.Printf("Newer rows kept in pawl.%s, since the application may refer to them: %d.\n", table, report.Kept[table])
	}
	if report.Applied {
		fmt.Println("Restored. Start Pawl, which applies what the streams hold since the backup. `pawl status` says what to redo by hand.")
	} else {
		fmt.Println("It can be restored, and nothing was written. To restore it, stop every Pawl and add --apply.")
	}
	return nil
}

func (c *restoreCommand) restore(ctx context.Context, pool *pgxpool.Pool, file *os.File) (restore.Report, error) {
	info, err := file.Stat()
	if err != nil {
		return restore.Report{}, err
	}
	if info.Mode().IsRegular() {
		return restore.Restore(ctx, pool, file, c.Apply)
	}
	return restore.FromPipe(ctx, pool, file, c.Apply)
}
