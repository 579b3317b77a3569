package main

import (
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/pawl/pawl/internal/testkit/dbtest"
	"github.com/pawl/pawl/internal/testkit/natstest"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/pgtest"
	"github.com/pawl/pawl/internal/testkit/scenario"
)

func saved(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

var paidMonth = scenario.Snapshot{User: "user_1", At: scenario.Day(0), End: scenario.Day(30)}

func TestABadSettingStopsTheStartAndIsNamed(t *testing.T) {
	t.Parallel()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	database := dbtest.NewURL(t)
	for flag, want := range map[string]string{
		"--stripe-webhook-secret=,whsec_hunter2":                   "--stripe-webhook-secret is missing or has an empty entry",
		"--stripe-webhook-secret=sk_test_hunter2":                  "--stripe-webhook-secret is an API key",
		"--stripe-api-key=sk_live_hunter2":                         "--stripe-api-key: the Stripe API key is for live mode",
		"--stripe-mode=sandbox":                                    "--stripe-mode must be one of",
		"--leeway=-1h":                                             "--leeway: must be a length of time",
		"--roles=ingress":                                          "--roles lacks consumers",
		"--roles=web":                                              `--roles: "web" is none of`,
		"--data-dir=":                                              "--data-dir is missing",
		"--database-url=":                                          "--database-url is missing",
		"--database-url=postgres://u:hunter2@[":                    "--database-url: not a PostgreSQL URL",
		"--database-url=" + database + "&dbname=absent":            `database "absent" does not exist`,
		"--nats-url=nats://u:hunter2@[":                            "--nats-url: not a NATS URL",
		"--nats-listen=127.0.0.1:0":                                "--nats-listen needs --nats-producer-password",
		"--stream-max-bytes=1KB":                                   "--stream-max-bytes must be at least 4MiB",
		"--cors-origin=app.example.com":                            "--cors-origin:",
		"--jwks-url=keys.json":                                     "--jwks-url needs --jwt-issuer and --jwt-audience",
		"--private-listen=" + taken.Addr().String():                "--private-listen: listen tcp",
		"--plans=" + saved(t, "plans.yaml", "plans:\n pro: [a]\n"): "plans.yaml: line 2: plan pro must be",
	} {
		ended := run(t, serveArgs("--database-url="+database, "--data-dir="+t.TempDir(), flag)...)
		if ended.status == 0 || !strings.Contains(ended.stderr, want) || strings.Contains(ended.stderr, "hunter2") {
			t.Errorf("%s: status %d, want %q and no secret in:\n%s", flag, ended.status, want, ended.stderr)
		}
	}
}

func TestSettingsComeFromTheEnvironmentAndStay(t *testing.T) {
	t.Parallel()
	database := pgtest.NewDatabase(t)
	migrate := command(t.Context(), t, "migrate")
	migrate.Env = append(migrate.Env, "PAWL_DATABASE_URL="+database, "PAWL_LEEWAY=2d", "PAWL_PLANS="+saved(t, "plans.yaml", scenario.Plans),
		"PAWL_GRACE=", "PAWL_ON_REFUND=") // as a compose file passes what is not set
	finish(t, migrate).expect(t, 0, "up to date")
	run(t, "migrate", "--database-url", database).expect(t, 0, "applied: 0")

	p := launch(t, serveArgs("--database-url", database, "--data-dir", t.TempDir())...)
	event := scenario.Snapshot{User: "user_1", At: scenario.Day(0), End: scenario.Day(30), Was: `{"description":"private note"}`}.Event("evt_1")
	run(t, "send", "--url", p.Public, "--stripe-webhook-secret=whsec_wrong", saved(t, "e.json", string(event))).expect(t, 1, "matches none", "0 of 1")
	run(t, "send", "--url", p.Public, "--stripe-webhook-secret", pawltest.WebhookSecret, saved(t, "e.json", string(event))).expect(t, 0, "delivered: 1")
	p.Settle()
	if got := p.Entitlement("user_1"); *got.Plan != "pro" || !got.AccessUntil.Equal(*scenario.Day(32).UTC()) {
		t.Errorf("got the plan %s until %s", *got.Plan, got.AccessUntil)
	}
	if status := p.end(syscall.SIGTERM); status != 0 {
		t.Errorf("SIGTERM ends it with status %d", status)
	}
	for _, secret := range []string{pawltest.WebhookSecret, pawltest.APIToken, pawltest.AdminToken, database, "private note"} {
		if strings.Contains(p.output(), secret) {
			t.Errorf("the log holds %q", secret)
		}
	}
}

func TestEachRoleInAProcessOfItsOwn(t *testing.T) {
	t.Parallel()
	nats, database := "--nats-url="+natstest.Start(t).URL(), "--database-url="+pgtest.NewDatabase(t)
	ingress, api := launch(t, serveArgs("--roles=ingress", nats)...), launch(t, serveArgs("--roles=api", nats, database)...)
	ingress.Deliver(paidMonth.Event("evt_1"))
	if pending := api.Get("/v1/status").Get("pending").Int(); pending != 1 {
		t.Errorf("with no consumer, %d events are pending", pending)
	}
	consumers := launch(t, serveArgs("--roles=consumers", nats, database)...)
	api.Settle()
	if !api.Entitlement("user_1").HasAccess {
		t.Error("the event was not applied")
	}
	if consumers.Call("GET", "/v1/users/user_1/entitlement", "").Status != http.StatusNotFound || api.Do("POST", api.WebhookURL(), "").Status != http.StatusNotFound {
		t.Error("a process serves a role that it was not given")
	}
}

func TestDevKeepsItsDataAndSecrets(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	dev := []string{"dev", "--listen=127.0.0.1:0", "--private-listen=127.0.0.1:0", "--data-dir", folder}
	p := launch(t, dev...)
	token := "Bearer " + p.await(`token (api_\w+)`)
	p.await("stripe listen --forward-to " + strings.TrimPrefix(p.WebhookURL(), "http://") + " --events customer.subscription.created,")
	run(t, dev...).expect(t, 1, folder)
	run(t, "send", "--data-dir", folder, saved(t, "e.json", string(paidMonth.Event("evt_1")))).expect(t, 0, "delivered: 1")
	p.end(syscall.SIGKILL)

	p = launch(t, dev...)
	pawltest.Eventually(t, "the event of the first run", func() bool {
		return p.Must("GET", "/v1/users/user_1/entitlement", "", "Authorization", token).Get("has_access").Bool()
	})
	if status := p.end(syscall.SIGINT); status != 0 {
		t.Errorf("Ctrl-C ends it with status %d", status)
	}
	run(t, "migrate", "--data-dir", folder).expect(t, 1, "--database-url is missing")
}

func TestAnEventOfTheWrongModeIsEasyToFind(t *testing.T) {
	t.Parallel()
	database := "--database-url=" + dbtest.NewURL(t)
	p := launch(t, serveArgs(database, "--data-dir="+t.TempDir(), "--stripe-mode=live")...)
	p.Deliver(pawltest.Event("evt_1", "customer.created", 1790812800, `{"id":"cus_1","metadata":{"user_id":"user_1"}}`))
	p.await("other mode was ignored; check --stripe-mode")
	p.Settle()
	run(t, "explain", "user_1", database).expect(t, 1, "evt_1 was ignored", "--stripe-mode")
}
