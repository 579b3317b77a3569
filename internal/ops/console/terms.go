package console

import (
	"context"
	"fmt"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
)

// shownTerms are a subscription's terms as a form or a preview shows them.
type shownTerms struct {
	rules.Terms
	title string
	// intervals is how many of them one bill covers. A quarter is 3, with the interval "month".
	intervals int64
}

// showTerms completes the terms of the subscription with an id.
func (c *Console) showTerms(ctx context.Context, catalog rules.Catalog, id string, terms rules.Terms) (shownTerms, error) {
	shown := shownTerms{Terms: terms, title: titleOf(catalog, terms.Plan), intervals: 1}
	rows, err := c.queries.FindSubscriptions(ctx, "", "", id)
	if err != nil || len(rows) == 0 {
		return shown, err
	}
	facts, err := store.Facts[rules.Subscription](id, rows[0].Facts)
	if err != nil {
		return shown, err
	}
	for _, snapshot := range facts.Snapshots {
		for _, item := range snapshot.Items {
			if item.Price == terms.Price {
				shown.intervals = max(item.IntervalCount, 1)
			}
		}
	}
	return shown, nil
}

// String writes, for example, "3 × Pro by the year, which renews on 2 Jan 2027, 15:04".
func (t shownTerms) String() string {
	text := t.title
	if t.Quantity > 1 {
		text = fmt.Sprintf("%d × %s", t.Quantity, text)
	}
	switch {
	case t.intervals > 1:
		text += fmt.Sprintf(" for %d %ss at a time", t.intervals, t.Interval)
	case t.Interval != "":
		text += " by the " + t.Interval
	}
	switch {
	case t.CancelAt != 0:
		return text + ", which ends on " + when(t.CancelAt.UTC())
	case t.Status == rules.StatusTrialing:
		return text + ", on trial until " + when(t.PeriodEnd.UTC())
	}
	return text + ", which renews on " + when(t.PeriodEnd.UTC())
}

// months returns how many months one bill covers, or 0 if it goes by days or weeks.
func (t shownTerms) months() int64 {
	switch t.Interval {
	case "year":
		return 12 * t.intervals
	case "month":
		return t.intervals
	}
	return 0
}

// billsAgain reports whether Stripe will ask for another payment.
func billsAgain(s rules.State) bool {
	endsUnbilled := s.CancelAt != 0 && s.CancelAt <= s.PeriodEnd
	collects := rules.Billing(s.Status) && s.PauseBehavior == ""
	return collects && !endsUnbilled
}
