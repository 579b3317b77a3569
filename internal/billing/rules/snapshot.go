package rules

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/pawl/pawl/schema"
)

// The statuses that a rule names.
const (
	StatusActive            = "active"
	StatusTrialing          = "trialing"
	StatusPastDue           = "past_due"
	StatusUnpaid            = "unpaid"
	StatusPaused            = "paused"
	StatusIncomplete        = "incomplete"
	StatusIncompleteExpired = "incomplete_expired"
	StatusCanceled          = "canceled"
)

// StatusMissing marks a subscription that Stripe told reconciliation does not exist. Unlike
// canceled it is not final, so a run with the wrong account's key can be undone.
const StatusMissing = "missing"

// Final reports whether a subscription can never leave this status.
func Final(status string) bool { return status == StatusCanceled || status == StatusIncompleteExpired }

// Begun reports whether a subscription with this status got past its first payment. A card that is declined at sign-up leaves one that did not.
func Begun(status string) bool {
	return status != "" && status != StatusIncomplete && status != StatusIncompleteExpired
}

// PaidOrOnTrial reports whether Stripe takes a subscription with this status to be in good standing.
func PaidOrOnTrial(status string) bool { return status == StatusActive || status == StatusTrialing }

// Billing reports whether Stripe still makes invoices for a subscription with this status.
func Billing(status string) bool {
	return PaidOrOnTrial(status) || status == StatusPastDue || status == StatusUnpaid
}

// A Snapshot is a subscription as one event showed it.
type Snapshot struct {
	Report
	schema.Subscription
	// Creation marks the snapshot of customer.subscription.created.
	Creation bool `json:"creation,omitzero"`
	// Was holds the old value of each compared field that the event changed,
	// and MetadataWas that of each metadata key, empty for a new one.
	Was         map[string]string `json:"was,omitempty"`
	MetadataWas map[string]string `json:"metadata_was,omitempty"`
}

// compared lists the fields that order two snapshots of one second. The user is
// compared too, but where it is named depends on the policy.
var compared = map[string]func(*schema.Subscription) string{
	"status":               func(s *schema.Subscription) string { return s.Status },
	"prices":               func(s *schema.Subscription) string { return itemsText(s, priceText) },
	"quantity":             func(s *schema.Subscription) string { return itemsText(s, quantityText) },
	"item_period_ends":     func(s *schema.Subscription) string { return itemsText(s, periodEndText) },
	"period_start":         func(s *schema.Subscription) string { return timeText(s.PeriodStart) },
	"period_end":           func(s *schema.Subscription) string { return timeText(s.PeriodEnd) },
	"trial_end":            func(s *schema.Subscription) string { return timeText(s.TrialEnd) },
	"cancel_at":            func(s *schema.Subscription) string { return timeText(s.CancelAt) },
	"cancel_at_period_end": func(s *schema.Subscription) string { return strconv.FormatBool(s.CancelAtPeriodEnd) },
	"ended_at":             func(s *schema.Subscription) string { return timeText(s.EndedAt) },
	"pause_collection":     func(s *schema.Subscription) string { return s.PauseBehavior + timeText(s.PauseResumesAt) },
	"pending_update":       func(s *schema.Subscription) string { return s.PendingInvoice },
	"schedule":             func(s *schema.Subscription) string { return s.Schedule },
	"customer":             func(s *schema.Subscription) string { return s.Customer },
}

func timeText(t schema.Time) string         { return strconv.FormatInt(int64(t), 10) }
func priceText(item schema.Item) string     { return item.Price }
func periodEndText(item schema.Item) string { return timeText(item.PeriodEnd) }
func quantityText(item schema.Item) string  { return strconv.FormatInt(item.Quantity, 10) }

func itemsText(s *schema.Subscription, text func(schema.Item) string) string {
	if len(s.Items) == 1 {
		return text(s.Items[0])
	}
	var texts []string
	for _, item := range slices.SortedStableFunc(slices.Values(s.Items), func(a, b schema.Item) int { return cmp.Compare(a.Price, b.Price) }) {
		texts = append(texts, text(item))
	}
	return strings.Join(texts, ",")
}

func snapshotOf(event *schema.StripeEvent) Snapshot {
	s := Snapshot{Report: reportOf(event), Subscription: *event.Subscription, Creation: event.Type == "customer.subscription.created"}
	s.ID = ""         // It is the row's key, and is not stored a second time.
	s.Discounts = nil // They outlive the snapshot.
	before := event.Previous
	if before == nil {
		return s
	}
	s.Was, s.MetadataWas = map[string]string{}, map[string]string{}
	for field, read := range compared {
		if old := read(before); old != read(&s.Subscription) {
			s.Was[field] = old
		}
	}
	for _, keys := range []schema.Metadata{before.Metadata, s.Metadata} {
		for key := range keys {
			if before.Metadata[key] != s.Metadata[key] {
				s.MetadataWas[key] = before.Metadata[key]
			}
		}
	}
	return s
}

// compareAge orders snapshots as far as their status and second can.
func compareAge(a, b *Snapshot) int {
	return cmp.Or(compareBool(Final(a.Status), Final(b.Status)), cmp.Compare(a.At, b.At))
}

func sameFields(a, b *Snapshot) bool {
	for _, read := range compared {
		if read(&a.Subscription) != read(&b.Subscription) {
			return false
		}
	}
	return true
}

// interchangeable reports whether two snapshots differ in nothing but their event.
func interchangeable(a, b *Snapshot) bool {
	return a.Creation == b.Creation && slices.Equal(a.Items, b.Items) && sameFields(a, b) && a.Pricing.Equal(b.Pricing) &&
		maps.Equal(a.Was, b.Was) && maps.Equal(a.Metadata, b.Metadata) && maps.Equal(a.MetadataWas, b.MetadataWas)
}

// agree reports whether it makes no difference which of two snapshots wins.
func (p *Policy) agree(a, b *Snapshot) bool {
	return sameFields(a, b) && p.User(a.Metadata) == p.User(b.Metadata)
}

// Shows reports whether a snapshot, which may be nil, says the same as a subscription that was just read from Stripe.
func (p *Policy) Shows(snapshot *Snapshot, s *schema.Subscription) bool {
	return snapshot != nil && p.agree(snapshot, &Snapshot{Subscription: *s}) && snapshot.Pricing.Equal(s.Pricing)
}

// onlyAnnounces reports whether all that a snapshot's event changed is what is to happen later.
func (s *Snapshot) onlyAnnounces() bool {
	for field := range s.Was {
		if field != "pending_update" && field != "schedule" {
			return false
		}
	}
	return len(s.Was) > 0
}

// describes reports whether later's previous_attributes show a change from the state in earlier.
func (p *Policy) describes(later, earlier *Snapshot) bool {
	// A pending update or a schedule can come and go within a second. Its coming must not
	// describe the snapshot in which it has taken effect, so the rest has to match as well.
	if later.onlyAnnounces() {
		for field, read := range compared {
			if _, changed := later.Was[field]; !changed && read(&earlier.Subscription) != read(&later.Subscription) {
				return false
			}
		}
	}
	for field, old := range later.Was {
		if compared[field](&earlier.Subscription) != old {
			return false
		}
	}
	if len(later.MetadataWas) > 0 {
		before := schema.Metadata{}
		maps.Copy(before, later.Metadata)
		maps.Copy(before, later.MetadataWas)
		if oldUser := p.User(before); oldUser != p.User(later.Metadata) {
			return oldUser == p.User(earlier.Metadata)
		}
	}
	return len(later.Was) > 0
}

// winner picks among the snapshots of one second, which are sorted by event id.
// The pick is ambiguous if only the event id made it.
func (p *Policy) winner(snapshots []Snapshot) (winner *Snapshot, ambiguous bool) {
	if len(snapshots) == 0 {
		return nil, false
	}
	all := make([]*Snapshot, len(snapshots))
	for i := range snapshots {
		all[i] = &snapshots[i]
	}
	left := all
	for _, drop := range []func(*Snapshot) bool{
		func(s *Snapshot) bool { return s.Creation },
		func(s *Snapshot) bool { return s.Status == StatusIncomplete },
		func(s *Snapshot) bool {
			return slices.ContainsFunc(all, func(other *Snapshot) bool { return other != s && p.describes(other, s) })
		},
	} {
		if kept := slices.DeleteFunc(slices.Clone(left), drop); len(kept) > 0 {
			left = kept
		}
	}
	winner = left[len(left)-1]
	differs := slices.ContainsFunc(left[:len(left)-1], func(s *Snapshot) bool { return !p.agree(s, winner) })
	return winner, differs || len(snapshots) == maxSnapshots
}

// outdates reports whether known is plainly newer than s, and says something else.
func (p *Policy) outdates(known, s *Snapshot) bool {
	if order := compareAge(known, s); order != 0 {
		return order > 0
	}
	newer := cmp.Or(
		compareBool(s.Creation, known.Creation),
		compareBool(s.Status == StatusIncomplete, known.Status == StatusIncomplete),
		compareBool(p.describes(known, s), p.describes(s, known)))
	return newer > 0 && !p.agree(known, s)
}
