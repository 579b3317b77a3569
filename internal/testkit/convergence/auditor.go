package convergence

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/pawl/pawl/internal/dev/stripesim"
)

// Auditor knows what really happened: the order of things within a second, which charge paid which
// invoice, and whose subscription is whose. It never has to piece that together from events.
type Auditor struct {
	stripe        *stripesim.Account
	subscriptions map[string]*record
	users         map[string]*account
}

// account is what the auditor remembers of a user. Its lists have the oldest first.
type account struct {
	lastStep      time.Time
	subscriptions []*record
	purchases     []purchase
	grants        []Grant // Those that were not withdrawn.
}

// record is what the auditor remembers of a subscription beyond its present state.
type record struct {
	id          string
	protection  *Protection
	reversed    bool                        // At some time money went back, or a bank debit failed.
	failures    map[string][]time.Time      // By invoice: when its payments failed.
	madeIn      map[string]stripesim.Status // By invoice: the subscription's status when it was made.
	orders      []order
	behindSince time.Time // Since when it has been past due without a payment.
	paidSince   bool      // An invoice was paid since Stripe last reported on it.

	lastSecond time.Time                // In which Stripe last reported on it.
	states     []stripesim.Subscription // Those reported in that second.
	before     []stripesim.Subscription // The state before them, unless it was created in that second.
}

func newAuditor(stripe *stripesim.Account) *Auditor {
	return &Auditor{stripe: stripe, subscriptions: map[string]*record{}, users: map[string]*account{}}
}

// Users lists those who have taken a step.
func (a *Auditor) Users() []string { return slices.Sorted(maps.Keys(a.users)) }

func (a *Auditor) observe(step Step) {
	u := a.users[step.User]
	if u == nil {
		u = &account{}
		a.users[step.User] = u
	}
	u.lastStep = step.At
	for _, event := range step.Events {
		if id := a.subjectOf(event); id != "" {
			a.recordOf(id, u).note(event)
		}
		if c, ok := event.Object.(stripesim.Checkout); ok && c.Mode() == "payment" && c.Paid {
			u.purchases = append(u.purchases, purchase{product: productOf(c.Items[0].Price), charge: a.stripe.Payment(c.PaymentIntent).LatestCharge, paidAt: step.At})
		}
	}
	if p := step.Protection; p != nil {
		a.subscriptions[p.Subscription].protection = p
	}
	if g := step.Grant; g != nil {
		u.grants = slices.DeleteFunc(u.grants, func(other Grant) bool { return other.Key == g.Key })
		if !g.Withdrawn {
			u.grants = append(u.grants, *g)
		}
	}
}

func (a *Auditor) recordOf(id string, owner *account) *record {
	r := a.subscriptions[id]
	if r == nil {
		r = &record{id: id, failures: map[string][]time.Time{}, madeIn: map[string]stripesim.Status{}}
		a.subscriptions[id] = r
		owner.subscriptions = append(owner.subscriptions, r)
	}
	return r
}

func (r *record) note(event stripesim.Event) {
	switch object := event.Object.(type) {
	case stripesim.Subscription:
		r.noteState(object, event.Created)
	case stripesim.Invoice:
		switch event.Type {
		case "invoice.payment_failed":
			r.failures[object.ID] = append(r.failures[object.ID], event.Created)
		case "invoice.paid":
			r.paidSince = true
			if !r.behindSince.IsZero() {
				r.behindSince = event.Created
			}
		}
	case stripesim.Refund:
		r.reversed = true
	case stripesim.Dispute:
		r.reversed = r.reversed || object.Status == stripesim.DisputeLost
	case stripesim.Checkout:
		r.reversed = r.reversed || event.Type == "checkout.session.async_payment_failed"
	}
}

func (r *record) noteState(s stripesim.Subscription, at time.Time) {
	var previous stripesim.Subscription
	if len(r.states) > 0 {
		previous = r.states[len(r.states)-1]
	}
	for _, slot := range slots {
		was := itemIn(previous, slot)
		if item := itemIn(s, slot); item.Price.ID != was.Price.ID || item.Quantity != was.Quantity {
			r.orders = append(r.orders, order{item, slot, at})
		}
	}
	if s.LatestInvoice != previous.LatestInvoice {
		r.madeIn[s.LatestInvoice] = s.Status
	}
	if !at.Equal(r.lastSecond) {
		r.lastSecond = at
		r.before = r.states[max(len(r.states)-1, 0):]
		r.states = nil
	}
	r.states = append(r.states, s)
	if s.Status != stripesim.PastDue {
		r.behindSince = time.Time{}
	} else if r.behindSince.IsZero() || r.paidSince {
		r.behindSince = at
	}
	r.paidSince = false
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
	case stripesim.Refund:
		return ofCharge(object.Charge)
	case stripesim.Dispute:
		return ofCharge(object.Charge)
	}
	return ""
}

// candidates returns the true state first, and then those that the events cannot tell from it.
// Events within a second can be put in order only by their old values, which fails once a change is undone.
func (r *record) candidates() []stripesim.Subscription {
	last := r.states[len(r.states)-1]
	if len(r.states) == 1 {
		return r.states
	}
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
	unix := func(t time.Time) string { return strconv.FormatInt(t.Unix(), 10) }
	fields := func(s stripesim.Subscription) [8]string {
		var prices, quantities string
		// An item that is removed and added again comes last, but the subscription is as it was.
		byPrice := func(a, b stripesim.Item) int { return cmp.Compare(a.Price.ID, b.Price.ID) }
		for _, item := range slices.SortedFunc(slices.Values(s.Items), byPrice) {
			prices += item.Price.ID
			quantities += fmt.Sprint(item.Quantity, " ")
		}
		return [...]string{
			string(s.Status), prices, quantities, unix(s.PeriodStart), unix(s.PeriodEnd), unix(s.CancelAt),
			strconv.FormatBool(s.CancelAtPeriodEnd), strconv.FormatBool(s.CollectionPaused),
		}
	}
	was, became, is := fields(before), fields(after), fields(end)
	for i := range was {
		if was[i] != became[i] && was[i] != is[i] {
			return false
		}
	}
	return was != became
}
