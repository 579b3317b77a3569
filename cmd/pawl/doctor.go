package main

import (
	"cmp"
	"context"
	"os"

	"github.com/pawl/pawl/internal/ops/doctor"
)

type doctorCommand struct {
	WebhookURL string    `name:"webhook-url" placeholder:"URL" env:"-" help:"Pawl's endpoint in Stripe. By default those that end in /webhooks/stripe."`
	Sync       syncFlags `embed:""`
	NATS       natsFlags `embed:"" group:"NATS"`
}

func (c *doctorCommand) Run(ctx context.Context) (err error) {
	dataDir := c.Sync.Database.DataDir
	if _, err := os.Stat(devFolder(defaultDevDir).path(flagsFile)); err == nil {
		dataDir = cmp.Or(dataDir, defaultDevDir)
	}
	report := doctor.Examine(ctx, doctor.Config{
		DatabaseURL: c.Sync.Database.DatabaseURL, NATS: c.NATS.config(dataDir), WebhookURL: c.WebhookURL,
		StripeKey: c.Sync.StripeAPI.StripeAPIKey, StripeURL: c.Sync.StripeAPI.StripeAPIURL,
	})
	if c.Sync.JSON {
		err = printJSON(report)
	} else {
		var rows [][]string
		for _, check := range report.Checks {
			if rows = append(rows, []string{string(check.Result), check.Name, check.Detail}); check.Fix != "" {
				rows = append(rows, []string{"", "", "Fix: " + check.Fix})
			}
		}
		err = printTable(rows...)
	}
	if err == nil && report.Failed() {
		return errReported
	}
	return err
}
