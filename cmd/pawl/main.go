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
	Migrate migrateCommand `cmd:"" group:"Run" help:"Bring the database up to this version."`
	Send    sendCommand    `cmd:"" group:"Run" help:"Sign saved Stripe events and deliver them to a running Pawl."`

	OperationCommands operationCommands `embed:"" group:"Operate"`
	AmendCommands     amendCommands     `embed:"" group:"Amend"`
	UpkeepCommands    upkeepCommands    `embed:"" group:"Keep up with Stripe"`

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

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
