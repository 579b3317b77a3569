package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"text/tabwriter"
	"time"

	"github.com/pawl/pawl/loadtest/internal/bench"
	"github.com/pawl/pawl/loadtest/internal/rig"
)

// maxNotices bounds each part of a run, because the receiver keeps every notice for the audit.
const maxNotices = 500_000

type noticesCommand struct {
	Rate          int           `default:"200" help:"Events a second while the delay is measured."`
	Duration      time.Duration `default:"30s" help:"How long the delay is measured."`
	Events        int           `default:"20000" help:"Events in each measurement of ingest."`
	Waiting       int           `default:"100000" help:"Notices that wait when the last measurement begins."`
	Subscriptions int           `default:"10000" help:"How many subscriptions the events go round."`
	Connections   int           `default:"64" help:"How many requests are under way at once."`
	Rig           rigFlags      `embed:""`
}

func (c *noticesCommand) Run(ctx context.Context) error {
	if err := cmp.Or(
		within("--rate", c.Rate, 1, 5000), within("--duration", c.Duration, time.Millisecond, 100*time.Second),
		within("--events", c.Events, 1, maxNotices), within("--waiting", c.Waiting, 1, maxNotices),
		within("--subscriptions", c.Subscriptions, 1, maxEvents), within("--connections", c.Connections, 1, maxConnections),
	); err != nil {
		return err
	}
	return c.Rig.withRig(ctx, func(r *rig.Rig) error {
		figures, err := (&bench.Bench{Rig: r, Progress: progress}).MeasureNotices(ctx, bench.NoticePlan{
			Subscriptions: c.Subscriptions, Connections: c.Connections, Rate: c.Rate, Duration: c.Duration, Events: c.Events, Waiting: c.Waiting,
		})
		if err != nil {
			return err
		}
		if c.Rig.JSON {
			return printJSON(figures)
		}
		fmt.Printf("From commit to receiver, at %d events a second: p50 %.1f ms, p99 %.1f ms.\n", c.Rate, figures.DelayP50, figures.DelayP99)
		fmt.Printf("Delivered once the receiver was back: %.0f notices a second.\n\n", figures.Drained)
		table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "INGEST WITH\tWAITING BEFORE\tAPPLIED/S\tMEMORY AFTER")
		for _, f := range figures.Ingest {
			fmt.Fprintf(table, "%s\t%d\t%.0f\t%d MiB\n", f.Condition, f.Waiting, f.Applied, f.ResidentMiB)
		}
		return table.Flush()
	})
}
