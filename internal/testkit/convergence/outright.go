package convergence

import (
	"slices"
	"time"
)

// A purchase is a Checkout session in payment mode that was paid.
type purchase struct {
	product string
	charge  string
	paidAt  time.Time
	money   money
}

// A lastingHolding is one that no invoice bears on: a purchase, a manual grant or a protection's floor.
// What must be given and what may be given can differ, so each is listed by itself.
type lastingHolding struct {
	holding
	until time.Time
	owed  bool // Otherwise it is allowed.
}

func (r reading) lasting() []lastingHolding {
	var all []lastingHolding
	add := func(h holding, owedUntil, allowedUntil time.Time) {
		all = append(all, lastingHolding{h, owedUntil, true}, lastingHolding{h, allowedUntil, false})
	}
	for i, p := range r.purchases {
		if first := slices.IndexFunc(r.purchases, func(other purchase) bool { return other.product == p.product }); first == i {
			add(holding{p.product, 1}, r.boughtUntil(p.product, kept), r.boughtUntil(p.product, kept, returning))
		}
	}
	for _, g := range r.grants {
		until := forever
		if g.Until != nil {
			until = *g.Until
		}
		add(holding{g.Plan, g.Quantity}, until, until)
	}
	for _, l := range r.ledgers {
		if l.floor.IsZero() {
			continue
		}
		// A protection is the operator's gift of a plan that was ordered.
		for _, h := range l.everOrdered(seats) {
			all = append(all, lastingHolding{h, l.floor, false})
		}
	}
	return all
}

// boughtUntil adds up the time that a user bought of a product, since none of it may be lost to an overlap.
func (r reading) boughtUntil(product string, counted ...money) time.Time {
	var end time.Time
	for _, p := range r.purchases {
		if p.product != product || !slices.Contains(counted, p.money) {
			continue
		}
		if lasts[product] == 0 {
			return forever
		}
		end = latest(end, p.paidAt).Add(lasts[product])
	}
	return end
}

// owedUnderFloor returns the least that a protection gives at a moment.
func (l *ledger) owedUnderFloor(slot string, t time.Time) holding {
	// Only money that goes back, or a first payment that never comes, cuts below a floor.
	cut := l.neverPaid() || slices.ContainsFunc(l.bills, func(b *bill) bool { return b.money.wentBack() })
	switch {
	case slot != seats || !t.Before(l.floor) || cut:
		return holding{}
	case l.sound(t):
		return holdingOf(itemIn(l.Subscription, seats))
	}
	return holding{"basic", 1}
}

// outright returns the sources, other than invoices, that can account for what a user has in a slot at a moment.
func (r reading) outright(slot string, t time.Time) []choice {
	var sources []choice
	for _, h := range r.lasting() {
		if !h.owed && slotFor(h.product) == slot && t.Before(h.until) {
			sources = append(sources, choice{h.holding})
		}
	}
	return sources
}
