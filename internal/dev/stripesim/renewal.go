package stripesim

import (
	"slices"
	"time"
)

// Dunning is the account's setting for failed payments.
type Dunning struct {
	Retries []time.Duration // The wait before each retry. By default 3, 5 and 7 days.
	Then    Status          // After the last one: Canceled (the default), Unpaid or PastDue.

	// With Stripe's automations on, invoice.payment_failed names no next attempt. Only the invoice.updated after it does.
	Automations bool
}

// SetDunning applies to payments that fail from now on.
func (a *Account) SetDunning(dunning Dunning) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.dunning = dunning
}

var renewing = []Status{Trialing, Active, PastDue, Unpaid}

// EndPeriod does what Stripe does when a period ends, whatever the clock says. A cancellation that is due
// takes effect, and a trial without a card pauses. Otherwise the items whose period is over begin the next,
// with a draft invoice which Stripe collects about an hour later: see [Account.PayInvoice] and [Account.FailInvoice].
func (a *Account) EndPeriod(id string) (Subscription, error) {
	return a.renew(id, func(*Invoice) {})
}

// Renew ends the period and pays the new invoice in the same second.
func (a *Account) Renew(id string) (Subscription, error) { return a.renew(id, a.pay) }

// FailRenewal ends the period and fails to collect the new invoice, which makes the subscription past due.
func (a *Account) FailRenewal(id string) (Subscription, error) { return a.renew(id, a.fail) }

// Retry tries the latest invoice of a subscription again. When the last retry fails, [Dunning] decides the status.
func (a *Account) Retry(id string, succeeds bool) (Subscription, error) {
	collect := a.FailInvoice
	if succeeds {
		collect = a.PayInvoice
	}
	_, err := collect(a.Subscription(id).LatestInvoice)
	return a.Subscription(id), err
}

// Resume starts and pays a new period of a subscription whose trial ended in status paused.
func (a *Account) Resume(id string) (Subscription, error) {
	return a.stepIn(id, []Status{Paused}, func(s *Subscription) error {
		before := *s
		s.Status, s.NoCard = Active, false
		s.restartPeriods(a.now())
		invoice := a.draft(s, "subscription_cycle", a.periodLines(s, s.Items))
		a.emitUpdate(before, s)
		a.emit("customer.subscription.resumed", *s)
		a.pay(invoice)
		return nil
	})
}

func (a *Account) renew(id string, collect func(*Invoice)) (Subscription, error) {
	return a.stepIn(id, renewing, func(s *Subscription) error {
		a.endPeriod(s, collect)
		return nil
	})
}

func (a *Account) endPeriod(s *Subscription, collect func(*Invoice)) {
	a.discardPendingUpdate(s)
	switch {
	case !s.CancelAt.IsZero() && !s.CancelAt.After(s.PeriodEnd):
		a.end(s, s.CancelAt, CancellationRequested)
	case s.Status == Trialing && s.NoCard:
		a.setStatus(s, Paused)
		a.emit("customer.subscription.paused", *s)
	case s.CollectionPaused:
		a.writeOff(a.nextPeriod(s), InvoiceVoid)
	default:
		collect(a.nextPeriod(s))
	}
}

func (a *Account) nextPeriod(s *Subscription) *Invoice {
	before := *s
	if s.Status == Trialing {
		s.Status = Active
	}
	a.nextPhase(s)
	var renewed []Item
	items := slices.Clone(s.Items)
	for i, item := range items {
		if item.PeriodEnd.Equal(s.PeriodEnd) {
			items[i].PeriodStart, items[i].PeriodEnd = item.Price.Interval.periodAt(s.Anchor, s.PeriodEnd)
			renewed = append(renewed, items[i])
		}
	}
	s.setItems(items)
	invoice := a.draft(s, "subscription_cycle", a.periodLines(s, renewed))
	a.emitUpdate(before, s)
	return invoice
}
