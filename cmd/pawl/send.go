package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/pawl/pawl/internal/ops/eventfile"
)

type sendCommand struct {
	Files []string `arg:"" name:"file" help:"One event, an array, a Stripe list or JSON Lines. - is the standard input."`

	URL                 string `name:"url" placeholder:"URL" env:"-" help:"Pawl's public URL, or the webhook's. By default that of --listen."`
	Listen              string `placeholder:"ADDRESS" help:"Where Pawl listens on this machine. By default 127.0.0.1:8080, or :$$PORT."`
	StripeWebhookSecret list   `placeholder:"SECRET" help:"The secret to sign with. Of several, the first."`
	DataDir             string `placeholder:"DIR" help:"Take the address and the secret from the pawl dev that runs here. By default .pawl."`
}

func (c *sendCommand) Run(ctx context.Context) error {
	if len(c.StripeWebhookSecret) == 0 {
		return errors.New("--stripe-webhook-secret is missing; give it, or the --data-dir of a running `pawl dev`")
	}
	var events []eventfile.Event
	for _, path := range c.Files {
		more, err := readEvents(path)
		if err != nil {
			return fmt.Errorf("%w; nothing was sent", err)
		}
		events = append(events, more...)
	}

	const route = "/webhooks/stripe"
	url := strings.TrimSuffix(localURL(cmp.Or(c.URL, publicAddress(c.Listen))), route) + route
	for sent, event := range events {
		if err := eventfile.Deliver(ctx, http.DefaultClient, url, c.StripeWebhookSecret[0], event.Body); err != nil {
			return fmt.Errorf("deliver %q: %w; %d of %d events were delivered, and it is safe to send them again", event.ID, err, sent, len(events))
		}
	}
	fmt.Printf("Events delivered: %d.\n", len(events))
	return nil
}

func readEvents(path string) (_ []eventfile.Event, err error) {
	file := os.Stdin
	if path != "-" {
		if file, err = os.Open(path); err != nil {
			return nil, err
		}
		defer file.Close()
	}
	events, err := eventfile.Read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return events, nil
}
