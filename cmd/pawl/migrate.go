package main

import (
	"context"
	"fmt"

	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/platform/db"
	"github.com/pawl/pawl/internal/stripe/stripeaccount"
	"github.com/pawl/pawl/migrations"
)

type migrateCommand struct {
	Database databaseFlags `embed:""`
	Policy   policyFlags   `embed:"" group:"Policy (stored in the database; one that is not given stays as it is)"`
}

func (c *migrateCommand) Run(ctx context.Context) error {
	settings, err := c.Policy.settings()
	if err != nil {
		return err
	}
	pool, err := c.Database.connect(ctx)
	if err != nil {
		return err
	}
	defer pool.Close()
	applied, err := migrations.Up(ctx, pool)
	if err != nil {
		return fmt.Errorf("--database-url: %w", err)
	}
	_, stored, err := policy.Store(ctx, pool, settings)
	if err != nil {
		return fmt.Errorf("store the policy: %w", err)
	}
	if err := stripeaccount.Choose(ctx, db.New(pool), stored.Livemode, string(c.Policy.StripeAccount)); err != nil {
		return err
	}
	fmt.Printf("The database is up to date. Migrations applied: %d.\n", applied)
	return nil
}
