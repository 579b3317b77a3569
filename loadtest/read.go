package main

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/pawl/pawl/loadtest/internal/bench"
	"github.com/pawl/pawl/loadtest/internal/rig"
)

type readCommand struct {
	Users       int           `default:"10000" help:"How many subscribers the reads go round."`
	Connections []int         `default:"64,1" help:"The numbers of requests under way at once."`
	Rounds      int           `default:"5" help:"Turns for each side. The median one is shown."`
	Duration    time.Duration `default:"4s" help:"The length of a turn."`
	PolicyRows  int           `default:"100000" help:"Rows behind the row-level security policy."`
	Delay       delayFlag     `embed:""`
	Rig         rigFlags      `embed:""`
}

func (c *readCommand) Run(ctx context.Context) error {
	load := loadFlags{Events: 1, Duration: c.Duration, Subscriptions: 1, Subscribers: 1}
	if err := cmp.Or(load.check(c.Connections...), c.Delay.check(),
		within("--users", c.Users, 1, maxEvents), within("--rounds", c.Rounds, 1, 25), within("--policy-rows", c.PolicyRows, 1, maxEvents)); err != nil {
		return err
	}
	return c.Rig.withRig(ctx, func(r *rig.Rig) error {
		figures, err := (&bench.Bench{Rig: r, Delay: c.Delay.Delay, Progress: progress}).Read(ctx, bench.ReadPlan{
			Users: c.Users, Connections: c.Connections, Rounds: c.Rounds, Duration: c.Duration, PolicyRows: c.PolicyRows,
		})
		if err != nil {
			return err
		}
		if c.Rig.JSON {
			return printJSON(figures)
		}
		table := newTable()
		fmt.Fprintln(table, "READS A SECOND\tPAWL\tRANGE\tPLAIN\tRANGE\tOVER PLAIN")
		for _, f := range figures.Reads {
			median, last := (c.Rounds-1)/2, c.Rounds-1
			fmt.Fprintf(table, "%s\t%.0f\t%.0f-%.0f\t%.0f\t%.0f-%.0f\t%.2f\n", f.Load,
				f.Pawl[median], f.Pawl[0], f.Pawl[last], f.Plain[median], f.Plain[0], f.Plain[last], f.Pawl[median]/f.Plain[median])
		}
		fmt.Fprintf(table, "\nPOLICY\tCOUNTING %d ROWS\n", c.PolicyRows)
		for _, f := range figures.Policies {
			fmt.Fprintf(table, "%s\t%.0f ms\n", f.Using, f.Milliseconds)
		}
		return table.Flush()
	})
}
