package rules

import (
	"cmp"
	"slices"
	"time"

	"github.com/pawl/pawl/schema"
)

// readLines gives each item the lines that bill it.
func (l *ledger) readLines(items []*item) {
	for _, invoice := range l.invoices {
		if l.proposed(invoice) {
			continue
		}
		judged := l.judgeInvoice(invoice)
		billed := make([][]schema.Line, len(items))
		for _, stated := range invoice.Lines {
			if i := l.billedItem(items, stated); i >= 0 {
				billed[i] = append(billed[i], stated)
			}
		}
		for i, it := range items {
			if invoice.Cut {
				billed[i] = append(billed[i], it.hiddenRenewal(items, invoice, billed[i])...)
			}
			it.addLines(judged, billed[i], l.needsFrom)
		}
	}
	for _, it := range items {
		slices.SortStableFunc(it.lines, func(a, b *line) int { return cmp.Compare(a.PeriodStart, b.PeriodStart) })
		it.pairMirrors()
		it.addUnbilled()
		it.forgiveRefunds()
	}
}

// billedItem returns the position of the item that a line bills: the one that it names, else the one with
// its price, else the one that took its place. It returns -1 for an add-on or an unlisted price that was removed.
func (l *ledger) billedItem(items []*item, stated schema.Line) int {
	if i := slices.IndexFunc(items, func(it *item) bool { return stated.ID != "" && it.ID == stated.ID }); i >= 0 {
		return i
	}
	if i := slices.IndexFunc(items, func(it *item) bool { return it.Price == stated.Price }); i >= 0 {
		return i
	}
	plan, listed := l.policy.Sold(stated.Item)
	// Without a plans file every price is a plan.
	unknown := stated.Price == "" || len(l.policy.Catalog.Plans) == 0
	switch {
	case plan.AddOn:
		return slices.IndexFunc(items, func(it *item) bool { return it.holds.Plan == plan.Name })
	case items[0].holds.AddOn:
		return -1
	case listed || unknown:
		return 0
	}
	return -1
}

// addLines adds an item's lines of one invoice, but for those that end before a given time.
func (it *item) addLines(invoice *judgedInvoice, stated []schema.Line, from schema.Time) {
	var net int64
	for _, s := range stated {
		net += s.Amount
	}
	for _, s := range joinTiers(stated) {
		next := &line{Line: s, invoice: invoice, fate: invoice.fate, net: net}
		next.PeriodStart = cmp.Or(s.PeriodStart, invoice.created())
		if s.Metered() || it.Metered() {
			next.Quantity = it.holds.Quantity
		}
		usage := it.billsUsage(s) || invoice.Reason == reasonThreshold
		switch {
		case usage && s.Amount > 0 && next.owed() && invoice.fate != fateRefunded:
			it.standAgainstPeriod(next)
		case usage:
			continue
		case s.Amount == 0 && s.Proration:
			continue // It may be a charge or a credit.
		case s.Amount == 0:
			next.fate = fateNone
		}
		if next.PeriodStart < next.PeriodEnd && from <= next.PeriodEnd {
			it.lines = append(it.lines, next)
		}
	}
}

// billsUsage reports whether a line is for use that is over. From basil on only its item shows that: it has no quantity.
func (it *item) billsUsage(s schema.Line) bool {
	return s.Usage || it.Metered() && s.Price == it.Price && !s.Metered()
}

// joinTiers makes one line of those that Stripe writes for the tiers of one price.
func joinTiers(stated []schema.Line) (joined []schema.Line) {
	for _, s := range stated {
		i := slices.IndexFunc(joined, func(other schema.Line) bool {
			samePeriod := s.PeriodStart == other.PeriodStart && s.PeriodEnd == other.PeriodEnd
			return s.Price == other.Price && samePeriod && !s.Proration && !other.Proration
		})
		if i < 0 {
			joined = append(joined, s)
			continue
		}
		joined[i].Amount += s.Amount
		joined[i].Discount += s.Discount
		joined[i].Quantity += s.Quantity
	}
	return joined
}

// standAgainstPeriod turns a line for past usage into a debt on the period in which it was billed. It buys nothing.
func (it *item) standAgainstPeriod(usage *line) {
	billedAt := usage.invoice.created()
	end := billedAt + usage.PeriodEnd - usage.PeriodStart
	switch {
	case billedAt < it.PeriodStart:
		end = min(end, it.PeriodStart)
	case billedAt < it.PeriodEnd:
		end = it.PeriodEnd
	}
	usage.PeriodStart = billedAt
	usage.PeriodEnd = end
	usage.Amount = 0
}

// hiddenRenewal stands in for the line that Stripe left out of a renewal. A webhook holds
// ten lines, and the period's own come last, so ten prorations push them out until a fetch.
func (it *item) hiddenRenewal(items []*item, invoice *Invoice, shown []schema.Line) []schema.Line {
	renews := invoice.Reason != reasonUpdate && invoice.Reason != reasonThreshold
	if !renews || slices.ContainsFunc(shown, func(l schema.Line) bool { return !l.Proration }) {
		return nil
	}
	at := invoice.created()
	running := it.PeriodStart <= at && at < it.PeriodEnd
	// With mixed intervals, the month's renewal does not bill the year.
	longer := slices.ContainsFunc(items, func(other *item) bool { return other.PeriodEnd < it.PeriodEnd })
	if running && longer && at > it.PeriodStart.Add(24*time.Hour) {
		return nil
	}
	hidden := schema.Line{Item: it.Item, Amount: max(invoice.AmountPaid, invoice.AmountDue, 1)}
	hidden.PeriodStart = at
	if !running {
		hidden.PeriodEnd = at + 1
	}
	return []schema.Line{hidden}
}

// addUnbilled adds the time that was paid for before Pawl was installed. A credit for time that no known line charged shows it.
func (it *item) addUnbilled() {
	var unbilled []*line
	var billedTo, billedBefore schema.Time
	for i, l := range it.lines {
		if i > 0 && l.PeriodStart > it.lines[i-1].PeriodStart {
			billedBefore = billedTo
		}
		if l.Amount >= 0 || l.mirror != nil || l.PeriodStart < billedBefore {
			billedTo = max(billedTo, l.PeriodEnd)
			continue
		}
		paid := &line{Line: l.Line, invoice: &judgedInvoice{Invoice: &Invoice{}}, fate: fateKept, unbilled: true}
		paid.Amount = -l.Amount
		paid.net = paid.Amount
		unbilled = append(unbilled, paid)
		billedTo = max(billedTo, l.PeriodEnd)
	}
	it.lines = append(unbilled, it.lines...)
}
