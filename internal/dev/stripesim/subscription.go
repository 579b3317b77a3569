package stripesim

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// Status is a subscription's status.
type Status string

const (
	Incomplete        Status = "incomplete"
	IncompleteExpired Status = "incomplete_expired"
	Trialing          Status = "trialing"
	Active            Status = "active"
	PastDue           Status = "past_due"
	Unpaid            Status = "unpaid"
	Paused            Status = "paused"
	Canceled          Status = "canceled"
)

// Subscription bills a customer for its items, period after period. A time that is not set is zero.
type Subscription struct {
	ID                string
	Customer          string
	Status            Status
	Items             []Item
	Metadata          Metadata
	LatestInvoice     string
	Created           time.Time
	PeriodStart       time.Time
	PeriodEnd         time.Time
	TrialEnd          time.Time
	CancelAt          time.Time
	CancelAtPeriodEnd bool
	CanceledAt        time.Time // When cancellation was asked for.
	EndedAt           time.Time
	CollectionPaused  bool
	Invoices          []string // Oldest first.

	noCard     bool
	testClock  bool
	prorations []Line // Waiting for the next invoice.
}

// Item is one price on a subscription.
type Item struct {
	ID       string
	Price    Price
	Quantity int64
}

// Ended reports whether the status is final.
func (s Subscription) Ended() bool { return slices.Contains(ended, s.Status) }

// Order says what to subscribe to. Only Price is required.
type Order struct {
	ID        string // Of the subscription; generated if empty.
	Customer  string // A new one is made if empty.
	Price     string
	Quantity  int64    // 1 if zero.
	AddOns    []string // Prices of further items.
	TrialDays int
	NoCard    bool // The trial ends in status paused.
	TestClock bool // Lists leave the subscription out, unless they name its customer.
	Metadata  Metadata
}

// Subscribe starts a subscription as the API does: it is born active or trialing, its first invoice paid.
func (a *Account) Subscribe(order Order) (Subscription, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	s, invoice, err := a.start(order, Active)
	if err != nil {
		return Subscription{}, err
	}
	a.pay(invoice)
	return *s, nil
}

// Subscription returns the subscription with that id, or the zero value.
func (a *Account) Subscription(id string) Subscription { return snapshot(a, &a.subscriptions, id) }

// Subscriptions returns every subscription, oldest first.
func (a *Account) Subscriptions() []Subscription { return snapshots(a, &a.subscriptions) }

// SetMetadata replaces a subscription's metadata.
func (a *Account) SetMetadata(id string, metadata Metadata) (Subscription, error) {
	return a.edit(id, func(s *Subscription) { s.Metadata = maps.Clone(metadata) })
}

// CancelAtPeriodEnd schedules a cancellation in the classic style, which sets cancel_at_period_end and cancel_at.
func (a *Account) CancelAtPeriodEnd(id string) (Subscription, error) {
	return a.edit(id, func(s *Subscription) { s.CancelAtPeriodEnd, s.CancelAt, s.CanceledAt = true, s.PeriodEnd, a.now() })
}

// CancelAt schedules a cancellation in the style of flexible billing mode, which sets cancel_at alone.
func (a *Account) CancelAt(id string, at time.Time) (Subscription, error) {
	return a.edit(id, func(s *Subscription) {
		s.CancelAtPeriodEnd, s.CancelAt, s.CanceledAt = false, at.UTC().Truncate(time.Second), a.now()
	})
}

// KeepSubscription withdraws a scheduled cancellation.
func (a *Account) KeepSubscription(id string) (Subscription, error) {
	return a.edit(id, func(s *Subscription) { s.CancelAtPeriodEnd, s.CancelAt, s.CanceledAt = false, time.Time{}, time.Time{} })
}

// PauseCollection sets or clears pause_collection. While it is set, renewals' invoices are voided.
func (a *Account) PauseCollection(id string, paused bool) (Subscription, error) {
	return a.edit(id, func(s *Subscription) { s.CollectionPaused = paused })
}

// WarnOfTrialEnd sends the notice that comes three days before a trial ends. It changes nothing.
func (a *Account) WarnOfTrialEnd(id string) (Subscription, error) {
	return a.stepIn(id, []Status{Trialing}, func(s *Subscription) error {
		a.emit("customer.subscription.trial_will_end", *s)
		return nil
	})
}

// Cancel ends a subscription now. It refunds nothing.
func (a *Account) Cancel(id string) (Subscription, error) {
	return a.stepIn(id, notEnded, func(s *Subscription) error {
		a.end(s, a.now())
		return nil
	})
}

var (
	notEnded = []Status{Incomplete, Trialing, Active, PastDue, Unpaid, Paused}
	ended    = []Status{Canceled, IncompleteExpired}
)

// stepIn takes a step that Stripe allows only in the given statuses.
func (a *Account) stepIn(id string, statuses []Status, change func(*Subscription) error) (Subscription, error) {
	return step(a, &a.subscriptions, id, func(s *Subscription) error {
		if !slices.Contains(statuses, s.Status) {
			return refuse("The subscription %s is %s, and this step needs one of %v.", id, s.Status, statuses)
		}
		return change(s)
	})
}

func (a *Account) edit(id string, change func(*Subscription)) (Subscription, error) {
	return a.stepIn(id, notEnded, func(s *Subscription) error {
		before := *s
		change(s)
		a.emitUpdate(before, s)
		return nil
	})
}

func (a *Account) emitUpdate(before Subscription, s *Subscription) {
	if (view{}).subscriptionChanges(before, *s) != (wireSubscriptionChanges{}) {
		a.emitChange("customer.subscription.updated", before, *s)
	}
}

func (a *Account) setStatus(s *Subscription, status Status) {
	before := *s
	s.Status = status
	a.emitUpdate(before, s)
}

// start creates a subscription and its first invoice, which is left for the caller to collect.
func (a *Account) start(order Order, status Status) (*Subscription, *Invoice, error) {
	items, err := a.itemsOf(order)
	if err != nil {
		return nil, nil, err
	}
	if a.subscriptions.get(order.ID) != nil {
		return nil, nil, refuse("The subscription %s already exists.", order.ID).withCode("resource_already_exists")
	}
	if order.Customer == "" {
		order.Customer = a.addCustomer(Customer{}).ID
	}
	customer, err := a.existingCustomer(order.Customer)
	if err != nil {
		return nil, nil, err
	}

	now := a.now()
	s := &Subscription{
		ID: cmp.Or(order.ID, a.newID("sub")), Customer: customer.ID, Status: status, Items: items,
		Metadata: maps.Clone(order.Metadata), Created: now, noCard: order.NoCard, testClock: order.TestClock,
	}
	s.beginPeriod(now)
	if order.TrialDays > 0 {
		s.TrialEnd = now.AddDate(0, 0, order.TrialDays)
		s.Status, s.PeriodEnd = Trialing, s.TrialEnd
	}
	a.subscriptions.add(s.ID, s)
	customer.subscriptions = append(customer.subscriptions, s.ID)
	invoice := a.draft(s, "subscription_create", a.periodLines(s))
	a.emit("customer.subscription.created", *s)
	return s, invoice, nil
}

func (a *Account) itemsOf(order Order) ([]Item, error) {
	var items []Item
	for _, id := range append([]string{order.Price}, order.AddOns...) {
		price, err := a.priceOnSale("line_items[0][price]", id)
		if err != nil {
			return nil, err
		}
		items = append(items, Item{ID: a.newID("si"), Price: price, Quantity: 1})
	}
	items[0].Quantity = cmp.Or(order.Quantity, 1)
	return items, nil
}

func (s *Subscription) beginPeriod(start time.Time) {
	s.PeriodStart, s.PeriodEnd = start, s.Items[0].Price.Interval.after(start)
	if s.CancelAtPeriodEnd {
		s.CancelAt = s.PeriodEnd
	}
}

// end makes the status final. Open invoices stay open, but Stripe no longer tries to collect them.
func (a *Account) end(s *Subscription, at time.Time) {
	if s.Status == Incomplete {
		a.writeOff(a.invoices.get(s.LatestInvoice), InvoiceVoid)
		return
	}
	if !at.Equal(s.CancelAt) {
		s.CancelAtPeriodEnd, s.CancelAt, s.CanceledAt = false, time.Time{}, at
	}
	s.Status, s.EndedAt = Canceled, at
	for _, id := range s.Invoices {
		a.invoices.get(id).NextAttempt = time.Time{}
	}
	a.emit("customer.subscription.deleted", *s)
}
