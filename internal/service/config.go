package service

import (
	"errors"
	"time"

	"github.com/rs/zerolog"

	"github.com/pawl/pawl/internal/app/notify"
	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/platform/auth"
	"github.com/pawl/pawl/internal/platform/broker"
)

// Roles are the parts of Pawl that one process runs.
type Roles struct {
	// Ingress takes events in. It needs no database.
	Ingress bool
	// Consumers apply events, and run the background jobs.
	Consumers bool
	// API serves the routes that use the database, and the console.
	API bool
}

// AllRoles is a whole Pawl in one process.
var AllRoles = Roles{true, true, true}

// Config is everything that `pawl serve` is told.
type Config struct {
	Roles Roles

	Listen, PrivateListen string
	PublicAPI             bool
	CORSOrigins           []string
	Auth                  auth.Config

	// DrainDelay is how long a stopping Pawl goes on serving while /readyz says 503.
	DrainDelay time.Duration

	DatabaseURL string
	// Connections, if set, bounds the connections to the database.
	Connections int32
	NATS        broker.Config
	// A zero among these keeps what an existing stream has, and gives a new one the default.
	Partitions, Replicas int
	StreamMaxBytes       int64

	WebhookSecrets       []string
	StripeKey, StripeURL string
	// StripeClock is set by the sandbox, whose Stripe jumps ahead between two calls.
	StripeClock func() time.Time
	// StripeAccount, if set, becomes the account that the database follows.
	StripeAccount string
	Policy        policy.Settings

	Notify notify.Config

	// Retention is how long payloads and changes are kept. Zero keeps them for good.
	Retention time.Duration
	// ReconcileEvery is the time between reconciliations. Zero turns them off.
	ReconcileEvery time.Duration
	// SleepAfter, if set, is how long nothing must happen before Pawl lets the database go.
	SleepAfter time.Duration

	Version string
	Log     zerolog.Logger
}

func (c Config) usesDatabase() bool { return c.Roles.Consumers || c.Roles.API }

func (c Config) check() error {
	embedded := c.NATS.URL == ""
	switch {
	case c.Roles == Roles{}:
		return errors.New("--roles is empty; give any of ingress, consumers and api")
	case c.usesDatabase() && c.DatabaseURL == "":
		return errors.New("--database-url is missing; `pawl dev` runs without one")
	case embedded && !c.Roles.Consumers:
		return errors.New("--roles lacks consumers, so nothing could read the embedded stream; add the role, or give --nats-url")
	case embedded && c.NATS.DataDir == "":
		return errors.New("--data-dir is missing; the embedded stream needs a folder on a lasting disk (or give --nats-url)")
	case !embedded && c.SleepAfter > 0:
		return errors.New("--sleep-when-idle is for one instance with the embedded stream; instances that share --nats-url must watch each other's leases")
	case embedded && c.Replicas > 1:
		return errors.New("--nats-replicas above 1 needs a cluster at --nats-url")
	case !embedded && c.NATS.Listen != "":
		return errors.New("--nats-listen opens the embedded server, which --nats-url replaces; give one of them")
	case c.NATS.Listen != "" && c.NATS.ProducerPassword == "":
		return errors.New("--nats-listen needs --nats-producer-password")
	}
	return nil
}
