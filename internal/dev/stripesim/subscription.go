package stripesim

import (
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
	PauseReason       PauseReason
	PausedAt          time.Time
	DaysUntilDue      int // Set if its invoices are emailed.
	Discount          Discount
	TaxRates          []TaxRate // For the items that have none of their own.
	Currency          string    // Dollars if empty.
	Presentment       Presentment
	Invoices          []string // Oldest first.

	NoCard     bool
	TestClock  bool   // Lists leave it out, unless they name its customer.
	Clock      string // Its customer's [TestClock].
	Prorations []Line // Waiting for the next invoice.
}

// Item is one price on a subscription. Items with different intervals have different periods.
type Item struct {
	ID          string
	Price       Price
	Quantity    int64  // Zero for a metered price.
	Currency    string // The subscription's.
	TaxRates    []TaxRate
	UsageFrom   time.Time // Usage before this is not billed at its price.
	Created     time.Time
	PeriodStart time.Time
	PeriodEnd   time.Time
}

// sameTerms reports whether two items are the same but for their periods.
func (i Item) sameTerms(other Item) bool {
	return i.ID == other.ID && i.Price.ID == other.Price.ID && i.Quantity == other.Quantity
}

// sameBill is sameTerms, with the same tax.
func (i Item) sameBill(other Item) bool {
	return i.sameTerms(other) && slices.Equal(i.TaxRates, other.TaxRates)
}

func (i Item) samePeriod(other Item) bool {
	return i.PeriodStart.Equal(other.PeriodStart) && i.PeriodEnd.Equal(other.PeriodEnd)
}

// cost is the item's list price for a whole interval, in advance.
func (i Item) cost() int64 { return when(!i.Price.metered(), i.Price.in(i.Currency).Cost(i.Quantity)) }

func (i Item) within(t time.Time) time.Time { return clamp(t, i.PeriodStart, i.PeriodEnd) }

// Ended reports whether the status is final.
func (s Subscription) Ended() bool { return slices.Contains(ended, s.Status) }

// Subscription returns the subscription with that id, or the zero value.
func (a *Account) Subscription(id string) Subscription { return snapshot(a, &a.subscriptions, id) }

// Subscriptions returns every subscription, oldest first.
func (a *Account) Subscriptions() []Subscription { return snapshots(a, &a.subscriptions) }

// SetMetadata replaces a subscription's metadata.
func (a *Account) SetMetadata(id string, metadata Metadata) (Subscription, error) {
	return a.edit(id, func(s *Subscription) { s.Metadata = maps.Clone(metadata) })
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
