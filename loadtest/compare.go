package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"

	"github.com/pawl/pawl/loadtest/internal/bench"
	"github.com/pawl/pawl/loadtest/internal/rig"
	"github.com/pawl/pawl/loadtest/internal/workload"
)

type compareCommand struct {
	Load        loadFlags `embed:""`
	Loads       []string  `default:"renewal-day,updates" enum:"renewal-day,updates" help:"The second is one type of event, for subscribers with no invoice."`
	Connections []int     `default:"64,256" help:"The numbers of connections to measure at."`
	Rounds      int       `default:"3" help:"Turns for each contender. The median one is shown."`
	Contenders  []string  `default:"pawl,plain,tuned,stripe-sync-engine" enum:"pawl,plain,tuned,stripe-sync-engine" help:"The last is installed from npm, where Node is present."`
	Users       int       `default:"1000" help:"Users whose shuffled histories each contender must get right."`
	Seed        uint64    `default:"1" help:"Decides those histories."`
	SVG         string    `name:"svg" placeholder:"FILE" help:"Also draw a chart."`
	Delay       delayFlag `embed:""`
	Rig         rigFlags  `embed:""`
}

// A comparison is the result of compare.
type comparison struct {
	Processors int                         `json:"processors"`
	Medians    []bench.Measurement         `json:"medians"`
	Turns      []bench.Measurement         `json:"turns"`
	Users      int                         `json:"users"`
	WrongUsers map[string]bench.Mismatches `json:"wrong_users"`
}

func (c *compareCommand) Run(ctx context.Context) error {
	if err := cmp.Or(c.Load.check(c.Connections...), c.Delay.check(), within("--rounds", c.Rounds, 1, 25), within("--users", c.Users, 1, 100_000), within("--seed", c.Seed, 1, 1<<63)); err != nil {
		return err
	}
	if _, err := exec.LookPath("npm"); err != nil && slices.Contains(c.Contenders, bench.SyncEngine) {
		fmt.Fprintln(os.Stderr, "Node is not installed, so", bench.SyncEngine, "is left out.")
		c.Contenders = slices.DeleteFunc(c.Contenders, func(name string) bool { return name == bench.SyncEngine })
	}
	c.Rig.settings = c.Load.settings()
	var result comparison
	if err := c.Rig.withRig(ctx, func(r *rig.Rig) (err error) {
		result, err = c.compare(ctx, &bench.Bench{Rig: r, Delay: c.Delay.Delay, Statements: c.Load.Statements, Progress: progress})
		return err
	}); err != nil {
		return err
	}
	show := printComparison
	switch {
	case c.Rig.JSON:
		show = printJSON
	case c.Load.Benchstat:
		show = func(all comparison) error { return printBenchmarks(all.Turns...) }
	}
	if err := show(result); err != nil || c.SVG == "" {
		return err
	}
	return os.WriteFile(c.SVG, chart(result.Medians), 0o644)
}

func (c *compareCommand) turns() (turns []bench.Turn) {
	for _, load := range c.Loads {
		turn := c.Load.turn(load)
		for _, turn.Connections = range c.Connections {
			for _, turn.Contender = range c.Contenders {
				turns = append(turns, turn)
			}
		}
		if load == bench.Updates && slices.Contains(c.Contenders, bench.Pawl) {
			turn.Contender = bench.Pawl
			turn.Backlog = true
			turns = append(turns, turn)
		}
	}
	return turns
}

func (c *compareCommand) compare(ctx context.Context, b *bench.Bench) (result comparison, err error) {
	// Going round, rather than repeating each turn, spreads the machine's moods over all contenders.
	turns := c.turns()
	figures := make([][]bench.Measurement, len(turns))
	for range c.Rounds {
		for i, turn := range turns {
			figure, err := b.Measure(ctx, turn)
			if err != nil {
				return result, err
			}
			figures[i], result.Turns = append(figures[i], figure), append(result.Turns, figure)
		}
	}
	for _, rounds := range figures {
		slices.SortFunc(rounds, func(a, b bench.Measurement) int { return cmp.Compare(a.Applied, b.Applied) })
		result.Medians = append(result.Medians, rounds[(len(rounds)-1)/2])
	}

	histories := workload.NewHistories(c.Seed, c.Users)
	result.Processors, result.Users, result.WrongUsers = runtime.NumCPU(), histories.Users, map[string]bench.Mismatches{}
	for _, name := range c.Contenders {
		if result.WrongUsers[name], err = b.WrongUsers(ctx, name, histories); err != nil {
			return result, err
		}
	}
	return result, nil
}
