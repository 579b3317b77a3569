package schema_test

import (
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/tidwall/gjson"

	"github.com/pawl/pawl/internal/app/notify"
	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/receiver"
	"github.com/pawl/pawl/internal/testkit/scenario"
	"github.com/pawl/pawl/schema"
)

func TestEveryTypeOfNoticeIsAsTheFileSays(t *testing.T) {
	t.Parallel()
	spec, err := openapi3.NewLoader().LoadFromFile("openapi.yaml")
	if err != nil {
		t.Fatal(err)
	}
	body := spec.Components.Schemas["Notice"]
	forbidUnlisted(body)
	unseen := map[string]bool{}
	for _, choice := range body.Value.AnyOf {
		for _, name := range choice.Value.Properties["type"].Value.Enum {
			unseen[name.(string)] = true
		}
	}

	app, err := receiver.Start()
	if err != nil {
		t.Fatal(err)
	}
	defer app.Stop()
	p := pawltest.Start(t, func(c *service.Config) {
		c.Notify = notify.Config{URLs: []string{app.URL()}, Secrets: []string{receiver.Secret}}
		c.Policy.Catalog = pawltest.Catalog(t, "{default_plan: free, alerts: [80], plans: {pro: {prices: [price_pro], limits: {messages: 1}}, free: {}}}")
	})
	now := schema.TimeOf(new(time.Now()))
	tomorrow := now.Add(24 * time.Hour)
	p.Deliver(
		scenario.Snapshot{User: "user_1", Status: "trialing", At: now, End: tomorrow, CancelAt: tomorrow}.Event("evt_1"),
		scenario.Invoice{Type: "payment_failed", At: now, End: tomorrow, NextAttempt: tomorrow}.Event("evt_2"),
		scenario.Invoice{At: now, End: tomorrow}.Event("evt_3"),
		scenario.Payment{Intent: "pi_1", At: now}.Event("evt_5"),
		scenario.Event("evt_6", "refund.created", now, `{"id":"re_1","charge":"ch_1","payment_intent":"pi_1","amount":100,"status":"succeeded"}`),
		scenario.Snapshot{ID: "sub_B", Customer: "cus_2", At: now, End: tomorrow}.Event("evt_4"))
	p.Settle()
	p.Must("PUT", "/v1/users/user_2/grants/gift", `{"plan": "pro", "until": null}`)
	p.Must("POST", "/v1/users/user_2/usage/messages", "")
	pawltest.Eventually(t, "a notice of each type", func() bool {
		for _, n := range app.Notices() {
			delete(unseen, n.Type)
		}
		return len(unseen) == 0
	})
	for _, n := range app.Notices() {
		if err := body.Value.VisitJSON(gjson.Parse(n.Body).Value()); err != nil {
			t.Errorf("%s: %v", n.Body, err)
		}
	}
}
