package stripesync_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stripe/stripe-go/v76/webhook"

	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/stripetest"
)

func TestARunningPawlFetchesAndReconciles(t *testing.T) {
	t.Parallel()
	w := stripetest.New(t)
	w.Stripe.SetFormat(stripesim.Format{Thin: true})
	pawl := pawltest.Start(t, func(c *service.Config) {
		c.DatabaseURL, c.StripeKey, c.StripeURL = w.Pool.Config().ConnString(), w.Stripe.APIKey(), w.Server.URL
		c.ReconcileEvery = 100 * time.Millisecond
	})
	gate := w.Server.Hold(stripesim.GetSubscription)
	w.Subscribe("a", "ann", "price_pro")
	w.Stripe.Advance(time.Minute)
	for _, event := range w.Stripe.TakeEvents() {
		pawl.Deliver(event.Payload())
	}
	pawltest.Eventually(t, "a pending fetch", func() bool { return pawl.Metric("pawl_fetches_pending") > 0 })
	gate.Release()
	pawltest.Eventually(t, "the fetches", func() bool { return pawl.Metric("pawl_fetches_pending") == 0 && pawl.Entitlement("ann").HasAccess })

	stripesim.Must(w.Stripe.Cancel("sub_a"))
	w.Lose()
	pawltest.Eventually(t, "the finding", func() bool { return pawl.Metric(`pawl_findings{kind="live_only_here"}`) == 1 })
	w.WantPlan("ann", "pro")
	if age := time.Since(time.Unix(int64(pawl.Metric("pawl_reconcile_last_success_timestamp_seconds")), 0)); age.Abs() > pawltest.Patience {
		t.Errorf("the last reconciliation was %s ago", age)
	}
}

func TestCatchUpRecoversWhatAWrongSigningSecretRefused(t *testing.T) {
	t.Parallel()
	w := stripetest.New(t)
	pawl := pawltest.Start(t, func(c *service.Config) { c.DatabaseURL = w.Pool.Config().ConnString() })
	w.Subscribe("leaving", "lee", "price_pro")
	w.Deliver()
	since := w.Stripe.Now()
	w.Subscribe("new", "nell", "price_pro")
	stripesim.Must(w.Stripe.Cancel("sub_leaving"))
	for _, event := range w.Stripe.Events() {
		signed := webhook.GenerateTestSignedPayload(&webhook.UnsignedPayload{Payload: event.Payload(), Secret: "whsec_of_another_endpoint"})
		answer := pawl.Do(http.MethodPost, pawl.WebhookURL(), string(signed.Payload), "Stripe-Signature", signed.Header)
		stripetest.Equal(t, "the answer to "+event.Type, answer.Status, http.StatusBadRequest)
	}
	pawl.Settle()
	w.WantPlan("nell", "")
	w.WantPlan("lee", "pro")

	stripetest.Equal(t, "dead letters", stripesim.Must(w.CatchUp(w.Ctx, since, func(int) {})).Dead, 0)
	w.WantPlan("nell", "pro")
	w.WantPlan("lee", "")
}
