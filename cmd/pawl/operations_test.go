package main

import (
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/testkit/natstest"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/scenario"
)

// gives checks the exit status, and a part of the JSON output by its gjson path.
func (o outcome) gives(t *testing.T, status int, path, want string) {
	t.Helper()
	if got := gjson.Get(o.expect(t, status).stdout, path+"|@ugly").Raw; got != want {
		t.Errorf("%s is %s, want %s, in:\n%s", path, got, want, o.stdout)
	}
}

func TestStatusFromPawlOrFromItsDatabase(t *testing.T) {
	t.Parallel()
	nats := natstest.Start(t)
	p := pawltest.Start(t, func(c *service.Config) { c.NATS.URL, c.Roles.Consumers = nats.URL(), false })
	p.Deliver(scenario.Named("failure-after-cancellation").Steps[0].Event)
	database := "--database-url=" + p.Config.DatabaseURL

	run(t, "status", "--url", p.Private, "--api-token", pawltest.APIToken, "--json").gives(t, 0, "[pending,dead_letters,unknown]", "[1,0,[]]")
	run(t, "status", "--private-listen", strings.TrimPrefix(p.Private, "http://"), "--admin-token", pawltest.AdminToken).expect(t, 0, "Nobody applies 4 of the stripe stream's 4")
	run(t, "status", "--url", p.Private, "--api-token", "wrong").expect(t, 1, "the token is not one")
	run(t, "status", "--url", p.Public, "--api-token", pawltest.APIToken).expect(t, 1, "give the private listener")
	run(t, "status", database, "--nats-url", nats.URL(), "--json").gives(t, 0, "pending", "1")
	run(t, "status", database, "--json").gives(t, 0, "[pending,unknown.#]", "[null,1]")
	run(t, "status", database).expect(t, 0, "unknown", "does not show the backlog", "No Pawl with the role consumers")
	run(t, "status").expect(t, 1, "--admin-token", "--database-url")
	run(t, "erase", "user_1", database, "--wait=0").expect(t, 1, "Not erased yet", "The request stands")
}

func TestExplainAndErase(t *testing.T) {
	t.Parallel()
	p := pawltest.Start(t)
	p.Play(scenario.Named("refund-beats-protection").Steps...)
	p.Play(scenario.Named("failure-after-cancellation").Copy("gone").Steps...)
	database := "--database-url=" + p.Config.DatabaseURL

	t.Log(run(t, "explain", "user_1", database).expect(t, 0, "user_1 has no access", "overrides a protection", "evt_04455").stdout)
	run(t, "explain", "sub_A", database, "--json").gives(t, 0, "[entitlement.reason,events.#.outcome]", `["revoked",["applied","applied","applied"]]`)
	run(t, "explain", "\x1b[2J", database).expect(t, 1, `knows nothing of \x1b[2J`)
	run(t, "erase", "user_1", database).expect(t, 1, "Stripe still bills user_1", "sub_A")
	run(t, "erase", "user_1_gone", database, "--json").gives(t, 0, "[done,removed.payloads,removed.stream_messages]", "[true,2,2]")
	run(t, "explain", "user_1_gone", database).expect(t, 0, "was erased at")
}

func TestDeadLettersOfBothStreams(t *testing.T) {
	t.Parallel()
	p := pawltest.Start(t)
	p.Exec("ALTER TABLE pawl.users ADD CONSTRAINT obstacle CHECK (false); ALTER TABLE pawl.work_days ADD CONSTRAINT obstacle CHECK (false)")
	history := scenario.Named("failure-after-cancellation")
	p.Play(history.Steps[0])
	p.Must(http.MethodPost, "/v1/tasks/events", `{"id":"r1","type":"day.clock_in","user_id":"u1","day":"2026-10-01"}`)
	p.Settle()
	hopeless := pawltest.Event("evt_bad", "invoice.paid", 1790812800, "\"\u009b\xff\"")
	p.Play(scenario.Step{Event: hopeless})
	letters := func(args ...string) outcome {
		return run(t, append(append([]string{"dead-letters"}, args...), "--database-url", p.Config.DatabaseURL)...)
	}

	letters("list", "--json", "--limit=2").gives(t, 0, "[dead_letters.#.event_id,next]", `[["evt_01578","r1"],2]`)
	letters("list", "--stream=tasks").expect(t, 0, "r1", "obstacle")
	letters("show", "evt_bad").expect(t, 0, "no data.object", `\u009b`)
	if got := letters("show", "3", "--raw").stdout; got != string(hopeless) {
		t.Errorf("the bytes are %q", got)
	}
	letters("retry", "1", "2").expect(t, 1, "obstacle", "Still dead: 2")
	letters("retry").expect(t, 1, "--all")
	letters("discard", "1", "99").expect(t, 1, "no such dead letter")

	p.Exec("ALTER TABLE pawl.users DROP CONSTRAINT obstacle; ALTER TABLE pawl.work_days DROP CONSTRAINT obstacle")
	letters("retry", "--all", "--json").gives(t, 1, "retried.#.outcome", `["applied","applied","dead"]`)
	if err := history.Check(p.Entitlement("user_1")); err != nil || p.Ask("SELECT count(*) FROM pawl.work_days") != "1" {
		t.Errorf("the retries lack their effect: %v", err)
	}
	letters("list", "--json").gives(t, 0, "dead_letters.#.[id,attempts]", "[[3,2]]")
	letters("discard", "evt_bad", "--json").gives(t, 0, "discarded", "1")
	letters().expect(t, 0, "There are no dead letters")
}
