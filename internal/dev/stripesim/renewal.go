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
	for s.phaseEndsInPeriod() {
		a.endPhase(s)
	}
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
	lines := a.roll(s)
	switch {
	case s.Schedule.Running != before.Schedule.Running:
		a.recordSchedule("updated", s.Schedule)
	case s.Schedule.phaseEnd().Equal(before.PeriodEnd):
		a.dropSchedule(s, "released")
	}
	invoice := a.draft(s, "subscription_cycle", lines)
	a.emitUpdate(before, s)
	return invoice
}

// roll begins the next period of the items whose period is over, and returns the lines of that renewal:
// the time of the items as a schedule has left them, and the usage of the items as they were. It changes only s.
func (a *Account) roll(s *Subscription) []Line {
	end := s.PeriodEnd
	runsOn := func(item Item) bool { return item.PeriodEnd.After(end) }
	usage := a.usageLines(*s, slices.DeleteFunc(slices.Clone(s.Items), runsOn), end)
	a.beginPhase(s)
	if s.Status == Trialing {
		s.Status = Active
	}
	s.Discount = s.Discount.at(end)
	var whole, partial []Item
	items := slices.Clone(s.Items)
	for i, item := range items {
		if runsOn(item) {
			continue
		}
		start, next := item.Price.Interval.periodAt(s.Anchor, end)
		items[i].PeriodStart, items[i].PeriodEnd = end, next
		// In flexible mode, a phase can bring in an item in the middle of its interval.
		if start.Equal(end) || item.Price.metered() {
			whole = append(whole, items[i])
		} else {
			partial = append(partial, items[i])
		}
	}
	s.setItems(items)
	lines := a.periodLines(s, whole)
	for _, item := range partial {
		lines = append(lines, a.debit(*s, item, end))
	}
	return append(lines, usage...)
}
