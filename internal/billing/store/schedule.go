package store

import (
	"cmp"
	"slices"

	"github.com/pawl/pawl/schema"
)

// RunningSchedule returns the schedule that manages the subscription, or the zero value.
func (d *Derived) RunningSchedule() schema.Schedule {
	known := d.Facts.Schedule
	if known == nil || d.Snapshot == nil || known.ID != d.Snapshot.Schedule {
		return schema.Schedule{}
	}
	return known.Schedule
}

// SetToEndAt returns when the subscription is set to end, or zero. A schedule shows that on it only in its last phase.
func (d *Derived) SetToEndAt() schema.Time { return cmp.Or(d.CancelAt, d.RunningSchedule().CancelAt) }

// RunsPast reports whether the subscription is not set to have ended by then.
func (d *Derived) RunsPast(at schema.Time) bool { return d.SetToEndAt() == 0 || at < d.SetToEndAt() }

// NextChange returns the schedule's next phase that changes the items, or nil.
func (d *Derived) NextChange(now schema.Time) *schema.Phase {
	for _, phase := range d.RunningSchedule().Phases {
		toCome := phase.Start > now && d.RunsPast(phase.Start)
		changesItems := len(phase.Items) > 0 && !sameTerms(phase.Items, d.Snapshot.Items)
		if toCome && changesItems {
			return &phase
		}
	}
	return nil
}

// sameTerms reports whether two lists have the same prices in the same quantities.
func sameTerms(a, b []schema.Item) bool {
	return len(a) == len(b) && !slices.ContainsFunc(a, func(one schema.Item) bool {
		return !slices.ContainsFunc(b, func(other schema.Item) bool { return one.Price == other.Price && one.Quantity == other.Quantity })
	})
}
