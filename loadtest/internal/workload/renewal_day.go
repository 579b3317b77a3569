package workload

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/loadtest/internal/drive"
)

const (
	// PastInvoices is how many monthly invoices each subscriber has paid before the day.
	PastInvoices = 36
	// One card in so many is declined.
	declineEvery = 10
	// Invoices are collected so many at a time, step by step. If one invoice's events were sent at once,
	// they would all share a batch in Pawl, and wait for each other's lock in the other handlers.
	wave = 500
)

// A RenewalDay is the day on which all subscribers renew. First each period ends. An hour later each invoice is finalized,
// and is paid or declined. The events are those that an endpoint gets if it is set up as the manual says.
//
// The simulator plays subscriber 0. The others differ from them only in their [Mark], which is part of every id.
type RenewalDay struct {
	Subscribers int
	// Declined is how many of them cannot pay.
	Declined int
	// Past has subscriber 0's paid invoices, Present each subscription as it was before the day, and Day the day itself.
	Past, Present, Day Series

	paying, declining life
}

// A Series is a list of events.
type Series []delivery

type delivery struct {
	event      template
	subscriber int
}

// A template is subscriber 0's text, cut at each of their marks.
type template [][]byte

func (t template) appendFor(text []byte, subscriber int) []byte {
	mark := Mark(subscriber)
	text = append(text, t[0]...)
	for _, part := range t[1:] {
		text = append(text, mark...)
		text = append(text, part...)
	}
	return text
}

// Request returns the request that delivers event n.
func (s Series) Request(n int, scratch []byte) drive.Request {
	return Signed(s[n].event.appendFor(scratch, s[n].subscriber))
}

func (s *Series) add(subscriber int, events ...template) {
	for _, event := range events {
		*s = append(*s, delivery{event, subscriber})
	}
}

// Mark returns the digits that tell a subscriber's ids from those of the others.
func Mark(subscriber int) string { return string(appendID(nil, "", subscriber)) }

// NewRenewalDay returns a day whose invoices were collected an hour ago, since an application is not told of old payments.
func NewRenewalDay(subscribers int) *RenewalDay {
	start := time.Now().UTC().Add(-2*time.Hour).AddDate(0, -PastInvoices, 0)
	d := &RenewalDay{Subscribers: subscribers, paying: simulate(start, true), declining: simulate(start, false)}
	d.Past.add(0, d.paying.past...)
	for n := range subscribers {
		d.Present.add(n, d.lifeOf(n).present)
		d.Day.add(n, d.lifeOf(n).periodEnd...)
	}
	for first := 0; first < subscribers; first += wave {
		d.collect(first, min(first+wave, subscribers))
	}
	d.Declined = subscribers / declineEvery
	return d
}

func (d *RenewalDay) collect(first, end int) {
	for step := range max(len(d.paying.collection), len(d.declining.collection)) {
		for n := first; n < end; n++ {
			if events := d.lifeOf(n).collection; step < len(events) {
				d.Day.add(n, events[step])
			}
		}
	}
}

func (d *RenewalDay) lifeOf(subscriber int) *life {
	if (subscriber+1)%declineEvery == 0 {
		return &d.declining
	}
	return &d.paying
}

// Truth returns, by subscription, the state after the day.
func (d *RenewalDay) Truth() map[string]State {
	truth := map[string]State{}
	for n := range d.Subscribers {
		l := d.lifeOf(n)
		id := string(l.subscription.appendFor(nil, n))
		truth[id] = State{UserID(n), string(l.end.Status), renewalPrice, l.end.PeriodEnd.Unix()}
	}
	return truth
}

// A life is what happens to one subscriber.
type life struct {
	past, periodEnd, collection []template
	present, subscription       template
	end                         stripesim.Subscription
}

// simulate gives the same past, ids included, whether or not the last invoice is paid.
func simulate(start time.Time, pays bool) (l life) {
	stripe, subscription := subscribe(start, UserID(0))
	ids := serials{}
	take := func(types ...string) (taken []template) {
		for _, event := range withUpdatesOfPaidInvoices(stripe.TakeEvents()) {
			if slices.Contains(types, event.Type) {
				taken = append(taken, ids.template(event.Payload()))
			}
		}
		return taken
	}
	endPeriod := func() {
		stripe.SetTime(subscription.PeriodEnd)
		subscription = stripesim.Must(stripe.EndPeriod(subscription.ID))
	}
	collect := func(charge func(invoice string) (stripesim.Invoice, error)) {
		stripe.Advance(time.Hour)
		stripesim.Must(stripe.FinalizeInvoice(subscription.LatestInvoice))
		stripe.Advance(2 * time.Second)
		stripesim.Must(charge(subscription.LatestInvoice))
	}

	l.past = take("invoice.paid")
	for len(l.past) < PastInvoices {
		endPeriod()
		l.present = take("customer.subscription.updated")[0]
		collect(stripe.PayInvoice)
		l.past = append(l.past, take("invoice.paid")...)
	}
	endPeriod()
	l.periodEnd = take(stripeapi.NeededEventTypes...)
	if pays {
		collect(stripe.PayInvoice)
	} else {
		collect(stripe.FailInvoice)
	}
	l.collection = take(stripeapi.NeededEventTypes...)
	l.subscription = ids.template([]byte(subscription.ID))
	l.end = stripe.Subscription(subscription.ID)
	return l
}

// withUpdatesOfPaidInvoices adds the invoice.updated that Stripe sends when a payment succeeds. The simulator sends it only when one fails.
func withUpdatesOfPaidInvoices(events []stripesim.Event) (all []stripesim.Event) {
	for _, event := range events {
		all = append(all, event)
		if event.Type == "invoice.paid" {
			event.Type = "invoice.updated"
			event.ID = "evt_" + event.ID[len("evt_")+1:] + "u"
			all = append(all, event)
		}
	}
	return all
}

var simulatedID = regexp.MustCompile(`\b([a-z]+_)[0-9A-Za-z]{24}\b`)

// serials number the simulator's ids as they appear.
type serials map[string]int

// template replaces the random part of each id with a mark and a serial number.
func (s serials) template(text []byte) template {
	text = simulatedID.ReplaceAllFunc(text, func(id []byte) []byte {
		if string(id) == UserID(0) {
			return id
		}
		if s[string(id)] == 0 {
			s[string(id)] = len(s) + 1
		}
		return fmt.Appendf(nil, "%s%s%03d", simulatedID.FindSubmatch(id)[1], Mark(0), s[string(id)])
	})
	return bytes.Split(text, []byte(Mark(0)))
}
