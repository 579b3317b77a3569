package stripesim

import (
	"cmp"
	"slices"
	"time"
)

const (
	// incompleteLife is how long Stripe waits for a subscription's first payment.
	incompleteLife = 23 * time.Hour
	// lateUsageWait is how long a renewal stays a draft, to which usage can still be added.
	lateUsageWait = time.Hour
)

// Ahead returns how far a running clock is ahead of real time.
func (a *Account) Ahead() time.Duration {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.offset
}

// NextSecond moves the clock on by a second if something has happened in this one,
// so that nobody has to guess whether the next event came before or after.
func (a *Account) NextSecond() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if n := len(a.events.rows); n > 0 && !a.events.rows[n-1].Created.Before(a.now()) {
		a.offset += time.Second
	}
}

// RunDue does all that Stripe would have done by itself up to now, each thing at its own
// time: renewals, retries, cancellations and expiries. A payment fails if its customer Declines.
func (a *Account) RunDue() {
	a.mu.Lock()
	defer a.mu.Unlock()
	now := a.now()
	stopped := a.stopped
	defer func() { a.stopped = stopped }()

	first := len(a.events.rows)
	a.runSubscriptions("", now, &a.stopped)
	for _, c := range a.checkouts.rows {
		if c.Status == CheckoutOpen && !c.ExpiresAt.After(now) {
			a.stopped = c.ExpiresAt
			a.expire(c)
		}
	}
	if len(a.events.rows) > first {
		slices.SortStableFunc(a.events.rows[first:], func(x, y *Event) int { return x.Created.Compare(y.Created) })
		a.events = tableOf(a.events.rows, eventID)
	}
}

// runSubscriptions runs those of a test clock, or of none, up to a time. It sets the given hand to the time of each step.
// Subscriptions affect each other only through a customer's credit, so each runs all the way in its turn.
func (a *Account) runSubscriptions(clock string, until time.Time, hand *time.Time) {
	for _, s := range a.subscriptions.rows {
		if s.Clock != clock {
			continue
		}
		for at, do := a.nextDue(s); do != nil && !at.After(until); at, do = a.nextDue(s) {
			*hand = at
			do()
		}
	}
}

// nextDue returns the next thing that happens to a subscription by itself, or nil.
func (a *Account) nextDue(s *Subscription) (at time.Time, do func()) {
	consider := func(t time.Time, action func()) {
		if !t.IsZero() && (do == nil || t.Before(at)) {
			at, do = t, action
		}
	}
	for _, id := range s.Invoices {
		consider(a.nextDueOf(a.invoices.get(id), s))
	}
	if s.Ended() {
		return at, do
	}
	consider(s.CancelAt, func() { a.endAsScheduled(s, a.chargeRenewal) })
	consider(s.PendingUpdate.ExpiresAt, func() { a.discardPendingUpdate(s) })
	switch {
	case s.Status == Incomplete:
		consider(s.Created.Add(incompleteLife), func() { a.end(s, a.now(), CancellationRequested) })
	case s.phaseEndsInPeriod():
		consider(s.Schedule.phaseEnd(), func() { a.endPhase(s) })
	case slices.Contains(renewing, s.Status):
		consider(s.PeriodEnd, func() { a.endPeriod(s, a.chargeRenewal) })
	}
	return at, do
}

// nextDueOf returns the next thing that happens to an invoice by itself. The time is zero if nothing does.
func (a *Account) nextDueOf(invoice *Invoice, s *Subscription) (time.Time, func()) {
	givesUp := a.dunning.Overdue > 0 && a.dunning.Then != PastDue && s.Status == PastDue
	switch {
	case invoice.Status == InvoiceDraft && !invoice.Unfinalizable && !invoice.Held:
		return invoice.CollectAt, func() { a.charge(invoice) }
	case invoice.Status != InvoiceOpen:
	case !invoice.Emailed():
		return invoice.NextAttempt, func() { a.charge(invoice) }
	case !invoice.Overdue:
		return invoice.DueAt, func() { a.missDueDate(invoice) }
	case givesUp:
		return invoice.DueAt.Add(a.dunning.Overdue), func() { a.giveUp(s) }
	}
	return time.Time{}, nil
}

// chargeRenewal waits for late usage. Stripe lets every renewal wait so, but only for usage does that change the bill.
// The renewals of an unpaid subscription stay drafts.
func (a *Account) chargeRenewal(invoice *Invoice) {
	if a.subscriptions.get(invoice.Subscription).Status == Unpaid {
		return
	}
	if invoice.billsUsage() {
		invoice.CollectAt = a.now().Add(lateUsageWait)
		return
	}
	a.charge(invoice)
}

// charge tries the customer's saved card, or sends an emailed invoice.
func (a *Account) charge(invoice *Invoice) {
	switch customer := a.customers.get(invoice.Customer); {
	case customer.NoAddress && invoice.Status == InvoiceDraft:
		a.failFinalization(invoice)
	case customer.NeedsAction && !invoice.Emailed():
		a.requireAction(invoice)
	default:
		a.settle(invoice, cmp.Or(when(customer.Declines, ChargeFailed), ChargeSucceeded))
	}
}

// SetDeclining breaks a customer's card, or mends it. Mending it pays the open invoices of their running subscriptions at once.
func (a *Account) SetDeclining(id string, declines bool) (Customer, error) {
	return step(a, &a.customers, id, func(c *Customer) error {
		a.setDeclining(c, declines)
		return nil
	})
}

func (a *Account) setDeclining(c *Customer, declines bool) {
	c.Declines = declines
	for _, invoice := range when(!declines, a.debts(c)) {
		a.pay(invoice)
	}
}

// debts returns the invoices that a customer has failed to pay, of subscriptions that have started and not ended.
func (a *Account) debts(c *Customer) (open []*Invoice) {
	for _, id := range c.Subscriptions {
		s := a.subscriptions.get(id)
		for _, id := range s.Invoices {
			if invoice := a.invoices.get(id); invoice.Status == InvoiceOpen && !s.Ended() && s.Status != Incomplete {
				open = append(open, invoice)
			}
		}
	}
	return open
}
