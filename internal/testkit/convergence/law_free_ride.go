package convergence

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pawl/pawl/internal/dev/stripesim"
)

// ErrFreeRide is a breach of the first law: once grace is over, what a user has is worth no more than
// the cash that was kept, plus what the seller gave on purpose.
var ErrFreeRide = errors.New("law 1, no free ride")

func (r reading) checkFreeRide(got Access) error {
	for _, slot := range slots {
		has := got.in(slot)
		if has.quantity == 0 {
			continue
		}
		sources := r.outright(slot, got.At)
		for _, l := range r.ledgers {
			sources = append(sources, l.affordable(slot, got.At))
		}
		if !accountFor(has, holding{}, sources) {
			return fmt.Errorf("%w: on %s the user has %v, and cash and gifts cover %v", ErrFreeRide, date(got.At), has, slices.Concat(sources...))
		}
	}
	return nil
}

// affordable returns the most of each ordered price that cash and gifts cover at a moment. Grace may lend any order.
func (l *ledger) affordable(slot string, t time.Time) choice {
	if l.inGrace(t) {
		return l.everOrdered(slot)
	}
	budget := l.budget(slot, t)
	most := l.affordableAsBilled(slot, t)
	for _, end := range l.ends {
		// Access outlasts a period by the leeway, so that a renewal can arrive.
		if !end.After(t) && t.Before(end.Add(leeway)) {
			budget = max(budget, l.budget(slot, end.Add(-time.Second)))
			most = append(most, l.affordableAsBilled(slot, end.Add(-time.Second))...)
		}
	}
	for _, o := range l.orders {
		if o.slot != slot || o.Quantity == 0 {
			continue
		}
		// No event shows a price's tiers, so a part of an order is priced at that order's average.
		h := holdingOf(o.Item)
		h.quantity = min(o.Quantity, budget*o.Quantity/yearlyCost(o.Item))
		if h.quantity > 0 && !slices.Contains(most, h) {
			most = append(most, h)
		}
	}
	return most
}

// affordableAsBilled returns each order that was paid in full and never credited, whatever became of others beside it. It also
// returns the most of each order that cash and gifts cover at the lower price which the seller asked for it with a coupon.
func (l *ledger) affordableAsBilled(slot string, t time.Time) choice {
	entries := l.entriesAt(slot, t)
	budget := l.purseAt(slot, t).gifts
	for _, e := range entries {
		if e.bill.money == kept {
			budget += e.cash()
		}
	}
	var most choice
	for _, e := range entries {
		credits := func(other entry) bool { return !other.isCharge() && other.bill.money == kept && other.End.Equal(e.End) }
		if e.paidInFull() && !slices.ContainsFunc(entries, credits) {
			most = append(most, holdingOf(e.Item))
		}
		if !e.isCharge() || e.Coupon.ID == "" {
			continue
		}
		h := holdingOf(e.Item)
		// Cash is rounded to cents and then scaled to a year, so it is compared to the nearest percent.
		if asked := 99 * e.cash(); asked > 100*budget {
			h.quantity = 100 * max(budget, 0) * h.quantity / max(asked, 1)
		}
		most = append(most, h)
	}
	return most
}

// paidInFull reports whether an entry is a charge for which cash came, to the nearest percent, with no credit towards it.
func (e entry) paidInFull() bool {
	var credits int64
	for _, line := range e.bill.Lines {
		credits -= min(line.Amount, 0)
	}
	paid := e.isCharge() && e.bill.money == kept
	return paid && 100*(credits+e.bill.FromBalance()) <= e.Net()
}

func (l *ledger) everOrdered(slot string) choice {
	var all choice
	for _, o := range l.orders {
		if h := holdingOf(o.Item); o.slot == slot && !slices.Contains(all, h) {
			all = append(all, h)
		}
	}
	return all
}

// A purse says who bears the list price of one slot at one moment, in cents a year.
type purse struct {
	cash  int64 // Bills that were paid. A coupon or a partial refund is the seller's gift, but is counted here.
	gifts int64 // What the seller showed and did not bill, waived, refunded as a discount, or is still collecting.
	debt  int64 // What was billed, and is neither.
}

// budget returns what the user's holding in a slot may cost at a moment, in cents a year.
func (l *ledger) budget(slot string, t time.Time) int64 {
	p := l.purseAt(slot, t)
	entries := l.entriesAt(slot, t)
	var amountOff, slack, rounding int64
	for _, e := range entries {
		// A coupon for an amount comes off whatever is ordered.
		amountOff = max(amountOff, 12*e.Coupon.AmountOff)
		// Lines are rounded to cents, so one for a few hours hardly shows what was ordered.
		if e.bill.money == kept {
			rounding += 2 * int64(365*day/max(e.End.Sub(e.Start), time.Second))
		}
		// A month can be a tenth shorter than a twelfth of a year, which matters where the two meet.
		if e.Item.Price.Interval == stripesim.Monthly && mixIntervals(entries) {
			slack = max(slack, yearlyCost(e.Item)/10)
		}
	}
	return p.cash + p.gifts + amountOff + slack + rounding
}

// credit gives an amount back. Time that was never paid for goes first, since no cash leaves the seller for it.
func (p *purse) credit(amount int64) {
	for _, part := range []*int64{&p.debt, &p.gifts, &p.cash} {
		taken := min(*part, amount)
		*part -= taken
		amount -= taken
	}
}

func (l *ledger) purseAt(slot string, t time.Time) purse {
	var p purse
	var billedFor int64 // The list price of the last order that a bill names.
	var change int64    // What the entries of one change have come to so far, at list prices.
	var cash int64      // The same in cash.
	entries := l.entriesAt(slot, t)
	for i, e := range entries {
		cost := yearlyCost(e.Item)
		if e.isCharge() {
			change += cost
			billedFor = cost
		} else {
			// A credit for more than was billed shows a change that the seller gave away.
			p.gifts += max(cost-billedFor, 0)
			change -= cost
			billedFor = 0
		}
		cash += e.cash() + e.oneTimeDiscount()
		if e.bill.money.wentWrong() {
			p.gifts += e.oneTimeDiscount()
		}
		if i+1 < len(entries) && e.sameChange(entries[i+1]) {
			continue
		}
		// A coupon makes a change cheaper, which is a gift. It also makes a credit smaller, and then more cash is paid.
		change = max(change, cash)
		switch paid := e.bill.money == kept || e.bill.money == returning; {
		case change < 0 && e.bill.money == kept && !l.balanceIsStuck(e.bill):
			p.credit(-change)
		case change < 0: // A credit on a bill that is not paid, or that such a bill used up, was never given.
		case paid:
			p.cash += change
		case l.givenAway(e, entries):
			p.gifts += change
		default:
			p.debt += change
		}
		change = 0
		cash = 0
	}
	if shown := itemIn(l.Subscription, slot); !t.Before(shown.PeriodStart) && t.Before(shown.PeriodEnd) {
		if len(entries) > 0 && l.changedIntervalSince(entries[len(entries)-1]) {
			billedFor = 0 // No bill is for the period that is shown.
		}
		p.gifts += max(yearlyCost(shown)-billedFor, 0)
	}
	return p
}

// balanceIsStuck reports whether an unpaid bill of the same second as another has used up the customer's balance.
func (l *ledger) balanceIsStuck(beside *bill) bool {
	return slices.ContainsFunc(l.bills, func(b *bill) bool {
		return b.money == unpaid && b.FromBalance() > 0 && b.FinalizedAt.Equal(beside.FinalizedAt)
	})
}

func (l *ledger) changedIntervalSince(e entry) bool {
	return slices.ContainsFunc(l.orders, func(o order) bool {
		return o.slot == e.slot && o.from.After(e.Start) && o.Price.Interval != e.Item.Price.Interval
	})
}

func mixIntervals(entries []entry) bool {
	return slices.ContainsFunc(entries, func(e entry) bool { return e.Item.Price.Interval != entries[0].Item.Price.Interval })
}

// givenAway reports whether the seller chose to do without an entry's money, for good or for now.
// The others are the entries for the same moment.
func (l *ledger) givenAway(e entry, others []entry) bool {
	switch e.bill.money {
	case waived:
		return true
	case awaited:
		// A later change that credits the time shows that the seller counts on the money.
		credited := slices.ContainsFunc(others, func(other entry) bool { return !other.isCharge() && other.bill != e.bill })
		return e.bill.onTrust || l.Status == stripesim.Active || credited
	case refunded:
		// To refund one of several bills for the same time is a discount. To refund them all is to undo the sale.
		return slices.ContainsFunc(others, l.showsOtherFunds)
	}
	return false
}

// showsOtherFunds reports whether an entry is a charge that stands, or a credit for time that was never charged.
func (l *ledger) showsOtherFunds(e entry) bool {
	if e.isCharge() {
		return !e.bill.money.wentWrong() || e.bill.money == returning
	}
	return !slices.ContainsFunc(l.entries, func(charge entry) bool {
		return charge.slot == e.slot && charge.isCharge() && charge.End.Equal(e.End) && (charge.Start.Before(e.Start) || !charge.Proration)
	})
}
