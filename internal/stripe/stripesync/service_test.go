package stripesync_test

import (
	"testing"
	"time"

	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/testkit/pawltest"
)

func TestARunningPawlFetchesAndReconciles(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.stripe.SetFormat(stripesim.Format{Thin: true})
	pawl := pawltest.Start(t, func(c *service.Config) {
		c.DatabaseURL, c.StripeKey, c.StripeURL = w.pool.Config().ConnString(), w.stripe.APIKey(), w.server.URL
		c.ReconcileEvery = 100 * time.Millisecond
	})
	gate := w.server.Hold(stripesim.GetSubscription)
	w.subscribe("a", "ann", "price_pro")
	w.stripe.Advance(time.Minute)
	for _, event := range w.stripe.TakeEvents() {
		pawl.Deliver(event.Payload())
	}
	pawltest.Eventually(t, "a pending fetch", func() bool { return pawl.Metric("pawl_fetches_pending") > 0 })
	gate.Release()
	pawltest.Eventually(t, "the fetches", func() bool { return pawl.Metric("pawl_fetches_pending") == 0 && pawl.Entitlement("ann").HasAccess })

	must(w.stripe.Cancel("sub_a"))
	w.lose()
	pawltest.Eventually(t, "the finding", func() bool { return pawl.Metric(`pawl_findings{kind="live_only_here"}`) == 1 })
	w.wantPlan("ann", "pro")
	if age := time.Since(time.Unix(int64(pawl.Metric("pawl_reconcile_last_success_timestamp_seconds")), 0)); age.Abs() > pawltest.Patience {
		t.Errorf("the last reconciliation was %s ago", age)
	}
}
