package service_test

import (
	"net"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/testkit/dbtest"
	"github.com/pawl/pawl/internal/testkit/natstest"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/released"
	"github.com/pawl/pawl/internal/testkit/stripetest"
)

func TestARefusedUpgradeLeavesTheOldVersionsDatabase(t *testing.T) {
	t.Parallel()
	url := released.First.NewDatabase(t)
	pool := dbtest.Open(t, url)
	state := func() (all string) {
		check(t, pool.QueryRow(t.Context(), `SELECT concat_ws(' ', (SELECT max(version_id) FROM pawl.migrations), (SELECT p FROM pawl.policy p),
			(SELECT count(*) FROM pg_class WHERE relnamespace = 'pawl'::regnamespace))`).Scan(&all))
		return all
	}
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer taken.Close()
	account := stripesim.New(stripesim.Config{})
	api := stripesim.NewServer(account)
	api.Configure(stripesim.Settings{AccountID: "acct_1"})
	stripe := httptest.NewServer(api)
	defer stripe.Close()

	before := state()
	for cause, slip := range map[string]func(*service.Config){
		"--allow-dropped-plans": func(c *service.Config) { c.Policy.Catalog = pawltest.Catalog(t, "plans: {pro: {prices: [price_por]}}") },
		"--allow-mode-change":   func(c *service.Config) { c.Policy.Livemode = new(true) },
		"--listen":              func(c *service.Config) { c.Listen = taken.Addr().String() },
		"--stripe-api-key": func(c *service.Config) {
			c.Policy.Livemode = nil
			c.StripeKey = "sk_live_1"
			c.StripeURL = stripe.URL
		},
		"follows acct_other": func(c *service.Config) {
			c.StripeAccount = "acct_other"
			c.StripeKey = account.APIKey()
			c.StripeURL = stripe.URL
		},
	} {
		config := pawltest.NewConfig(t, func(c *service.Config) { c.DatabaseURL = url }, slip)
		if _, err := service.Open(t.Context(), config); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
		stripetest.Equal(t, "the database after the refusal with "+cause, state(), before)
	}
}

func TestARefusedStartLeavesTheStreamsTheirSize(t *testing.T) {
	t.Parallel()
	server := natstest.Start(t)
	p := pawltest.Start(t, func(c *service.Config) {
		c.NATS.URL = server.URL()
		c.StreamMaxBytes = 64 << 20
	})
	p.Deliver(subscribed("ann", "pro", 0))
	p.Settle()

	slip := p.Config
	slip.StreamMaxBytes = 8 << 20
	slip.Policy.Livemode = new(true)
	if _, err := service.Open(t.Context(), slip); err == nil {
		t.Fatal("the other mode was not refused")
	}

	js, err := jetstream.New(server.Connect())
	check(t, err)
	for _, name := range []string{"PAWL_STRIPE", "PAWL_TASKS"} {
		stream, err := js.Stream(t.Context(), name)
		check(t, err)
		stripetest.Equal(t, "the size of "+name, stream.CachedInfo().Config.MaxBytes, 64<<20)
	}
}
