package sandbox_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pawl/pawl/internal/dev/sandbox"
	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/testkit/dbtest"
	"github.com/pawl/pawl/internal/testkit/pawltest"
)

const plans = `
default_plan: free
resets: {exports: month}
plans:
  team: {title: Team, prices: [team_monthly, team_yearly], per_unit: {seats: 1}}
  pro: {title: Pro, prices: [pro_monthly], trial_days: 14, limits: {exports: 2}}
  basic: {title: Basic, prices: [price_basic]}
  pass: {prices: [price_pass], one_time: 30d}
  free: {}
add_ons:
  storage: {prices: [price_storage], per_unit: {gigabytes: 50}}
`

// A fixture is a running sandbox.
type fixture struct {
	*pawltest.Client
	t      testing.TB
	box    *sandbox.Sandbox
	config service.Config
	pool   *pgxpool.Pool
	stop   func()
}

func start(t testing.TB, changes ...func(*service.Config)) fixture {
	t.Helper()
	config := pawltest.NewConfig(t, append([]func(*service.Config){func(c *service.Config) { c.Policy.Catalog = pawltest.Catalog(t, plans) }}, changes...)...)
	ctx, cancel := context.WithCancel(context.Background())
	t.Cleanup(cancel)
	box, err := sandbox.Open(ctx, &config)
	if err != nil {
		t.Fatal(err)
	}
	pawl, err := service.Open(ctx, config)
	if err != nil {
		t.Fatal(err)
	}
	ready, ended := make(chan struct{}), make(chan error, 1)
	go func() { ended <- box.Run(ctx, pawl, func(context.Context) error { close(ready); return nil }) }()
	select {
	case <-ready:
	case err := <-ended:
		t.Fatal(err)
	}
	f := fixture{Client: pawltest.NewClient(t, pawl.PublicURL(), pawl.PrivateURL()), t: t, box: box, config: config, pool: dbtest.Open(t, config.DatabaseURL)}
	f.stop = sync.OnceFunc(func() {
		f.HTTP.CloseIdleConnections()
		cancel()
		if err := <-ended; err != nil {
			t.Errorf("the sandbox stopped with: %v", err)
		}
	})
	t.Cleanup(f.stop)
	return f
}

// try runs a control, written as on the command line but with days for a length of time.
func (f fixture) try(line string) pawltest.Answer {
	f.t.Helper()
	words := append(strings.Fields(line), "", "")
	body := fmt.Sprintf(`{"user_id":%q,"plan":%q}`, words[1], words[2])
	if words[0] == "advance" {
		body = `{"days":` + words[1] + `}`
	}
	return f.Call(http.MethodPost, "/v1/sim/"+words[0], body)
}

func (f fixture) run(lines ...string) {
	f.t.Helper()
	for _, line := range lines {
		if answer := f.try(line); answer.Status != http.StatusOK {
			f.t.Fatalf("%s: %d %s", line, answer.Status, answer.Body)
		}
	}
}

func (f fixture) ask(query string, args ...any) (value string) {
	f.t.Helper()
	if err := f.pool.QueryRow(f.t.Context(), "SELECT coalesce(("+query+")::text, 'null')", args...).Scan(&value); err != nil {
		f.t.Fatal(err)
	}
	return value
}

// has checks a user's plan and reason, over HTTP and in SQL, without waiting for anything.
func (f fixture) has(user, want string) {
	f.t.Helper()
	answer := f.Get("/v1/users/" + user + "/entitlement")
	overHTTP, inSQL := answer.Get("plan").Str+" "+answer.Get("reason").Str, f.ask("SELECT plan || ' ' || reason FROM pawl.entitlement($1)", user)
	if overHTTP != want || inSQL != want {
		f.t.Fatalf("%s has %q over HTTP and %q in SQL, want %q", user, overHTTP, inSQL, want)
	}
}
