package stripesim

import "slices"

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

// OpenRenewal ends the period and finalizes the new invoice, which is left open with no attempt. An emailed one is sent.
func (a *Account) OpenRenewal(id string) (Subscription, error) { return a.renew(id, a.open) }

// Retry tries the latest invoice of a subscription again. When the last retry fails, [Dunning] decides the status.
func (a *Account) Retry(id string, succeeds bool) (Subscription, error) {
	collect := a.FailInvoice
	if succeeds {
		collect = a.PayInvoice
	}
	_, err := collect(a.Subscription(id).LatestInvoice)
	return a.Subscription(id), err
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
	case s.endsWithPeriod():
		a.endAsScheduled(s, collect)
	case s.Status == Trialing && s.NoCard:
		a.pause(s, TrialEndWithoutCard)
	case s.CollectionPaused:
		a.writeOff(a.nextPeriod(s), InvoiceVoid)
	default:
		collect(a.nextPeriod(s))
	}
}

func (a *Account) nextPeriod(s *Subscription) *Invoice {
	before := *s
	a.nextPhase(s)
	invoice := a.draft(s, "subscription_cycle", a.roll(before, s))
	a.emitUpdate(before, s)
	return invoice
}

// roll begins the next period of the items whose period is over, and returns the lines of that renewal:
// the usage of the items as they were, and the time of the items as they are. It changes only s.
func (a *Account) roll(before Subscription, s *Subscription) []Line {
	end := before.PeriodEnd
	runsOn := func(item Item) bool { return item.PeriodEnd.After(end) }
	usage := a.usageLines(before, slices.DeleteFunc(slices.Clone(before.Items), runsOn), end)
	if s.Status == Trialing {
		s.Status = Active
	}
	s.Discount = s.Discount.at(end)
	var renewed []Item
	items := slices.Clone(s.Items)
	for i, item := range items {
		if !runsOn(item) {
			items[i].PeriodStart, items[i].PeriodEnd = item.Price.Interval.periodAt(s.Anchor, end)
			renewed = append(renewed, items[i])
		}
	}
	s.setItems(items)
	return append(a.periodLines(s, renewed), usage...)
}
