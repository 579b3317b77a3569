//go:build proxies

package deploy_test

import (
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pawl/pawl/internal/ops/doctor"
	"github.com/pawl/pawl/internal/ops/eventfile"
	"github.com/pawl/pawl/internal/platform/broker"
	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/testkit/dbtest"
	"github.com/pawl/pawl/internal/testkit/natstest"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/pgtest"
)

// startCaddy runs the shipped file in plain HTTP on loopback, and returns the webhook's URL.
func startCaddy(t *testing.T, pawls []*pawltest.Pawl) string {
	var upstreams []string
	for _, p := range pawls {
		upstreams = append(upstreams, p.Config.Listen)
	}
	site := "http://" + freeAddresses(t, 1)[0]
	config := "{\nadmin off\nauto_https off\npersist_config off\ndefault_bind 127.0.0.1\n}\n" + read(t, "Caddyfile")
	for shipped, ours := range map[string]string{"pawl.example.com": site, "127.0.0.1:8080 127.0.0.1:8090": strings.Join(upstreams, " ")} {
		if !strings.Contains(config, shipped) {
			t.Fatalf("the Caddyfile lacks %s, which this test replaces", shipped)
		}
		config = strings.ReplaceAll(config, shipped, ours)
	}
	dir := t.TempDir()
	t.Setenv("XDG_DATA_HOME", dir)
	t.Setenv("XDG_CONFIG_HOME", dir)
	must(t, os.WriteFile(filepath.Join(dir, "Caddyfile"), []byte(config), 0o600))
	serve(t, answers(site+"/readyz"), "caddy", "run", "--config", filepath.Join(dir, "Caddyfile"))
	return site + "/webhooks/stripe"
}

func TestARestartBehindCaddyLosesNoWebhook(t *testing.T) {
	t.Run("one Pawl", func(t *testing.T) {
		restartEach(t, pawltest.Start(t, func(c *service.Config) { c.Listen = freeAddresses(t, 1)[0] }))
	})
	t.Run("two in turn", func(t *testing.T) {
		nats := natstest.Start(t)
		first := pawltest.Start(t, func(c *service.Config) {
			c.Listen = freeAddresses(t, 1)[0]
			c.NATS = broker.Config{URL: nats.URL()}
			c.DrainDelay = 3 * time.Second
		})
		restartEach(t, first, pawltest.Start(t, pawltest.Like(first), func(c *service.Config) { c.Listen = freeAddresses(t, 1)[0] }))
	})
}

// restartEach restarts the Pawls while Stripe sends, and never sends anything twice.
func restartEach(t *testing.T, pawls ...*pawltest.Pawl) {
	webhook := startCaddy(t, pawls)
	client := &http.Client{Transport: &http.Transport{}}
	defer client.CloseIdleConnections()
	var sent atomic.Int64
	var done atomic.Bool
	var senders sync.WaitGroup
	finish := func() {
		done.Store(true)
		senders.Wait()
	}
	defer finish()
	for range 4 {
		senders.Go(func() {
			for ticks := time.Tick(20 * time.Millisecond); !done.Load(); <-ticks {
				if err := eventfile.Deliver(t.Context(), client, webhook, pawltest.WebhookSecret, subscribed(sent.Add(1))); err != nil {
					t.Error(err)
				}
			}
		})
	}
	letSomePass := func() {
		enough := sent.Load() + 40
		pawltest.Eventually(t, "more webhooks", func() bool { return sent.Load() >= enough })
	}
	for i, p := range pawls {
		letSomePass()
		p.Stop()
		pawls[i] = pawltest.Start(t, pawltest.Like(p))
	}
	letSomePass()
	finish()
	pawls[0].Settle()
	if got := pawls[0].Ask("SELECT count(*) FROM pawl.subscriptions"); got != strconv.FormatInt(sent.Load(), 10) {
		t.Errorf("%s of %d webhooks were applied", got, sent.Load())
	}
	t.Logf("webhooks: %d", sent.Load())
}

// startPgBouncer returns a URL with nothing added for the pooler's sake.
func startPgBouncer(t *testing.T, direct string) string {
	server := dbtest.Open(t, direct).Config().ConnConfig
	address := freeAddresses(t, 1)[0]
	_, port, err := net.SplitHostPort(address)
	must(t, err)
	dir := t.TempDir()
	settings := filepath.Join(dir, "pgbouncer.ini")
	must(t, os.WriteFile(filepath.Join(dir, "users"), fmt.Appendf(nil, "%q %q\n", server.User, server.Password), 0o600))
	must(t, os.WriteFile(settings, fmt.Appendf(nil, `[databases]
* = host=%s port=%d
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %s
unix_socket_dir =
auth_type = scram-sha-256
auth_file = %s/users
pool_mode = transaction
default_pool_size = 3
server_round_robin = 1
`, server.Host, server.Port, port, dir), 0o600))
	args := []string{"--quiet", settings}
	if os.Geteuid() == 0 { // It does not run as root.
		args = append(args, "--user=nobody")
	}
	serve(t, func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	}, "pgbouncer", args...)
	pooled, err := url.Parse(direct)
	must(t, err)
	pooled.Host = address
	return pooled.String()
}

func TestPawlWorksBehindPgBouncerAsItComes(t *testing.T) {
	pooled := startPgBouncer(t, pgtest.NewDatabase(t))
	p := pawltest.Start(t, func(c *service.Config) { c.DatabaseURL = pooled })
	for n := range int64(20) {
		p.Deliver(subscribed(n))
	}
	p.Settle()
	for range 30 {
		p.Get("/v1/changes").Expect(t, http.StatusOK, "changes.#", "20")
		p.Get("/v1/users/user_7/entitlement").Expect(t, http.StatusOK, "has_access", "true")
	}
	// Each run is a new client, which would find the last one's statements in its way.
	for range 4 {
		report := doctor.Examine(t.Context(), doctor.Config{DatabaseURL: pooled})
		if report.Failed() {
			t.Fatalf("%+v", report.Checks)
		}
	}
}
