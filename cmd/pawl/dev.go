package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"github.com/pawl/pawl/internal/dev/localpg"
	"github.com/pawl/pawl/internal/platform/broker"
	"github.com/pawl/pawl/internal/service"
)

type devCommand struct {
	Demo  bool         `help:"Add a simulated Stripe and sample traffic."`
	Serve serveCommand `embed:""`
}

func (c *devCommand) Run(ctx context.Context) error {
	log := c.Serve.Log.logger("text")
	folder := devFolder(cmp.Or(c.Serve.Database.DataDir, defaultDevDir))
	c.Serve.Database.DataDir = string(folder)
	config, err := c.Serve.config(log)
	if err != nil {
		return err
	}
	config.Policy.Tentative = config.Policy.Livemode == nil || c.Demo
	config.Policy.Livemode = cmp.Or(config.Policy.Livemode, new(false))
	shown, err := folder.generateSecrets(&config)
	if err != nil {
		return fmt.Errorf("--data-dir: %w", err)
	}
	if config.DatabaseURL == "" {
		postgres, err := localpg.Start(ctx, localpg.Config{Dir: filepath.Join(string(folder), "postgres"), Log: log})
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

	run := func(ctx context.Context, pawl *service.Service) error { return pawl.Run(ctx) }
	if c.Demo {
		if run, err = prepareDemo(ctx, &config); err != nil {
			return err
		}
	}
	pawl, err := service.Open(ctx, config)
	if err != nil {
		return err
	}
	forget, err := folder.publish(config, pawl, c.Demo)
	if err != nil {
		return fmt.Errorf("--data-dir: %w", err)
	}
	defer forget()
	if err := printWelcome(pawl, shown); err != nil {
		return err
	}
	return run(ctx, pawl)
}

func printWelcome(pawl *service.Service, shown devSecrets) error {
	orGiven := func(value string) string { return cmp.Or(value, "(as given)") }
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(out, "\nPawl is running. Ctrl-C stops it.\n\n")
	fmt.Fprintf(out, "  Webhook\t%s/webhooks/stripe\tsecret %s\n", pawl.PublicURL(), orGiven(shown.webhookSecret))
	fmt.Fprintf(out, "  API\t%s/v1\ttoken %s\n", pawl.PrivateURL(), orGiven(shown.apiToken))
	fmt.Fprintf(out, "  Console\t%s/console\tpassword %s\n", pawl.PrivateURL(), orGiven(shown.adminToken))
	if url := pawl.ProducerURL(); url != "" {
		fmt.Fprintf(out, "  NATS\t%s\tuser %s, password %s\n", url, broker.ProducerUser, orGiven(shown.producerPassword))
	}
	fmt.Fprintf(out, "  Metrics\t%s/metrics\n", pawl.PrivateURL())
	fmt.Fprintf(out, "  Database\t%s\n", orGiven(shown.databaseURL))
	fmt.Fprintf(out, `
The Stripe CLI signs with a secret of its own. To receive a sandbox's events, start Pawl with that one:

  pawl dev --stripe-webhook-secret "$(stripe listen --print-secret)"
  stripe listen --forward-to %s/webhooks/stripe

`, strings.TrimPrefix(pawl.PublicURL(), "http://"))
	return out.Flush()
}
