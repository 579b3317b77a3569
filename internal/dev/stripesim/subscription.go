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

// CancelReason is a subscription's cancellation_details.reason.
type CancelReason string

const (
	CancellationRequested CancelReason = "cancellation_requested"
	PaymentFailed         CancelReason = "payment_failed"
	PaymentDisputed       CancelReason = "payment_disputed"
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
	Anchor            time.Time // From which billing periods are counted.
	PeriodStart       time.Time // With PeriodEnd, the shortest of the items' periods.
	PeriodEnd         time.Time
	TrialEnd          time.Time
	CancelAt          time.Time
	CancelAtPeriodEnd bool
	CanceledAt        time.Time // When cancellation was asked for.
	CancelReason      CancelReason
	EndedAt           time.Time
	PendingUpdate     PendingUpdate // Zero unless a change waits for its payment.
	Schedule          Schedule
	Flexible          bool // Its billing mode.
	CollectionPaused  bool
	Invoices          []string // Oldest first.

	NoCard     bool
	TestClock  bool
	Prorations []Line // Waiting for the next invoice.
}

// Item is one price on a subscription. Items with different intervals have different periods.
type Item struct {
	ID          string
	Price       Price
	Quantity    int64
	Created     time.Time
	PeriodStart time.Time
	PeriodEnd   time.Time
}

// sameTerms reports whether two items are the same but for their periods.
func (i Item) sameTerms(other Item) bool {
	return i.ID == other.ID && i.Price == other.Price && i.Quantity == other.Quantity
}

// Ended reports whether the status is final.
func (s Subscription) Ended() bool { return slices.Contains(ended, s.Status) }

// Order says what to subscribe to. Only Price is required.
type Order struct {
	ID        string // Of the subscription; generated if empty.
	Customer  string // A new one is made if empty.
	Price     string
	Quantity  int64    // 1 if zero.
	AddOns    []string // Prices of further items, of any interval.
	Flexible  bool     // The billing mode. In classic mode the API refuses to mix intervals.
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
	return a.edit(id, func(s *Subscription) { a.scheduleEnd(s, s.PeriodEnd, true) })
}

// CancelAt schedules a cancellation in the style of flexible billing mode, which sets cancel_at alone.
func (a *Account) CancelAt(id string, at time.Time) (Subscription, error) {
	return a.edit(id, func(s *Subscription) { a.scheduleEnd(s, at.UTC().Truncate(time.Second), false) })
}

func (a *Account) scheduleEnd(s *Subscription, at time.Time, atPeriodEnd bool) {
	s.CancelAtPeriodEnd, s.CancelAt, s.CanceledAt, s.CancelReason = atPeriodEnd, at, a.now(), CancellationRequested
}

// KeepSubscription withdraws a scheduled cancellation.
func (a *Account) KeepSubscription(id string) (Subscription, error) {
	return a.edit(id, (*Subscription).withdrawEnd)
}

func (s *Subscription) withdrawEnd() {
	s.CancelAtPeriodEnd, s.CancelAt, s.CanceledAt, s.CancelReason = false, time.Time{}, time.Time{}, ""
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
	return a.CancelFor(id, CancellationRequested)
}

// CancelFor ends a subscription now for the given reason, as an account that cancels on a dispute does.
func (a *Account) CancelFor(id string, reason CancelReason) (Subscription, error) {
	return a.stepIn(id, notEnded, func(s *Subscription) error {
		a.end(s, a.now(), reason)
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
	if items[0].Price.Interval == OneTime {
		return nil, nil, refuse("A subscription needs a recurring price.").about("items[0][price]")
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
		Metadata: maps.Clone(order.Metadata), Created: now, Flexible: order.Flexible, NoCard: order.NoCard, TestClock: order.TestClock,
	}
	s.restartPeriods(now)
	if order.TrialDays > 0 {
		s.TrialEnd = now.AddDate(0, 0, order.TrialDays)
		s.Status, s.Anchor = Trialing, s.TrialEnd
		for i := range items {
			items[i].PeriodStart, items[i].PeriodEnd = now, s.TrialEnd
		}
		s.setItems(items)
	}
	a.subscriptions.add(s.ID, s)
	customer.Subscriptions = append(customer.Subscriptions, s.ID)
	invoice := a.draft(s, "subscription_create", a.periodLines(s, s.Items))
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
		if len(items) > 0 && (price.Interval == OneTime) != (items[0].Price.Interval == OneTime) {
			return nil, refuse("One-time and recurring prices in one order are not simulated.").about("line_items")
		}
		items = append(items, Item{ID: a.newID("si"), Price: price, Quantity: 1, Created: a.now()})
	}
	items[0].Quantity = cmp.Or(order.Quantity, 1)
	return items, nil
}

// restartPeriods moves the anchor, and begins a new period there for every item.
func (s *Subscription) restartPeriods(at time.Time) {
	s.Anchor = at
	items := slices.Clone(s.Items)
	for i, item := range items {
		items[i].PeriodStart, items[i].PeriodEnd = item.Price.Interval.periodAt(at, at)
	}
	s.setItems(items)
}

// setItems needs a slice of its own, because earlier snapshots share the old one.
func (s *Subscription) setItems(items []Item) {
	s.Items = items
	s.PeriodStart = slices.MaxFunc(items, func(a, b Item) int { return a.PeriodStart.Compare(b.PeriodStart) }).PeriodStart
	s.PeriodEnd = slices.MinFunc(items, func(a, b Item) int { return a.PeriodEnd.Compare(b.PeriodEnd) }).PeriodEnd
	if s.CancelAtPeriodEnd {
		s.CancelAt = s.PeriodEnd
	}
}

// end makes the status final. Open invoices stay open, but Stripe no longer tries to collect them.
func (a *Account) end(s *Subscription, at time.Time, reason CancelReason) {
	a.discardPendingUpdate(s)
	if s.Status == Incomplete {
		a.writeOff(a.invoices.get(s.LatestInvoice), InvoiceVoid)
		return
	}
	if !at.Equal(s.CancelAt) {
		s.CancelAtPeriodEnd, s.CancelAt, s.CanceledAt = false, time.Time{}, at
	}
	s.Status, s.EndedAt, s.CancelReason = Canceled, at, reason
	a.emit("customer.subscription.deleted", *s)
	for _, id := range s.Invoices {
		if invoice := a.invoices.get(id); !invoice.NextAttempt.IsZero() {
			before := *invoice
			invoice.NextAttempt = time.Time{}
			a.emitChange("invoice.updated", before, *invoice)
		}
	}
}
