package rules

import (
	"cmp"
	"slices"
	"time"

	"github.com/pawl/pawl/schema"
)

// maxSnapshots bounds the different snapshots kept of one second. Past it, those
// with the least event ids go and the winner counts as ambiguous.
const maxSnapshots = 256

// maxPastDue bounds the past_due snapshots whose times are kept. Past it, the oldest go.
const maxPastDue = 256

// maxItemChanges bounds the changes of items whose times are kept. Past it, the oldest go.
const maxItemChanges = 32

// Subscription holds the facts about a subscription, apart from its invoices.
type Subscription struct {
	// Snapshots are those of the newest second, sorted by event id.
	Snapshots []Snapshot `json:"snapshots,omitempty"`
	// PastDue holds the times of the past_due snapshots, sorted.
	PastDue []schema.Time `json:"past_due_at,omitempty"`
	// GoodAt is the time of the newest active or trialing snapshot, which ends a run of past_due ones.
	GoodAt    schema.Time         `json:"good_at,omitzero"`
	Checkouts map[string]Checkout `json:"checkouts,omitempty"`
	// Proposals holds the ids, sorted, of the invoices of pending updates. One that goes unpaid is no debt.
	Proposals []string  `json:"proposals,omitempty"`
	Schedule  *Schedule `json:"schedule,omitzero"`

	// These two are kept for display only. ItemChanges holds the times, sorted, at which a price or
	// a quantity changed. Discounts holds the terms of discounts by id, since few snapshots spell them out.
	ItemChanges []schema.Time              `json:"item_changes,omitempty"`
	Discounts   map[string]schema.Discount `json:"discounts,omitempty"`

	// An operator sets these; no event does.
	Protection *Protection `json:"protection,omitzero"`
	LinkedUser string      `json:"linked_user,omitzero"`
}

// Protection promises access for a number of days, once it has a start.
type Protection struct {
	Start schema.Time `json:"start,omitzero"`
	Days  int         `json:"days"`
}

// The length of a protection unless another is given, and at most.
const (
	DefaultProtectionDays = 90
	MaxProtectionDays     = 36500
)

// Floor returns the deadline's lower bound, or none.
func (p *Protection) Floor() schema.Time {
	if p == nil {
		return 0
	}
	return p.Start.Add(time.Duration(p.Days) * 24 * time.Hour)
}

// SubscriptionFacts returns what a customer.subscription event says.
func SubscriptionFacts(event *schema.StripeEvent) Subscription {
	snapshot := snapshotOf(event)
	facts := Subscription{Snapshots: []Snapshot{snapshot}, Discounts: event.Subscription.Discounts}
	if snapshot.Was["prices"] != "" || snapshot.Was["quantity"] != "" {
		facts.ItemChanges = []schema.Time{event.Created}
	}
	switch status := event.Subscription.Status; {
	case status == StatusPastDue:
		facts.PastDue = []schema.Time{event.Created}
	case PaidOrOnTrial(status):
		facts.GoodAt = event.Created
	}
	if id := event.Subscription.PendingInvoice; id != "" {
		facts.Proposals = []string{id}
	}
	return facts
}

// Merge adds the facts from Stripe that other holds.
func (s *Subscription) Merge(other Subscription) {
	s.GoodAt = max(s.GoodAt, other.GoodAt)
	for _, snapshot := range other.Snapshots {
		s.keep(snapshot)
	}
	s.PastDue = mergeSorted(s.PastDue, other.PastDue)
	s.PastDue = s.PastDue[max(0, len(s.PastDue)-maxPastDue):]
	s.Schedule = newerSchedule(s.Schedule, other.Schedule)
	mergeMap(&s.Checkouts, other.Checkouts, (*Checkout).Merge)
	s.Proposals = mergeSorted(s.Proposals, other.Proposals)
	s.ItemChanges = mergeSorted(s.ItemChanges, other.ItemChanges)
	s.ItemChanges = s.ItemChanges[max(0, len(s.ItemChanges)-maxItemChanges):]
	mergeMap(&s.Discounts, other.Discounts, mergeDiscount)
}

// mergeDiscount has little to decide, since a discount's terms never change.
func mergeDiscount(d *schema.Discount, other schema.Discount) {
	d.PercentOff = max(d.PercentOff, other.PercentOff)
	d.AmountOff = max(d.AmountOff, other.AmountOff)
	d.Currency = max(d.Currency, other.Currency)
	d.Once = d.Once || other.Once
	d.Start = max(d.Start, other.Start)
	d.End = max(d.End, other.End)
}

// UnreadDiscount returns the id of a running subscription's discount whose terms are not known, if it has one.
func (s *Subscription) UnreadDiscount(snapshot *Snapshot) string {
	if snapshot == nil || snapshot.Pricing == nil || !Billing(snapshot.Status) {
		return ""
	}
	for _, id := range snapshot.Pricing.Discounts {
		if _, known := s.Discounts[id]; !known {
			return id
		}
	}
	return ""
}

// mergeSorted adds to a sorted list the values that it lacks.
func mergeSorted[T cmp.Ordered](sorted, more []T) []T {
	if len(more) == 0 {
		return sorted
	}
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(sorted, more))))
}

func (s *Subscription) keep(snapshot Snapshot) {
	if len(s.Snapshots) > 0 {
		switch order := compareAge(&snapshot, &s.Snapshots[0]); {
		case order < 0:
			return
		case order > 0:
			s.Snapshots = nil
		}
	}
	// An event that is read again after an upgrade may say more than it did.
	s.Snapshots = slices.DeleteFunc(s.Snapshots, func(known Snapshot) bool { return known.Event == snapshot.Event })
	for i := range s.Snapshots {
		if known := &s.Snapshots[i]; interchangeable(known, &snapshot) {
			if known.Event >= snapshot.Event {
				return
			}
			s.Snapshots = slices.Delete(s.Snapshots, i, i+1)
			break
		}
	}
	at, _ := slices.BinarySearchFunc(s.Snapshots, snapshot.Event, func(s Snapshot, event string) int { return cmp.Compare(s.Event, event) })
	s.Snapshots = slices.Insert(s.Snapshots, at, snapshot)
	s.Snapshots = s.Snapshots[max(0, len(s.Snapshots)-maxSnapshots):]
}

// Outdates reports whether s holds a newer snapshot than one event's facts do.
func (s *Subscription) Outdates(event Subscription, policy *Policy) bool {
	for i := range s.Snapshots {
		if policy.outdates(&s.Snapshots[i], &event.Snapshots[0]) {
			return true
		}
	}
	return false
}
