package rules

import (
	"cmp"

	"github.com/pawl/pawl/schema"
)

// A Schedule is a subscription schedule as one event showed it. It is kept for
// display only: a phase changes access when the subscription itself shows it.
type Schedule struct {
	Report
	schema.Schedule
	Creation bool `json:"creation,omitzero"`
}

// ScheduleFacts returns what a subscription_schedule event says about its subscription.
func ScheduleFacts(event *schema.StripeEvent) Subscription {
	schedule := &Schedule{Report: reportOf(event), Schedule: *event.Schedule, Creation: event.Type == "subscription_schedule.created"}
	schedule.Subscription = "" // It is the row's key.
	return Subscription{Schedule: schedule}
}

// newerSchedule returns the newer of two reports, either of which may be nil. The Billing
// Portal creates a schedule and gives it its phases in one second, so a creation loses a tie.
func newerSchedule(a, b *Schedule) *Schedule {
	if a == nil || b != nil && cmp.Or(cmp.Compare(b.At, a.At), compareBool(a.Creation, b.Creation), cmp.Compare(b.Event, a.Event)) > 0 {
		return b
	}
	return a
}
