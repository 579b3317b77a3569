package notify_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/rs/zerolog"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"golang.org/x/sync/errgroup"

	"github.com/pawl/pawl/consumers/billing"
	"github.com/pawl/pawl/internal/app/notify"
	"github.com/pawl/pawl/internal/billing/notices"
	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/ops/retention"
	"github.com/pawl/pawl/internal/ops/status"
	"github.com/pawl/pawl/internal/platform/periodic"
	"github.com/pawl/pawl/internal/testkit/dbtest"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/receiver"
	"github.com/pawl/pawl/internal/testkit/scenario"
)

// A fixture is a database with a writer, and an application that takes notices.
type fixture struct {
	*testing.T
	pool   *pgxpool.Pool
	writer *billing.Writer
	app    *receiver.Receiver
}

func newFixture(t *testing.T) fixture {
	t.Parallel()
	f := fixture{T: t, pool: dbtest.New(t)}
	_, _, err := policy.Store(t.Context(), f.pool, policy.Settings{Livemode: new(false), Catalog: pawltest.Catalog(t, scenario.Plans)})
	f.check(err)
	f.writer, f.app = billing.New(billing.Config{Pool: f.pool}), f.newReceiver()
	return f
}

func (f fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) newReceiver() *receiver.Receiver {
	app, err := receiver.Start()
	f.check(err)
	f.Cleanup(app.Stop)
	return app
}

// send runs a sender until stop is called, or the test ends.
func (f fixture) send(config notify.Config) (stop func()) {
	f.Helper()
	config.Secrets = append(config.Secrets, receiver.Secret)
	sender, err := notify.New(config, f.pool, nil)
	f.check(err)
	f.check(sender.StoreURLs(f.Context(), zerolog.Nop()))
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- sender.Run(ctx) }()
	var waker sync.WaitGroup
	waker.Go(func() { f.wakeWhenDue(ctx, sender) })
	stop = sync.OnceFunc(func() {
		cancel()
		waker.Wait()
		if err := <-ended; !errors.Is(err, context.Canceled) {
			f.Errorf("the sender stopped with: %v", err)
		}
	})
	f.Cleanup(stop)
	return stop
}

// wakeWhenDue does what the service's agenda does.
func (f fixture) wakeWhenDue(ctx context.Context, sender *notify.Sender) {
	for periodic.Sleep(ctx, 100*time.Millisecond) == nil {
		agenda, _ := db.New(f.pool).ListAgenda(ctx, db.ListAgendaParams{NoticeUrls: sender.URLs()}) // A failure shows as a notice that is not sent.
		if slices.Contains(agenda, db.ListAgendaRow{Work: "notices"}) {
			sender.Wake()
		}
	}
}

func to(urls ...string) notify.Config { return notify.Config{URLs: urls} }

func renewal(user string, n int) []byte {
	return scenario.Snapshot{ID: "sub_" + user, Customer: "cus_" + user, User: user, At: scenario.Day(n), End: scenario.Day(n + 30)}.
		Event(fmt.Sprint("evt_", user, "_", n))
}

// renew applies each user's nth renewal.
func (f fixture) renew(n int, users ...string) {
	f.Helper()
	var events [][]byte
	for _, user := range users {
		events = append(events, renewal(user, n))
	}
	_, err := f.writer.ApplyEvents(f.Context(), store.SourceWebhook, events)
	f.check(err)
}

func (f fixture) exec(statements string) {
	f.Helper()
	_, err := f.pool.Exec(f.Context(), statements)
	f.check(err)
}

func (f fixture) list(states ...notices.State) []notices.Notice {
	f.Helper()
	page, err := notices.List(f.Context(), db.New(f.pool), notices.Filter{States: states}, 1000)
	f.check(err)
	return page.Notices
}

func (f fixture) await(count int, state notices.State) []notices.Notice {
	f.Helper()
	pawltest.Eventually(f, fmt.Sprint(count, " notices to be ", state), func() bool { return len(f.list(state)) == count })
	return f.list(state)
}

// awaitFailure returns the oldest waiting notice, once it has failed.
func (f fixture) awaitFailure() (oldest notices.Notice) {
	f.Helper()
	pawltest.Eventually(f, "an attempt to fail", func() bool {
		waiting := f.list(notices.Waiting)
		oldest = waiting[len(waiting)-1]
		return oldest.LastError != nil && oldest.NextAttemptAt != nil
	})
	return oldest
}

func (f fixture) resendAll(want int) {
	f.Helper()
	if queued, err := notices.ResendAll(f.Context(), f.pool); err != nil || queued != want {
		f.Fatalf("resent %d notices, want %d: %v", queued, want, err)
	}
}

func (f fixture) expectConcern(kind status.Kind, words string) {
	f.Helper()
	concerns := status.NewReader(db.New(f.pool)).Read(f.Context()).Concerns
	if !slices.ContainsFunc(concerns, func(c status.Concern) bool { return c.Kind == kind && strings.Contains(c.Summary, words) }) {
		f.Errorf("no concern %s says %q: %v", kind, words, concerns)
	}
}

// renewalOf returns the number of the renewal that caused a notice.
func renewalOf(n receiver.Notice) string {
	return strings.TrimPrefix(n.Get("causes.0").Str, "evt_"+n.User+"_")
}

// arrivals lists the renewals that a receiver was sent for a user, without repeats in a row.
func arrivals(app *receiver.Receiver, user string) string {
	var renewals []string
	for _, n := range app.Notices() {
		if n.User == user {
			renewals = append(renewals, renewalOf(n))
		}
	}
	return strings.Join(slices.Compact(renewals), " ")
}

func TestTheOfficialLibraryVerifiesEachSecret(t *testing.T) {
	f := newFixture(t)
	const next = "whsec_dGhlLW5leHQtc2VjcmV0LW9mLXRlc3Rz"
	var seen atomic.Value
	f.app.Answer(func(_ http.ResponseWriter, r *http.Request, _ receiver.Notice) {
		user, password, _ := r.BasicAuth()
		seen.Store(fmt.Sprint(r.Method, " ", r.RequestURI, " ", user, ":", password, " ", r.Header.Get("Content-Type")))
	})
	f.send(notify.Config{URLs: []string{strings.Replace(f.app.URL(), "//", "//me:word@", 1) + "?token=hidden"}, Secrets: []string{next}})
	f.renew(1, "user_é")
	stored := f.await(1, notices.Delivered)[0]
	n := f.app.Notices()[0]
	if n.ID != stored.ID || strings.Contains(n.ID, ".") || n.User != "user_é" || n.Get("before.has_access").Bool() || !n.Get("after.has_access").Bool() ||
		stored.URL != f.app.URL() || seen.Load() != "POST /notices?token=hidden me:word application/json" {
		t.Errorf("stored %+v, and got %+v by %s", stored, n, seen.Load())
	}
	for secret, good := range map[string]bool{receiver.Secret: true, next: true, "whsec_b3RoZXI=": false} {
		verifier, err := standardwebhooks.NewWebhook(secret)
		f.check(err)
		if err := verifier.Verify([]byte(n.Body), n.Header); (err == nil) != good {
			t.Errorf("with %s: %v", secret, err)
		}
	}
}

func TestSeveralInstancesKeepEachUsersOrder(t *testing.T) {
	f := newFixture(t)
	const users, versions = 6, 15
	other := f.newReceiver()
	for range 3 {
		f.send(to(f.app.URL(), other.URL()))
	}
	var writers errgroup.Group
	for user := range users {
		writers.Go(func() (err error) {
			for n := 1; n <= versions && err == nil; n++ {
				_, err = f.writer.ApplyEvents(t.Context(), store.SourceWebhook, [][]byte{renewal(fmt.Sprint("u", user), n)})
			}
			return err
		})
	}
	f.check(writers.Wait())
	f.await(2*users*versions, notices.Delivered)
	for _, app := range []*receiver.Receiver{f.app, other} {
		if audit, err := app.Audit(t.Context(), f.pool, 0, users*versions); err != nil || audit.Repeats > 0 || len(audit.Delays) != users*versions {
			t.Errorf("%d changes arrived, with %d repeats: %v", len(audit.Delays), audit.Repeats, err)
		}
	}
}

func TestAFailingNoticeHoldsUpOnlyItsUserUntilItIsGivenUp(t *testing.T) {
	f := newFixture(t)
	other := f.newReceiver()
	f.app.Answer(func(w http.ResponseWriter, r *http.Request, n receiver.Notice) {
		if n.User == "stuck" && renewalOf(n) == "1" {
			w.Header().Set("Retry-After", "600")
			http.Redirect(w, r, other.URL(), http.StatusTemporaryRedirect)
		}
	})
	f.send(to(f.app.URL(), other.URL()))
	f.renew(1, "stuck", "free")
	f.renew(2, "stuck", "free")
	f.await(6, notices.Delivered)
	stuck := f.awaitFailure()
	if wait := stuck.NextAttemptAt.Sub(*stuck.AttemptedAt); wait != 10*time.Minute || arrivals(f.app, "stuck") != "1" || len(other.Notices()) != 4 {
		t.Fatalf("the next attempt is after %s, the user got %q, and the other URL got %d", wait, arrivals(f.app, "stuck"), len(other.Notices()))
	}

	f.exec("UPDATE pawl.notices SET stored_at = stored_at - interval '3 days', attempts = 70 WHERE state = 'waiting'")
	f.expectConcern(status.NoticesWaiting, "follows no redirect")
	f.exec("UPDATE pawl.notice_queues SET due_at = now()")
	f.await(7, notices.Delivered)
	if givenUp := f.list(notices.GivenUp); len(givenUp) != 1 || givenUp[0].ID != stuck.ID {
		t.Fatalf("gave up %+v", givenUp)
	}
	f.expectConcern(status.NoticesGivenUp, "307")

	f.app.Answer(nil)
	if queued, err := notices.Resend(t.Context(), f.pool, []string{stuck.ID, stuck.ID}); err != nil || queued != 1 {
		t.Fatalf("resent %d: %v", queued, err)
	}
	f.await(8, notices.Delivered)
	if got := arrivals(f.app, "stuck"); got != "1 2 1" || len(other.Notices()) != 4 {
		t.Errorf("the user got %q, and the other URL got %d", got, len(other.Notices()))
	}
}

func TestGoneGivesUpThatNoticeAlone(t *testing.T) {
	f := newFixture(t)
	f.app.Answer(func(w http.ResponseWriter, _ *http.Request, n receiver.Notice) {
		if n.User == "deleted" {
			w.WriteHeader(http.StatusGone)
		}
	})
	f.send(to(f.app.URL()))
	f.renew(1, "deleted")
	f.await(1, notices.GivenUp)
	f.expectConcern(status.NoticesGivenUp, "410 Gone")
	f.resendAll(1)
	f.await(1, notices.GivenUp)
	f.renew(1, "ann")
	f.await(1, notices.Delivered)
}

func TestDiscardingAWaitingNoticeLetsTheNextOneGo(t *testing.T) {
	f := newFixture(t)
	f.app.Answer(func(w http.ResponseWriter, _ *http.Request, n receiver.Notice) {
		if renewalOf(n) == "1" {
			w.Header().Set("Retry-After", "3600")
			w.WriteHeader(http.StatusUnprocessableEntity)
		}
	})
	f.send(to(f.app.URL()))
	f.renew(1, "ann")
	f.renew(2, "ann")
	stuck := f.awaitFailure()
	if discarded, err := notices.Discard(t.Context(), f.pool, []string{stuck.ID}); err != nil || discarded != 1 {
		t.Fatalf("discarded %d: %v", discarded, err)
	}
	f.await(1, notices.Delivered)
	if got := arrivals(f.app, "ann"); got != "1 2" || len(f.list()) != 1 {
		t.Errorf("got %q, and %+v are stored", got, f.list())
	}
}

func TestCorrectingAWrongURLLosesNothing(t *testing.T) {
	f := newFixture(t)
	wrong := f.newReceiver()
	wrong.Answer(func(w http.ResponseWriter, r *http.Request, _ receiver.Notice) {
		if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
			fmt.Fprintf(conn, "POST %s HTTP/1.1\r\n\r\n", r.RequestURI)
			conn.Close()
		}
	})
	stop := f.send(to(wrong.URL() + "?token=hidden"))
	f.renew(1, "a")
	f.renew(2, "a")
	if cause := *f.awaitFailure().LastError; strings.Contains(cause, "hidden") || !strings.Contains(cause, "malformed") {
		t.Errorf("the error is %q", cause)
	}
	stop()

	stop = f.send(to(f.app.URL()))
	f.await(2, notices.GivenUp)
	stop()
	f.resendAll(2)
	f.send(to(f.app.URL()))
	f.await(2, notices.Delivered)
	if got := arrivals(f.app, "a"); got != "1 2" || len(f.list()) != 2 {
		t.Errorf("got %q, and %+v are stored", got, f.list())
	}
}

func TestResendingAllRepeatsNoneThatIsDeliveredMeanwhile(t *testing.T) {
	f := newFixture(t)
	f.send(to(f.app.URL()))()
	f.renew(1, "a")
	delivery, err := f.pool.Begin(t.Context())
	f.check(err)
	defer delivery.Rollback(t.Context()) //nolint:errcheck // It has ended, unless the test failed.
	_, err = delivery.Exec(t.Context(), "UPDATE pawl.notices SET state = 'delivered'")
	f.check(err)

	var resending errgroup.Group
	resending.Go(func() error { _, err := notices.ResendAll(t.Context(), f.pool); return err })
	pawltest.Eventually(t, "the resend to wait for the delivery", func() (waits bool) {
		f.check(f.pool.QueryRow(t.Context(), "SELECT EXISTS (SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock')").Scan(&waits))
		return waits
	})
	f.check(errors.Join(delivery.Commit(t.Context()), resending.Wait()))
	if waiting := f.list(notices.Waiting); len(waiting) > 0 {
		t.Errorf("%+v waits again", waiting)
	}
}

func TestAShutdownHandsBackWhatIsUnderWay(t *testing.T) {
	f := newFixture(t)
	f.app.Answer(func(w http.ResponseWriter, r *http.Request, n receiver.Notice) {
		if n.User == "endless" {
			_ = http.NewResponseController(w).Flush() // A failure shows as a notice that is not delivered.
		}
		<-r.Context().Done()
	})
	stop := f.send(to(f.app.URL()))
	f.renew(1, "silent", "endless")
	f.await(1, notices.Delivered)
	pawltest.Eventually(t, "both requests", func() bool { return len(f.app.Notices()) == 2 })
	stop()
	if n := f.list(notices.Waiting)[0]; *n.UserID != "silent" || n.Attempts != 0 || n.NextAttemptAt == nil {
		t.Errorf("got %+v", n)
	}
}

func TestRetentionAndErasure(t *testing.T) {
	f := newFixture(t)
	stop := f.send(to(f.app.URL()))
	f.renew(1, "delivered")
	f.await(1, notices.Delivered)
	stop()
	f.renew(1, "waiting", "ancient", "erased")
	f.exec(`UPDATE pawl.notices SET stored_at = now() - CASE user_id WHEN 'ancient' THEN interval '36 days' ELSE interval '2 days' END;
		INSERT INTO pawl.notice_marks VALUES ('ancient', 'a', now() - interval '36 days'), ('erased', 'b', now()), ('waiting', 'c', now() - interval '2 days')`)
	f.check(retention.New(db.New(f.pool), 24*time.Hour, nil).Prune(t.Context()))
	if erased, err := notices.Erase(t.Context(), f.pool, "erased"); err != nil || erased != 1 {
		t.Errorf("erased %d: %v", erased, err)
	}

	// The sender also clears away the queue whose only notice was pruned.
	f.send(to(f.app.URL()))
	pawltest.Eventually(t, "only one user's rows to be left", func() bool {
		var left string
		f.check(f.pool.QueryRow(t.Context(), `SELECT string_agg(user_id, ' ') FROM (SELECT user_id FROM pawl.notices
			UNION ALL SELECT user_id FROM pawl.notice_marks UNION ALL SELECT user_id FROM pawl.notice_queues) held`).Scan(&left))
		return left == "waiting waiting"
	})
}
