package schema

import (
	"cmp"
	"slices"
	"time"
)

// itemsWithPeriods returns the items of a subscription, with their own periods where their intervals are mixed.
// Before basil, Stripe shows only the shortest period, so a paid year beside a monthly add-on would look like
// a month. Every item's periods are counted from the billing anchor, which gives the longer ones.
func (w wireSubscription) itemsWithPeriods() []wireItem {
	items := w.Items.Data
	onTrial := w.PeriodEnd <= w.TrialEnd
	mayHideIntervals := len(items) > 1 && items[0].PeriodEnd == 0
	anchored := w.BillingAnchor != 0 && w.BillingAnchor <= w.PeriodStart && !onTrial
	if !mayHideIntervals || !anchored {
		return items
	}
	shortest := slices.MinFunc(items, func(a, b wireItem) int { return cmp.Compare(a.months(), b.months()) }).months()
	items = slices.Clone(items)
	for i, item := range items {
		items[i].PeriodStart = w.PeriodStart
		items[i].PeriodEnd = w.PeriodEnd
		if item.months() > shortest {
			start, end := periodAt(w.BillingAnchor, item.months(), w.PeriodStart)
			items[i].PeriodStart = start
			items[i].PeriodEnd = max(end, w.PeriodEnd)
		}
	}
	return items
}

// months returns the length of the item's interval. It is zero for days and weeks.
func (i wireItem) months() int {
	// Stripe allows three years at most.
	count := min(max(cmp.Or(i.Price.Recurring.IntervalCount, i.Plan.IntervalCount), 1), 36)
	switch cmp.Or(i.Price.Recurring.Interval, i.Plan.Interval) {
	case "month":
		return count
	case "year":
		return 12 * min(count, 3)
	}
	return 0
}

// periodAt returns the period of so many months that holds t, counted from an anchor that is no later.
func periodAt(anchor Time, months int, t Time) (start, end Time) {
	from := time.Unix(int64(anchor), 0).UTC()
	to := time.Unix(int64(t), 0).UTC()
	after := func(n int) Time {
		later := from.AddDate(0, n, 0)
		if later.Day() != from.Day() {
			// A month from the 31st ends on a shorter month's last day.
			later = later.AddDate(0, 0, -later.Day())
		}
		return min(Time(later.Unix()), MaxTime)
	}
	n := (12*(to.Year()-from.Year()) + int(to.Month()-from.Month())) / months * months
	if after(n) > t {
		n -= months
	}
	return after(n), after(n + months)
}
