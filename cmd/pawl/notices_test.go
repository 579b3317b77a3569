package main

import (
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/pawl/pawl/internal/testkit/dbtest"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/receiver"
	"github.com/pawl/pawl/internal/testkit/scenario"
)

func TestNoticesAreSentListedResentAndErased(t *testing.T) {
	t.Parallel()
	app, err := receiver.Start()
	if err != nil {
		t.Fatal(err)
	}
	defer app.Stop()
	app.Answer(func(w http.ResponseWriter, _ *http.Request, _ receiver.Notice) {
		w.Header().Set("Retry-After", "3600")
		w.WriteHeader(http.StatusServiceUnavailable)
	})
	database := "--database-url=" + dbtest.NewURL(t)
	p := launch(t, serveArgs(database, "--data-dir", t.TempDir(), "--notify-url", app.URL()+"?token=hidden", "--notify-secret", receiver.Secret)...)
	p.Deliver(scenario.Snapshot{User: "user_1", Status: "canceled", At: scenario.Day(0), End: scenario.Day(30)}.Event("evt_1"))
	p.await("a notice was not delivered")
	id := app.Notices()[0].ID
	pawltest.Eventually(t, "the failure to be listed", func() bool { return strings.Contains(run(t, "notices", database).stdout, "503 Service Unavailable") })
	run(t, "notices", "resend", id, "msg_other", database).expect(t, 1, `"msg_other" is not known`)
	run(t, "notices", "discard", "--all", database, "--json").gives(t, 0, "discarded", "0")

	app.Answer(nil)
	run(t, "notices", "resend", "--all", database, "--json").gives(t, 0, "queued", "1")
	pawltest.Eventually(t, "the delivery", func() bool { return p.Metric("pawl_notices_waiting") == 0 })
	if failed, delivered := p.Metric(`pawl_notice_attempts_total{outcome="failed"}`), p.Metric("pawl_notice_delay_seconds_count"); failed != 1 || delivered != 1 {
		t.Errorf("the metrics count %v failures and %v deliveries", failed, delivered)
	}
	run(t, "notices", "--user=user_1", "--state=all", database, "--json").gives(t, 0, "notices.#.[id,state,url]", `[["`+id+`","delivered","`+app.URL()+`"]]`)
	run(t, "erase", "user_1", database, "--json").gives(t, 0, "removed.notices", "1")

	if status := p.end(syscall.SIGTERM); status != 0 || strings.Contains(p.output(), "hidden") || strings.Contains(p.output(), receiver.Secret) {
		t.Errorf("Pawl exited with %d, and logged:\n%s", status, p.output())
	}
}
