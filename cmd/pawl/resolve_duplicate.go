package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pawl/pawl/internal/ops/audit"
	"github.com/pawl/pawl/internal/ops/explain"
	"github.com/pawl/pawl/internal/stripe/duplicates"
	"github.com/pawl/pawl/schema"
)

type resolveDuplicateCommand struct {
	User    string    `arg:"" help:"The user who pays more than once."`
	Keep    string    `required:"" env:"-" placeholder:"SUB" help:"The subscription to keep."`
	Refund  bool      `env:"-" help:"Refund what was paid twice through each subscription that is canceled."`
	Invoice list      `env:"-" placeholder:"INVOICE,..." help:"With --refund: refund these invoices instead."`
	Apply   bool      `env:"-" help:"Carry out the plan. Without this it is only shown."`
	Audit   noteFlag  `embed:""`
	Sync    syncFlags `embed:""`
}

func (c *resolveDuplicateCommand) Run(ctx context.Context) error {
	if err := schema.CheckID(c.User); err != nil {
		return fmt.Errorf("the user %w", err)
	}
	if err := schema.CheckID(c.Keep); err != nil {
		return fmt.Errorf("--keep %w", err)
	}
	if len(c.Invoice) > 0 && !c.Refund {
		return errors.New("--invoice names what to refund, so it needs --refund")
	}
	resolver, pool, err := openWithStripe(ctx, &c.Sync, duplicates.New)
	if err != nil {
		return err
	}
	plan, err := resolver.Plan(ctx, duplicates.Options{User: c.User, Keep: c.Keep, Refund: c.Refund, Invoices: c.Invoice})
	if err != nil {
		return err
	}
	if c.Apply {
		if err = c.Audit.record(ctx, pool, audit.Resolution(plan), func() error { return resolver.Resolve(ctx, plan) }); err != nil {
			err = fmt.Errorf("%w; it is safe to run this again", err)
		}
	}
	if c.Sync.JSON {
		return cmp.Or(err, printJSON(plan))
	}
	printed := printResolution(plan)
	for _, warning := range plan.Warnings {
		fmt.Println("Warning:", warning)
	}
	switch {
	case len(plan.Cancels)+len(plan.Refunds) == 0:
		fmt.Println("The user has no duplicate subscription to cancel.")
	case !c.Apply:
		fmt.Println("Nothing was changed. Add --apply to carry this out.")
	}
	return cmp.Or(err, printed)
}

func printResolution(r *duplicates.Resolution) error {
	state := map[bool]string{false: "to do", true: "done"}
	rows := [][]string{{"STEP", "SUBSCRIPTION", "STATE", "DETAIL"}, {"keep", r.Keep, state[r.Applied], "as the current subscription of " + r.User}}
	for _, move := range r.Protections {
		detail := "its protection moves to " + r.Keep
		if move.Until != nil {
			detail += ", which is then protected until " + move.Until.Format(time.RFC3339)
		}
		rows = append(rows, []string{"protect", move.From, state[move.Done], detail})
	}
	for _, refund := range r.Refunds {
		row := []string{"refund", refund.Subscription, "skipped", refund.Invoice + ": " + refund.Skipped}
		if refund.Skipped == "" {
			row[2], row[3] = state[refund.Done], fmt.Sprintf("%s: %s, on %s", refund.Invoice, explain.Money(refund.Amount, refund.Currency), refund.Charge)
		}
		rows = append(rows, row)
	}
	for _, c := range r.Cancels {
		rows = append(rows, []string{"cancel", c.Subscription, state[c.Done], c.Status + " on " + c.Plan})
	}
	for _, id := range r.Untouched {
		rows = append(rows, []string{"leave", id, "skipped", "it is no duplicate"})
	}
	return printTable(rows...)
}
