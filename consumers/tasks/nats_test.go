package tasks_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/pawl/pawl/internal/platform/broker"
	"github.com/pawl/pawl/internal/testkit/pawltest"
)

func TestAMalformedPublishIsADeadLetterAndBlocksNothing(t *testing.T) {
	t.Parallel()
	p := startPipeline(t, listening)
	js := p.producer()
	forAnother := switchTo(monday, "Theirs", "9h30m")
	forAnother.UserID = "u2"
	undated := strings.Replace(bodyOf(switchTo(monday, "Undated", "9h45m")), monday, "Monday", 1)
	for _, body := range []string{bodyOf(switchTo(monday, "Review", "9h")), "not JSON", bodyOf(forAnother), undated, bodyOf(switchTo(monday, "Mail", "10h"))} {
		_, err := js.Publish(t.Context(), "pawl.tasks.u1", []byte(body))
		p.must(err)
	}

	p.check(p.Settle(), 200, "dead_letters", "3")
	p.equal(p.entries("u1"), "Mon 09:00-10:00 3600 Review", "Mon 10:00- Mail")
	p.equal(p.entries("u2"))
	p.equal(p.lines("SELECT convert_from(body, 'UTF8') FROM pawl.dead_letters ORDER BY stored_at"), "not JSON", bodyOf(forAnother), undated)
	p.equal(p.lines("SELECT left(cause, 30) FROM pawl.dead_letters ORDER BY stored_at"),
		"a task event is not valid JSON", "user_id differs from the user ", "day must be a date from 1970 t")
}

func TestTheProducersPasswordPublishesOnlyTasks(t *testing.T) {
	t.Parallel()
	p := startPipeline(t, listening)
	if _, err := nats.Connect(p.ProducerURL()); !errors.Is(err, nats.ErrAuthorization) {
		t.Errorf("without a password: %v", err)
	}
	for user, password := range map[string]string{broker.ProducerUser: "wrong", "pawl": pawltest.ProducerPassword} {
		if _, err := nats.Connect(p.ProducerURL(), nats.UserInfo(user, password)); !errors.Is(err, nats.ErrAuthorization) {
			t.Errorf("as %s with %s: %v", user, password, err)
		}
	}

	refusals := make(chan error, 1)
	js := p.producer(nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { refusals <- err }))
	expectRefusal := func(subject string) {
		t.Helper()
		select {
		case err := <-refusals:
			if !errors.Is(err, nats.ErrPermissionViolation) || !strings.Contains(err.Error(), subject) {
				t.Errorf("%s: %v", subject, err)
			}
		case <-time.After(pawltest.Patience):
			t.Fatalf("%s was not refused", subject)
		}
	}
	for _, subject := range []string{
		"pawl.stripe.sub_1", "pawl.stripe.0.sub_1", "pawl.tasks.0.u1", "pawl.receipts.token",
		"$JS.API.STREAM.DELETE.PAWL_STRIPE", "$JS.API.STREAM.PURGE.PAWL_TASKS", "$JS.API.STREAM.MSG.GET.PAWL_STRIPE", "$JS.API.CONSUMER.CREATE.PAWL_STRIPE",
	} {
		p.must(js.Conn().Publish(subject, []byte("{}")))
		expectRefusal(subject)
	}
	for _, subject := range []string{"pawl.stripe.*", "pawl.tasks.*", ">"} {
		_, err := js.Conn().SubscribeSync(subject)
		p.must(err)
		expectRefusal(subject)
	}

	// An allowed subject gives no more: not by a header that erases, nor by where the acknowledgement goes.
	body := []byte(bodyOf(switchTo(monday, "Review", "9h")))
	if _, err := js.PublishMsg(t.Context(), &nats.Msg{Subject: "pawl.tasks.u1", Data: body, Header: nats.Header{"Nats-Rollup": {"all"}}}); err == nil {
		t.Error("a rollup was accepted")
	}
	p.must(js.Conn().PublishRequest("pawl.tasks.u1", "pawl.stripe.sub_1", body))
	_, err := js.Publish(t.Context(), "pawl.tasks.u1", []byte(bodyOf(switchTo(monday, "Mail", "10h"))))
	p.must(err)
	p.check(p.Settle(), 200, `streams.#(kind=="stripe").bytes`, "0")
	p.equal(p.entries("u1"), "Mon 09:00-10:00 3600 Review", "Mon 10:00- Mail")
}
