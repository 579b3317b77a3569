package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/pawl/pawl/internal/testkit/dbtest"
	"github.com/pawl/pawl/internal/testkit/pawltest"
)

// A sandboxRun is a `pawl dev` with a simulated Stripe.
type sandboxRun struct {
	*pawltest.Client
	output string
	// stop interrupts it, and expects a clean end.
	stop func()
	kill func()
}

func startDemo(t *testing.T, args ...string) sandboxRun {
	t.Helper()
	run := startSandbox(t, "/shop\n", append(args, "--demo")...)
	if rights := strings.Count(run.output, " right\n"); rights != 7 {
		t.Errorf("%d of 7 stories ended right:\n%s", rights, run.output)
	}
	return run
}

// startSandbox returns once the output holds a text.
func startSandbox(t *testing.T, ready string, args ...string) sandboxRun {
	t.Helper()
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		t.Error("the demo used the Stripe account in the environment")
	}))
	t.Cleanup(other.Close)
	ctx, cancel := context.WithTimeout(t.Context(), 2*pawltest.Patience)
	t.Cleanup(cancel)
	cmd := command(ctx, t, append([]string{"dev", "--listen=127.0.0.1:0", "--private-listen=127.0.0.1:0", "--api-token=" + pawltest.APIToken}, args...)...)
	cmd.Env = append(cmd.Env, "PAWL_STRIPE_API_KEY=sk_test_other", "PAWL_STRIPE_API_URL="+other.URL)
	var log bytes.Buffer
	cmd.Stderr = &log
	stdout, err := cmd.StdoutPipe()
	if err = cmp.Or(err, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // The test's context has killed it, unless stop came first.

	var run sandboxRun
	for lines := bufio.NewScanner(stdout); !strings.Contains(run.output, ready); run.output += lines.Text() + "\n" {
		if !lines.Scan() {
			t.Fatalf("the demo ended early (%v):\n%s%s", cmd.Wait(), run.output, &log)
		}
	}
	run.kill = func() {
		cancel()
		_ = cmd.Wait() // It reports the kill.
	}
	run.Client = pawltest.NewClient(t, "", run.find(`(\S+)/metrics`))
	run.stop = func() {
		t.Helper()
		run.HTTP.CloseIdleConnections()
		if err := cmp.Or(cmd.Process.Signal(os.Interrupt), cmd.Wait()); err != nil || strings.Contains(log.String(), " WRN ") || strings.Contains(log.String(), " ERR ") {
			t.Errorf("the demo did not run and stop cleanly (%v):\n%s", err, &log)
		}
	}
	return run
}

func (r sandboxRun) find(pattern string) string {
	return regexp.MustCompile(pattern).FindStringSubmatch(r.output)[1]
}

// press submits a form, and follows the redirects.
func (r sandboxRun) press(page, form string) string {
	return r.Do(http.MethodPost, page, form, "Content-Type", "application/x-www-form-urlencoded").Body
}

func TestDemo(t *testing.T) {
	t.Parallel()
	folder, database := t.TempDir(), dbtest.NewURL(t)
	args := []string{"--data-dir", folder, "--database-url", database}
	shows := func(page, text string) {
		t.Helper()
		if !strings.Contains(page, text) {
			t.Errorf("want %q in:\n%s", text, page)
		}
	}

	first := startDemo(t, args...)
	checkout, shop := first.find(`Checkout +(http\S+)`), first.find(`Shop +(http\S+)`)
	shows(first.Do(http.MethodGet, checkout, "").Body, ">Pay</button>")
	shows(first.press(checkout, "card=good"), "&#34;plan&#34;: &#34;basic&#34;")
	shows(first.press(shop, "plan=pro"), ">Confirm</button>")
	shows(first.press(shop, ""), "Cancel subscription")
	other := first.Must(http.MethodPost, "/v1/checkout", `{"user_id":"someone","plan":"pro","success_url":"https://app.example.com"}`).Get("session_id").Str
	shows(first.Do(http.MethodGet, shop+"?session="+other, "").Body, "&#34;user_id&#34;: &#34;demo-you&#34;")
	pool := dbtest.Open(t, database)
	pawltest.Eventually(t, "the crowd to buy and to work", func() (busy bool) {
		const query = `SELECT EXISTS (SELECT FROM pawl.entitlements WHERE user_id ~ '^demo-\d' AND has_access) AND EXISTS (SELECT FROM pawl.work_entries)`
		if err := pool.QueryRow(t.Context(), query).Scan(&busy); err != nil {
			t.Fatal(err)
		}
		return busy
	})
	first.stop()

	// The same folder again, under other plans and another policy.
	plans := filepath.Join(t.TempDir(), "plans.yaml")
	if err := os.WriteFile(plans, []byte("plans: {solo: {prices: [prod_solo]}, team: {prices: [team_yearly, price_basic]}}"), 0o600); err != nil {
		t.Fatal(err)
	}
	second := startDemo(t, append(args, "--plans", plans, "--leeway=1h", "--on-refund=keep", "--user-keys=client_reference_id,team_id")...)
	shows(second.output, "team")
	portal := second.Must(http.MethodPost, "/v1/portal", `{"user_id": "`+first.find(`(demo-trial-\w+)`)+`"}`).Get("url").Str
	shows(second.Do(http.MethodGet, portal, "").Body, "(trialing)")
	if dead := second.Settle().Get("dead_letters").Raw; dead != "0" {
		t.Errorf("dead letters: %s", dead)
	}
	second.stop()
}

func TestDemoHasADatabaseOfItsOwn(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	startDemo(t, "--data-dir", folder).stop()
	if _, err := os.Stat(filepath.Join(folder, "postgres")); !os.IsNotExist(err) {
		t.Errorf("the developer's own database was started: %v", err)
	}
}

func TestDemoKeepsAwayFromLiveData(t *testing.T) {
	t.Parallel()
	database := dbtest.NewURL(t)
	demo := func(args ...string) outcome {
		return run(t, append([]string{"dev", "--demo", "--database-url", database}, args...)...)
	}
	demo("--stripe-mode=live").expect(t, 1, "test mode only")
	demo("--roles=consumers").expect(t, 1, "every role")
	if _, err := dbtest.Open(t, database).Exec(t.Context(), `INSERT INTO pawl.subscriptions (id) VALUES ('sub_live')`); err != nil {
		t.Fatal(err)
	}
	demo().expect(t, 1, "holds live subscriptions")
}
