package tasks_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/pawl/pawl/internal/platform/broker"
	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/testkit/natstest"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/schema"
)

const eventsPath = "/v1/tasks/events"

// A pipeline is a whole Pawl on a database that has PostgREST's roles.
type pipeline struct {
	*pawltest.Pawl
	fixture
}

func startPipeline(t testing.TB, changes ...func(*service.Config)) pipeline {
	t.Helper()
	p := pawltest.Start(t, append(changes, func(config *service.Config) {
		if config.DatabaseURL == "" && config.Roles != (service.Roles{Ingress: true}) {
			config.DatabaseURL = newDatabase(t)
		}
	})...)
	return pipeline{p, fixture{t, p.Pool}}
}

func listening(config *service.Config) { config.NATS.Listen = "127.0.0.1:0" }

func on(server *natstest.Server, roles service.Roles) func(*service.Config) {
	return func(config *service.Config) { config.NATS.URL, config.Roles = server.URL(), roles }
}

func bodyOf(e schema.TaskEvent) string { return string(stored(time.Time{}, e)[0].Body) }

// post sends an event over HTTP and waits for its result.
func (p pipeline) post(e schema.TaskEvent, headers ...string) pawltest.Answer {
	p.Helper()
	return p.Call(http.MethodPost, eventsPath, bodyOf(e), append(headers, "Prefer", "wait=30")...)
}

// check compares an answer's status, and the parts of its body that a gjson path selects.
func (p pipeline) check(answer pawltest.Answer, status int, path, want string) {
	p.Helper()
	if got := answer.Get(path).String(); answer.Status != status || got != want {
		p.Errorf("got %d and %s = %s, want %d and %s; the body is %.500s", answer.Status, path, got, status, want, answer.Body)
	}
}

// producer connects to the embedded server as a task producer.
func (p pipeline) producer(options ...nats.Option) jetstream.JetStream {
	p.Helper()
	conn, err := nats.Connect(p.ProducerURL(), append(options, nats.UserInfo(broker.ProducerUser, pawltest.ProducerPassword))...)
	p.must(err)
	p.Cleanup(conn.Close)
	js, err := jetstream.New(conn)
	p.must(err)
	return js
}
