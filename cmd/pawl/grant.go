package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/ops/audit"
	"github.com/pawl/pawl/internal/ops/override"
	"github.com/pawl/pawl/internal/ops/overridecsv"
	"github.com/pawl/pawl/schema"
)

type grantCommand struct {
	User string `arg:"" optional:"" help:"A user's id. A file has the column user_id, and may have one for --note and each of the next four flags, which fill its empty cells."`

	Plan      string                `placeholder:"NAME" env:"-" help:"A plan or an add-on."`
	Until     string                `placeholder:"DATE" env:"-" help:"When it ends: a date or a time in UTC, or never."`
	Key       string                `placeholder:"KEY" env:"-" help:"Names the grant. A user has one of each name. By default the plan's name."`
	Quantity  string                `placeholder:"N" env:"-" help:"Multiplies the plan's per_unit limits. By default 1."`
	Limits    string                `placeholder:"NAME=N,…" env:"-" help:"In place of --plan: limits that replace the plan's, as in tokens=5000,seats=unlimited."`
	Features  string                `placeholder:"NAME=BOOL,…" env:"-" help:"In place of --plan: features to give or take away, as in sso=true."`
	WhilePlan string                `placeholder:"NAME" env:"-" help:"The plan that must be in effect for --limits and --features to apply."`
	DateOrder overridecsv.DateOrder `default:"" enum:",dmy,mdy" placeholder:"ORDER" env:"-" help:"dmy or mdy, for dates such as 01/02/2026."`
	Replace   bool                  `env:"-" help:"Replace a grant even if it gives more. Naming a user and --key does so too."`
	Lift      bool                  `env:"-" help:"Remove the grant that --key, or else --plan, names."`
	Flags     overrideFlags         `embed:""`
}

func (c *grantCommand) Run(ctx context.Context) error {
	switch {
	case (c.User == "") == (c.Flags.CSV == ""):
		return errors.New("give either a user's id or --csv FILE")
	case c.Lift && c.Until+c.Quantity != "":
		return errors.New("--lift takes neither --until nor --quantity")
	}
	pool, err := c.Flags.Database.open(ctx)
	if err != nil {
		return err
	}
	stored, err := policy.Load(ctx, pool)
	if err != nil {
		return err
	}
	overrides, err := c.overrides(stored.Catalog)
	if err != nil {
		return err
	}
	namesOneGrant := c.User != "" && c.Key != ""
	gifts, err := asGifts(ctx, pool, overrides, c.Replace || namesOneGrant)
	if err != nil {
		return err
	}
	var report override.GrantReport
	err = c.Flags.Audit.recordIf(ctx, !c.Flags.DryRun, pool, audit.Overrides(gifts.Overrides...), func() (err error) {
		report, err = override.ApplyGrants(ctx, pool, gifts.Overrides, c.Flags.DryRun)
		return err
	})
	report.Kept = gifts.Kept
	switch {
	case err != nil:
		return c.Flags.failure(err)
	case c.Flags.JSON:
		return printJSON(report)
	}
	return printGrants(report)
}

func (c *grantCommand) overrides(catalog rules.Catalog) ([]store.Override, error) {
	given := overridecsv.GrantText{Plan: c.Plan, Until: c.Until, Key: c.Key, Quantity: c.Quantity, Note: c.Flags.Audit.Note, Order: c.DateOrder, Lift: c.Lift}
	given.Own = overridecsv.OwnText{Limits: c.Limits, Features: c.Features, WhilePlan: c.WhilePlan}
	if c.User == "" {
		return c.Flags.readCSV(func(file io.Reader) (overridecsv.File, error) { return overridecsv.Grants(file, given, catalog) })
	}
	if err := schema.CheckID(c.User); err != nil {
		return nil, fmt.Errorf("the user's id %w", err)
	}
	one, err := given.For(c.User, catalog)
	if err != nil {
		return nil, errors.New("--" + strings.Replace(err.Error(), "while_plan", "while-plan", 1))
	}
	return []store.Override{one}, nil
}

func printGrants(report override.GrantReport) error {
	if err := printChanges(report.Changes); err != nil {
		return err
	}
	if len(report.NewUsers) > 0 {
		fmt.Printf("Users who are new to Pawl: %s. Check for a typing mistake.\n", plain(strings.Join(report.NewUsers, ", ")))
	}
	if len(report.Missing) > 0 {
		fmt.Printf("No such grant to lift: %s.\n", plain(strings.Join(report.Missing, ", ")))
	}
	if report.Ended > 0 {
		fmt.Printf("Grants that have already ended, and give nothing: %d.\n", report.Ended)
	}
	printKept(report.Kept)
	printTotal("Grants", report.Grants, len(report.Changes), report.DryRun)
	return nil
}
