package taskclient_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/testkit/natstest"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/schema"
	"github.com/pawl/pawl/taskclient"
)

func switchTo(user, task string) schema.TaskEvent {
	return schema.TaskEvent{Type: schema.TaskSwitch, UserID: user, Day: "2025-03-03", Task: task}
}

func start(t *testing.T, roles service.Roles) (*pawltest.Pawl, *natstest.Server) {
	server := natstest.Start(t)
	return pawltest.Start(t, func(config *service.Config) { config.NATS.URL, config.Roles = server.URL(), roles }), server
}

// must panics on the error of a constructor, which only a mistake in the test can cause.
func must(client *taskclient.Client, err error) *taskclient.Client {
	if err != nil {
		panic(err)
	}
	return client
}

func bothWays(p *pawltest.Pawl, server *natstest.Server) map[string]*taskclient.Client {
	return map[string]*taskclient.Client{
		"http": must(taskclient.NewHTTP(p.Private+"/", pawltest.APIToken+"\n", p.HTTP)),
		"nats": must(taskclient.NewNATS(server.Connect())),
	}
}

func expectTasks(t *testing.T, p *pawltest.Pawl, user, want string) {
	t.Helper()
	p.Settle()
	if got := p.Get("/v1/users/" + user + "/work-days/2025-03-03").Get("entries.#.task").Raw; got != want {
		t.Errorf("%s has the tasks %s, want %s", user, got, want)
	}
}

func TestResults(t *testing.T) {
	p, server := start(t, service.AllRoles)
	if _, err := p.Pool.Exec(t.Context(), "ALTER TABLE pawl.work_entries ADD CHECK (task <> 'Poison')"); err != nil {
		t.Fatal(err)
	}
	for way, client := range bothWays(p, server) {
		user := way + "@example.com"
		event := switchTo(user, "Review")
		var err error
		if event.ID, err = client.Publish(t.Context(), event); err != nil || event.ID == "" {
			t.Fatalf("%s: got the id %q and %v", way, event.ID, err)
		}
		want := schema.Receipt{ID: event.ID, Outcome: schema.OutcomeApplied, Action: schema.ActionStarted, Duplicate: true}
		if got, err := client.Apply(t.Context(), event); err != nil || got != want {
			t.Errorf("%s: a repeat got %+v, %v", way, got, err)
		}
		blank := switchTo(user, " ")
		blank.ID = "blank"
		for _, repeat := range []bool{false, true} {
			want := schema.Receipt{ID: "blank", Outcome: "rejected", Action: schema.ActionRejected, Code: schema.CodeTaskNameRequired, Duplicate: repeat}
			if got, err := client.Apply(t.Context(), blank); !errors.Is(err, taskclient.ErrRejected) || got != want {
				t.Errorf("%s: a blank name got %+v, %v", way, got, err)
			}
		}
		for task, cause := range map[string]string{strings.Repeat("x", 501): "task must be at most 500", "Poison": "dead", "\xff": "UTF-8"} {
			if _, err := client.Apply(t.Context(), switchTo(user, task)); !errors.Is(err, taskclient.ErrRefused) || !strings.Contains(err.Error(), cause) {
				t.Errorf("%s: want a refusal about %q, got %v", way, cause, err)
			}
		}
		expectTasks(t, p, user, `["Review"]`)
	}
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestALostReplyIsRetriedAndGivesOneEntry(t *testing.T) {
	p := pawltest.Start(t)
	attempts := 0
	lossy := roundTripper(func(r *http.Request) (*http.Response, error) {
		response, err := p.HTTP.Transport.RoundTrip(r)
		switch attempts++; {
		case err != nil:
		case attempts == 1:
			response.Body.Close()
			return nil, errors.New("connection reset")
		case attempts == 2:
			response.StatusCode = http.StatusBadGateway
		}
		return response, err
	})
	jwt := strings.TrimPrefix(p.Bearer("u1"), "Bearer ")
	got, err := must(taskclient.NewHTTP(p.Private, jwt, &http.Client{Transport: lossy})).Apply(t.Context(), switchTo("", "Review"))
	if err != nil || got.Action != schema.ActionStarted || !got.Duplicate || attempts != 3 {
		t.Errorf("got %+v, %v after %d attempts", got, err, attempts)
	}
	expectTasks(t, p, "u1", `["Review"]`)
}

func TestAPublishOutlastsAnOutageOfNATS(t *testing.T) {
	p, server := start(t, service.AllRoles)
	clients := bothWays(p, server)
	server.Stop()
	done := make(chan error, len(clients))
	for way, client := range clients {
		go func() {
			_, err := client.Publish(t.Context(), switchTo(way, "Review"))
			done <- err
		}()
	}
	pawltest.Eventually(t, "a 503", func() bool { return p.Metric(`pawl_ingress_requests_total{result="unavailable",stream="tasks"}`) > 0 })
	server.Restart()
	if err := errors.Join(<-done, <-done); err != nil {
		t.Fatal(err)
	}
	for way := range clients {
		expectTasks(t, p, way, `["Review"]`)
	}
}

func TestAStoredEventWithoutAResultIsPending(t *testing.T) {
	p, server := start(t, service.Roles{Ingress: true})
	for way, client := range bothWays(p, server) {
		// On a busy machine, the deadline can come before the event is even stored.
		pawltest.Eventually(t, "ErrPending over "+way, func() bool {
			ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
			defer cancel()
			got, err := client.Apply(ctx, switchTo("u1", "Review"))
			if !errors.Is(err, context.DeadlineExceeded) || got.ID == "" {
				t.Fatalf("%s: got %+v, %v", way, got, err)
			}
			return errors.Is(err, taskclient.ErrPending)
		})
	}
}

func TestWhatCannotSucceedIsNotRetried(t *testing.T) {
	p, server := start(t, service.Roles{Ingress: true})
	closed := server.Connect()
	closed.Close()
	for cause, client := range map[string]*taskclient.Client{
		"401":    must(taskclient.NewHTTP(p.Private, "wrong", p.HTTP)),
		"404":    must(taskclient.NewHTTP(p.Public, pawltest.APIToken, p.HTTP)),
		"closed": must(taskclient.NewNATS(closed)),
	} {
		if _, err := client.Publish(t.Context(), switchTo("u1", "Review")); err == nil ||
			errors.Is(err, context.DeadlineExceeded) || !strings.Contains(err.Error(), cause) {
			t.Errorf("want %s, got %v", cause, err)
		}
	}
	if _, err := taskclient.NewHTTP("127.0.0.1:8081", "token", nil); err == nil {
		t.Error("an address without a scheme was accepted")
	}
}
