package rules

import (
	"cmp"
	"slices"

	"github.com/pawl/pawl/schema"
)

// A position is what the lines that cover one moment add up to.
type position struct {
	// paid is what the kept money pays for.
	paid award
	// paidAt is when the newest kept line was paid.
	paidAt schema.Time
	// debt is the first line that is owed, if any.
	debt *line
	// credited says that time which was never paid for went to the customer's balance.
	credited bool
	// dueAt is when the first invoice that was sent, and is not late yet, falls due.
	dueAt schema.Time
	// newest is the last charge, whatever its fate.
	newest *line
}

// paysAll reports whether the money pays for all that Stripe shows of an item.
func (p position) paysAll(it *item) bool { return p.paid.Grant == it.holds }

// positionAt replays the changes whose lines cover a moment, the oldest first.
func (l *ledger) positionAt(it *item, moment schema.Time) position {
	var lines []*line
	for _, next := range it.lines {
		if next.covers(moment) {
			lines = append(lines, next)
		}
	}
	t := replay(lines, (*line).owed)
	found := t.position
	if t.dueAt != 0 {
		// No event need come when an invoice that was sent falls due, so what is paid for must not count on it.
		t = replay(lines, func(l *line) bool { return l.owed() || l.sent() })
	}
	// A refund that was forgiven for another payment's sake buys no time beyond that payment's.
	refunded := slices.IndexFunc(lines, func(l *line) bool { return l.invoice.fate == fateRefunded && l.Amount > 0 })
	switch {
	case refunded < 0 || slices.ContainsFunc(lines, (*line).isPayment):
		found.paid = l.awardFor(it, t.money(), slices.Concat(t.held, t.asked))
	case slices.ContainsFunc(lines, (*line).isComing):
		// Stripe's word counts until that money comes, but nothing is paid for yet.
	case lines[refunded].PeriodEnd == it.PeriodEnd && it.hasPrice(lines[refunded]):
		found.debt = cmp.Or(found.debt, lines[refunded])
	}
	return found
}

func replay(lines []*line, owed func(*line) bool) tally {
	t := tally{owed: owed}
	start := 0
	for i, l := range lines {
		if i+1 == len(lines) || !l.sameChange(lines[i+1]) {
			t.apply(lines[start : i+1])
			start = i + 1
		}
	}
	return t
}

func (l *line) sameChange(other *line) bool {
	return l.PeriodStart == other.PeriodStart && l.unbilled == other.unbilled
}

// A tally follows the money for one moment through an item's changes. All its amounts are rates.
type tally struct {
	position
	owed func(*line) bool
	// held has the orders that are paid for and not given back or, in debt, those from before the debt.
	held []*line
	// asked has the other orders.
	asked []*line

	// In debt, sum is what was held before it plus the kept lines since.
	sum float64
	// before is what was held before the debt, and left how much of that the customer has not given up since.
	before, left float64
}

// money returns the rate that is paid for.
func (t *tally) money() float64 {
	if t.debt == nil {
		return mostCost(t.held)
	}
	// A credit for time that was never paid for must not eat up the time that was.
	return max(t.sum, t.left)
}

func (t *tally) apply(change []*line) {
	t.note(change)
	if t.debt != nil && paidAfresh(change) {
		t.debt = nil
		t.credited = false
		t.held = nil
		t.asked = nil
	}
	if t.debt == nil {
		first := slices.IndexFunc(change, t.owed)
		if first < 0 {
			t.replaceHeld(change)
			return
		}
		t.beginDebt(change[first], change)
	}
	// Later changes build on an unpaid period. A dearer one that runs beside it stands in for it, and for no more.
	if slices.ContainsFunc(change, t.owed) && isBarePeriod(change) {
		t.sum = min(t.sum, mostCost(change))
	}
	t.addToDebt(change)
}

func (t *tally) note(change []*line) {
	for _, l := range change {
		if l.Amount >= 0 {
			t.newest = l
		}
		if l.fate == fateKept {
			t.paidAt = max(t.paidAt, l.invoice.PaidAt)
		}
		if l.sent() && l.Amount > 0 {
			t.dueAt = earliest(t.dueAt, l.invoice.DueAt)
		}
	}
}

// isBarePeriod reports whether a change bills a whole period and nothing else.
func isBarePeriod(change []*line) bool {
	return !slices.ContainsFunc(change, func(l *line) bool { return l.Proration || l.Amount < 0 })
}

// onlyRestarts reports whether a change charges a new period for the same order that it credits.
func onlyRestarts(change []*line) bool {
	differs := func(l *line) bool { return l.Price != change[0].Price || l.Quantity != change[0].Quantity }
	return len(change) == 2 && !slices.ContainsFunc(change, differs)
}

// paidAfresh reports whether a change pays for a new period with money, and takes no credit for the old one.
func paidAfresh(change []*line) bool {
	credits := slices.ContainsFunc(change, func(l *line) bool { return l.Amount < 0 && l.mirror == nil })
	return !credits && slices.ContainsFunc(change, func(l *line) bool {
		withMoney := l.invoice.AmountPaid > 0 || l.invoice.PaidOutside
		// The period's own line may have given way to another order in its first second.
		holdsPeriod := func(other *line) bool { return other.isHeld() && other.PeriodEnd == l.PeriodEnd }
		return l.fate == fateKept && withMoney && !l.Proration && slices.ContainsFunc(change, holdsPeriod)
	})
}

// replaceHeld applies a change that owes nothing. Its credit gives back the order, and not only an amount,
// because a coupon may have come or gone since the charge.
func (t *tally) replaceHeld(change []*line) {
	for _, l := range change {
		if l.fate == fateKept && l.Amount < 0 && !l.undone() {
			t.giveBack(l)
		}
	}
	for _, l := range change {
		switch {
		case l.Amount <= 0:
		case l.fate != fateKept:
			t.asked = append(t.asked, l)
		case !l.undone():
			t.held = append(t.held, l)
		}
	}
}

// giveBack takes out of held what a credit is for. Another period that was never credited stays.
func (t *tally) giveBack(credit *line) {
	t.held = slices.DeleteFunc(t.held, func(l *line) bool { return l.PeriodEnd == credit.PeriodEnd && l.Amount > 0 })
}

// beginDebt notes what was held before a change that is owed. Its credit shows that best, since it includes what the merchant gave.
func (t *tally) beginDebt(debt *line, change []*line) {
	// What was paid for stays among the orders, since a coupon may have made it cost less than its credit shows.
	t.asked = slices.Clone(t.held)
	var keptAtOnce, periodPaid float64
	for _, l := range change {
		if l.Amount < 0 && l.mirror == nil {
			t.giveBack(l)
			t.held = append(t.held, l)
		}
		if l.fate == fateKept {
			keptAtOnce += l.rate() + l.rounding()
		}
		paidWhole := l.net >= l.Amount && l.invoice.AmountPaid > 0
		if l.isHeld() && !l.Proration && paidWhole {
			periodPaid = l.mostCost()
		}
	}
	t.debt = debt
	t.sum = mostCost(t.held)
	// What was paid in the debt's own second may have come before it.
	t.before = max(t.sum+max(keptAtOnce, 0), periodPaid)
	t.left = t.before
}

// addToDebt applies a change on top of a debt. It pays only the difference between its charge and its credit.
func (t *tally) addToDebt(change []*line) {
	var kept, charged bool
	var ordered, paid float64
	moneyBefore := t.money()
	for _, l := range change {
		if l.Amount > 0 {
			t.asked = append(t.asked, l)
		}
		if l.fate != fateKept {
			continue
		}
		kept = kept || !l.undone()
		charged = charged || l.net > 0
		paid += l.rate() + l.rounding()
		switch {
		case l.undone():
		case l.Amount > 0:
			ordered += l.mostCost()
		case l.net < 0 && l.leastCost() > moneyBefore:
			t.credited = true
		}
	}
	switch {
	case !charged:
		// A month has a higher rate than the unpaid year whose credit covers it, but no money came.
		paid = min(paid, 0)
	case onlyRestarts(change):
		// A longer month has a lower rate, but nothing was given up.
		paid = max(paid, 0)
	}
	t.sum += paid
	if kept {
		// What was given up comes back only by paying for it, and not by an order that costs nothing.
		t.left = min(t.before, ordered, t.left+max(paid, 0))
	}
}

// mostCost returns the rate of the dearest period among some orders. Two that overlap do not add up to more seats.
func mostCost(orders []*line) (most float64) {
	byPeriod := map[schema.Time]float64{}
	for _, l := range orders {
		byPeriod[l.PeriodEnd] += l.mostCost()
		most = max(most, byPeriod[l.PeriodEnd])
	}
	return most
}
