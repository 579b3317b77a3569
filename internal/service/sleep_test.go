package service_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/nats-io/nats.go"

	"github.com/pawl/pawl/internal/app/notify"
	"github.com/pawl/pawl/internal/platform/broker"
	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/receiver"
)

// A sleeper is a Pawl that sleeps soon. The test watches it through a connection that is not named as Pawl's.
type sleeper struct {
	*pawltest.Pawl
	t    *testing.T
	conn *pgx.Conn
}

func startSleeper(t *testing.T, changes ...func(*service.Config)) sleeper {
	t.Helper()
	p := pawltest.Start(t, append(changes, func(c *service.Config) { c.SleepAfter = time.Second })...)
	conn, err := pgx.Connect(t.Context(), p.Config.DatabaseURL)
	check(t, err)
	t.Cleanup(func() { _ = conn.Close(t.Context()) })
	return sleeper{p, t, conn}
}

func (s sleeper) holds(condition string) (holds bool) {
	check(s.t, s.conn.QueryRow(s.t.Context(), "SELECT "+condition).Scan(&holds))
	return holds
}

func (s sleeper) await(condition string) {
	s.t.Helper()
	pawltest.Eventually(s.t, condition, func() bool { return s.holds(condition) })
}

const isAsleep = `EXISTS (SELECT FROM pawl.instances WHERE wake_url <> '')
	AND NOT EXISTS (SELECT FROM pg_stat_activity WHERE datname = current_database() AND application_name LIKE 'pawl%')`

func TestASleeperWakesForEventsAndRequestsButNotForProbes(t *testing.T) {
	t.Parallel()
	s := startSleeper(t)
	s.await(isAsleep)
	for _, path := range []string{"/healthz", "/readyz", "/metrics"} {
		s.Get(path)
	}
	s.Do("GET", s.Private+"/v1/status", "").Expect(t, http.StatusUnauthorized)
	if !s.holds(isAsleep) || s.Metric("pawl_asleep") != 1 || s.Metric("pawl_database_up") != 1 || s.Metric(`pawl_concerns{kind="no_consumer"}`) != 0 {
		t.Fatalf("a probe woke it, or its metrics raise an alarm:\n%s", s.Get("/metrics").Body)
	}

	s.Deliver(subscribed("ann", "pro", 0))
	s.await("(pawl.entitlement('ann')).has_access")
	s.await(isAsleep)
	s.Get("/v1/status").Expect(t, http.StatusOK, "concern_details", "[]")
	s.await("NOT EXISTS (SELECT FROM pawl.instances WHERE wake_url <> '')")

	s.await(isAsleep)
	s.Stop()
	s.await("NOT EXISTS (SELECT FROM pawl.instances)")
}

func TestASleeperWakesForADeadlineAndARetry(t *testing.T) {
	t.Parallel()
	app, err := receiver.Start()
	check(t, err)
	t.Cleanup(app.Stop)
	app.Answer(func(w http.ResponseWriter, _ *http.Request, _ receiver.Notice) {
		w.WriteHeader(http.StatusInternalServerError)
	})
	s := startSleeper(t, func(c *service.Config) {
		c.Notify = notify.Config{URLs: []string{app.URL()}, Secrets: []string{receiver.Secret}}
	})
	s.Must("PUT", "/v1/users/ann/grants/trial", fmt.Sprintf(`{"plan":"pro","until":%q}`, time.Now().Add(9*time.Second).Format(time.RFC3339)))
	s.await(isAsleep + " AND EXISTS (SELECT FROM pawl.notices WHERE attempts > 0)")
	app.Answer(func(http.ResponseWriter, *http.Request, receiver.Notice) {})
	s.await("EXISTS (SELECT FROM pawl.notices WHERE attempts > 1 AND state = 'delivered')")
	s.await("EXISTS (SELECT FROM pawl.changes WHERE source = 'deadline')")
}

func TestASleeperWakesForAProducerThatPublishesToNATS(t *testing.T) {
	t.Parallel()
	s := startSleeper(t, func(c *service.Config) { c.NATS.Listen = "127.0.0.1:0" })
	producer, err := nats.Connect(s.ProducerURL(), nats.UserInfo(broker.ProducerUser, pawltest.ProducerPassword))
	check(t, err)
	defer producer.Close()
	s.await(isAsleep)
	check(t, producer.Publish("pawl.tasks.ann", []byte("not an event")))
	s.await("EXISTS (SELECT FROM pawl.dead_letters)")
}

func TestOnlyALoneInstanceMaySleep(t *testing.T) {
	t.Parallel()
	config := pawltest.NewConfig(t, func(c *service.Config) { c.NATS.URL, c.SleepAfter = "nats://127.0.0.1:1", time.Second })
	if _, err := service.Open(t.Context(), config); err == nil || !strings.Contains(err.Error(), "--sleep-when-idle") {
		t.Errorf("got %v", err)
	}
}
