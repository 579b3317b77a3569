package stripesim

import (
	"cmp"
	"slices"
	"time"
)

const (
	identifierLife = day
	oldestUsage    = 35 * day
	newestUsage    = 5 * time.Minute
)

// Meter adds up the events of one name, for each customer.
type Meter struct {
	ID        string
	EventName string
	Formula   string // "sum", "count" or "last".
	Inactive  bool
}

// MeterEvent reports usage. It names a customer, and no subscription.
type MeterEvent struct {
	Identifier string
	EventName  string
	Customer   string
	Value      int64 // May be negative.
	At         time.Time
	Received   time.Time
}

// usageLog holds the meter events in the order of arrival.
type usageLog struct {
	events     table[MeterEvent] // Indexed by identifier, which finds the newest of that name.
	byCustomer map[string][]*MeterEvent
}

func (u *usageLog) add(e *MeterEvent) {
	if u.byCustomer == nil {
		u.byCustomer = map[string][]*MeterEvent{}
	}
	u.events.add(e.Identifier, e)
	u.byCustomer[e.Customer] = append(u.byCustomer[e.Customer], e)
}

// AddMeter stores a meter. An empty ID is generated, an empty EventName is the ID, and an empty Formula sums.
func (a *Account) AddMeter(meter Meter) Meter {
	a.mu.Lock()
	defer a.mu.Unlock()
	return *a.addMeter(meter)
}

func (a *Account) addMeter(meter Meter) *Meter {
	meter.ID = cmp.Or(meter.ID, a.newID("mtr"))
	meter.EventName = cmp.Or(meter.EventName, meter.ID)
	meter.Formula = cmp.Or(meter.Formula, "sum")
	return a.meters.add(meter.ID, &meter)
}

// ReportUsage records an event. An empty Identifier is generated, and a zero At is now.
func (a *Account) ReportUsage(e MeterEvent) (MeterEvent, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.reportUsage(e)
}

// MeterEvents returns every event that a meter took, oldest first.
func (a *Account) MeterEvents() []MeterEvent { return snapshots(a, &a.usage.events) }

func (a *Account) reportUsage(e MeterEvent) (MeterEvent, error) {
	e.Identifier = cmp.Or(e.Identifier, a.newID("mev"))
	e.Received = a.now()
	e.At = cmp.Or(e.At, e.Received)
	earlier := a.usage.events.get(e.Identifier)
	switch {
	case a.activeMeter(e.EventName) == nil:
		return e, refuse("No active meter was found for the event name %s.", e.EventName).about("event_name")
	case e.At.Before(e.Received.Add(-oldestUsage)) || e.At.After(e.Received.Add(newestUsage)):
		return e, refuse("The timestamp must be within the past 35 days, or up to 5 minutes ahead.").about("timestamp")
	case earlier != nil && e.Received.Sub(earlier.Received) < identifierLife:
		return e, refuse("An event already exists with identifier %s.", e.Identifier)
	}
	// Stripe checks the customer only after it has answered, so an unknown one is accepted and then dropped.
	if _, err := a.existingCustomer(e.Customer); err == nil {
		a.usage.add(&e)
	}
	return e, nil
}

func (a *Account) activeMeter(eventName string) *Meter {
	for _, meter := range a.meters.rows {
		if meter.EventName == eventName && !meter.Inactive {
			return meter
		}
	}
	return nil
}

// SetSummaryLag sets how long an event takes to show in its meter's summaries. At first that is no time at all.
func (a *Account) SetSummaryLag(lag time.Duration) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.summaryLag = lag
}

func (u *usageLog) receivedBy(customer string, t time.Time) []*MeterEvent {
	return slices.DeleteFunc(slices.Clone(u.byCustomer[customer]), func(e *MeterEvent) bool { return e.Received.After(t) })
}

// addUp returns what the meter makes of its events from start until just before end.
func (m Meter) addUp(events []*MeterEvent, start, end time.Time) (value int64) {
	var newest time.Time
	for _, e := range events {
		switch {
		case e.EventName != m.EventName || e.At.Before(start) || !e.At.Before(end):
		case m.Formula == "sum":
			value += e.Value
		case m.Formula == "count":
			value++
		case !e.At.Before(newest):
			newest = e.At
			value = e.Value
		}
	}
	return value
}

// usageLines bills what the metered ones among some items have used in their periods, up to a time. A trial's usage is free.
func (a *Account) usageLines(s Subscription, items []Item, until time.Time) []Line {
	var lines []Line
	for _, item := range items {
		if item.Price.metered() && s.Status != Trialing && s.Status != Paused {
			start := clamp(item.UsageFrom, item.PeriodStart, item.PeriodEnd)
			lines = append(lines, a.billUsage(s.Customer, item, start, clamp(until, start, item.PeriodEnd))...)
		}
	}
	return lines
}

func (a *Account) billUsage(customer string, item Item, start, end time.Time) []Line {
	item.Quantity = max(a.meters.get(item.Price.Meter).addUp(a.usage.byCustomer[customer], start, end), 0)
	return a.listLines(item, start, end)
}

// countLateUsage brings a renewal's draft up to date with what was reported since it was made.
func (a *Account) countLateUsage(invoice *Invoice) {
	if invoice.BillingReason != "subscription_cycle" || !invoice.billsUsage() {
		return
	}
	var lines []Line
	for _, line := range invoice.Lines {
		switch {
		case !line.Item.Price.metered():
			lines = append(lines, line)
		case line.Part <= 1:
			lines = append(lines, a.billUsage(invoice.Customer, line.Item, line.Start, line.End)...)
		}
	}
	invoice.Lines = lines
	invoice.addUp()
}

func (i Invoice) billsUsage() bool {
	return slices.ContainsFunc(i.Lines, func(line Line) bool { return line.Item.Price.metered() })
}
