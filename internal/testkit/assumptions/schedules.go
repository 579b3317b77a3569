package assumptions

import (
	"fmt"
	"strings"
)

var scheduleChecks = []Check{
	{"schedule-changes-only-later", "Repeating the running phase bills nothing and keeps the discount and metadata, and the next phase renews at its price.", scheduleChangesOnlyLater},
	{"schedule-sets-cancel-at", "A schedule that cancels sets cancel_at in its last phase, and giving it a later phase clears that.", scheduleSetsCancelAt},
	{"phase-restarts-period", "A phase with billing_cycle_anchor=phase_start bills a whole new interval.", phaseRestartsPeriod},
	{"resumption-waits-for-payment", "Resuming a paused subscription makes an invoice, and paying that ends the pause.", resumptionWaitsForPayment},
}

type schedule struct {
	t    *trial
	path string
	// running holds the fields that repeat its first phase.
	running []string
}

func (s subscription) schedule() schedule {
	made := s.t.post("/v1/subscription_schedules", "from_subscription="+s.id)
	phase := made.Get("phases.0")
	running := []string{unbilled, field("phases[0][start_date]", phase.Get("start_date")), field("phases[0][end_date]", phase.Get("end_date"))}
	for i, price := range phase.Get("items.#.price").Array() {
		running = append(running, fmt.Sprintf("phases[0][items][%d][price]=%s", i, price))
	}
	return schedule{t: s.t, path: "/v1/subscription_schedules/" + made.Get("id").Str, running: running}
}

// edit replaces the phases with the running one and what the fields say.
func (s schedule) edit(fields ...string) {
	s.t.wantAccepted(s.t.try(s.path, append(fields, s.running...)...))
}

func scheduleChangesOnlyLater(t *trial) {
	coupon := t.create("/v1/coupons", "percent_off=50", "duration=repeating", "duration_in_months=3")
	s := t.customer().subscribe(t.monthly(1000), "discounts[0][coupon]="+coupon, "metadata[user_id]=ann")
	discount := s.read("discounts.0").Str
	first := s.read("latest_invoice")
	s.halfway()
	s.schedule().edit("phases[0][discounts][0][discount]="+discount, "phases[1][discounts][0][discount]="+discount,
		"phases[1][items][0][price]="+t.monthly(400), "phases[1][duration][interval]=month", "end_behavior=release")
	t.want("the latest invoice", s.read("latest_invoice"), first)
	t.want("the discount", s.read("discounts.0"), discount)
	t.want("the renewal's total", s.renew().Get("total"), 200)
	t.want("the subscription's metadata", s.read("metadata.user_id"), "ann")
}

func scheduleSetsCancelAt(t *trial) {
	s := t.customer().subscribe(t.monthly(1000))
	plan := s.schedule()
	note := strings.Repeat("x", 500)
	plan.edit("end_behavior=cancel", "metadata[pawl_check]="+note)
	t.want("cancel_at", s.read("cancel_at"), s.periodEnd())
	plan.edit("end_behavior=release", "phases[1][items][0][price]="+t.monthly(400))
	t.want("cancel_at with a later phase", s.read("cancel_at"), "")
	t.want("the length of its metadata", len(t.get(plan.path).Get("metadata.pawl_check").Str), len(note))
}

func phaseRestartsPeriod(t *trial) {
	s := t.customer().subscribe(t.monthly(1000))
	end := s.periodEnd()
	s.schedule().edit("phases[1][items][0][price]="+t.yearly(12000), "phases[1][billing_cycle_anchor]=phase_start")
	t.want("the renewal's total", s.renew().Get("total"), 12000)
	t.want("the anchor", s.read("billing_cycle_anchor"), end)
}

// resumptionWaitsForPayment pauses by the end of a trial without a card, which every API version can do.
func resumptionWaitsForPayment(t *trial) {
	c := t.customerWithoutCard()
	s := c.subscribe(t.monthly(1000), "trial_period_days=7", "trial_settings[end_behavior][missing_payment_method]=pause")
	s.renew()
	t.given("the status after the trial", s.read("status"), "paused")
	c.use(decliningCard)
	t.wantAccepted(t.try(s.path()+"/resume", "billing_cycle_anchor=now"))
	invoice := s.invoice()
	t.want("the latest invoice's total", invoice.Get("total"), 1000)
	t.want("a pending update", s.waits(), true)
	t.want("the status while it is unpaid", s.read("status"), "paused")
	c.use(goodCard)
	t.post(invoicePath(invoice) + "/pay")
	t.await(func() bool { return !s.waits() })
	t.want("the status once it is paid", s.read("status"), "active")
}
