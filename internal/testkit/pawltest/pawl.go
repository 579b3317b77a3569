// Package pawltest runs a whole Pawl for a test, on real NATS and PostgreSQL, and calls it as its users would.
package pawltest

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/rs/zerolog"

	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/platform/auth"
	"github.com/pawl/pawl/internal/platform/broker"
	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/testkit/dbtest"
	"github.com/pawl/pawl/internal/testkit/scenario"
)

// The credentials of every Pawl under test.
const (
	WebhookSecret    = "whsec_test"
	APIToken         = "api-token"
	AdminToken       = "admin-token"
	JWTSecret        = "a shared secret of thirty-two bytes or more"
	ProducerPassword = "producer-password"
)

// Patience is how long a test waits for a condition. Only a failing test waits it out.
const Patience = 60 * time.Second

// A Pawl is a service that runs inside the test's process.
type Pawl struct {
	*Client
	*service.Service
	Config service.Config
	// Pool is a second way into its database.
	Pool *pgxpool.Pool
	// Stop drains the service and waits. The test's end calls it too.
	Stop func()
}

// Start runs a Pawl with all roles, in test mode, with scenario.Plans, an embedded
// stream and a database of its own, unless the changes say otherwise.
func Start(t testing.TB, changes ...func(*service.Config)) *Pawl {
	t.Helper()
	config := NewConfig(t, changes...)
	ctx, cancel := context.WithCancel(context.Background())
	running, err := service.Open(ctx, config)
	if err != nil {
		cancel()
		t.Fatal(err)
	}
	ended := make(chan error, 1)
	go func() { ended <- running.Run(ctx) }()

	p := &Pawl{Client: NewClient(t, running.PublicURL(), running.PrivateURL()), Service: running, Config: config}
	if config.DatabaseURL != "" {
		p.Pool = dbtest.Open(t, config.DatabaseURL)
	}
	p.Stop = sync.OnceFunc(func() {
		p.HTTP.CloseIdleConnections() // One that was never used would hold up the drain.
		cancel()
		if err := <-ended; err != nil {
			t.Errorf("Pawl stopped with: %v", err)
		}
	})
	t.Cleanup(p.Stop)
	return p
}

// NewConfig returns the configuration that Start would use.
func NewConfig(t testing.TB, changes ...func(*service.Config)) service.Config {
	t.Helper()
	config := service.Config{
		Roles: service.AllRoles, Listen: "127.0.0.1:0", PrivateListen: "127.0.0.1:0",
		Auth:           auth.Config{APITokens: []string{APIToken}, AdminToken: AdminToken, JWT: auth.JWTConfig{Secret: JWTSecret}},
		NATS:           broker.Config{DataDir: t.TempDir(), ProducerPassword: ProducerPassword},
		WebhookSecrets: []string{WebhookSecret},
		Policy:         policy.Settings{Livemode: new(false), Catalog: Catalog(t, scenario.Plans)},
		Version:        "test", Log: zerolog.New(zerolog.NewTestWriter(t)).Level(zerolog.WarnLevel),
	}
	for _, change := range changes {
		change(&config)
	}
	if config.DatabaseURL == "" && (config.Roles.Consumers || config.Roles.API) {
		config.DatabaseURL = dbtest.NewURL(t)
	}
	return config
}

// Like gives a Pawl the settings, the database and the stream of p: for a restart or, with an external NATS, a second instance.
func Like(p *Pawl) func(*service.Config) {
	return func(config *service.Config) { *config = p.Config }
}

// Catalog reads a plans file.
func Catalog(t testing.TB, plans string) *rules.Catalog {
	t.Helper()
	catalog, err := policy.ParsePlans([]byte(plans))
	if err != nil {
		t.Fatal(err)
	}
	return &catalog
}

// Eventually waits for a condition, and fails the test if it does not come.
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	ticks, deadline := time.Tick(10*time.Millisecond), time.Now().Add(Patience)
	for !condition() {
		if now := <-ticks; now.After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
