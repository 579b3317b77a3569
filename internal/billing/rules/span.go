package rules

import (
	"slices"

	"github.com/pawl/pawl/schema"
)

// A span is a stretch of time in which no line of an item begins or ends, so one position holds for all of it.
type span struct {
	// from is none for a span that has begun.
	from, until schema.Time
	position
}

// now returns when the item last changed or renewed. That moment has come, whatever the clock says.
func (it *item) now() schema.Time {
	now := it.PeriodStart
	for _, l := range it.lines {
		now = max(now, min(l.PeriodStart, l.invoice.created()))
	}
	return now
}

// spans returns an item's time from now on. There is always one, though it may be over.
func (l *ledger) spans(it *item, now schema.Time) []span {
	ends := []schema.Time{it.PeriodEnd}
	for _, line := range it.lines {
		ends = append(ends, line.PeriodStart, line.PeriodEnd)
	}
	ends = slices.DeleteFunc(ends, func(end schema.Time) bool { return end <= now })
	if len(ends) == 0 {
		return []span{l.spanUntil(it, it.PeriodEnd)}
	}
	slices.Sort(ends)
	var spans []span
	var from schema.Time
	for _, end := range slices.Compact(ends) {
		next := l.spanUntil(it, end)
		next.from = from
		spans = append(spans, next)
		from = end
	}
	return spans
}

func (l *ledger) spanUntil(it *item, end schema.Time) span {
	return span{until: end, position: l.positionAt(it, end-1)}
}

// lastPaidSpan returns the end of the last paid time that is over. Its leeway may still run, and it says when access ended.
func (l *ledger) lastPaidSpan(it *item, now schema.Time) span {
	var end schema.Time
	for _, charge := range it.lines {
		if charge.fate == fateKept && charge.Amount > 0 && charge.PeriodEnd <= now {
			end = max(end, charge.PeriodEnd)
		}
	}
	if end == 0 {
		return span{}
	}
	return l.spanUntil(it, end)
}
