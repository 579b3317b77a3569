package stripesim

import (
	"slices"
	"time"
)

// quote is what a change of items would do.
type quote struct {
	items  []Item // With their periods.
	anchor time.Time
	lines  []Line
	dueNow bool // Otherwise the lines wait for the next invoice.
}

// quote prices a new list of items without changing the subscription.
func (a *Account) quote(s Subscription, items []Item, proration Proration) quote {
	q := quote{items: slices.Clone(items), anchor: s.Anchor}
	restart := false
	for i, item := range items {
		switch old, err := s.indexOf(item.ID); {
		case s.Status == Trialing:
			q.items[i].PeriodStart, q.items[i].PeriodEnd = s.PeriodStart, s.PeriodEnd
		case err != nil:
			// The clock may be outside the running period, since callers end periods whatever it says.
			q.items[i].PeriodStart, q.items[i].PeriodEnd = item.Price.Interval.periodAt(s.Anchor, clamp(a.now(), s.PeriodStart, s.PeriodEnd.Add(-time.Second)))
		case s.Items[old].Price.Interval != item.Price.Interval:
			restart = true
		}
	}
	if s.Status == Trialing {
		return q
	}

	for _, old := range s.Items {
		if proration != NoProration && (restart || !slices.ContainsFunc(items, old.sameTerms)) {
			credit := a.prorate(old)
			credit.Amount, credit.Credits = -credit.Amount, a.lastCharged(s, old)
			q.lines = append(q.lines, credit)
		}
	}
	if restart {
		s.Items = items
		s.restartPeriods(a.now())
		return quote{items: s.Items, anchor: s.Anchor, lines: append(q.lines, a.periodLines(&s, s.Items)...), dueNow: true}
	}
	for _, item := range q.items {
		if proration != NoProration && !slices.ContainsFunc(s.Items, item.sameTerms) {
			q.lines = append(q.lines, a.prorate(item))
		}
	}
	q.dueNow = proration == InvoiceNow
	return q
}

// prorate charges an item for the rest of its period.
func (a *Account) prorate(item Item) Line {
	from := clamp(a.now(), item.PeriodStart, item.PeriodEnd)
	left, whole := item.PeriodEnd.Unix()-from.Unix(), item.PeriodEnd.Unix()-item.PeriodStart.Unix()
	return Line{
		ID: a.newID("il"), Item: item, Proration: true, Start: from, End: item.PeriodEnd,
		Amount: item.Price.Amount * item.Quantity * left / whole,
	}
}

// lastCharged finds the line that a credit for the item refers to. Like Stripe's classic billing mode,
// the simulator credits unused time whether or not that line was paid.
func (a *Account) lastCharged(s Subscription, item Item) LineRef {
	for _, id := range slices.Backward(s.Invoices) {
		for _, line := range slices.Backward(a.invoices.get(id).Lines) {
			if line.Item.sameTerms(item) && line.Amount > 0 {
				return LineRef{id, line.ID}
			}
		}
	}
	return LineRef{}
}

func clamp(t, earliest, latest time.Time) time.Time {
	switch {
	case t.Before(earliest):
		return earliest
	case t.After(latest):
		return latest
	}
	return t
}
