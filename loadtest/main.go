// Loadtest measures Pawl, compares it with other webhook handlers, and runs it
// through faults. It starts all that it needs, and talks to nothing but loopback.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/alecthomas/kong"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/pawl/pawl/loadtest/internal/baseline"
	"github.com/pawl/pawl/loadtest/internal/bench"
	"github.com/pawl/pawl/loadtest/internal/rig"
)

type commands struct {
	Run      runCommand      `cmd:"" help:"Measure Pawl under one load."`
	Compare  compareCommand  `cmd:"" help:"Measure Pawl and other handlers in turns."`
	Read     readCommand     `cmd:"" help:"Measure reads of entitlements, beside one lookup by primary key."`
	Idle     idleCommand     `cmd:"" help:"Count the SQL statements of an instance to which nothing happens."`
	Count    countCommand    `cmd:"" help:"Measure how fast Pawl counts uses against a limit."`
	Notices  noticesCommand  `cmd:"" help:"Measure how soon notices arrive, and what a receiver that is down costs."`
	Faults   faultCommands   `embed:""`
	Baseline baselineCommand `cmd:"" hidden:""`
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	command := kong.Parse(&commands{}, kong.Name("loadtest"), kong.BindTo(ctx, (*context.Context)(nil)),
		kong.Description("Load and fault runs for Pawl, on loopback. Every run ends with an audit."))
	command.FatalIfErrorf(command.Run())
}

// rigFlags are shared by all commands.
type rigFlags struct {
	Pawl string `placeholder:"FILE" type:"existingfile" help:"The pawl binary. By default it is built."`
	Dir  string `placeholder:"DIR" type:"existingdir" help:"Where the scratch folder goes; its disk is the one measured. By default the temporary folder."`
	JSON bool   `name:"json" help:"Print the result as JSON."`

	// settings are laid over PostgreSQL's.
	settings map[string]string
}

type delayFlag struct {
	Delay time.Duration `help:"Add this much to each round trip to PostgreSQL."`
}

func (f delayFlag) check() error { return within("--delay", f.Delay, 0, time.Second) }

func (f rigFlags) withRig(ctx context.Context, use func(*rig.Rig) error) error {
	r, err := rig.New(ctx, rig.Config{Parent: f.Dir, Pawl: f.Pawl, Settings: f.settings})
	if err != nil {
		return err
	}
	return errors.Join(use(r), r.Close())
}

func progress(phase string, requests int) (step, done func()) {
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		fmt.Fprintln(os.Stderr, phase)
		return nil, func() {}
	}
	bar := progressbar.NewOptions(requests, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription(phase),
		progressbar.OptionShowCount(), progressbar.OptionShowIts(), progressbar.OptionThrottle(200*time.Millisecond), progressbar.OptionClearOnFinish())
	// A bar that cannot be drawn spoils no measurement.
	return func() { _ = bar.Add(1) }, func() { _ = bar.Finish() }
}

// baselineCommand is how compare starts a handler in a process of its own.
type baselineCommand struct {
	Kind        string `arg:"" enum:"plain,tuned"`
	Address     string `arg:""`
	DatabaseURL string `arg:""`
}

func (c *baselineCommand) Run(ctx context.Context) error {
	return baseline.Serve(ctx, c.Address, c.DatabaseURL, rig.WebhookSecret, c.Kind == bench.Tuned)
}
