// Package sandbox runs Pawl against a simulated Stripe whose clock a developer can move.
//
// The simulated Stripe is the truth, and Pawl is brought up to it: see sync.go. Its state is saved in
// Pawl's database before Pawl hears of any change, so a restart or a crash loses nothing.
package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/klauspost/compress/s2"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/platform/periodic"
	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/migrations"
)

const (
	day = 24 * time.Hour
	// patience bounds a wait for Pawl.
	patience = time.Minute
	// farewell is how long the last webhooks get at a stop.
	farewell = 3 * time.Second
	// tick is about how late a renewal comes that falls due while nobody moves the clock.
	tick = time.Second
)

// A Sandbox is a simulated Stripe on loopback, with the controls that move it.
type Sandbox struct {
	Stripe *stripesim.Account
	// Site serves Stripe's API and hosted pages, and the page of controls. More pages may be added.
	Site *http.ServeMux
	URL  string
	Pool *pgxpool.Pool
	// Pawl calls the API as an application would, at PawlURL, with Token and over Transport. Run sets them.
	Pawl           API
	PawlURL, Token string
	Transport      *http.Transport

	config  service.Config
	queries *db.Queries
	socket  net.Listener
	server  *http.Server
	// running is closed once Run has set the fields that a change to the simulated Stripe needs.
	running  chan struct{}
	service  *service.Service
	webhooks *stripesim.Endpoint

	// unsaved marks a change that may have caused no event, such as an opened Checkout.
	unsaved atomic.Bool
	// controlling lets one control run at a time.
	controlling sync.Mutex
	presses     presses
	// syncing guards the fields below. It must not be held during a call to Pawl's API, which may call Stripe.
	syncing sync.Mutex
	// delivered is the last event that Pawl was sent, and ahead how far Pawl's clock is ahead of real time.
	delivered string
	ahead     time.Duration
}

// Open loads the simulated Stripe from the database, and points config at it in place of any key that was given.
func Open(ctx context.Context, config *service.Config) (_ *Sandbox, err error) {
	switch live := config.Policy.Livemode; {
	case config.Roles != service.AllRoles:
		return nil, errors.New("it needs every role; leave out --roles")
	case live != nil && *live:
		return nil, errors.New("it makes up customers, so it runs in test mode only; leave out --stripe-mode")
	}
	s := &Sandbox{Stripe: stripesim.New(stripesim.Config{}), Site: http.NewServeMux(), running: make(chan struct{})}
	if s.Pool, err = db.Open(ctx, config.DatabaseURL); err != nil {
		return nil, err
	}
	s.queries = db.New(s.Pool)
	if err := s.load(ctx); err != nil {
		s.Pool.Close()
		return nil, err
	}
	s.URL = "http://" + s.socket.Addr().String()
	s.Stripe.SetFormat(stripesim.Format{InvoiceSite: s.URL})
	config.StripeKey, config.StripeURL, config.StripeClock = s.Stripe.APIKey(), s.URL, s.Stripe.Now
	// It could meet an account that is months ahead of the webhooks. `pawl reconcile` works as ever.
	config.ReconcileEvery = 0
	s.config = *config
	s.serveSite() // Pawl checks its key as it starts.
	return s, nil
}

var errOnlyRead = errors.New("the migrations were applied only in order to read")

// load reads the database as this version's migrations would leave it. It takes them back, because the start may still be refused.
func (s *Sandbox) load(ctx context.Context) error {
	_, err := migrations.UpIf(ctx, s.Pool, func(tx pgx.Tx) error { return cmp.Or(s.read(ctx, db.New(tx)), errOnlyRead) })
	if errors.Is(err, errOnlyRead) {
		return nil
	}
	return err
}

func (s *Sandbox) read(ctx context.Context, q *db.Queries) error {
	clock, clockErr := q.GetSandboxClock(ctx)
	account, accountErr := q.GetStripeAccount(ctx, false)
	rows, err := q.GetSandbox(ctx)
	if err = cmp.Or(clockErr, accountErr, err); err != nil {
		return fmt.Errorf("read the sandbox: %w", err)
	}
	if account.ID != "" {
		return fmt.Errorf("this database follows the real Stripe account %s; give another --data-dir or --database-url", account.ID)
	}
	s.ahead = time.Duration(clock.SecondsAhead) * time.Second
	// Pawl's clock never goes back, even if its last move was not saved with Stripe's.
	defer func() { s.Stripe.Advance(max(0, s.ahead-s.Stripe.Ahead())) }()
	for _, saved := range rows {
		state, err := s2.Decode(nil, saved.State)
		if err = cmp.Or(err, s.Stripe.Load(state)); err != nil {
			return fmt.Errorf("%w; to start afresh, delete the row of pawl.sandbox and run `pawl sim reset`", err)
		}
		s.delivered = saved.Delivered
		if s.socket, err = net.Listen("tcp", fmt.Sprint("127.0.0.1:", saved.Port)); err == nil {
			return nil
		}
	}
	// The old port is taken, so nobody could reach these any more.
	for _, session := range s.Stripe.Checkouts() {
		_, _ = s.Stripe.ExpireCheckout(session.ID) // It refuses those that are not open.
	}
	s.socket, err = net.Listen("tcp", "127.0.0.1:0")
	return err
}

// Run runs Pawl until ctx ends. Once Pawl has caught up with the simulated Stripe, it calls ready, which may go on until its context ends.
func (s *Sandbox) Run(ctx context.Context, pawl *service.Service, ready func(context.Context) error) (err error) {
	defer s.Pool.Close()
	defer s.server.Close()
	s.service = pawl
	s.PawlURL = pawl.PrivateURL()
	s.Token = s.config.Auth.APITokens[0]
	s.Transport = &http.Transport{}
	s.Pawl = API{url: s.PawlURL, token: s.Token, http: &http.Client{Transport: s.Transport}}
	s.webhooks = s.Stripe.AddEndpoint(stripesim.EndpointConfig{
		URL: pawl.PublicURL() + "/webhooks/stripe", Secret: s.config.WebhookSecrets[0], Types: stripeapi.NeededEventTypes,
	})
	s.webhooks.Drop() // It is not to send by itself, because sync must save an event first.
	defer s.webhooks.Close()
	if err := s.Stock(ctx); err != nil {
		return err
	}
	pawl.AddRoutes(s.routes()...)
	s.Site.HandleFunc("GET "+pagePath, s.showPage)
	s.Site.HandleFunc("POST "+pagePath, s.pressButton)
	close(s.running)

	// Pawl stops last, so that nothing is sent to a closed port.
	serving, stopServing := context.WithCancel(context.WithoutCancel(ctx))
	playing, stopPlaying := context.WithCancel(ctx)
	served := make(chan error, 1)
	go func() {
		defer stopPlaying()
		served <- pawl.Run(serving)
	}()
	var ticking sync.WaitGroup
	if err = s.settle(playing); err == nil {
		ticking.Go(func() { periodic.Run(playing, s.config.Log, "keep up with the simulated Stripe", tick, s.sync) })
		err = ready(playing)
	}
	if playing.Err() != nil {
		err = nil
	} else if err == nil {
		<-playing.Done()
	}
	stopPlaying()
	ticking.Wait()

	briefly, cancel := context.WithTimeout(serving, farewell)
	defer cancel()
	_ = s.sync(briefly) // The next run sends what is left.
	s.Transport.CloseIdleConnections()
	stopServing()
	return cmp.Or(<-served, err)
}

func (s *Sandbox) serveSite() {
	stripe := stripesim.NewServer(s.Stripe)
	stripe.HomeURL = s.PageURL()
	s.Site.Handle("/", s.recording(stripe))
	for _, path := range []string{"/v1/prices", "/v1/prices/", "/v1/billing_portal/"} {
		s.Site.Handle(path, s.restocking(s.recording(stripe)))
	}
	s.server = &http.Server{Handler: http.NewCrossOriginProtection().Handler(s.Site), ReadTimeout: patience}
	go s.server.Serve(s.socket) //nolint:errcheck // It ends with Close, and any other failure shows in every call.
}
