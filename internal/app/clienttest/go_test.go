package clienttest_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/pawl/pawl/internal/app/notify"
	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/receiver"
	"github.com/pawl/pawl/internal/testkit/scenario"
	"github.com/pawl/pawl/schema"
)

// TestTheGoClient runs all the tests of the client's module, which `./...` does not reach.
func TestTheGoClient(t *testing.T) {
	t.Parallel()
	// Go reuses a test's result until a file that the test has looked at changes.
	must(os.ReadDir(clientDir))

	notices := filepath.Join(t.TempDir(), "notices.json")
	if err := os.WriteFile(notices, []byte(sentNotices(t)), 0o600); err != nil {
		t.Fatal(err)
	}
	w := newWorld(t)
	run(t, clientDir, "go", "test", "-tags", "story", ".", "-settings", w.settings("Go"), "-notices", notices)
	w.expectAllRoutesCalled(t)
}

func TestTheGoClientCostsAnApplicationNothing(t *testing.T) {
	t.Parallel()
	const want = "module github.com/pawl/pawl/client\n\ngo 1.21\n"
	if got := string(must(os.ReadFile(filepath.Join(clientDir, "go.mod")))); got != want {
		t.Errorf("an application would have to take on what go.mod asks for:\n%s", got)
	}
}

// sentNotices has a Pawl send six types of notice, and returns the first of each in a JSON array.
func sentNotices(t *testing.T) string {
	app := must(receiver.Start())
	defer app.Stop()
	p := pawltest.Start(t, func(c *service.Config) {
		c.Notify = notify.Config{URLs: []string{app.URL()}, Secrets: []string{receiver.Secret}}
		c.Policy.Catalog = pawltest.Catalog(t, "{default_plan: free, alerts: [80], plans: {pro: {prices: [price_pro], limits: {messages: 1}}, free: {}}}")
	})
	defer p.Stop()
	now := schema.TimeOf(new(time.Now()))
	end := now.Add(48 * time.Hour)
	p.Deliver(scenario.Snapshot{User: "ann", Status: "trialing", At: now, End: end, CancelAt: end}.Event("evt_trial"))
	p.Deliver(scenario.Snapshot{ID: "sub_B", Customer: "cus_2", At: now, End: end}.Event("evt_unowned"))
	p.Settle()
	p.Deliver(scenario.Invoice{Type: "payment_failed", At: now, End: end, NextAttempt: end}.Event("evt_failed"))
	p.Must("POST", "/v1/users/ann/usage/messages", `{"done": true}`)

	first := map[string]string{}
	pawltest.Eventually(t, "six types of notice", func() bool {
		for _, received := range app.Notices() {
			kind := gjson.Get(received.Body, "type").Str
			if first[kind] == "" {
				first[kind] = received.Body
			}
		}
		return len(first) == 6
	})
	return "[" + strings.Join(slices.Collect(maps.Values(first)), ",") + "]"
}
