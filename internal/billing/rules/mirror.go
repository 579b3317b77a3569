package rules

import "github.com/pawl/pawl/schema"

// Changes within one second cannot be put in order. Once each charge that is given back in its own second
// is set aside with that credit, its mirror, they need not be.

// pairMirrors finds the mirrors among an item's lines.
func (it *item) pairMirrors() {
	it.pairEqualOrders()
	it.pairLeftovers()
}

func pair(charge, credit *line) {
	charge.mirror = credit
	credit.mirror = charge
}

// pairEqualOrders pairs each credit with a charge for the same price, quantity and time.
func (it *item) pairEqualOrders() {
	type thing struct {
		price      string
		quantity   int64
		start, end schema.Time
	}
	thingOf := func(l *line) thing { return thing{l.Price, l.Quantity, l.PeriodStart, l.PeriodEnd} }
	charges := map[thing][]*line{}
	for _, l := range it.lines {
		if l.Amount > 0 {
			charges[thingOf(l)] = append(charges[thingOf(l)], l)
		}
	}
	for _, credit := range it.lines {
		unpaired := charges[thingOf(credit)]
		if credit.Amount >= 0 || len(unpaired) == 0 {
			continue
		}
		pair(unpaired[0], credit)
		charges[thingOf(credit)] = unpaired[1:]
	}
}

// pairLeftovers pairs what a change that was never billed has made unequal. A year is bought for one seat,
// a second is added with no proration, and the year is given back for two: nothing is left of it.
func (it *item) pairLeftovers() {
	type stretch struct{ start, end schema.Time }
	charges := map[stretch][]*line{}
	credits := map[stretch][]*line{}
	for _, l := range it.lines {
		switch key := (stretch{l.PeriodStart, l.PeriodEnd}); {
		case l.mirror != nil:
		case l.Amount > 0:
			charges[key] = append(charges[key], l)
		case l.Amount < 0:
			credits[key] = append(credits[key], l)
		}
	}
	for key, left := range credits {
		// One credit may be for what was held before this second, unless the period begins in it.
		allGivenBack := len(left) > len(charges[key])
		for _, charge := range charges[key] {
			if len(left) > 0 && (allGivenBack || !charge.Proration) {
				pair(charge, left[len(left)-1])
				left = left[:len(left)-1]
			}
		}
	}
}
