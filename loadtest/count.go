package main

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/pawl/pawl/loadtest/internal/bench"
	"github.com/pawl/pawl/loadtest/internal/drive"
	"github.com/pawl/pawl/loadtest/internal/rig"
	"github.com/pawl/pawl/loadtest/internal/workload"
)

type countCommand struct {
	Users       []int         `default:"1000,1" help:"How many users the uses go round. Each number is a run of its own."`
	Uses        int           `default:"200000" help:"Stop after so many uses."`
	Duration    time.Duration `default:"15s" help:"Stop sending after this long."`
	Connections int           `default:"64" help:"How many requests are under way at once."`
	Metered     bool          `help:"Turn alerts and overage on. All but each user's first five uses are then billed."`
	Rig         rigFlags      `embed:""`
}

func (c *countCommand) Run(ctx context.Context) error {
	err := cmp.Or(within("--uses", c.Uses, 1, maxEvents), within("--duration", c.Duration, time.Millisecond, maxDuration),
		within("--connections", c.Connections, 1, maxConnections))
	for _, users := range c.Users {
		err = cmp.Or(err, within("--users", users, 1, maxEvents))
	}
	if err != nil {
		return err
	}
	return c.Rig.withRig(ctx, func(r *rig.Rig) (err error) {
		b := bench.Bench{Rig: r, Progress: progress}
		figures := make([]bench.Counting, len(c.Users))
		for i, users := range c.Users {
			if figures[i], err = b.Count(ctx, workload.Uses{Prefix: "user_", Users: users, Metered: c.Metered}, drive.Load{Connections: c.Connections, Count: c.Uses, Duration: c.Duration}); err != nil {
				return err
			}
		}
		if c.Rig.JSON {
			return printJSON(figures)
		}
		table := newTable()
		fmt.Fprintln(table, "USERS\tUSES\tCOUNTED/S\tANSWER P50\tANSWER P99")
		for _, f := range figures {
			fmt.Fprintf(table, "%d\t%d\t%.0f\t%.1f ms\t%.1f ms\n", f.Users, f.Uses, f.PerSecond, f.AnswerP50, f.AnswerP99)
		}
		return table.Flush()
	})
}
