package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pawl/pawl/loadtest/internal/bench"
	"github.com/pawl/pawl/loadtest/internal/chaos"
	"github.com/pawl/pawl/loadtest/internal/rig"
)

// The bounds on a run.
const (
	maxEvents      = 10_000_000
	maxConnections = 4096
	maxPadding     = 1_040_000
	maxDuration    = 30 * time.Minute
)

type loadFlags struct {
	Events        int           `default:"200000" help:"Stop after so many events."`
	Duration      time.Duration `default:"15s" help:"Stop sending after this long."`
	Subscriptions int           `default:"10000" help:"How many subscriptions the events go round."`
}

func (f loadFlags) check(connections ...int) error {
	err := cmp.Or(within("--events", f.Events, 1, maxEvents), within("--subscriptions", f.Subscriptions, 1, maxEvents), within("--duration", f.Duration, time.Millisecond, maxDuration))
	for _, n := range connections {
		err = cmp.Or(err, within("--connections", n, 1, maxConnections))
	}
	return err
}

func within[T cmp.Ordered](flag string, value, least, most T) error {
	if value < least || value > most {
		return fmt.Errorf("%s must be from %v to %v", flag, least, most)
	}
	return nil
}

type runCommand struct {
	Load        loadFlags `embed:""`
	Connections int       `default:"64" help:"How many requests are under way at once."`
	Rate        int       `placeholder:"N" help:"Send so many events a second. By default each connection sends as fast as it is answered."`
	Stored      int       `placeholder:"N" help:"Apply so many events before the clock starts. By default one for each subscription."`
	Backlog     bool      `help:"Store all events first, and time their drain."`
	Restart     bool      `help:"With --backlog, kill Pawl halfway through the drain, and time its answers as it starts again."`
	Padding     int       `placeholder:"BYTES" help:"Make each timed event so much larger."`
	Cluster     string    `placeholder:"FILE" type:"existingfile" help:"Use three NATS servers with this configuration, such as deploy/nats/cluster.conf."`
	Delay       delayFlag `embed:""`
	Tasks       bool      `help:"Send task switches in place of Stripe events."`
	Users       int       `default:"1000" help:"How many users the task switches go round."`
	Rig         rigFlags  `embed:""`
	PawlFlags   []string  `arg:"" optional:"" help:"Further flags for pawl serve, after --."`
}

func (c *runCommand) Run(ctx context.Context) error {
	if err := cmp.Or(c.Load.check(c.Connections), within("--rate", c.Rate, 0, maxEvents), within("--stored", c.Stored, 0, maxEvents), within("--users", c.Users, 1, maxEvents)); err != nil {
		return err
	}
	if err := cmp.Or(c.Delay.check(), within("--padding", c.Padding, 0, maxPadding)); err != nil {
		return err
	}
	if c.Restart && (!c.Backlog || c.Tasks) {
		return errors.New("--restart needs --backlog, and Stripe's events")
	}
	turn := bench.Turn{
		Contender: bench.Pawl, Subjects: c.Load.Subscriptions, Tasks: c.Tasks, Stored: c.Stored,
		Events: c.Load.Events, Duration: c.Load.Duration, Connections: c.Connections, Rate: c.Rate, Backlog: c.Backlog,
		Restart: c.Restart, Padding: c.Padding,
	}
	if c.Tasks {
		turn.Subjects = c.Users
	}
	if c.Rate > 0 {
		turn.Events = min(turn.Events, max(1, int(float64(c.Rate)*c.Load.Duration.Seconds())))
	}
	return c.Rig.withRig(ctx, func(r *rig.Rig) error {
		measure := func(flags []string) error {
			figure, err := (&bench.Bench{Rig: r, PawlFlags: append(flags, c.PawlFlags...), Delay: c.Delay.Delay, Progress: progress}).Measure(ctx, turn)
			if err != nil {
				return err
			}
			if c.Rig.JSON {
				return printJSON(figure)
			}
			return printMeasurement(figure)
		}
		if c.Cluster == "" {
			return measure(nil)
		}
		return chaos.WithCluster(ctx, r, c.Cluster, measure)
	})
}
