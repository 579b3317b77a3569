package main

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/stripetest"
)

// Pawl is killed once before Stripe has done the work, and once after.
func TestAKillWhileUsageIsReportedBillsItOnce(t *testing.T) {
	t.Parallel()
	w := stripetest.New(t)
	w.Stripe.AddPrice(stripesim.Price{ID: "price_tokens", Amount: 1, Meter: "tokens"})
	stripesim.Must(w.Stripe.Subscribe(stripesim.Order{Price: "price_pro", AddOns: []string{"price_tokens"}, Metadata: stripesim.Metadata{"user_id": "ann"}}))
	w.Stripe.Advance(2 * time.Hour)
	plans := filepath.Join(t.TempDir(), "plans.yaml")
	w.Check(os.WriteFile(plans, []byte("plans: {pro: {prices: [price_pro], limits: {tokens: 0}, overage: {tokens: {price: price_tokens, max: 99}}}}"), 0o600))
	args := serveArgs("--database-url="+w.Pool.Config().ConnString(), "--data-dir="+t.TempDir(), "--plans="+plans,
		"--stripe-api-key="+w.Stripe.APIKey(), "--stripe-api-url="+w.Server.URL)
	// This spares the test a report's five minutes, and the lease of a process that was killed.
	hurry := func() { w.Exec("UPDATE pawl.usage_reports SET due_at = now()") }

	p := launch(t, args...)
	p.Settle()
	w.Deliver()
	for _, hold := range []func(stripesim.Route) *stripesim.Gate{w.Server.Hold, w.Server.HoldReply} {
		gate := hold(stripesim.CreateMeterEvent)
		w.Exec("SELECT pawl.consume('ann', 'tokens', 7)")
		hurry()
		select {
		case <-gate.Arrived():
		case <-time.After(pawltest.Patience):
			t.Fatal("no report was sent")
		}
		p.end(syscall.SIGKILL)
		gate.Release()
		hurry()
		p = launch(t, args...)
		pawltest.Eventually(t, "the report", func() bool { return w.Count("pawl.usage_reports WHERE sent_at IS NULL") == 0 })
	}
	var held int64
	for _, event := range w.Stripe.MeterEvents() {
		held += event.Value
	}
	stripetest.Equal(t, "the units on the meter", held, 14)
	stripetest.Equal(t, "calls", w.Server.Calls(stripesim.CreateMeterEvent), 4)
}
