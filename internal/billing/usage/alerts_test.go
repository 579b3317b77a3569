package usage_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pawl/pawl/internal/app/notify"
	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/receiver"
)

func TestAlerts(t *testing.T) {
	app, err := receiver.Start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(app.Stop)
	s := open(t, func(c *service.Config) {
		c.Notify = notify.Config{URLs: []string{app.URL()}, Secrets: []string{receiver.Secret}}
	})
	expectTold := func(s shop, user, want string) {
		s.t.Helper()
		pawltest.Eventually(s.t, "the alerts to be delivered", func() bool {
			return s.Ask("SELECT EXISTS (SELECT FROM pawl.usage_alerts) OR EXISTS (SELECT FROM pawl.notices WHERE state = 'waiting')") == "false"
		})
		var told []string
		for _, n := range app.Distinct("usage.threshold") {
			if n.User == user {
				told = append(told, fmt.Sprintf("%s%% at %s of %s", n.Get("percent"), n.Get("used"), n.Get("limit")))
			}
		}
		if got := strings.Join(told, ", "); got != want {
			s.t.Errorf("%s was told %q, want %q", user, got, want)
		}
	}

	s.run("each level is told once in a window", func(s shop) {
		s.atOnce(60, func(int) string { return s.use("ann", "monthly", ``).Get("used").Raw })
		s.use("ann", "monthly", `{"amount": -20}`)
		s.use("ann", "monthly", `{"amount": 20}`)
		s.setClock("2040-02-03T00:00:00Z")
		s.use("ann", "monthly", `{"amount": 70, "done": true}`)
		const want = "80% at 40 of 50, 100% at 50 of 50, 80% at 70 of 50, 100% at 70 of 50"
		expectTold(s, "ann", want)

		// A database that went back meets the same levels again, and gives them the ids that the application knows.
		s.Exec("DELETE FROM pawl.usage_counts; DELETE FROM pawl.notice_marks; DELETE FROM pawl.notices")
		s.setClock("2040-02-04T00:00:00Z")
		s.use("ann", "monthly", `{"amount": 50}`)
		expectTold(s, "ann", want)
		s.expectSQL("2", "SELECT count(*) FROM pawl.notices")
	})
	s.run("an alert waits for the application's transaction, and nothing waits for it", func(s shop) {
		tx := s.begin("BEGIN; SELECT pawl.consume('bo', 'monthly', 50)")
		s.use("bo", "projects", `{"amount": 3}`)
		s.use("cy", "monthly", `{"amount": 40}`)
		expectTold(s, "cy", "80% at 40 of 50")
		tx.end("ROLLBACK")
		expectTold(s, "bo", "80% at 3 of 3, 100% at 3 of 3")
	})
	s.run("a balance is told of again after a top-up", func(s shop) {
		s.grant("dee", "first", `"plan": "pack", "until": null`)
		s.use("dee", "credits", `{"amount": 900}`)
		s.grant("dee", "second", `"plan": "pack", "until": null`)
		s.use("dee", "credits", `{"amount": 100}`)
		s.use("dee", "credits", `{"amount": 600}`)
		expectTold(s, "dee", "80% at 900 of 1000, 80% at 1600 of 2000")
	})
}
