package rules

import (
	"cmp"
	"maps"
	"slices"

	"github.com/pawl/pawl/schema"
)

// Metering is what a phase says about counting uses, besides their limits. Its JSON form is stored, and pawl.count_use reads it.
type Metering struct {
	// CycleStart is when the subscription began or, if later, its cycle was paid for anew. A month's count starts again then.
	CycleStart schema.Time `json:"cycle_start,omitzero"`
	// Anchor gives the billing day.
	Anchor schema.Time `json:"anchor,omitzero"`
	// Overage holds, by limit, the meters that bill use beyond it.
	Overage map[string]Meter `json:"overage,omitempty"`
}

// A Meter is a subscription's item that bills overage.
type Meter struct {
	Customer     string `json:"customer"`
	Subscription string `json:"subscription"`
	Price        string `json:"price"`
	Item         string `json:"item,omitzero"`
	// Max is how many units past the limit use may go.
	Max         int64       `json:"max"`
	PeriodStart schema.Time `json:"period_start"`
	PeriodEnd   schema.Time `json:"period_end"`
	// Until is when overage stops, unless a renewal comes.
	Until schema.Time `json:"until"`
}

// Metered is the part of a subscription's state that only counting needs. Its JSON form is stored.
type Metered struct {
	// RestartedAt is set during the first period of a cycle that was restarted and paid for in full.
	RestartedAt schema.Time `json:"restarted_at,omitzero"`
	// Meters holds, by limit, those that can bill its plan's overage.
	Meters map[string]Meter `json:"meters,omitempty"`
	// Awaited says that Pawl is still to give the subscription its plan's overage prices.
	Awaited bool `json:"awaited,omitzero"`
}

// MetersKey is a key in the metadata of a subscription that Pawl sold while some plan had overage. It names the
// plan whose overage prices the subscription was last given. Pawl adds them to no other subscription unasked.
const MetersKey = "pawl_overage"

// Bills reports whether an item is an overage's metered price.
func (p *Policy) Bills(overage Overage, item schema.Item) bool {
	lookupKey := cmp.Or(p.LookupKeys[item.Price], item.LookupKey)
	return item.Metered() && (overage.Price == item.Price || overage.Price == lookupKey)
}

// MissingOverage returns the plan with only the overage that none of the items bills.
func (p *Policy) MissingOverage(plan Plan, items []schema.Item) Plan {
	plan.Overage = maps.Clone(plan.Overage)
	maps.DeleteFunc(plan.Overage, func(_ string, overage Overage) bool {
		return slices.ContainsFunc(items, func(item schema.Item) bool { return p.Bills(overage, item) })
	})
	return plan
}

func (l *ledger) awaitsMeters(d *Derivation) bool {
	if l.snapshot == nil || d.User == "" || !PaidOrOnTrial(d.Status) {
		return false
	}
	givenFor := l.snapshot.Metadata[MetersKey]
	if givenFor == "" || givenFor == d.Plan {
		return false
	}
	plan, _ := l.policy.Catalog.Plan(d.Plan)
	return len(l.policy.MissingOverage(plan, l.snapshot.Items).Overage) > 0
}

// IsZero reports whether it says nothing, and need not be stored.
func (m Metering) IsZero() bool { return m.equal(Metering{}) }

func (m Metering) equal(other Metering) bool {
	return m.CycleStart == other.CycleStart && m.Anchor == other.Anchor && maps.Equal(m.Overage, other.Overage)
}

// restartedAt returns when the cycle restarted, if money paid for its new period and none of the old one was credited.
// A restart with a credit only moves the billing day, or each would buy a month's allowance for a few cents.
func (l *ledger) restartedAt(s *State) schema.Time {
	restarted := s.BillingAnchor > s.Since && s.BillingAnchor == s.PeriodStart
	if !restarted {
		return 0
	}
	var paid bool
	for _, line := range l.items[0].lines {
		switch {
		case line.PeriodStart != s.BillingAnchor:
		case line.Amount < 0:
			return 0
		case line.fate == fateKept && line.invoice.AmountPaid > 0:
			paid = true
		}
	}
	if !paid {
		return 0
	}
	return s.BillingAnchor
}

// meters returns those among the items that can bill the plan's overage. There are none unless Stripe is collecting, and is being paid.
func (l *ledger) meters(d *Derivation, items []*item) (meters map[string]Meter) {
	collecting := d.Status == StatusActive && d.PauseBehavior == ""
	paidUp := d.Live && d.Items[0].UnpaidSince == 0
	if !collecting || !paidUp {
		return nil
	}
	plan, _ := l.policy.Catalog.Plan(d.Plan)
	for limit, overage := range plan.Overage {
		it, held := find(items, func(it *item) bool { return l.policy.Bills(overage, it.Item) })
		if !held || slices.ContainsFunc(it.lines, func(bill *line) bool { return bill.owed() && bill.PeriodEnd > it.PeriodStart }) {
			continue
		}
		if meters == nil {
			meters = map[string]Meter{}
		}
		meters[limit] = Meter{
			Customer:     d.Customer,
			Subscription: d.ID,
			Price:        it.Price,
			Item:         it.ID,
			Max:          int64(overage.Max),
			PeriodStart:  it.PeriodStart,
			PeriodEnd:    it.PeriodEnd,
			Until:        earliest(it.PeriodEnd.Add(l.policy.Leeway), d.CancelAt),
		}
	}
	return meters
}

// metersUse reports whether any count depends on a subscription. If none does, phases carry no Metering.
func (c Catalog) metersUse() bool {
	monthly := slices.Contains(slices.Collect(maps.Values(c.Resets)), ResetMonth)
	return monthly || slices.ContainsFunc(c.Plans, func(p Plan) bool { return len(p.Overage) > 0 })
}

// metering returns how uses are counted at a moment, when a given plan is in effect.
// Of the subscriptions that give access then, it follows the newest that gives the best plan.
func (c Catalog) metering(subscriptions []State, plan string, at schema.Time) (m Metering) {
	best := len(c.Plans) + 1
	for _, s := range subscriptions {
		for _, g := range s.Grants {
			if g.AddOn || !g.RunsAt(at) {
				continue
			}
			rank := c.rank(g.Plan)
			start := max(s.Since, s.Metered.RestartedAt)
			if rank < best || rank == best && start > m.CycleStart {
				best = rank
				m.CycleStart = start
				m.Anchor = s.anchor()
			}
			if g.Plan == plan && s.Plan == plan && len(m.Overage) == 0 {
				m.Overage = s.metersAt(at)
			}
		}
	}
	return m
}

func (s *State) metersAt(at schema.Time) map[string]Meter {
	meters := maps.Clone(s.Metered.Meters)
	maps.DeleteFunc(meters, func(_ string, m Meter) bool { return m.Until <= at })
	return meters
}

// anchor returns a moment that falls on the subscription's billing day. Where Stripe's own anchor is not known, the
// period's end shows that day, unless the plan renews within a month, or a short month has pulled that end forward.
func (s *State) anchor() schema.Time {
	if s.BillingAnchor != 0 {
		return s.BillingAnchor
	}
	if s.PeriodEnd == 0 || s.Interval == "day" || s.Interval == "week" {
		return s.Since
	}
	end := s.PeriodEnd.UTC()
	endsMonth := end.AddDate(0, 0, 1).Day() == 1
	if endsMonth && s.PeriodStart != 0 && s.PeriodStart.UTC().Day() > end.Day() {
		return s.PeriodStart
	}
	return s.PeriodEnd
}
