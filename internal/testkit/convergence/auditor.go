package convergence

import (
	"maps"
	"slices"
	"time"

	"github.com/pawl/pawl/internal/dev/stripesim"
)

// Auditor knows what really happened: the order of things within a second, which charge paid which
// invoice, and whose subscription is whose. It never has to piece that together from events.
type Auditor struct {
	stripe        *stripesim.Account
	subscriptions map[string]*record
	users         map[string][]*record // Oldest first.
}

// record is what the auditor remembers of a subscription beyond its present state.
type record struct {
	id         string
	user       string
	protection *Protection
	reversed   bool // At some time a whole charge went back, or a bank debit failed.

	lastSecond time.Time                // In which Stripe last reported on it.
	states     []stripesim.Subscription // Those reported in that second.
	before     []stripesim.Subscription // The state before them, unless it was created in that second.
	behind     map[time.Time]time.Time  // By period end: when it was first past due in that period.
	failures   []failure                // Of its invoices' payments, in order.
}

type failure struct {
	invoice string
	at      time.Time
}

func newAuditor(stripe *stripesim.Account) *Auditor {
	return &Auditor{stripe: stripe, subscriptions: map[string]*record{}, users: map[string][]*record{}}
}

// Users lists those who have had a subscription.
func (a *Auditor) Users() []string { return slices.Sorted(maps.Keys(a.users)) }

func (a *Auditor) observe(step Step) {
	for _, event := range step.Events {
		if s, ok := event.Object.(stripesim.Subscription); ok {
			a.recordOf(s.ID, step.User).note(s, step.At)
		} else if invoice, ok := event.Object.(stripesim.Invoice); ok && event.Type == "invoice.payment_failed" {
			r := a.recordOf(invoice.Subscription, step.User)
			r.failures = append(r.failures, failure{invoice.ID, step.At})
		} else if reverses(event) {
			a.subscriptions[a.subjectOf(event)].reversed = true
		}
	}
	if p := step.Protection; p != nil {
		a.subscriptions[p.Subscription].protection = p
	}
}

func (a *Auditor) recordOf(id, user string) *record {
	r := a.subscriptions[id]
	if r == nil {
		r = &record{id: id, user: user, behind: map[time.Time]time.Time{}}
		a.subscriptions[id], a.users[user] = r, append(a.users[user], r)
	}
	return r
}

func (r *record) note(s stripesim.Subscription, at time.Time) {
	if !at.Equal(r.lastSecond) {
		r.lastSecond, r.before, r.states = at, r.states[max(len(r.states)-1, 0):], nil
	}
	r.states = append(r.states, s)
	if s.Status == stripesim.PastDue && r.behind[s.PeriodEnd].IsZero() {
		r.behind[s.PeriodEnd] = at
	}
}

func reverses(event stripesim.Event) bool {
	switch object := event.Object.(type) {
	case stripesim.Charge:
		return object.AmountRefunded == object.Amount
	case stripesim.Dispute:
		return object.Status == stripesim.DisputeLost
	}
	return event.Type == "checkout.session.async_payment_failed"
}

// subjectOf returns the subscription that an event bears on, if any.
func (a *Auditor) subjectOf(event stripesim.Event) string {
	ofCharge := func(id string) string { return a.stripe.Invoice(a.stripe.Charge(id).Invoice).Subscription }
	switch object := event.Object.(type) {
	case stripesim.Subscription:
		return object.ID
	case stripesim.Invoice:
		return object.Subscription
	case stripesim.Checkout:
		return object.Subscription
	case stripesim.InvoicePayment:
		return a.stripe.Invoice(object.Invoice).Subscription
	case stripesim.Charge:
		return ofCharge(object.ID)
	case stripesim.Dispute:
		return ofCharge(object.Charge)
	}
	return ""
}

// candidates returns the true state first, and then those that the events cannot tell from it.
// Events within a second can be put in order only by their old values, which fails once a change is undone.
func (r *record) candidates() []stripesim.Subscription {
	last := r.states[len(r.states)-1]
	chain := slices.Concat(r.before, r.states)
	for i := range len(chain) - 1 {
		if !last.Ended() && undone(chain[i], chain[i+1], last) {
			return append([]stripesim.Subscription{last}, r.states...)
		}
	}
	return []stripesim.Subscription{last}
}

// undone reports whether all that changed between before and after is back as it was in the end.
func undone(before, after, end stripesim.Subscription) bool {
	terms := func(s stripesim.Subscription) [8]any {
		return [...]any{s.Status, s.Items[0].Price.ID, s.Items[0].Quantity, s.PeriodStart, s.PeriodEnd, s.CancelAt, s.CancelAtPeriodEnd, s.CollectionPaused}
	}
	was, became, is := terms(before), terms(after), terms(end)
	for i := range was {
		if was[i] != became[i] && was[i] != is[i] {
			return false
		}
	}
	return was != became
}
