package convergence

import (
	"bytes"
	"reflect"
	"slices"
	"testing"

	"github.com/pawl/pawl/internal/dev/stripesim"
)

func take(config Config, n int) []Step {
	workload := NewWorkload(config)
	steps := make([]Step, n)
	for i := range steps {
		steps[i] = workload.Next()
	}
	return steps
}

func TestASeedReplaysTheSameDeliveries(t *testing.T) {
	deliveries := func(seed uint64) []Delivery { return Disorder(take(Config{Seed: seed, Users: 10}, 500), seed) }
	same := func(a, b Delivery) bool {
		if !a.isWebhook() || !b.isWebhook() {
			return reflect.DeepEqual(a, b)
		}
		return bytes.Equal(a.Event.Payload(), b.Event.Payload())
	}
	if !slices.EqualFunc(deliveries(1), deliveries(1), same) {
		t.Error("one seed gave two runs")
	}
	if slices.EqualFunc(deliveries(1), deliveries(2), same) {
		t.Error("two seeds gave one run")
	}
}

func TestWorkloadCoversTheLifeCycle(t *testing.T) {
	steps := take(Config{Seed: 1, Users: 300}, 10000)
	seen := map[string]int{}
	last := map[string]Step{}
	for i, step := range steps {
		if i > 0 && step.At.Before(steps[i-1].At) {
			t.Fatalf("step %d (%s) goes back in time", i, step.Name)
		}
		seen[step.Name]++
		if step.At.Equal(last[step.User].At) {
			seen["two steps in a second"]++
		}
		last[step.User] = step
		for _, event := range step.Events {
			seen[event.Format.Shape.APIVersion()]++
			if s, ok := event.Object.(stripesim.Subscription); ok {
				seen[string(s.Status)]++
				seen[string(s.CancelReason)]++
				seen[event.Type]++
				if slices.ContainsFunc(s.Items, func(item stripesim.Item) bool { return item.PeriodEnd.After(s.PeriodEnd) }) {
					seen["mixed intervals"]++
				}
			}
		}
	}
	for _, want := range []string{
		"start a trial", "check out, declined", "fail debit", "upgrade", "yearly to monthly", "change quantity", "fail to collect",
		"pay what is overdue", "cancel at period end", "cancel at a date", "cancel now", "pause collection", "refund in part",
		"refund in full", "dispute won", "dispute lost", "buy a second plan", "protect", "delete customer", "two steps in a second",
		"add an item", "remove an item", "upgrade by a new item", "mixed intervals", "subscribe to an extra", "pending update expires",
		"customer.subscription.pending_update_applied", "void invoice", "mark uncollectible", "pay what was written off", "payment_failed",
		"refund canceled", "refund failed", "dispute in part", "buy once", "buy once by debit", "purchase: refund in full",
		"purchase: dispute", "grant by hand", "withdraw a grant",
		"incomplete", "incomplete_expired", "trialing", "active", "past_due", "unpaid", "paused", "canceled",
		stripesim.Basil.APIVersion(), stripesim.BeforeBasil.APIVersion(),
	} {
		if seen[want] < 5 {
			t.Errorf("%q happened %d times in %d steps", want, seen[want], len(steps))
		}
	}
}

func TestDisorderLosesNothingAndKeepsLittleInOrder(t *testing.T) {
	steps := take(Config{Seed: 1, Users: 20}, 1000)
	times, early := map[string]int{}, 0
	previous := map[string]stripesim.Event{}
	deliveries := Disorder(steps, 1)
	for _, d := range deliveries {
		if d.isWebhook() {
			times[d.Event.ID]++
			if d.Event.Created.Before(previous[d.User].Created) {
				early++
			}
			previous[d.User] = d.Event
		}
	}
	repeated := 0
	for _, step := range steps {
		for _, event := range step.Events {
			if times[event.ID] == 0 {
				t.Fatalf("%s is never delivered", event.ID)
			}
			repeated += times[event.ID] - 1
		}
	}
	if repeated < len(deliveries)/20 || early < len(deliveries)/4 {
		t.Errorf("of %d deliveries only %d are repeats, and %d follow a newer event", len(deliveries), repeated, early)
	}
}
