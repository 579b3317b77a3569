package rules

import (
	"math"

	"github.com/pawl/pawl/schema"
)

// A line buys its own time, from PeriodStart to PeriodEnd, for one item. A credit gives time back.
type line struct {
	schema.Line
	invoice *judgedInvoice
	// fate is the invoice's, except that a refund which leaves the time paid for is a gift, and has none.
	fate fate
	// net is what the invoice charges for the item in all, after its credits.
	net int64
	// mirror is the line of the same second that undoes this one, or that this one undoes.
	mirror *line
	// unbilled marks a line that no invoice showed. A later credit tells of it, but not of when it began.
	unbilled bool
}

func (l *line) covers(moment schema.Time) bool {
	begun := l.PeriodStart <= moment || l.unbilled
	return begun && moment < l.PeriodEnd
}

// rate returns what the line charges for each second, after discounts. A credit's is negative.
func (l *line) rate() float64 { return float64(l.Amount-l.Discount) * l.rounding() }

func (l *line) atListPrice() *line {
	listed := *l
	listed.Discount = 0
	return &listed
}

// rounding returns by how much the rate may be off, since Stripe rounds amounts to whole cents.
func (l *line) rounding() float64 { return 1 / float64(l.PeriodEnd-l.PeriodStart) }

// owed reports whether the money for the line did not come, or did not stay.
func (l *line) owed() bool { return l.fate != fateKept && l.fate != fateNone }

// sent reports whether the line's invoice waits to be paid by a due date that has not passed.
func (l *line) sent() bool {
	return l.fate == fateNone && l.invoice.State == schema.InvoiceOpen && l.invoice.DueAt != 0
}

// undone reports whether a kept line of the same second cancels this one out.
func (l *line) undone() bool { return l.mirror != nil && l.mirror.fate == fateKept }

// isHeld reports whether the line is a charge that was paid, and not undone at once.
func (l *line) isHeld() bool { return l.Amount > 0 && l.fate == fateKept && !l.undone() }

// Amounts are rounded, so the order that a line shows costs something between these two rates.
func (l *line) leastCost() float64 { return math.Abs(l.rate()) - l.rounding() }
func (l *line) mostCost() float64  { return math.Abs(l.rate()) + l.rounding() }
