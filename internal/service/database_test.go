package service_test

import (
	"crypto/rand"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/testkit/dbtest"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/pgtest"
	"github.com/pawl/pawl/internal/testkit/stripetest"
)

func TestConnectionsThatTurnReadOnlyAreReplaced(t *testing.T) {
	t.Parallel()
	database := dbtest.NewURL(t)
	admin := dbtest.Open(t, database)
	conn, err := admin.Acquire(t.Context())
	check(t, err)
	defer conn.Release()
	// Connections made in between stay read-only for good, like those to a demoted primary.
	setReadOnly := func(value string) {
		_, err := conn.Exec(t.Context(), "ALTER DATABASE "+conn.Conn().Config().Database+" SET default_transaction_read_only = "+value)
		check(t, err)
	}
	postgres := pgtest.NewProxy(t, database)
	p := pawltest.Start(t, func(c *service.Config) { c.DatabaseURL = postgres.URL })
	setReadOnly("on")
	postgres.Allow(plenty)
	p.Deliver(subscribed("ann", "pro", 0))
	var readers sync.WaitGroup
	for range 20 { // These fill the pool.
		readers.Go(func() { p.Call(http.MethodGet, "/v1/status", "") })
	}
	readers.Wait()
	setReadOnly("off")
	p.Settle()
	awaitPlan(t, p, "ann", "pro")
}

func TestSmallPoolsWork(t *testing.T) {
	t.Parallel()
	for _, size := range []string{"1", "2"} {
		p := pawltest.Start(t, func(c *service.Config) { c.DatabaseURL = pgtest.NewDatabase(t) + "&pool_max_conns=" + size })
		p.Deliver(subscribed("ann", "basic", 0))
		p.Settle()
		p.Must(http.MethodPut, "/v1/users/ann/grants/gift", `{"plan":"pro","until":"2090-01-01T00:00:00Z"}`)
		p.Get("/v1/users/ann/entitlement").Expect(t, http.StatusOK, "plan", `"pro"`)
		p.Stop()
	}
}

func TestAFullPoolerIsWaitedFor(t *testing.T) {
	t.Parallel()
	postgres := pgtest.NewProxy(t, dbtest.NewURL(t))
	postgres.Allow(0)
	p := pawltest.Start(t, func(c *service.Config) { c.DatabaseURL = postgres.URL })
	p.Deliver(subscribed("ann", "pro", 0))
	postgres.Allow(2)
	p.Settle()
	var readers sync.WaitGroup
	for range 10 {
		readers.Go(func() {
			// On a very busy machine a read may run out of patience, but that too must be a 503.
			pawltest.Eventually(t, "a read", func() bool {
				answer := p.Call(http.MethodGet, "/v1/users/ann/entitlement", "")
				if answer.Status != http.StatusOK && answer.Status != http.StatusServiceUnavailable {
					t.Errorf("got %d %s", answer.Status, answer.Body)
				}
				return answer.Get("has_access").Bool()
			})
		})
	}
	readers.Wait()
	postgres.Allow(0)
	for range 2 { // The first may find a connection that was cut.
		stripetest.Equal(t, "a read without any connection", p.Call(http.MethodGet, "/v1/users/ann/entitlement", "").Status, http.StatusServiceUnavailable)
	}
}

func TestSettingsOfTheURLThatGarbledEventsWork(t *testing.T) {
	t.Parallel()
	for _, setting := range []string{"default_query_exec_mode=simple_protocol", "default_query_exec_mode=exec", "client_encoding=LATIN1"} {
		p := pawltest.Start(t, func(c *service.Config) { c.DatabaseURL = dbtest.NewURL(t) + "&" + setting })
		p.Deliver(subscribed("josé", "pro", 0))
		p.Settle()
		stripetest.Equal(t, "the length of the id with "+setting, p.Ask("SELECT length(user_id) FROM pawl.entitlements WHERE has_access"), "4")
		p.Stop()
	}
}

func TestAnUnfitDatabaseIsRefusedWithTheCause(t *testing.T) {
	t.Parallel()
	database := dbtest.NewURL(t)
	admin, name := dbtest.Open(t, database), "pawl_test_"+strings.ToLower(rand.Text())
	run := func(statements ...string) {
		for _, statement := range statements {
			_, err := admin.Exec(t.Context(), statement)
			check(t, err)
		}
	}
	run("CREATE DATABASE "+name+" TEMPLATE template0 ENCODING 'LATIN1' LOCALE 'C'",
		"CREATE ROLE "+name, "GRANT ALL ON SCHEMA pawl TO "+name, "GRANT ALL ON ALL TABLES IN SCHEMA pawl TO "+name)
	defer run("DROP DATABASE "+name+" WITH (FORCE)", "DROP OWNED BY "+name, "DROP ROLE "+name)
	latin1, err := url.Parse(database)
	check(t, err)
	latin1.Path = name

	for url, cause := range map[string]string{latin1.String(): "encoding is LATIN1", database + "&role=" + name: "does not own Pawl's tables"} {
		_, err := service.Open(t.Context(), pawltest.NewConfig(t, func(c *service.Config) { c.DatabaseURL = url }))
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}
