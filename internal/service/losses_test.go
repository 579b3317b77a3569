package service_test

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/internal/testkit/dbtest"
	"github.com/pawl/pawl/internal/testkit/natstest"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/pgtest"
	"github.com/pawl/pawl/internal/testkit/scenario"
	"github.com/pawl/pawl/internal/testkit/stripetest"
)

const plenty = 100

func TestAcknowledgedEventsAreNotLostInSilence(t *testing.T) {
	t.Parallel()
	const block = "nats/jetstream/PAWL/streams/PAWL_STRIPE/msgs/1.blk"
	flipAByte := func(dir string) error {
		stored, err := os.ReadFile(filepath.Join(dir, block))
		if err != nil {
			return err
		}
		// The byte is in a message's body, well after the first of its subject.
		stored[bytes.Index(stored, []byte(".sub_late"))+300] ^= 1
		return os.WriteFile(filepath.Join(dir, block), stored, 0o600)
	}
	for name, test := range map[string]struct {
		crash  bool
		damage func(dataDir string) error
	}{
		"a deleted folder":                  {true, os.RemoveAll},
		"a deleted block file":              {true, func(dir string) error { return os.Remove(filepath.Join(dir, block)) }},
		"a flipped byte after a crash":      {true, flipAByte},
		"a flipped byte after a clean stop": {false, flipAByte},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := stripetest.New(t)
			postgres := pgtest.NewProxy(t, w.Pool.Config().ConnString())
			p := pawltest.Start(t, func(c *service.Config) { c.DatabaseURL = postgres.URL })
			awaitConcerns(t, p)
			postgres.Allow(0)
			users := []string{"early", "late", "last"}
			for _, user := range users {
				w.Subscribe(user, user, "price_pro")
			}
			for _, event := range w.Stripe.Events() {
				if slices.Contains(stripeapi.NeededEventTypes, event.Type) {
					p.Deliver(event.Payload())
				}
			}
			dir := p.Config.NATS.DataDir
			if test.crash { // A copy of the running server's files is what a SIGKILL leaves.
				dir = t.TempDir()
				check(t, os.CopyFS(dir, os.DirFS(p.Config.NATS.DataDir)))
			}
			p.Stop()
			check(t, test.damage(dir))

			// A start that cannot reach PostgreSQL must not use up the evidence.
			p = pawltest.Start(t, pawltest.Like(p), func(c *service.Config) { c.NATS.DataDir = dir })
			p.Stop()
			postgres.Allow(plenty)
			p = pawltest.Start(t, pawltest.Like(p))
			awaitConcerns(t, p, "lost_events")
			stripetest.Equal(t, "the gauge", p.Metric(`pawl_concerns{kind="lost_events"}`), 1)
			p.Stop()

			p = pawltest.Start(t, pawltest.Like(p), func(c *service.Config) { c.StripeKey, c.StripeURL = w.Stripe.APIKey(), w.Server.URL })
			awaitConcerns(t, p)
			for _, user := range users {
				w.WantPlan(user, "pro")
			}
			if w.Count("pawl.stripe_events WHERE source = 'catch_up'") == 0 {
				t.Error("the damage lost no event, so it shows nothing")
			}
		})
	}
}

func TestAShutdownAppliesItsBacklogOrSaysWhatIsLeft(t *testing.T) {
	t.Parallel()
	postgres := pgtest.NewProxy(t, dbtest.NewURL(t))
	var log bytes.Buffer
	p := pawltest.Start(t, func(c *service.Config) { c.DatabaseURL, c.Log = postgres.URL, zerolog.New(zerolog.SyncWriter(&log)) })
	sent := 0
	send := func(count int) {
		for range count {
			sent++
			p.Deliver(scenario.Snapshot{ID: fmt.Sprint("sub_", sent), At: scenario.Day(0), End: scenario.Day(30)}.Event(fmt.Sprint("evt_", sent)))
		}
	}
	stopWith := func(left int) {
		t.Helper()
		p.Stop()
		if want := fmt.Sprintf(`"stream":"stripe","unapplied":%d,`, left); !strings.Contains(log.String(), want) {
			t.Fatalf("the log lacks %s:\n%s", want, &log)
		}
		log.Reset()
	}
	send(3)
	p.Settle()
	postgres.Allow(0)
	send(20)
	stopWith(20)

	// This process never reads a cursor.
	p = pawltest.Start(t, pawltest.Like(p))
	send(2)
	stopWith(22)

	postgres.Allow(plenty)
	p = pawltest.Start(t, pawltest.Like(p))
	stopWith(0)
	stripetest.Equal(t, "events applied", p.Ask("SELECT count(*) FROM pawl.stripe_events"), "25")
}

func TestRefusedAndIgnoredEventsAreReportedUntilACatchUpCoversThem(t *testing.T) {
	t.Parallel()
	w, nats := stripetest.New(t), natstest.Start(t)
	p := pawltest.Start(t, func(c *service.Config) { c.DatabaseURL, c.NATS.URL = w.Pool.Config().ConnString(), nats.URL() })
	ingress := pawltest.Start(t, func(c *service.Config) { c.Roles, c.NATS.URL = service.Roles{Ingress: true}, nats.URL() })
	began := time.Now()
	event := scenario.Snapshot{At: scenario.Day(0), End: scenario.Day(30)}.Event("evt_1")
	ingress.Do(http.MethodPost, ingress.WebhookURL(), string(event)) // Unsigned, so not Stripe's.
	for _, door := range []*pawltest.Pawl{p, ingress} {
		door.Do(http.MethodPost, door.WebhookURL(), string(event), "Stripe-Signature", stripesim.Sign(event, "whsec_wrong", time.Now()))
	}
	p.Deliver(bytes.Replace(event, []byte(`"livemode":false`), []byte(`"livemode":true`), 1))
	ingress.Stop()
	p.Stop()

	// An API key alone clears neither, since the setting may still be wrong.
	p = pawltest.Start(t, pawltest.Like(p), func(c *service.Config) { c.StripeKey, c.StripeURL = w.Stripe.APIKey(), w.Server.URL })
	check(t, w.CatchUpOnLoss(w.Ctx))
	stripesim.Must(w.CatchUp(w.Ctx, time.Now(), func(int) {}))
	awaitConcerns(t, p, "refused_signatures", "wrong_mode")
	stripetest.Equal(t, "the counts", p.Get("/v1/status").Get("concern_details.#.count").Raw, "[2,1]")

	stripesim.Must(w.CatchUp(w.Ctx, began, func(int) {}))
	awaitConcerns(t, p)
}
