package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/ops/audit"
	"github.com/pawl/pawl/internal/platform/loss"
)

type dismissCommand struct {
	Kind     string        `arg:"" enum:"lost_events,refused_signatures,wrong_mode,rewound" help:"One of ${enum}."`
	Stream   string        `enum:"stripe,tasks" default:"stripe" env:"-" help:"The stream that lost them: stripe or tasks."`
	JSON     bool          `name:"json" env:"-" help:"Print what was dismissed as JSON."`
	Audit    noteFlag      `embed:""`
	Database databaseFlags `embed:""`
}

func (c *dismissCommand) Run(ctx context.Context) error {
	pool, err := c.Database.open(ctx)
	if err != nil {
		return err
	}
	queries := db.New(pool)
	losses, err := loss.List(ctx, queries)
	if err != nil {
		return err
	}
	stream := c.Stream
	owner := "the " + stream + " stream"
	if loss.Kind(c.Kind) == loss.Rewound {
		stream = ""
		owner = "the database"
	}
	for _, l := range losses {
		if string(l.Kind) != c.Kind || string(l.Stream) != stream {
			continue
		}
		action := audit.Action{Kind: "dismiss", Summary: fmt.Sprintf("Dismiss %s of %s", c.Kind, owner)}
		err := c.Audit.record(ctx, pool, []audit.Action{action}, func() error {
			closed, err := loss.Close(ctx, queries, l)
			if err == nil && !closed {
				return errors.New("it has just happened again; see `pawl status`")
			}
			return err
		})
		switch {
		case err != nil:
			return err
		case c.JSON:
			return printJSON(l)
		}
		fmt.Printf("Dismissed %s of %s. No event was recovered.\n", c.Kind, owner)
		return nil
	}
	return fmt.Errorf("%s has no %s to dismiss; see `pawl status`", owner, c.Kind)
}
