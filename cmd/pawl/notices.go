package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pawl/pawl/internal/billing/notices"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/ops/audit"
	"github.com/pawl/pawl/schema"
)

type noticesCommand struct {
	JSON     bool          `name:"json" env:"-" help:"Print JSON."`
	Database databaseFlags `embed:""`

	List    listNoticesCommand    `cmd:"" default:"withargs" help:"List them, the newest first."`
	Resend  resendNoticesCommand  `cmd:"" help:"Have the running Pawl send them now, whether they wait, were given up or were delivered."`
	Discard discardNoticesCommand `cmd:"" help:"Delete them, so that they are never sent."`
}

type listNoticesCommand struct {
	State string `default:"undelivered" enum:"undelivered,waiting,given_up,delivered,all" env:"-" help:"One of ${enum}."`
	User  string `env:"-" placeholder:"ID" help:"Only this user's."`
	After int64  `env:"-" placeholder:"NUMBER" help:"Go on from where an earlier list ended."`
	Limit int    `default:"100" env:"-" help:"How many, at most 10000."`
}

func (c *listNoticesCommand) Run(ctx context.Context, parent *noticesCommand) error {
	if c.Limit < 1 || c.Limit > 10000 {
		return errors.New("--limit must be from 1 to 10000")
	}
	if err := schema.CheckID(c.User); err != nil && c.User != "" {
		return fmt.Errorf("--user %w", err)
	}
	filter := notices.Filter{User: c.User, After: c.After}
	switch c.State {
	case "all":
	case "undelivered":
		filter.States = []notices.State{notices.Waiting, notices.GivenUp}
	default:
		filter.States = []notices.State{notices.State(c.State)}
	}
	pool, err := parent.Database.open(ctx)
	if err != nil {
		return err
	}
	page, err := notices.List(ctx, db.New(pool), filter, c.Limit)
	switch {
	case err != nil:
		return err
	case parent.JSON:
		return printJSON(page)
	case len(page.Notices) == 0:
		fmt.Printf("There are no notices with --state %s.\n", c.State)
		return nil
	}
	rows := [][]string{{"NOTICE", "TYPE", "USER", "URL", "STATE", "STORED", "ATTEMPTS", "NEXT ATTEMPT", "LAST ERROR"}}
	for _, n := range page.Notices {
		rows = append(rows, []string{
			n.ID, string(n.Type), *cmp.Or(n.UserID, new("")), n.URL, string(n.State), schema.TimeOf(&n.StoredAt).String(),
			fmt.Sprint(n.Attempts), schema.TimeOf(n.NextAttemptAt).String(), *cmp.Or(n.LastError, new("")),
		})
	}
	err = printTable(rows...)
	if page.Next != nil {
		fmt.Printf("There are more; go on with --after %d.\n", *page.Next)
	}
	return err
}

type noticeSelection struct {
	IDs   []string `arg:"" optional:"" name:"id" sep:"none" help:"Their webhook ids."`
	All   bool     `env:"-" help:"All that were given up and, for resend, all that wait."`
	Audit noteFlag `embed:""`
}

func (c noticeSelection) check() error {
	if c.All == (len(c.IDs) > 0) {
		return errors.New("name some notices, or give --all")
	}
	return nil
}

// record runs work on the chosen notices, and keeps it on record. The verb is "Resend" or "Discard".
func (c noticeSelection) record(ctx context.Context, pool *pgxpool.Pool, verb string, work func() error) error {
	actions, err := audit.Notices(ctx, db.New(pool), verb, c.IDs...)
	if err != nil {
		return err
	}
	if c.All {
		actions = []audit.Action{{Kind: "notices", Summary: verb + " notices with --all"}}
	}
	return c.Audit.record(ctx, pool, actions, work)
}

type resendNoticesCommand struct {
	Selection noticeSelection `embed:""`
}

func (c *resendNoticesCommand) Run(ctx context.Context, parent *noticesCommand) error {
	if err := c.Selection.check(); err != nil {
		return err
	}
	pool, err := parent.Database.open(ctx)
	if err != nil {
		return err
	}
	var result struct {
		Queued int `json:"queued"`
	}
	err = c.Selection.record(ctx, pool, "Resend", func() (err error) {
		if c.Selection.All {
			result.Queued, err = notices.ResendAll(ctx, pool)
		} else {
			result.Queued, err = notices.Resend(ctx, pool, c.Selection.IDs)
		}
		return err
	})
	switch {
	case err != nil:
		return err
	case parent.JSON:
		return printJSON(result)
	}
	fmt.Printf("Queued for the running Pawl to send now: %d.\n", result.Queued)
	return nil
}

type discardNoticesCommand struct {
	Selection noticeSelection `embed:""`
	Waiting   bool            `env:"-" help:"With --all, also those that wait."`
}

func (c *discardNoticesCommand) Run(ctx context.Context, parent *noticesCommand) error {
	if err := c.Selection.check(); err != nil {
		return err
	}
	pool, err := parent.Database.open(ctx)
	if err != nil {
		return err
	}
	var result struct {
		Discarded int64 `json:"discarded"`
	}
	states := []notices.State{notices.GivenUp}
	if c.Waiting {
		states = append(states, notices.Waiting)
	}
	err = c.Selection.record(ctx, pool, "Discard", func() (err error) {
		if c.Selection.All {
			result.Discarded, err = notices.DiscardAll(ctx, pool, states)
		} else {
			result.Discarded, err = notices.Discard(ctx, pool, c.Selection.IDs)
		}
		return err
	})
	switch {
	case err != nil:
		return err
	case parent.JSON:
		return printJSON(result)
	}
	fmt.Printf("Notices discarded: %d.\n", result.Discarded)
	return nil
}
