package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/pawl/pawl/internal/service"
)

type migrateCommand struct {
	DryRun   bool          `env:"-" help:"Show whose entitlement the migrations and the policy would change, and write nothing."`
	JSON     bool          `name:"json" env:"-" help:"Print the dry run as JSON."`
	Database databaseFlags `embed:""`
	Policy   policyFlags   `embed:"" group:"Policy (stored in the database; one that is not given stays as it is)"`
}

func (c *migrateCommand) Run(ctx context.Context) error {
	if c.JSON && !c.DryRun {
		return errors.New("--json needs --dry-run")
	}
	settings, err := c.Policy.settings()
	if err != nil {
		return err
	}
	pool, err := c.Database.connect(ctx)
	if err != nil {
		return err
	}
	if c.DryRun {
		return showPreview(ctx, pool, settings, c.JSON)
	}
	applied, err := service.Migrate(ctx, pool, service.Config{Policy: settings, StripeAccount: string(c.Policy.StripeAccount)})
	if err != nil {
		return err
	}
	c.Database.used = true
	fmt.Printf("The database is up to date. Migrations applied: %d.\n", applied)
	return nil
}
