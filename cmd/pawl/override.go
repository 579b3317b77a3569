package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/ops/audit"
	"github.com/pawl/pawl/internal/ops/override"
	"github.com/pawl/pawl/internal/ops/overridecsv"
)

// overrideFlags are what protect, link and grant share.
type overrideFlags struct {
	CSV      string        `name:"csv" env:"-" placeholder:"FILE" help:"Take many ids from a file. - is the standard input."`
	DryRun   bool          `env:"-" help:"Show what would change, and write nothing."`
	JSON     bool          `name:"json" env:"-" help:"Print the result as JSON."`
	Audit    noteFlag      `embed:""`
	Database databaseFlags `embed:""`
}

// overrides returns what is asked for the one id, or what read finds in the file.
func (f overrideFlags) overrides(id string, one store.Override, read func(io.Reader) (overridecsv.File, error)) (_ []store.Override, err error) {
	if (id == "") == (f.CSV == "") {
		return nil, errors.New("give either an id or --csv FILE")
	}
	if id != "" {
		if one, err = overridecsv.About(id, one); err != nil {
			return nil, fmt.Errorf("%q %w", id, err)
		}
		return []store.Override{one}, nil
	}
	return f.readCSV(read)
}

func (f overrideFlags) readCSV(read func(io.Reader) (overridecsv.File, error)) (_ []store.Override, err error) {
	input := os.Stdin
	if f.CSV != "-" {
		if input, err = os.Open(f.CSV); err != nil {
			return nil, err
		}
		defer input.Close()
	}
	file, err := read(input)
	if err != nil {
		return nil, fmt.Errorf("nothing was written, because of %s:\n%w", f.CSV, err)
	}
	if len(file.Ignored) > 0 {
		fmt.Fprintf(os.Stderr, "Columns that are not read: %s.\n", plain(strings.Join(file.Ignored, ", ")))
	}
	return file.Overrides, nil
}

// asGifts leaves out what would only take something away, unless that is meant.
func asGifts(ctx context.Context, pool *pgxpool.Pool, overrides []store.Override, replace bool) (override.Gifts, error) {
	if replace {
		return override.Gifts{Overrides: overrides}, nil
	}
	gifts, err := override.AsGifts(ctx, db.New(pool), overrides)
	if _, clash := errors.AsType[override.ClashError](err); clash {
		return gifts, fmt.Errorf("nothing was written, because %s; give it another --key to keep both, or add --replace", plain(err.Error()))
	}
	return gifts, err
}

func printKept(kept []string) {
	if len(kept) > 0 {
		fmt.Printf("Left as they are, because they already have more: %s. To give them less, add --replace.\n", plain(strings.Join(kept, ", ")))
	}
}

func (f *overrideFlags) apply(ctx context.Context, overrides []store.Override, replace bool) error {
	pool, err := f.Database.open(ctx)
	if err != nil {
		return err
	}
	gifts, err := asGifts(ctx, pool, overrides, replace)
	if err != nil {
		return err
	}
	var report override.Report
	err = f.Audit.recordIf(ctx, !f.DryRun, pool, audit.Overrides(gifts.Overrides...), func() (err error) {
		report, err = override.Apply(ctx, pool, gifts.Overrides, f.DryRun)
		return err
	})
	report.Kept = gifts.Kept
	switch {
	case err != nil:
		return f.failure(err)
	case f.JSON:
		return printJSON(report)
	}
	return printOverrides(report)
}

func (f overrideFlags) failure(err error) error {
	if f.DryRun {
		return err
	}
	return fmt.Errorf("%w; a part may have been written, and it is safe to run this again", err)
}

func printOverrides(report override.Report) error {
	if err := printChanges(report.Changes); err != nil {
		return err
	}
	if len(report.Unknown) > 0 {
		fmt.Printf("No subscription is known yet for: %s. Check for a typing mistake.\n", strings.Join(report.Unknown, ", "))
	}
	if report.WithoutStart > 0 {
		fmt.Printf("Protections with no start, which hold no deadline yet: %d.\n", report.WithoutStart)
	}
	if report.FloorsLowered > 0 {
		fmt.Printf("Floors lowered or lifted: %d.\n", report.FloorsLowered)
	}
	printKept(report.Kept)
	printTotal("Ids", report.IDs, len(report.Changes), report.DryRun)
	return nil
}

func printChanges(changes []override.Change) error {
	if len(changes) == 0 {
		return nil
	}
	rows := [][]string{{"TABLE", "ID", "FIELD", "BEFORE", "AFTER"}}
	for _, c := range changes {
		rows = append(rows, []string{c.Table, c.ID, c.Field, c.Before, c.After})
	}
	defer fmt.Println()
	return printTable(rows...)
}

func printTotal(what string, named, changed int, dryRun bool) {
	if dryRun {
		fmt.Printf("%s: %d. Values that would change: %d. This was a dry run; nothing was written.\n", what, named, changed)
	} else {
		fmt.Printf("%s: %d. Values changed: %d.\n", what, named, changed)
	}
}
