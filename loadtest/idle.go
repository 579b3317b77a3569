package main

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/pawl/pawl/loadtest/internal/bench"
	"github.com/pawl/pawl/loadtest/internal/rig"
)

type idleCommand struct {
	After         time.Duration `default:"1m" help:"Start counting this long after the last event."`
	Duration      time.Duration `default:"30s" help:"Count for this long."`
	SleepWhenIdle bool          `help:"Give Pawl that flag, and scrape it meanwhile."`
	Rig           rigFlags      `embed:""`
}

func (c *idleCommand) Run(ctx context.Context) error {
	if err := cmp.Or(within("--after", c.After, 0, maxDuration), within("--duration", c.Duration, time.Second, maxDuration)); err != nil {
		return err
	}
	c.Rig.settings = bench.IdleSettings
	return c.Rig.withRig(ctx, func(r *rig.Rig) error {
		figures, err := bench.Bench{Rig: r, Progress: progress}.Idle(ctx, bench.IdlePlan{After: c.After, Duration: c.Duration, Sleep: c.SleepWhenIdle})
		if err != nil {
			return err
		}
		if c.Rig.JSON {
			return printJSON(figures)
		}
		table := newTable()
		fmt.Fprintf(table, "Statements\t%d in %s\nConnections\t%d\nThe next event\tapplied in %.0f ms; the audit passed\n", figures.Statements, c.Duration, figures.Connections, figures.NextEvent)
		return table.Flush()
	})
}
