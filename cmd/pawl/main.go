// Pawl turns Stripe webhooks and task events into correct rows in PostgreSQL.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"
)

type commands struct {
	Serve   serveCommand   `cmd:"" group:"Run" help:"Migrate the database and run."`
	Dev     devCommand     `cmd:"" group:"Run" help:"Run in test mode on a local PostgreSQL, with generated secrets."`
	Sim     simCommand     `cmd:"" group:"Run" help:"Move the clock, or act for a customer, in a running pawl dev --simulate."`
	Migrate migrateCommand `cmd:"" group:"Run" help:"Bring the database up to this version."`
	Send    sendCommand    `cmd:"" group:"Run" help:"Sign saved Stripe events and deliver them to a running Pawl."`

	Status      statusCommand      `cmd:"" group:"Operate" help:"Show the backlog, the dead letters and the findings."`
	Explain     explainCommand     `cmd:"" group:"Operate" help:"Say why a user, customer, subscription or event stands as it does."`
	DeadLetters deadLettersCommand `cmd:"" group:"Operate" help:"List, show, retry or discard the events that could not be applied."`
	Dismiss     dismissCommand     `cmd:"" group:"Operate" help:"Stop reporting a loss of events that no catch-up can or need make good."`
	Notices     noticesCommand     `cmd:"" group:"Operate" help:"List, resend or discard the notices to the application."`
	Erase       eraseCommand       `cmd:"" group:"Operate" help:"Remove a user's payloads and task history."`
	Restore     restoreCommand     `cmd:"" group:"Operate" help:"Check a backup, or put its rows back, keeping what the application has built on them."`

	Grant   grantCommand   `cmd:"" group:"Correct" help:"Give users a plan or an add-on without payment, or take it back."`
	Protect protectCommand `cmd:"" group:"Correct" help:"Promise subscriptions access for a number of days, or lift the promise."`
	Link    linkCommand    `cmd:"" group:"Correct" help:"Say which user owns a customer or a subscription."`
	Repair  repairCommand  `cmd:"" group:"Correct" help:"List the rows that differ from what their facts give, and mend them."`

	Import           importCommand           `cmd:"" group:"Keep up with Stripe" help:"Read an existing account's subscriptions, owners and latest invoices."`
	Fetch            fetchCommand            `cmd:"" group:"Keep up with Stripe" help:"Read one user's, customer's or subscription's billing from Stripe."`
	CatchUp          catchUpCommand          `cmd:"" group:"Keep up with Stripe" help:"Apply the events that Stripe lists, for those whose webhooks never came."`
	Reconcile        reconcileCommand        `cmd:"" group:"Keep up with Stripe" help:"Compare Pawl with Stripe, and report or mend what differs."`
	ResolveDuplicate resolveDuplicateCommand `cmd:"" group:"Keep up with Stripe" help:"Keep one of a user's subscriptions, and cancel and refund the others."`
	Doctor           doctorCommand           `cmd:"" group:"Keep up with Stripe" help:"Check the database, the streams and the Stripe account, and say how to fix them."`

	Version kong.VersionFlag `env:"-" help:"Print the version."`
}

// errReported ends a command with status 1 when its output has already said why.
var errReported = errors.New("reported")

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal starts a clean stop and restores the default, so a second one ends the process.
	context.AfterFunc(ctx, stop)

	dropEmptyVariables()
	parser := kong.Must(&commands{},
		kong.Name("pawl"), kong.Description("Pawl turns Stripe webhooks and task events into correct rows in PostgreSQL."),
		kong.DefaultEnvars("PAWL"), kong.Vars{"version": version()}, kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}),
		kong.BindTo(ctx, (*context.Context)(nil)), kong.Resolvers(kong.ResolverFunc(resolveFromDev)),
	)
	args := os.Args[1:]
	if len(args) == 0 {
		args = []string{"--help"}
	}
	command, err := parser.Parse(args)
	if err != nil {
		fmt.Fprintf(os.Stderr, "pawl: %v; see --help\n", err)
		os.Exit(2)
	}
	if err := command.Run(); err != nil {
		if !errors.Is(err, errReported) {
			fmt.Fprintf(os.Stderr, "pawl: %v\n", err)
		}
		os.Exit(1)
	}
}

// dropEmptyVariables makes an empty variable count as not set, which is how compose files and hosts pass one.
func dropEmptyVariables() {
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "PAWL_") && value == "" {
			_ = os.Unsetenv(name) // It fails only on a malformed name.
		}
	}
}

// release is set by `make release`. Any other build has the version that Go recorded.
var release string

func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
