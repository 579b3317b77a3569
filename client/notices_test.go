package client_test

import (
	"testing"
	"time"

	"github.com/pawl/pawl/client"
	"github.com/pawl/pawl/internal/app/notify"
	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/receiver"
	"github.com/pawl/pawl/internal/testkit/scenario"
	"github.com/pawl/pawl/schema"
)

func TestParseNotice(t *testing.T) {
	t.Parallel()
	app := must(receiver.Start())
	defer app.Stop()
	p := pawltest.Start(t, func(c *service.Config) {
		c.Notify = notify.Config{URLs: []string{app.URL()}, Secrets: []string{receiver.Secret}}
	})
	now := schema.TimeOf(new(time.Now()))
	end := now.Add(48 * time.Hour)
	p.Deliver(scenario.Snapshot{User: "ann", Status: "trialing", At: now, End: end, CancelAt: end}.Event("evt_trial"))
	p.Deliver(scenario.Snapshot{ID: "sub_B", Customer: "cus_2", At: now, End: end}.Event("evt_unowned"))
	p.Settle()
	p.Deliver(scenario.Invoice{Type: "payment_failed", At: now, End: end, NextAttempt: end}.Event("evt_failed"))

	first := map[string]client.Notice{}
	pawltest.Eventually(t, "five types of notice", func() bool {
		for _, received := range app.Notices() {
			if n := must(client.ParseNotice([]byte(received.Body))); first[n.Type].Type == "" {
				first[n.Type] = n
			}
		}
		return len(first) == 5
	})
	equal(t, first["entitlement.changed"].Change.After.Plan, "pro")
	equal(t, first["payment.failed"].Payment.NextAttemptAt, end.UTC())
	equal(t, first["trial.ending"].Trial.CancelAt, end.UTC())
	equal(t, first["access.ending"].Access.UserID, "ann")
	equal(t, first["finding.opened"].Finding.SubscriptionID, "sub_B")

	equal(t, must(client.ParseNotice([]byte(`{"type": "not.yet.invented", "data": {}}`))), client.Notice{Type: "not.yet.invented"})
	for _, body := range []string{``, `{}`, `{"type": "trial.ending", "data": null}`, `{"type": "trial.ending", "data": {"ends_at": 7}}`} {
		if n, err := client.ParseNotice([]byte(body)); err == nil {
			t.Errorf("%q gave %+v", body, n)
		}
	}
}
