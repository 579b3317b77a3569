package convergence

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// ErrPaidNotKept is a breach of the second law: while every bill is paid, the user has what Stripe shows,
// and a later bill that goes wrong does not take what was paid for before it.
var ErrPaidNotKept = errors.New("law 2, paid is kept")

func (r reading) checkPaidIsKept(got Access) error {
	for _, slot := range slots {
		has := got.in(slot)
		owed := r.owed(slot, got.At)
		if !has.covers(owed.exactly) {
			return fmt.Errorf("%w: on %s the user has %v, and is owed %v", ErrPaidNotKept, date(got.At), has, owed.exactly)
		}
		if has.worth() < owed.worth {
			return fmt.Errorf("%w: on %s the user has %v, and is owed as much as %v", ErrPaidNotKept, date(got.At), has, owed.orEqual)
		}
		for _, paid := range owed.unranked {
			otherPlan := has.quantity > 0 && has.product != paid.product
			if !otherPlan && !has.covers(paid) {
				return fmt.Errorf("%w: on %s the user has %v, and paid for %v", ErrPaidNotKept, date(got.At), has, paid)
			}
		}
		if has.quantity == 0 {
			continue
		}
		sources := r.outright(slot, got.At)
		for _, l := range r.ledgers {
			sources = append(sources, l.ceiling(slot, got.At))
		}
		if !accountFor(has, holding{}, sources) {
			return fmt.Errorf("%w: on %s the user has %v, and Stripe shows %v", ErrPaidNotKept, date(got.At), has, slices.Concat(sources...))
		}
	}
	return nil
}

// A due is what a user must have in one slot at one moment.
type due struct {
	exactly  holding
	orEqual  holding   // Another plan of the same worth will do for this.
	unranked []holding // Any other plan will do for these, since no list price says which is worth more.
	worth    int64     // The least that all this is worth.
}

// A year costs as much as so many months.
const monthsInAYearlyPrice = 10

func (d *due) oweWorthOf(h holding, worth int64) {
	if worth > d.worth {
		d.orEqual = h
		d.worth = worth
	}
}

func (r reading) owed(slot string, t time.Time) due {
	var d due
	for _, h := range r.lasting() {
		if h.owed && slotFor(h.product) == slot && t.Before(h.until) {
			d.exactly = d.exactly.with(h.holding)
		}
	}
	for _, l := range r.ledgers {
		protected := l.owedUnderFloor(slot, t)
		d.oweWorthOf(protected, protected.worth())
		paid := l.paidFor(slot, t)
		switch {
		case l.endedOnPurpose(t):
		case l.inGoodStanding(slot, t):
			d.exactly = d.exactly.with(holdingOf(itemIn(l.Subscription, slot)))
		case !l.hasPlainPrices(slot, t):
			d.unranked = append(d.unranked, paid)
		case mixIntervals(l.entriesAround(slot, t)):
			// What was paid at a year's price buys less of another plan at a month's.
			d.unranked = append(d.unranked, paid)
			d.oweWorthOf(paid, paid.worth()*monthsInAYearlyPrice/12)
		default:
			d.oweWorthOf(paid, paid.worth())
		}
	}
	d.oweWorthOf(d.exactly, d.exactly.worth())
	return d
}

// inGoodStanding reports whether Stripe calls an item good at a moment, and no bill for that moment has gone wrong.
func (l *ledger) inGoodStanding(slot string, t time.Time) bool {
	// Whoever has never paid, and failed to, is not trusted with another period.
	if !isGood(l.Status) || l.neverPaid() || !t.Before(itemIn(l.Subscription, slot).PeriodEnd) {
		return false
	}
	return !slices.ContainsFunc(l.entriesAt(slot, t), func(e entry) bool { return e.bill.wrongAt(t) })
}

// paidFor returns the last order whose whole price was paid before a bill went wrong, or less if the customer has asked for less since.
func (l *ledger) paidFor(slot string, t time.Time) holding {
	var paid holding
	var since time.Time
	var cash int64
	spoiled := false
	entries := l.entriesAt(slot, t)
	for i, e := range entries {
		cost := yearlyCost(e.Item)
		// A whole period that is paid in cash, with no credit towards it, owes nothing to earlier bills.
		if !e.Proration && e.bill.money == kept && e.bill.AmountDue > 0 && !e.bill.usesCredit() {
			spoiled = false
			cash = 0
		}
		// A change from a year to a month gives the rest of the year back, and charges for none of it.
		lastOfChange := i+1 == len(entries) || !e.sameChange(entries[i+1])
		if lastOfChange && !e.isCharge() && e.bill.money != unpaid && e.bill.money != chargedBack {
			paid = holding{}
		}
		switch {
		case spoiled:
		case e.bill.wrongAt(t):
			spoiled = true
		case e.bill.money != kept, e.isCharge() && paidByEmptyCredit(e, entries[i:], l.bills):
		case !e.isCharge():
			cash -= cost
		default:
			cash += cost
			if cash >= cost {
				paid = holdingOf(e.Item)
				since = e.Start
			}
		}
	}
	for _, o := range l.orders {
		if h := holdingOf(o.Item); o.slot == slot && !o.from.Before(since) && h.worth() < paid.worth() {
			paid = h
		}
	}
	// After a tie, Stripe may seem to show an earlier order.
	if shown := holdingOf(itemIn(l.Subscription, slot)); shown.worth() < paid.worth() {
		return shown
	}
	return paid
}

// paidByEmptyCredit reports whether an entry's bill may have been settled with credit for which no cash has come:
// for a later entry whose bill came first and went wrong, or for any bill that is still being collected.
func paidByEmptyCredit(e entry, later []entry, all []*bill) bool {
	cameFirst := func(b *bill) bool { return !b.FinalizedAt.IsZero() && b.FinalizedAt.Before(e.bill.FinalizedAt) }
	wrong := slices.ContainsFunc(later, func(other entry) bool { return other.bill.money.wentWrong() && cameFirst(other.bill) })
	coming := slices.ContainsFunc(all, func(b *bill) bool { return b.money == awaited && cameFirst(b) })
	return e.bill.AmountDue == 0 && (wrong || coming)
}

// hasPlainPrices reports whether list prices put the orders for a moment in the same order as their bills do.
// A coupon for one invoice makes the order that it paid for seem cheaper than later ones.
func (l *ledger) hasPlainPrices(slot string, t time.Time) bool {
	return !slices.ContainsFunc(l.entriesAt(slot, t), func(e entry) bool { return e.oneTimeDiscount() > 0 })
}

// ceiling returns the most that a subscription may give: what Stripe shows while no bill is wrong or has a due date
// to miss, and otherwise any of its orders.
func (l *ledger) ceiling(slot string, t time.Time) choice {
	switch {
	case l.endedOnPurpose(t):
		return nil
	case isGood(l.Status) && l.sound(forever) && t.Before(itemIn(l.Subscription, slot).PeriodEnd):
		return choice{holdingOf(itemIn(l.Subscription, slot))}
	}
	return l.everOrdered(slot)
}
