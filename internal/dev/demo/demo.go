// Package demo runs Pawl against a simulated Stripe: first a few customers'
// stories, whose endings it checks, and then a trickle of sample traffic.
package demo

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/platform/db"
	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
)

const (
	// userPrefix marks the users that the demo made up.
	userPrefix = "demo-"
	// patience bounds a wait for Pawl.
	patience = time.Minute
	// farewell is how long the last webhooks get at a stop.
	farewell = 3 * time.Second
)

// A Demo is a simulated Stripe, and an application that uses Pawl with it.
type Demo struct {
	config service.Config
	pool   *pgxpool.Pool
	stripe *stripesim.Account
	// site serves Stripe's API and pages, and the application's one page.
	site   *http.ServeMux
	socket net.Listener
	server *http.Server
	// run tells this run's users from an earlier one's.
	run string

	// These are set once Pawl runs.
	pawl     client
	webhooks *stripesim.Endpoint
	policy   *rules.Policy
	offers   []offer
}

// Open starts the simulated Stripe on loopback and points config at it, in place of any key that was given.
func Open(ctx context.Context, config *service.Config) (*Demo, error) {
	switch live := config.Policy.Livemode; {
	case config.Roles != service.AllRoles:
		return nil, errors.New("it needs every role; leave out --roles")
	case live != nil && *live:
		return nil, errors.New("it makes up customers, so it runs in test mode only; leave out --stripe-mode")
	}
	pool, err := db.Open(ctx, config.DatabaseURL)
	if err != nil {
		return nil, err
	}

	d := &Demo{pool: pool, stripe: stripesim.New(stripesim.Config{}), site: http.NewServeMux(), run: strings.ToLower(rand.Text()[:4])}
	if d.socket, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
		pool.Close()
		return nil, fmt.Errorf("start the simulated Stripe: %w", err)
	}
	d.site.Handle("/", stripesim.NewServer(d.stripe))
	d.server = &http.Server{Handler: d.site, ReadTimeout: patience}
	go d.server.Serve(d.socket) //nolint:errcheck // It ends with Close, and any other failure shows in every call.
	config.StripeKey, config.StripeURL = d.stripe.APIKey(), "http://"+d.socket.Addr().String()
	// It would meet an account that is still being made up. `pawl reconcile` works as ever.
	config.ReconcileEvery = 0
	d.config = *config
	return d, nil
}

// Run runs Pawl until ctx ends. It calls show once the stories are told, and fails if one ended wrongly.
func (d *Demo) Run(ctx context.Context, pawl *service.Service, show func(Report) error) error {
	defer d.pool.Close()
	defer d.server.Close()
	d.pawl = newClient(pawl.PrivateURL(), d.config.Auth.APITokens[0])
	d.webhooks = d.stripe.AddEndpoint(stripesim.EndpointConfig{
		URL: pawl.PublicURL() + "/webhooks/stripe", Secret: d.config.WebhookSecrets[0], Types: stripeapi.NeededEventTypes,
	})

	// Pawl stops last, so that nothing is sent to a closed port.
	serving, stopServing := context.WithCancel(context.WithoutCancel(ctx))
	playing, stopPlaying := context.WithCancel(ctx)
	served := make(chan error, 1)
	go func() {
		defer stopPlaying()
		served <- pawl.Run(serving)
	}()
	err := d.play(playing, show)
	if playing.Err() != nil {
		err = nil
	}

	briefly, cancel := context.WithTimeout(serving, farewell)
	defer cancel()
	_ = d.webhooks.Wait(briefly) // The next run makes up for what is lost.
	d.webhooks.Close()
	d.pawl.http.CloseIdleConnections()
	stopServing()
	return cmp.Or(<-served, err)
}

func (d *Demo) play(ctx context.Context, show func(Report) error) error {
	// An earlier run may have left events in the stream.
	if err := d.pawl.settle(ctx); err != nil {
		return err
	}
	if err := d.stock(ctx); err != nil {
		return err
	}
	report, err := d.tellStories(ctx)
	if err != nil {
		return err
	}
	if report.CheckoutURL, err = d.openShop(ctx); err != nil {
		return err
	}
	report.ShopURL = d.shopURL()
	if err := show(report); err != nil {
		return err
	}
	for _, ending := range report.Endings {
		if !ending.Right() {
			return fmt.Errorf("the story of %s ended wrongly, which is a bug in Pawl", ending.User)
		}
	}
	return d.trickle(ctx)
}
