package tasks_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/testkit/natstest"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/taskclient"
)

// expectInOrder checks that the user's entries are the tasks 0 to n-1, each once and ending as the next starts.
func (p pipeline) expectInOrder(user string, n int) {
	p.Helper()
	want := make([]string, n)
	for i := range want {
		want[i] = fmt.Sprint(i)
	}
	p.equal(p.lines("SELECT task FROM pawl.work_entries WHERE user_id = $1 ORDER BY ordinal", user), want...)
	p.expectSeamless()
}

func TestABacklogKeepsItsOrderAndItsTimesThroughARestart(t *testing.T) {
	t.Parallel()
	p := startPipeline(t)
	const applied, total = 5, 40
	var sent, acknowledged [total]time.Time
	for i := range total {
		if i == applied {
			p.Settle()
			p.exec("ALTER FUNCTION pawl.apply_task_events RENAME TO out_of_service")
		}
		sent[i] = time.Now().Truncate(time.Microsecond)
		p.Must(http.MethodPost, eventsPath, bodyOf(switchTo(monday, fmt.Sprint(i), "")))
		acknowledged[i] = time.Now()
	}
	p.Stop()
	p.expectInOrder("u1", applied)

	p.exec("ALTER FUNCTION pawl.out_of_service RENAME TO apply_task_events")
	p = startPipeline(t, pawltest.Like(p.Pawl))
	p.Settle()
	p.expectInOrder("u1", total)
	for i := range total {
		p.equal(p.lines("SELECT task FROM pawl.work_entries WHERE started_at BETWEEN $1 AND $2", sent[i], acknowledged[i]), fmt.Sprint(i))
	}
}

func TestOrderHoldsWhilePartitionsChangeHands(t *testing.T) {
	t.Parallel()
	server := natstest.Start(t)
	first := startPipeline(t, on(server, service.AllRoles))
	client, err := taskclient.NewNATS(server.Connect())
	first.must(err)

	const users = 12
	producing, stop := context.WithCancel(t.Context())
	defer stop()
	var producer errgroup.Group
	rounds := 0
	producer.Go(func() error {
		for pace := time.Tick(10 * time.Millisecond); producing.Err() == nil; <-pace {
			for user := range users {
				e := switchTo(monday, fmt.Sprint(rounds), "")
				e.UserID = fmt.Sprint("u", user)
				if _, err := client.Publish(t.Context(), e); err != nil {
					return err
				}
			}
			rounds++
		}
		return nil
	})
	awaitWork := func(p pipeline, partitions float64) {
		t.Helper()
		const started = `pawl_task_results_total{action="started",code=""}`
		pawltest.Eventually(t, "the partitions", func() bool { return p.Metric(`pawl_consumer_owned_partitions{stream="tasks"}`) == partitions })
		before := p.Metric(started)
		pawltest.Eventually(t, "more switches", func() bool { return p.Metric(started) > before })
	}

	awaitWork(first, 4)
	second := startPipeline(t, pawltest.Like(first.Pawl))
	awaitWork(second, 2)
	first.Stop()
	awaitWork(second, 4)
	stop()
	second.must(producer.Wait())
	second.Settle()
	for user := range users {
		second.expectInOrder(fmt.Sprint("u", user), rounds)
	}
}

func TestHTTPAndNATSRaceDirectCallers(t *testing.T) {
	t.Parallel()
	p := startPipeline(t, listening)
	overHTTP, err := taskclient.NewHTTP(p.Private, pawltest.APIToken, p.HTTP)
	p.must(err)
	overNATS, err := taskclient.NewNATS(p.producer().Conn())
	p.must(err)
	queued := func(client *taskclient.Client) func(day, task string) error {
		return func(day, task string) error {
			_, err := client.Apply(t.Context(), switchTo(day, task, ""))
			return err
		}
	}
	direct := func(day, task string) error { return p.switchDirectly("u1", day, task) }

	// Neither day exists when the gate opens.
	const rounds = 20
	gate := p.hold("LOCK pawl.task_users")
	var racers errgroup.Group
	ways := []func(day, task string) error{queued(overHTTP), queued(overNATS), direct, direct}
	for racer, send := range ways {
		racers.Go(func() (err error) {
			for round := 0; round < rounds && err == nil; round++ {
				err = send([]string{monday, tuesday}[(racer+round)%2], fmt.Sprint(racer, "/", round))
			}
			return err
		})
	}
	p.awaitBlocked(3) // The user's partition and the direct callers.
	p.must(gate.Rollback(t.Context()))
	p.must(racers.Wait())

	p.expectSwitches(len(ways) * rounds)
	p.equal(p.lines("SELECT count(*)::text FROM pawl.work_days"), "2")
	p.equal(p.lines("SELECT user_id FROM pawl.work_entries WHERE ended_at IS NULL"), "u1")
	if retries := p.Metric(`pawl_consumer_retries_total{stream="tasks"}`); retries != 0 {
		t.Errorf("%v batches failed, as in a deadlock", retries)
	}
}

func TestStalledTasksDoNotHoldUpBilling(t *testing.T) {
	t.Parallel()
	p := startPipeline(t)
	gate := p.hold("LOCK pawl.task_users")
	for user := range 12 {
		e := switchTo(monday, "Review", "9h")
		e.UserID = fmt.Sprint("u", user)
		p.Must(http.MethodPost, eventsPath, bodyOf(e))
	}
	p.awaitBlocked(4)
	p.Deliver([]byte(`{"id":"evt_1","object":"event","type":"customer.created","created":1740992400,"livemode":false,
		"data":{"object":{"id":"cus_1","object":"customer"}}}`))
	pawltest.Eventually(t, "the Stripe event", func() bool {
		return p.Call(http.MethodGet, "/v1/stripe-events/evt_1", "").Get("outcome").Str == "applied"
	})
	p.must(gate.Rollback(t.Context()))
}

func TestEachRoleTakesEventsWithoutConsumers(t *testing.T) {
	t.Parallel()
	server := natstest.Start(t)
	ingress := startPipeline(t, on(server, service.Roles{Ingress: true}))
	api := startPipeline(t, on(server, service.Roles{API: true}))
	ingress.check(ingress.Call(http.MethodPost, eventsPath, bodyOf(switchTo(monday, "0", ""))), 202, "user_id", "u1")
	api.check(api.Call(http.MethodPost, eventsPath+"?wait=0.01", bodyOf(switchTo(monday, "1", ""))), 202, "user_id", "u1")

	startPipeline(t, pawltest.Like(api.Pawl), on(server, service.Roles{Consumers: true}))
	ingress.check(ingress.post(switchTo(monday, "2", "")), 200, "action", "started")
	api.expectInOrder("u1", 3)

	server.Stop()
	ingress.check(ingress.post(switchTo(monday, "3", "")), 503, "code", "unavailable")
}

func TestAShutdownEndsAWaitWithAccepted(t *testing.T) {
	t.Parallel()
	server := natstest.Start(t)
	p := startPipeline(t, on(server, service.Roles{Ingress: true}))
	conn := server.Connect()
	published, err := conn.SubscribeSync("pawl.tasks.u1")
	p.must(errors.Join(err, conn.Flush()))
	answers := make(chan pawltest.Answer, 1)
	go func() { answers <- p.post(switchTo(monday, "Review", "9h")) }()
	_, err = published.NextMsg(pawltest.Patience)
	p.must(err)
	p.Stop()
	p.check(<-answers, 202, "user_id", "u1")
}
