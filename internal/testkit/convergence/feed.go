package convergence

import (
	"fmt"
	"slices"
	"time"

	"github.com/pawl/pawl/internal/dev/stripesim"
)

// Change is an entry of Pawl's change feed.
type Change struct {
	User    string      `json:"user_id"`
	Version int64       `json:"version"`
	Before  Entitlement `json:"before"`
	After   Entitlement `json:"after"`
	Causes  []string    `json:"causes"`
}

// feedAudit checks what must hold at every commit, whatever has arrived so far.
type feedAudit struct {
	auditor     *Auditor
	events      map[string]stripesim.Event // By id.
	protectedAt map[string]int64           // By subscription: its user's version once the protection was acknowledged.

	owned map[string]bool        // Subscriptions whose user Pawl has been seen to know.
	last  map[string]Entitlement // By user.

	floorsChecked, movesChecked int
}

func newFeedAudit(auditor *Auditor, deliveries []Delivery, protectedAt map[string]int64) *feedAudit {
	f := &feedAudit{
		auditor: auditor, events: make(map[string]stripesim.Event, len(deliveries)), protectedAt: protectedAt,
		owned: map[string]bool{}, last: map[string]Entitlement{},
	}
	for _, d := range deliveries {
		f.events[d.Event.ID] = d.Event
	}
	return f
}

func (f *feedAudit) check(c Change) error {
	last := f.last[c.User]
	f.last[c.User] = Entitlement{Terms: c.After.Terms, AccessUntil: c.After.AccessUntil, Reason: c.After.Reason, Version: c.Version}
	follows := c.Version > last.Version && c.Before.Version == last.Version
	if !follows || c.Before.Terms != last.Terms || !c.Before.AccessUntil.Equal(last.AccessUntil) {
		return fmt.Errorf("the feed has a gap: version %d does not carry on from version %d", c.Version, last.Version)
	}

	f.owned[c.After.Subscription] = true
	for _, cause := range c.Causes {
		if s, ok := f.events[cause].Object.(stripesim.Subscription); ok && s.Metadata["user_id"] == c.User {
			f.owned[s.ID] = true
		}
	}
	if err := f.checkFloors(c); err != nil {
		return err
	}
	return f.checkMove(c)
}

func (f *feedAudit) checkFloors(c Change) error {
	for _, r := range f.auditor.users[c.User].subscriptions {
		since, protected := f.protectedAt[r.id]
		floor := r.protection.floor()
		if !protected || c.Version < since || !f.owned[r.id] || floor.IsZero() {
			continue
		}
		f.floorsChecked++
		if c.After.AccessUntil.Before(floor) && !r.reversed {
			return fmt.Errorf("at version %d the deadline %s (%s) is below the floor %s of %s",
				c.Version, c.After.AccessUntil.Format(time.RFC3339), c.After.Reason, floor.Format(time.RFC3339), r.id)
		}
	}
	return nil
}

// checkMove lets a user leave a live subscription only on news of that subscription, or once another
// is known whose period began after all that was known of it had run out.
func (f *feedAudit) checkMove(c Change) error {
	from := f.auditor.subscriptions[c.Before.Subscription]
	if from == nil || !wasLive(c.Before, from) ||
		slices.ContainsFunc(c.Causes, func(id string) bool { return f.auditor.subjectOf(f.events[id]) == from.id }) {
		return nil
	}
	f.movesChecked++
	ranOut := latest(c.Before.PeriodEnd, from.states[0].Created)
	if !c.Before.CancelAt.IsZero() {
		ranOut = earliest(ranOut, c.Before.CancelAt)
	}
	began := c.After.PeriodStart
	if to := f.auditor.subscriptions[c.After.Subscription]; to != nil && began.IsZero() {
		// Known only by its payments, it shows no period. It cannot have begun after the last of them.
		for _, b := range f.auditor.billsOf(to) {
			began = latest(began, b.ClosedAt)
		}
	}
	// The news may be of a third subscription, and not of the one that becomes current.
	for _, id := range c.Causes {
		switch object := f.events[id].Object.(type) {
		case stripesim.Subscription:
			if item, ok := planItem(object); ok && (object.Status == stripesim.Active || object.Status == stripesim.Trialing) {
				began = latest(began, item.PeriodStart)
			}
		case stripesim.Invoice:
			if object.Status == stripesim.InvoicePaid && object.Subscription != c.After.Subscription {
				began = latest(began, object.ClosedAt)
			}
		}
	}
	if c.After.Subscription != from.id && !began.After(ranOut) {
		return fmt.Errorf("at version %d the user was moved off the live %s to %q by %v:\n  was %v\n  is  %v",
			c.Version, from.id, c.After.Subscription, c.Causes, c.Before, c.After)
	}
	return nil
}

func wasLive(e Entitlement, current *record) bool {
	running := e.Status == string(stripesim.Active) || e.Status == string(stripesim.Trialing)
	return !current.reversed && len(current.failures) == 0 && (running || e.Status == "" && e.Reason == "payment")
}
