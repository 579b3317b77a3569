package stripesim

import (
	"cmp"
	"math"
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
func (a *Account) quote(s Subscription, items []Item, change Change) quote {
	at := cmp.Or(change.At, a.now())
	next := s
	next.Items = s.place(items, at)
	if s.Status == Trialing && !change.Restart {
		return a.quoteInTrial(next, change.Proration, at)
	}

	byQuirk := a.has(IntervalsRestart) && slices.ContainsFunc(next.Items, s.changesInterval)
	restart := change.Restart || s.restartsFor(next.Items) || byQuirk
	var lines []Line
	for _, old := range s.Items {
		stays := slices.ContainsFunc(next.Items, old.sameTerms)
		switch {
		case stays && !restart:
		case !old.Price.metered() && change.Proration != NoProration:
			lines = append(lines, a.credit(s, old, at)...)
		case stays || s.Flexible && change.Proration != NoProration:
			// In classic mode, the usage of a meter that is swapped or deleted is never billed.
			lines = append(lines, a.usageLines(s, []Item{old}, at)...)
		}
	}
	if restart {
		next.Status = Active
		next.restartPeriods(a.now())
		return quote{items: next.Items, anchor: next.Anchor, lines: append(lines, a.periodLines(&next, next.Items)...), dueNow: true}
	}
	for _, item := range next.Items {
		changed := !slices.ContainsFunc(s.Items, item.sameTerms)
		if changed && change.Proration != NoProration && !item.Price.metered() {
			lines = append(lines, a.debit(next, item, at))
		}
	}
	return quote{items: next.Items, anchor: s.Anchor, lines: lines, dueNow: change.Proration == InvoiceNow && len(lines) > 0}
}

// quoteInTrial makes the invoice for zero that a change during a trial brings.
func (a *Account) quoteInTrial(next Subscription, proration Proration, at time.Time) quote {
	q := quote{items: next.Items, anchor: next.Anchor, dueNow: !next.Flexible || proration == InvoiceNow}
	for _, item := range when(q.dueNow, next.Items) {
		q.lines = append(q.lines, a.freeLine(item, item.within(at)))
	}
	return q
}

// restartsFor reports whether Stripe moves the anchor by itself. In classic mode it does for another interval,
// and for a move from free to paid. In flexible mode it never does.
func (s Subscription) restartsFor(items []Item) bool {
	if s.Flexible {
		return false
	}
	costs := func(item Item) bool { return item.Price.metered() || item.cost() > 0 }
	if !slices.ContainsFunc(s.Items, costs) && slices.ContainsFunc(items, costs) {
		return true
	}
	return slices.ContainsFunc(items, s.changesInterval) || !slices.ContainsFunc(items, s.hasInterval)
}

func (s Subscription) changesInterval(item Item) bool {
	old, err := s.indexOf(item.ID)
	return err == nil && s.Items[old].Price.Interval != item.Price.Interval
}

func (s Subscription) hasInterval(item Item) bool {
	return slices.ContainsFunc(s.Items, func(old Item) bool { return old.Price.Interval == item.Price.Interval })
}

// place fits items into the subscription's billing cycle, from the time of a change.
func (s Subscription) place(items []Item, at time.Time) []Item {
	// The clock may be outside the running period, since callers end periods whatever it says.
	at = clamp(at, s.PeriodStart, s.PeriodEnd.Add(-time.Second))
	items = slices.Clone(items)
	for i := range items {
		item := &items[i]
		item.Currency = s.Currency
		if item.Price.metered() {
			item.Quantity = 0
		}
		if item.Price.metered() && !slices.ContainsFunc(s.Items, item.sameTerms) {
			item.UsageFrom = at
		}
		switch isNew := !slices.ContainsFunc(s.Items, func(old Item) bool { return old.ID == item.ID }); {
		case s.Status == Trialing:
			item.PeriodStart, item.PeriodEnd = s.PeriodStart, s.PeriodEnd
		case isNew || s.changesInterval(*item):
			item.PeriodStart, item.PeriodEnd = item.Price.Interval.periodAt(s.Anchor, at)
			item.PeriodStart = clamp(s.Created, item.PeriodStart, at)
		}
	}
	return items
}

// prorationCoupon returns the coupon that changes are priced with. One that applies once is left for a whole period's invoice.
func (s Subscription) prorationCoupon(at time.Time) Coupon {
	coupon := s.Discount.at(at).Coupon
	return when(coupon.Duration != Once, coupon)
}

// debit charges an item for the rest of its period.
func (a *Account) debit(s Subscription, item Item, at time.Time) Line {
	coupon := s.prorationCoupon(at)
	off := coupon.off(item.cost())
	if s.Flexible {
		costs := make([]int64, len(s.Items))
		for i, other := range s.Items {
			costs[i] = other.cost()
		}
		off = coupon.spread(costs)[slices.IndexFunc(s.Items, item.sameTerms)]
	}
	line := a.prorate(s, item, item.cost()-off, at)
	line.Coupon = coupon
	return line
}

// credit gives back the rest of an item's period, whether or not it was paid for. Classic mode goes by the item as it is,
// even if that was never billed. Flexible mode goes by what was last billed, and gives nothing if nothing was.
func (a *Account) credit(s Subscription, item Item, at time.Time) []Line {
	if s.Status == Trialing || s.Status == Paused || item.Price.metered() {
		return nil
	}
	billed, ref := a.lastDebit(s, item.ID)
	if !s.Flexible {
		coupon := billed.Coupon
		if billed.ID == "" {
			coupon = s.prorationCoupon(at)
		}
		line := a.prorate(s, item, coupon.off(item.cost())-item.cost(), at)
		line.Credits = when(billed.Item.sameTerms(item), ref)
		return []Line{line}
	}
	from := item.within(at)
	if !from.Before(billed.End) {
		return nil
	}
	from = clamp(from, billed.Start, billed.End)
	return []Line{{
		ID: a.newID("il"), Item: billed.Item, Proration: true, Start: from, End: billed.End, Credits: ref,
		Amount: -share(billed.Net(), billed.End.Sub(from), billed.End.Sub(billed.Start)),
	}}
}

// prorate makes a line for the rest of an item's period, from the amount of a whole interval.
func (a *Account) prorate(s Subscription, item Item, amount int64, at time.Time) Line {
	from := item.within(at)
	start, end := item.Price.Interval.periodAt(s.Anchor, item.PeriodEnd.Add(-time.Second))
	return Line{
		ID: a.newID("il"), Item: item, Proration: true, Start: from, End: item.PeriodEnd,
		Amount: share(amount, item.PeriodEnd.Sub(from), end.Sub(start)),
	}
}

// lastDebit returns the newest charge for an item's time, with its tiers added up. It is zero if there is none,
// or if that has been credited since. A charge that waits for its invoice has no reference.
func (a *Account) lastDebit(s Subscription, item string) (Line, LineRef) {
	debit, found := lastLine(s.Prorations, item)
	var ref LineRef
	for _, id := range slices.Backward(s.Invoices) {
		invoice := a.invoices.get(id)
		if found && invoice.Created.Before(debit.Start) {
			break
		}
		// A pending update is billed without the prorations that wait, so the order of billing is not that of the changes.
		billed, ok := lastLine(invoice.Lines, item)
		newer := !found || billed.Start.After(debit.Start)
		if ok && newer && !invoice.Pending {
			debit = billed
			ref = LineRef{invoice.ID, billed.ID}
			found = true
		}
	}
	if !found || debit.Amount < 0 {
		return Line{}, LineRef{}
	}
	return debit, ref
}

func lastLine(lines []Line, item string) (whole Line, found bool) {
	for i, line := range slices.Backward(lines) {
		if line.Item.ID != item {
			continue
		}
		for _, part := range lines[i+1-max(line.Part, 1) : i] {
			line.Amount += part.Amount
			line.Discount += part.Discount
		}
		return line, true
	}
	return Line{}, false
}

// share rounds to the nearest cent, as Stripe does for each line.
func share(amount int64, part, whole time.Duration) int64 {
	return int64(math.Round(float64(amount) * part.Seconds() / whole.Seconds()))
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
