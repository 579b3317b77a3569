package convergence

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/pawl/pawl/internal/dev/stripesim"
)

var (
	// ErrPayingGivesLess is a breach of the third law: paying never gives less than not paying, and a refund never gives more.
	ErrPayingGivesLess = errors.New("law 3, paying never gives less")
	// ErrReachesTooFar is a breach of the fourth law: an invoice touches only its own time and items, apart from grace.
	ErrReachesTooFar = errors.New("law 4, an invoice touches only its own time and items")
)

// Outcome is how a history ended: what the books say, and what Pawl says.
type Outcome struct {
	Truth
	Answers
}

// A twin is one of two histories that differ only in what became of one bill.
type twin struct {
	*ledger
	bill   *bill
	future []Access
}

// CheckTwins applies the third and the fourth law, if two histories have the same orders and bills, and differ in
// the money of just one bill. It reports whether they do.
func CheckTwins(a, b Outcome) (twins bool, err error) {
	first, second, ok := twinsOf(a, b)
	if !ok {
		return false, nil
	}
	if second.bill.money == kept {
		first, second = second, first
	}
	var less, touched error
	for _, one := range first.future {
		i := slices.IndexFunc(second.future, func(other Access) bool { return other.At.Equal(one.At) })
		if i < 0 {
			continue
		}
		for _, slot := range slots {
			t := one.At
			has := one.in(slot)
			hasInTwin := second.future[i].in(slot)
			if has.worth() == hasInTwin.worth() {
				continue
			}
			breach := func(law error) error {
				return fmt.Errorf("%w: on %s the user has %v if the bill of %s is %s, and %v if it is %s",
					law, date(t), has, date(first.bill.Created), first.bill.money, hasInTwin, second.bill.money)
			}
			otherPlan := has.quantity > 0 && hasInTwin.quantity > 0 && has.product != hasInTwin.product
			// With two sources the better plan and the more seats count, so more seats of a lesser plan can give more.
			combined := slot == seats && first.hasSeveralPlans() && a.readings[0].hasOtherPlan(first.ledger, t)
			ranked := !combined && (!otherPlan || first.ranksPlans(slot, t))
			if less == nil && ranked && has.worth() < hasInTwin.worth() && mustNotGiveLess(first, second, slot, t) {
				less = breach(ErrPayingGivesLess)
			}
			if touched == nil && ranked && mustBeEqual(first, second, slot, t) {
				touched = breach(ErrReachesTooFar)
			}
		}
	}
	return true, errors.Join(less, touched)
}

// mustNotGiveLess reports whether the third law speaks of a slot at a moment.
func mustNotGiveLess(paid, other twin, slot string, t time.Time) bool {
	switch {
	case paid.bill.money != kept || other.inGrace(t):
		return false
	case paid.hasUnbilledCut(slot):
		// No bill says what the customer gave up, so whoever is in debt keeps what they paid for before.
		return false
	case slices.ContainsFunc(paid.bills, func(b *bill) bool { return b.money == unpaid && b.FromBalance() > 0 }):
		// What was paid has gone, by way of the balance, into a bill that is unpaid as a whole.
		return false
	case paid.bill.AmountDue == 0 && paid.bill.FromBalance() > 0 && !paid.sound(t):
		// No cash came, and the balance may be credit for time that was never paid for.
		return false
	case (paid.periodsOverlap(slot, t) || paid.periodsOverlap(slot, t.Add(-leeway))) && !paid.sound(t):
		// Cash for both periods counts towards a debt, while paid periods do not add up.
		return false
	case paid.goesDownIntoDebt(slot, t):
		// A debt goes by what was held before it, and the twin's debt began before the downgrade.
		return false
	}
	// If a downgrade's bill is unpaid or refunded, the second law gives back what was paid for before it.
	return !slices.ContainsFunc(other.entries, func(e entry) bool {
		notPaid := e.bill == other.bill || e.bill.money.wentWrong()
		return notPaid && e.slot == slot && t.Before(e.End.Add(leeway)) && other.isDowngrade(e, t)
	})
}

// periodsOverlap reports whether a change of interval has left the old period uncredited at a moment.
func (l *ledger) periodsOverlap(slot string, t time.Time) bool {
	open := map[stripesim.Interval]int{}
	for _, e := range l.entriesAt(slot, t) {
		if e.isCharge() {
			open[e.Item.Price.Interval]++
		} else {
			open[e.Item.Price.Interval]--
		}
	}
	return open[stripesim.Monthly] > 0 && open[stripesim.Yearly] > 0
}

// goesDownIntoDebt reports whether the twin's bill was followed by a downgrade, and that by a bill that went wrong.
func (w twin) goesDownIntoDebt(slot string, t time.Time) bool {
	wentDown := false
	for _, e := range w.entriesAround(slot, t) {
		switch {
		case !e.Start.After(w.bill.Created):
		case e.bill.money.wentWrong():
			return wentDown
		case w.isDowngrade(e, t):
			wentDown = true
		}
	}
	return false
}

// ranksPlans reports whether a month's list price tells which of two plans is the dearer, at the prices that were billed for a moment.
func (l *ledger) ranksPlans(slot string, t time.Time) bool {
	then := t.Add(-leeway)
	entries := l.entriesAround(slot, t)
	tiered := slices.ContainsFunc(entries, func(e entry) bool { return e.Item.Price.Tiers != nil })
	shown := itemIn(l.Subscription, slot).Price.Interval
	mixed := slices.ContainsFunc(entries, func(e entry) bool { return e.Item.Price.Interval != shown })
	return l.hasPlainPrices(slot, t) && l.hasPlainPrices(slot, then) && !tiered && !mixed
}

func (l *ledger) hasSeveralPlans() bool {
	ordered := l.everOrdered(seats)
	return slices.ContainsFunc(ordered, func(h holding) bool { return h.product != ordered[0].product })
}

// hasOtherPlan reports whether anything but one subscription may give the user a plan at a moment.
func (r reading) hasOtherPlan(than *ledger, t time.Time) bool {
	sources := r.outright(seats, t)
	for _, l := range r.ledgers {
		if l.ID != than.ID {
			sources = append(sources, l.affordable(seats, t))
		}
	}
	return len(slices.Concat(sources...)) > 0
}

// isDowngrade reports whether an entry's change credits more than it charges, at its start or at a later moment.
// The second is so when the rest of a year is given back.
func (l *ledger) isDowngrade(of entry, later time.Time) bool {
	return slices.ContainsFunc([]time.Time{of.Start, later.Add(-leeway), later}, func(t time.Time) bool {
		var listed, cash int64
		for _, e := range l.entriesAt(of.slot, t) {
			if !e.sameChange(of) {
				continue
			}
			cash += e.cash()
			if e.isCharge() {
				listed += yearlyCost(e.Item)
			} else {
				listed -= yearlyCost(e.Item)
			}
		}
		return listed < 0 || cash < 0
	})
}

// hasUnbilledCut reports whether the customer went to another plan or to fewer units in a change that no bill shows.
func (l *ledger) hasUnbilledCut(slot string) bool {
	var before holding
	for _, o := range l.orders {
		if o.slot != slot {
			continue
		}
		after := holdingOf(o.Item)
		cut := before.quantity > 0 && (after.product != before.product || after.quantity < before.quantity)
		billed := slices.ContainsFunc(l.entries, func(e entry) bool {
			ofTheOrder := after.quantity == 0 || holdingOf(e.Item) == after
			return e.slot == slot && e.Start.Equal(o.from) && ofTheOrder && e.bill.Status != stripesim.InvoiceDraft
		})
		if cut && !billed {
			return true
		}
		before = after
	}
	return false
}

// mustBeEqual reports whether the fourth law speaks of a slot at a moment.
func mustBeEqual(a, b twin, slot string, t time.Time) bool {
	// Money that goes back may also end a protection. And whoever has never paid, and failed to, is trusted with nothing.
	protected := slot == seats && t.Before(a.floor)
	if a.inGrace(t) || b.inGrace(t) || protected || a.neverPaid() != b.neverPaid() {
		return false
	}
	for _, line := range a.bill.Lines {
		if slotOf(line.Item) == slot && !t.Before(line.Start) && t.Before(line.End.Add(leeway)) {
			return false
		}
	}
	// What is not paid for is given only while Stripe calls the subscription good, and any bill can end that.
	// Once a bill for the same time has gone wrong, other bills decide whether it is given.
	unpaidFor := a.holdsAGift(slot, t) || b.holdsAGift(slot, t) || a.hasUnbilledCut(slot)
	troubled := slices.ContainsFunc(a.entriesAround(slot, t), func(e entry) bool { return e.bill.money.wentWrong() })
	return !unpaidFor || a.Status == b.Status && !troubled
}

func (l *ledger) holdsAGift(slot string, t time.Time) bool {
	partlyRefunded := slices.ContainsFunc(l.entries, func(e entry) bool {
		return e.slot == slot && e.bill.money == returning && t.Before(e.End.Add(leeway))
	})
	return partlyRefunded || l.purseAt(slot, t).gifts > 0 || l.purseAt(slot, t.Add(-leeway)).gifts > 0
}

func twinsOf(a, b Outcome) (first, second twin, ok bool) {
	if a.Tied() || b.Tied() {
		return first, second, false
	}
	one := a.readings[0]
	other := b.readings[0]
	sameElse := slices.Equal(one.purchases, other.purchases) && reflect.DeepEqual(one.grants, other.grants)
	if !sameElse || !slices.EqualFunc(one.ledgers, other.ledgers, sameOrdersAndBills) {
		return first, second, false
	}
	differences := 0
	for i, l := range one.ledgers {
		for j, billed := range l.bills {
			switch billedInTwin := other.ledgers[i].bills[j]; {
			case billed.money != billedInTwin.money:
				differences++
				first = twin{l, billed, a.Future}
				second = twin{other.ledgers[i], billedInTwin, b.Future}
			case billed.NotedBeforePay != billedInTwin.NotedBeforePay:
				return first, second, false // One was paid, and the other forgiven.
			}
		}
	}
	return first, second, differences == 1
}

// sameOrdersAndBills compares without ids, which differ between two plays of a history.
func sameOrdersAndBills(a, b *ledger) bool {
	sameItem := func(x, y stripesim.Item) bool {
		return x.Price.ID == y.Price.ID && x.Quantity == y.Quantity && x.PeriodEnd.Equal(y.PeriodEnd)
	}
	sameLine := func(x, y stripesim.Line) bool {
		return sameItem(x.Item, y.Item) && x.Amount == y.Amount && x.Start.Equal(y.Start)
	}
	sameEnd := a.CancelAt.Equal(b.CancelAt) && a.endedOnPurpose(start) == b.endedOnPurpose(start)
	return sameEnd && a.floor.Equal(b.floor) &&
		slices.EqualFunc(a.orders, b.orders, func(x, y order) bool { return sameItem(x.Item, y.Item) }) &&
		slices.EqualFunc(a.bills, b.bills, func(x, y *bill) bool { return slices.EqualFunc(x.Lines, y.Lines, sameLine) })
}
