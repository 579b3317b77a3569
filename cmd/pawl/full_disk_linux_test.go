package main

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/testkit/dbtest"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/scenario"
)

// A limit on the size of the process's files makes its writes fail as on a full disk.
func TestTheWebhookResumesOnceTheDiskHasRoom(t *testing.T) {
	t.Parallel()
	database := dbtest.NewURL(t)
	p := launch(t, serveArgs("--database-url", database, "--data-dir", t.TempDir())...)
	limitFiles := func(bytes uint64) {
		if err := unix.Prlimit(p.cmd.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: bytes, Max: unix.RLIM_INFINITY}, nil); err != nil {
			t.Fatal(err)
		}
	}
	var acknowledged []string
	send := func() (stored bool) {
		var noise strings.Builder
		for range 2000 {
			noise.WriteString(rand.Text())
		}
		id := fmt.Sprint("evt_", len(acknowledged))
		event := scenario.Snapshot{At: scenario.Day(0), End: scenario.Day(30), Was: fmt.Sprintf(`{"description":%q}`, &noise)}.Event(id)
		answer := p.Do(http.MethodPost, p.WebhookURL(), string(event), "Stripe-Signature", stripesim.Sign(event, pawltest.WebhookSecret, time.Now()))
		if stored = answer.Status == http.StatusOK; stored {
			acknowledged = append(acknowledged, id)
		}
		return stored
	}
	readiness := func(status int) func() bool {
		return func() bool { return p.Do(http.MethodGet, p.Public+"/readyz", "").Status == status }
	}
	concerns := func() string { return p.Call(http.MethodGet, "/v1/status", "").Get("concern_details.#.kind").Raw }

	limitFiles(256 << 10)
	pawltest.Eventually(t, "a refusal", func() bool { return !send() })
	pawltest.Eventually(t, "Pawl to be unready", readiness(http.StatusServiceUnavailable))
	if got := concerns(); !strings.Contains(got, "cannot_store") {
		t.Errorf("the concerns are %s", got)
	}

	limitFiles(unix.RLIM_INFINITY)
	pawltest.Eventually(t, "Pawl to be ready", readiness(http.StatusOK))
	pawltest.Eventually(t, "an acknowledgement", send)
	p.Settle()
	for _, id := range acknowledged {
		p.Get("/v1/stripe-events/" + id)
	}
	pawltest.Eventually(t, "no concern", func() bool { return concerns() == "[]" })
}
