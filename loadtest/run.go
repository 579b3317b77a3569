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
	maxEvents = 10_000_000
	// The receiver keeps every notice for the audit.
	maxSubscribers = 100_000
	maxStatements  = 100
	maxConnections = 4096
	maxPadding     = 1_040_000
	maxDuration    = 30 * time.Minute
)

type loadFlags struct {
	Events        int           `default:"200000" help:"Stop after so many events."`
	Duration      time.Duration `default:"15s" help:"Stop sending after this long."`
	Subscriptions int           `default:"10000" help:"How many subscriptions the events go round."`
	Subscribers   int           `default:"5000" help:"How many renew on the renewal day. It is always sent whole, so the three flags above do not apply."`
	Statements    int           `placeholder:"N" help:"List the statements that took PostgreSQL longest, from pg_stat_statements."`
	Benchstat     bool          `help:"Print the result as Go's benchmarks do, for benchstat."`
}

func (f loadFlags) check(connections ...int) error {
	err := cmp.Or(within("--events", f.Events, 1, maxEvents), within("--subscriptions", f.Subscriptions, 1, maxEvents), within("--duration", f.Duration, time.Millisecond, maxDuration))
	err = cmp.Or(err, within("--subscribers", f.Subscribers, 1, maxSubscribers), within("--statements", f.Statements, 0, maxStatements))
	for _, n := range connections {
		err = cmp.Or(err, within("--connections", n, 1, maxConnections))
	}
	return err
}

// turn returns one of Pawl's, which still lacks its connections.
func (f loadFlags) turn(load string) bench.Turn {
	turn := bench.Turn{Contender: bench.Pawl, Load: load, Subjects: f.Subscriptions, Events: f.Events, Duration: f.Duration}
	if load == bench.RenewalDay {
		turn.Subjects = f.Subscribers
	}
	return turn
}

// settings returns what the flags need of PostgreSQL.
func (f loadFlags) settings() map[string]string {
	if f.Statements == 0 {
		return nil
	}
	return bench.StatementSettings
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
	RenewalDay  bool      `xor:"load" help:"Send a renewal day to subscribers with three years of invoices, with notices on."`
	Tasks       bool      `xor:"load" help:"Send task switches in place of Stripe events."`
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
	if c.RenewalDay && c.Stored+c.Padding > 0 {
		return errors.New("--renewal-day has its own events, so it takes neither --stored nor --padding")
	}
	turn := c.turn()
	c.Rig.settings = c.Load.settings()
	return c.Rig.withRig(ctx, func(r *rig.Rig) error {
		measure := func(flags []string) error {
			b := &bench.Bench{Rig: r, PawlFlags: append(flags, c.PawlFlags...), Delay: c.Delay.Delay, Statements: c.Load.Statements, Progress: progress}
			figure, err := b.Measure(ctx, turn)
			switch {
			case err != nil:
				return err
			case c.Rig.JSON:
				return printJSON(figure)
			case c.Load.Benchstat:
				return printBenchmarks(figure)
			}
			return printMeasurement(figure)
		}
		if c.Cluster == "" {
			return measure(nil)
		}
		return chaos.WithCluster(ctx, r, c.Cluster, measure)
	})
}

func (c *runCommand) turn() bench.Turn {
	turn := c.Load.turn(bench.Updates)
	switch {
	case c.RenewalDay:
		turn = c.Load.turn(bench.RenewalDay)
	case c.Tasks:
		turn = c.Load.turn(bench.Tasks)
		turn.Subjects = c.Users
	}
	turn.Stored = c.Stored
	turn.Connections = c.Connections
	turn.Rate = c.Rate
	turn.Backlog = c.Backlog
	turn.Restart = c.Restart
	turn.Padding = c.Padding
	if c.Rate > 0 {
		turn.Events = min(turn.Events, max(1, int(float64(c.Rate)*c.Load.Duration.Seconds())))
	}
	return turn
}
