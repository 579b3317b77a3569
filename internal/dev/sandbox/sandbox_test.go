package sandbox_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/pawl/pawl/internal/app/notify"
	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/testkit/dbtest"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/receiver"
)

func TestACustomersYear(t *testing.T) {
	t.Parallel()
	f := start(t)
	export := func() bool {
		return f.Must(http.MethodPost, "/v1/users/ann/usage/exports", `{"amount":2}`).Get("allowed").Bool()
	}
	f.run("subscribe ann pro", "subscribe bob basic", "subscribe cy pass", "subscribe dee basic", "fail dee")
	f.has("ann", "pro trial")
	f.has("cy", "pass purchase")
	if !export() || export() {
		t.Error("the limit does not hold")
	}

	f.run("advance 33")
	f.has("ann", "pro active")
	f.has("cy", "free purchase")
	f.has("dee", "basic grace")
	if !export() {
		t.Error("the count did not start again")
	}
	f.run("recover dee")
	f.has("dee", "basic active")
	f.run("fail dee", "refund bob", "dispute ann")
	f.has("bob", "free revoked")
	f.has("ann", "free revoked")

	// Another process takes over, on the same database.
	f.stop()
	f = start(t, func(c *service.Config) { *c = f.config })
	f.Must(http.MethodPost, "/v1/portal", `{"user_id":"ann"}`)
	f.run("advance 60")
	f.has("ann", "pro active")
	f.has("dee", "free ended")
	f.run("cancel bob")
	f.has("bob", "free ended")

	// Time passed in its true order: dee had grace before losing access, and nobody else lost it for a moment.
	const reasons = "SELECT string_agg(after->>'reason', ' ' ORDER BY id) FROM pawl.changes WHERE user_id = $1 AND before->>'reason' <> after->>'reason' AND after->>'reason' <> 'payment'"
	if got := f.ask(reasons, "dee"); got != "active grace active grace ended" {
		t.Errorf("dee went through: %s", got)
	}
	if got := f.ask("SELECT count(*) FROM pawl.changes WHERE source = 'deadline' AND user_id <> 'cy'"); got != "0" {
		t.Errorf("%s deadlines passed before their renewals", got)
	}
	if got := f.ask("SELECT count(*) FROM pawl.dead_letters"); got != "0" {
		t.Errorf("%s dead letters", got)
	}

	f.run("reset")
	f.has("ann", "free none")
	if got := f.ask("SELECT pawl.now() = statement_timestamp()"); got != "true" {
		t.Error("the clock is still ahead")
	}
	f.run("subscribe ann pro")
	f.has("ann", "pro trial")
}

func TestNoticesFollowTheClock(t *testing.T) {
	t.Parallel()
	application, err := receiver.Start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(application.Stop)
	f := start(t, func(c *service.Config) {
		c.Notify = notify.Config{URLs: []string{application.URL()}, Secrets: []string{receiver.Secret}}
	})
	told := func(want string) {
		t.Helper()
		var got []string
		pawltest.Eventually(t, "the notices to be sent", func() bool { return f.ask("SELECT count(*) FROM pawl.notices WHERE state = 'waiting'") == "0" })
		for _, notice := range application.Notices() {
			if notice.Type != "entitlement.changed" {
				got = append(got, notice.Type)
			}
		}
		if got := strings.Join(got, " "); got != want {
			t.Fatalf("the application was told %q, want %q", got, want)
		}
	}
	f.run("subscribe ann pro", "fail ann", "advance 10")
	told("")
	f.run("advance 8")
	told("trial.ending payment.failed payment.failed")
	f.run("recover ann")
	told("trial.ending payment.failed payment.failed payment.recovered payment.succeeded")

	application.Answer(func(_ http.ResponseWriter, r *http.Request, _ receiver.Notice) { <-r.Context().Done() })
	f.run("cancel ann")
	if f.ask("SELECT count(*) FROM pawl.notices WHERE state = 'waiting' AND attempts = 0") == "0" {
		t.Error("the control waited until the receiver timed out")
	}
	application.Stop()
}

func TestAControlThatMakesNoSenseChangesNothing(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.run("subscribe ann pro", "subscribe bob basic", "refund bob", "fail bob")
	const everything = "SELECT (SELECT count(*) FROM pawl.stripe_events), (SELECT max(id) FROM pawl.changes)"
	before := f.ask("SELECT e FROM (" + everything + ") e")
	for line, want := range map[string]string{
		"refund ann":         "ann has never paid",
		"dispute nobody":     "nobody has never paid",
		"refund bob":         "has gone back already",
		"fail nobody":        "never subscribed",
		"fail bob":           "fail already",
		"recover ann":        "are not failing",
		"cancel nobody":      "no subscription to cancel",
		"subscribe ann pro":  "already has a subscription",
		"subscribe bob pass": "recover them first",
		"subscribe cy gold":  "not in the plans file",
		"subscribe cy":       "plan",
		"cancel":             "user_id",
		"advance -1":         "time does not go back",
		"advance 5000":       "1098 days",
	} {
		if answer := f.try(line); answer.Status/100 != 4 || !strings.Contains(answer.Get("detail").Str, want) {
			t.Errorf("%s: got %d %s, want a refusal with %q", line, answer.Status, answer.Body, want)
		}
	}
	if after := f.ask("SELECT e FROM (" + everything + ") e"); after != before {
		t.Errorf("the events and changes went from %s to %s", before, after)
	}
	if answer := f.Do(http.MethodPost, f.Private+"/v1/sim/reset", ""); answer.Status != http.StatusUnauthorized {
		t.Errorf("without a token: %d", answer.Status)
	}
	if answer := f.Do(http.MethodPost, f.box.PageURL(), "control=reset", "Sec-Fetch-Site", "cross-site"); answer.Status != http.StatusForbidden {
		t.Errorf("from another site: %d", answer.Status)
	}
}

func TestALiveDatabaseKeepsRealTime(t *testing.T) {
	t.Parallel()
	f := fixture{t: t, pool: dbtest.New(t)}
	exec := func(statement string) error { _, err := f.pool.Exec(t.Context(), statement); return err }
	for _, statement := range []string{"SELECT pawl.set_clock_ahead(60)", "SELECT pawl.reset_sandbox()"} {
		if err := exec(statement); err == nil || !strings.Contains(err.Error(), "live mode") {
			t.Errorf("%s: %v", statement, err)
		}
	}
	const ahead = "SELECT pawl.now() - statement_timestamp()"
	if err := exec("UPDATE pawl.policy SET livemode = false; SELECT pawl.set_clock_ahead(60)"); err != nil || f.ask(ahead) != "00:01:00" {
		t.Fatalf("in test mode the clock is %s ahead: %v", f.ask(ahead), err)
	}
	if err := exec("UPDATE pawl.policy SET livemode = true"); err != nil || f.ask(ahead) != "00:00:00" {
		t.Errorf("on going live the clock is %s ahead: %v", f.ask(ahead), err)
	}
}

func TestGoingLiveDuringAMoveOfTheClockPutsItBack(t *testing.T) {
	t.Parallel()
	f := fixture{t: t, pool: dbtest.New(t)}
	must := func(_ any, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	operator, err := f.pool.Acquire(t.Context())
	must(nil, err)
	defer operator.Release()
	// This leaves the old pawl.now() in the connection's caches.
	for _, live := range []bool{true, false} {
		must(operator.Exec(t.Context(), "UPDATE pawl.policy SET livemode = $1", live))
	}
	move, err := f.pool.Begin(t.Context())
	must(nil, err)
	defer move.Rollback(t.Context()) //nolint:errcheck // It has committed, unless the test failed.
	must(move.Exec(t.Context(), "SELECT pawl.set_clock_ahead(60)"))
	pid, wentLive := operator.Conn().PgConn().PID(), make(chan error, 1)
	go func() {
		_, err := operator.Exec(t.Context(), "UPDATE pawl.policy SET livemode = true")
		wentLive <- err
	}()
	pawltest.Eventually(t, "the change of mode to wait", func() bool { return f.ask("SELECT cardinality(pg_blocking_pids($1))", pid) != "0" })
	must(nil, move.Commit(t.Context()))
	must(nil, <-wentLive)
	if got := f.ask("SELECT pawl.now() - statement_timestamp()"); got != "00:00:00" {
		t.Errorf("the live database's clock is %s ahead", got)
	}
}

// BenchmarkAYear takes 100 subscribers, who joined over 25 days, through a year.
func BenchmarkAYear(b *testing.B) {
	f := start(b)
	for i := range 100 {
		if f.run(fmt.Sprintf("subscribe user_%d basic", i)); i%4 == 3 {
			f.run("advance 1")
		}
	}
	for b.Loop() {
		f.run("advance 365")
	}
	if got := f.ask("SELECT count(*) FROM pawl.entitlements WHERE has_access"); got != "100" {
		b.Errorf("%s of 100 have access", got)
	}
}
