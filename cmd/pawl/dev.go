package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"github.com/pawl/pawl/internal/dev/demo"
	"github.com/pawl/pawl/internal/dev/localpg"
	"github.com/pawl/pawl/internal/dev/sandbox"
	"github.com/pawl/pawl/internal/platform/broker"
	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
)

type devCommand struct {
	Simulate bool         `help:"Add a simulated Stripe that sells your plans, and whose clock pawl sim can move."`
	Demo     bool         `help:"Like --simulate, with sample customers, in a database of its own."`
	Serve    serveCommand `embed:""`
}

func (c *devCommand) Run(ctx context.Context) error {
	log := c.Serve.Log.logger("text")
	folder := devFolder(cmp.Or(c.Serve.Database.DataDir, defaultDevDir))
	c.Serve.Database.DataDir = string(folder)
	config, err := c.Serve.config(log)
	if err != nil {
		return err
	}
	simulated := c.Simulate || c.Demo
	config.Policy.Tentative = config.Policy.Livemode == nil || simulated
	if c.Demo { // Its payers are made up.
		config.Policy.AllowDroppedPlans = true
		config.Policy.AllowOwnerChange = true
	}
	config.Policy.Livemode = cmp.Or(config.Policy.Livemode, new(false))
	shown, err := folder.generateSecrets(&config)
	if err != nil {
		return fmt.Errorf("--data-dir: %w", err)
	}
	if config.DatabaseURL == "" {
		data := string(folder)
		if c.Demo { // Its sample customers must not mix with the developer's own.
			data, config.NATS.DataDir = folder.path(demoDir), folder.path(demoDir)
			if err := os.MkdirAll(data, passThrough); err != nil {
				return fmt.Errorf("--data-dir: %w", err)
			}
		}
		postgres, err := localpg.Start(ctx, localpg.Config{Dir: filepath.Join(data, "postgres"), Log: log})
		if err != nil {
			return err
		}
		defer func() {
			if err := postgres.Stop(); err != nil {
				log.Warn().Err(err).Msg("PostgreSQL did not stop cleanly")
			}
		}()
		config.DatabaseURL, shown.databaseURL = postgres.URL(), postgres.URL()
	}

	var box *sandbox.Sandbox
	if simulated {
		if box, err = sandbox.Open(ctx, &config); err != nil {
			return fmt.Errorf("the sandbox cannot start: %w", err)
		}
	}
	pawl, err := service.Open(ctx, config)
	if err != nil {
		return err
	}
	forget, err := folder.publish(config, pawl, simulated)
	if err != nil {
		return fmt.Errorf("--data-dir: %w", err)
	}
	defer forget()
	if box == nil {
		if err := printWelcome(pawl, shown, nil); err != nil {
			return err
		}
		return pawl.Run(ctx)
	}
	return box.Run(ctx, pawl, func(ctx context.Context) error {
		if err := printWelcome(pawl, shown, box); err != nil || !c.Demo {
			return err
		}
		return demo.Play(ctx, box, log, printDemo)
	})
}

func printWelcome(pawl *service.Service, shown devSecrets, box *sandbox.Sandbox) error {
	orGiven := func(value string) string { return cmp.Or(value, "(as given)") }
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(out, "\nPawl is running. Ctrl-C stops it.\n\n")
	fmt.Fprintf(out, "  Webhook\t%s/webhooks/stripe\tsecret %s\n", pawl.PublicURL(), orGiven(shown.webhookSecret))
	fmt.Fprintf(out, "  API\t%s/v1\ttoken %s\n", pawl.PrivateURL(), orGiven(shown.apiToken))
	fmt.Fprintf(out, "  Console\t%s/console\tany name, password %s\n", pawl.PrivateURL(), orGiven(shown.adminToken))
	if url := pawl.ProducerURL(); url != "" {
		fmt.Fprintf(out, "  NATS\t%s\tuser %s, password %s\n", url, broker.ProducerUser, orGiven(shown.producerPassword))
	}
	fmt.Fprintf(out, "  Metrics\t%s/metrics\n", pawl.PrivateURL())
	fmt.Fprintf(out, "  Database\t%s\n", orGiven(shown.databaseURL))
	if box != nil {
		fmt.Fprintf(out, "  Sandbox\t%s\n\nStripe is simulated. Try `pawl sim subscribe USER PLAN`, and then `pawl sim advance 40d`.\n\n", box.PageURL())
		return out.Flush()
	}
	fmt.Fprintf(out, `
The Stripe CLI signs with a secret of its own. To receive a sandbox's events, start Pawl with that one:

  pawl dev --stripe-webhook-secret "$(stripe listen --print-secret)"
  stripe listen --forward-to %s/webhooks/stripe --events %s

`, strings.TrimPrefix(pawl.PublicURL(), "http://"), strings.Join(stripeapi.NeededEventTypes, ","))
	return out.Flush()
}
