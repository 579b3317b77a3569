package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/pawl/pawl/internal/ops/audit"
	"github.com/pawl/pawl/internal/stripe/stripesync"
	"github.com/pawl/pawl/schema"
)

type fetchCommand struct {
	ID    string    `arg:"" help:"The id of a user, a customer or a subscription."`
	Apply bool      `env:"-" help:"Take Stripe's word. Without this the differences are only shown."`
	Audit noteFlag  `embed:""`
	Sync  syncFlags `embed:""`
}

func (c *fetchCommand) Run(ctx context.Context) error {
	if err := schema.CheckID(c.ID); err != nil {
		return fmt.Errorf("the id %w", err)
	}
	syncer, pool, err := openWithStripe(ctx, &c.Sync, stripesync.New)
	if err != nil {
		return err
	}
	plan, err := syncer.PlanRefresh(ctx, c.ID)
	if err == nil && c.Apply {
		err = c.Audit.record(ctx, pool, audit.Fetch(c.ID), func() error { return syncer.Refresh(ctx, plan) })
	}
	switch {
	case err != nil:
		return err
	case c.Sync.JSON:
		return printJSON(plan)
	}
	rows := [][]string{{"SUBSCRIPTION", "FIELD", "HERE", "IN STRIPE"}}
	for _, d := range plan.Differences {
		rows = append(rows, []string{d.ID, d.Field, cmp.Or(d.Stored, "-"), cmp.Or(d.Derived, "-")})
	}
	if len(rows) > 1 {
		err = printTable(rows...)
	}
	printTotal("Subscriptions in Stripe", len(plan.Subscriptions), len(plan.Differences), !c.Apply)
	return err
}
