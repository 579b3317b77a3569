package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"time"

	"github.com/pawl/pawl/loadtest/internal/chaos"
	"github.com/pawl/pawl/loadtest/internal/rig"
)

const (
	maxFaultRounds   = 100
	maxFaultRate     = 5000
	maxFaultDuration = 6 * time.Hour
)

type faultCommands struct {
	Chaos chaosCommand `cmd:"" help:"Run a cluster through faults under load, with an audit after each."`
	NATS  natsCommand  `cmd:"" name:"nats" hidden:""`
}

type chaosCommand struct {
	Faults     []string      `placeholder:"NAME" help:"The faults to run; * stands for any text. By default all."`
	List       bool          `help:"List the faults, and run none."`
	Seed       uint64        `placeholder:"N" help:"Decides the order of the faults, their victims and their lengths. By default it is drawn."`
	Rounds     int           `default:"1" help:"How often each fault is run."`
	Rate       int           `default:"200" help:"Events a second, half of them Stripe's and half task events."`
	Timeout    time.Duration `default:"30m" help:"Fail if the run takes longer."`
	NATSConfig string        `name:"nats-config" default:"deploy/nats/cluster.conf" type:"path" help:"The NATS servers' configuration."`
	Logs       string        `placeholder:"DIR" type:"existingdir" help:"Keep the processes' whole logs there."`
	Rig        rigFlags      `embed:""`
}

func (c *chaosCommand) Run(ctx context.Context) error {
	faults, err := chaos.Pick(c.Faults)
	if err := cmp.Or(err, within("--rounds", c.Rounds, 1, maxFaultRounds), within("--rate", c.Rate, 20, maxFaultRate), within("--timeout", c.Timeout, time.Second, maxFaultDuration)); err != nil {
		return err
	}
	if c.List {
		table := newTable()
		for _, fault := range faults {
			fmt.Fprintf(table, "%s\t%s\n", fault.Name, fault.About)
		}
		return table.Flush()
	}
	if _, err := os.Stat(c.NATSConfig); err != nil {
		return fmt.Errorf("--nats-config: %w; run this at the top of Pawl's checkout", err)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, c.Timeout, fmt.Errorf("the run took longer than --timeout %s", c.Timeout))
	defer cancel()
	plan := chaos.Plan{Seed: cmp.Or(c.Seed, 1+rand.Uint64N(1e6)), Faults: faults, Rounds: c.Rounds, Rate: c.Rate, NATSConfig: c.NATSConfig, Progress: os.Stderr}
	return c.Rig.withRig(ctx, func(r *rig.Rig) error {
		report, err := chaos.Run(ctx, r, plan)
		if c.Logs != "" {
			err = errors.Join(err, r.SaveLogs(c.Logs))
		}
		if c.Rig.JSON {
			return cmp.Or(err, printJSON(report))
		}
		return cmp.Or(err, printCosts(report))
	})
}

func printCosts(report chaos.Report) error {
	table := newTable()
	fmt.Fprintln(table, "FAULT\tACKNOWLEDGED\tSENT AGAIN\tLONGEST SILENCE\tRESUMED AFTER")
	for _, cost := range report.Passed {
		fmt.Fprintf(table, "%s\t%d\t%d\t%.1f s\t%.1f s\n", cost.Fault, cost.Acknowledged, cost.SentAgain, cost.Silence, cost.Resumed)
	}
	fmt.Fprintf(table, "\nSeed %d. The audit passed after each of these faults.\n", report.Seed)
	return table.Flush()
}

// natsCommand is how chaos starts a NATS server in a process of its own.
type natsCommand struct {
	Config      string `arg:""`
	ClientProxy string `arg:""`
	RouteProxy  string `arg:""`
}

func (c *natsCommand) Run(ctx context.Context) error {
	return chaos.ServeNATS(ctx, c.Config, c.ClientProxy, c.RouteProxy)
}
