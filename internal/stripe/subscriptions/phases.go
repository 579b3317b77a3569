package subscriptions

import (
	"context"
	"fmt"
	"slices"

	"github.com/pawl/pawl/internal/billing/members"
	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/schema"
)

// isMerchants reports whether the subscription has a schedule that a user's request must leave as it is:
// one that holds more than changes of items, or in which somebody else has planned a rise in price.
func (r *request) isMerchants(ctx context.Context, s *subscription) (bool, error) {
	c := s.schedule
	switch {
	case c == nil:
		return false, nil
	case !c.changesOnlyItems():
		return true, nil
	case c.isPawls:
		return false, nil
	}
	if err := r.readPrices(ctx, s); err != nil {
		return false, err
	}
	return slices.ContainsFunc(c.phases[1:], func(p phase) bool { return r.mayCostMore(p.items(), c.phases[0].items()) }), nil
}

func (r *request) refuseIfMerchants(ctx context.Context, s *subscription) error {
	merchants, err := r.isMerchants(ctx, s)
	if merchants {
		return errHasSchedule
	}
	return err
}

// readPrices fills in the items of the schedule. Of a later phase's prices Stripe shows only
// the ids, and of the subscription's own only the amounts in their default currency.
func (r *request) readPrices(ctx context.Context, s *subscription) error {
	if s.schedule.priced || len(s.schedule.phases) == 1 {
		return nil
	}
	known := map[string]schema.Item{}
	for _, p := range s.schedule.phases {
		for i, item := range p.Items {
			if item.PerUnit {
				known[item.Price] = item.Item
			}
			if _, ok := known[item.Price]; !ok {
				found, err := r.prices.LookUp(ctx, item.Price)
				if err != nil {
					return err
				}
				if len(found) == 0 {
					return fmt.Errorf("the schedule %s has the price %s, which Stripe does not show", s.Schedule, item.Price)
				}
				known[item.Price] = itemOf(found[0].In(s.Currency))
			}
			priced := known[item.Price]
			priced.ID = item.ID
			if !priced.Metered() {
				priced.Quantity = item.Quantity
				priced.ZeroQuantity = item.Quantity == 0
			}
			p.Items[i].Item = priced
		}
	}
	s.schedule.priced = true
	return nil
}

var daysIn = map[string]float64{"day": 1, "week": 7, "month": 365.25 / 12, "year": 365.25}

func days(item schema.Item) float64 {
	return daysIn[item.Interval] * float64(max(item.IntervalCount, 1))
}

// mayCostMore compares list prices by the day. The portal also schedules the move to a shorter
// interval of the same plan, so that is no rise. More of a price with no amount for a unit may be one.
func (r *request) mayCostMore(later, present []schema.Item) bool {
	daily := func(price schema.Item, quantity int64) float64 {
		return float64(price.UnitAmount) * float64(quantity) / days(price)
	}
	var rise float64
	for _, item := range present {
		rise -= daily(item, item.Quantity)
	}
	for _, item := range later {
		i := slices.IndexFunc(present, func(held schema.Item) bool {
			shortened := days(item) < days(held) && r.sellSame(item, held)
			return held.Price == item.Price || shortened
		})
		valuedAs := item
		if i >= 0 {
			valuedAs = present[i]
		}
		grows := i < 0 || item.Quantity > valuedAs.Quantity
		if grows && !item.Metered() && !valuedAs.PerUnit {
			return true
		}
		rise += daily(valuedAs, item.Quantity)
	}
	const rounding = 1e-6
	return rise > rounding
}

func (r *request) sellSame(a, b schema.Item) bool {
	soldA, listed := r.policy.Sold(a)
	soldB, _ := r.policy.Sold(b)
	return listed && soldA.Name == soldB.Name && a.Metered() == b.Metered()
}

func (p phase) items() []schema.Item {
	items := make([]schema.Item, len(p.Items))
	for i, item := range p.Items {
		items[i] = item.Item
	}
	return items
}

func (p phase) edited(edits []edit) phase {
	taxRates := p.taxRates()
	p.Items = slices.Clone(p.Items)
	for _, e := range edits {
		item := phaseItem{Item: e.to, Terms: taxRates}
		item.ID = item.Price
		i := p.indexOf(e.from.Price)
		switch {
		case e.adds():
			p.Items = append(p.Items, item)
		case e.removes():
			p.Items = slices.Delete(p.Items, i, i+1)
		default:
			p.Items[i].Item = item.Item
		}
	}
	return p
}

// taxRates returns those that a new item gets: its first neighbour's that has any of its own.
func (p phase) taxRates() terms {
	for _, item := range p.Items {
		if rates := item.Terms.only("tax_rates"); len(rates) > 0 {
			return rates
		}
	}
	return nil
}

// present returns what the subscription has now, as a phase with no dates.
func (s *subscription) present() phase { return s.asPhase(phase{}) }

// scheduleAfter returns the schedule with the request's plan or add-on as the subscription has it from now on.
// Otherwise the next phase would undo the change. What is scheduled for other items stays, if it still can.
func (r *itemRequest) scheduleAfter(ctx context.Context, s *subscription, now phase) (*schedule, error) {
	if err := r.readPrices(ctx, s); err != nil {
		return nil, err
	}
	next := s.schedule.clone()
	next.phases[0].Items = now.Items
	if r.Automatic {
		return next, r.carryQuantity(ctx, next)
	}
	for i := 1; i < len(next.phases); i++ {
		p, err := r.carry(ctx, s, now, next.phases[i])
		if err != nil {
			return nil, err
		}
		if !s.canHold(p.items()) {
			p.Items = now.Items
		}
		next.phases[i] = p
	}
	r.tidy(s, next)
	return next, nil
}

// carryQuantity gives the later phases the quantity that the team needs, and leaves their prices alone.
// That holds for any plan whose seats follow members, or its first period would be billed for those who have left.
func (r *itemRequest) carryQuantity(ctx context.Context, c *schedule) error {
	for i := 1; i < len(c.phases); i++ {
		for _, item := range c.phases[i].items() {
			plan, _ := r.policy.Sold(item)
			follows, err := members.Follows(ctx, r.queries, r.user, plan)
			if err != nil {
				return err
			}
			if item.Metered() || !follows {
				continue
			}
			quantity := *r.Quantity
			if plan.Name != r.plan.Name {
				quantity, err = members.Quantity(ctx, r.queries, r.policy, r.user, plan)
			}
			if err != nil {
				return err
			}
			c.phases[i] = c.phases[i].edited([]edit{{from: item, to: withQuantity(item, quantity)}})
		}
	}
	return nil
}

// carry returns a later phase with the request's plan or add-on as an earlier one has it.
func (r *itemRequest) carry(ctx context.Context, s *subscription, from, to phase) (phase, error) {
	same := *r
	same.Quantity = new(int64(0))
	if held := r.held(from.items()); len(held) > 0 {
		item := r.pick(held)
		same.Price = item.Price
		same.Quantity = new(max(item.Quantity, 1))
		followsPlan := r.plan.AddOn && sameInterval(item, r.mainOf(s, from.items()))
		if followsPlan && !sameInterval(item, r.mainOf(s, to.items())) {
			same.Price = ""
		}
	}
	edits, err := same.edits(ctx, s, to.items())
	return to.edited(edits), err
}

// scheduleChange returns the schedule with the request's change at the end of its item's period.
func (r *itemRequest) scheduleChange(ctx context.Context, s *subscription) (*schedule, error) {
	next := &schedule{phases: []phase{s.present()}}
	if s.schedule != nil {
		if err := r.readPrices(ctx, s); err != nil {
			return nil, err
		}
		next = s.schedule.clone()
	}
	for i := next.split(r.periodEnd(s)); i < len(next.phases); i++ {
		p, err := r.changePhase(ctx, s, next.phases[i])
		if err != nil {
			return nil, err
		}
		next.phases[i] = p
	}
	r.tidy(s, next)
	return next, nil
}

func (r *itemRequest) changePhase(ctx context.Context, s *subscription, p phase) (_ phase, err error) {
	// What the request leaves out stays as it is now, if the phase does not say.
	if len(r.held(p.items())) == 0 && len(r.held(s.Items)) > 0 {
		p, err = r.carry(ctx, s, s.present(), p)
		if err != nil {
			return p, err
		}
	}
	edits, err := r.edits(ctx, s, p.items())
	if err != nil {
		return p, err
	}
	p = p.edited(edits)
	if !s.canHold(p.items()) {
		return p, httpjson.Invalid("at", "would leave no item, or items with different intervals in classic billing mode")
	}
	return p, nil
}

// periodEnd returns when the period of the request's item ends or, for a new one, the plan's.
func (r *itemRequest) periodEnd(s *subscription) schema.Time {
	if held := r.held(s.Items); len(held) > 0 {
		return s.PeriodEndOf(r.pick(held))
	}
	return s.planEnd()
}

// split makes a phase begin at a time, and returns its index.
func (c *schedule) split(at schema.Time) int {
	i := len(c.phases) - 1
	for i > 0 && c.phases[i].Start > at {
		i--
	}
	if i > 0 && c.phases[i].Start == at {
		return i
	}
	second := c.phases[i]
	second.Start = at
	second.Terms = second.Terms.without("trial_end")
	if second.End <= at {
		second.End = 0
	}
	c.phases[i].End = at
	c.phases = slices.Insert(c.phases, i+1, second)
	return i + 1
}

// tidy joins the phases that change nothing, and lets a plan's new interval begin with its phase.
func (r *itemRequest) tidy(s *subscription, c *schedule) {
	phases := []phase{c.phases[0]}
	for _, p := range c.phases[1:] {
		last := &phases[len(phases)-1]
		if sameOrder(p.items(), last.items()) {
			last.End = p.End
			continue
		}
		p.Terms = p.Terms.without("billing_cycle_anchor")
		if !sameInterval(r.mainOf(s, p.items()), r.mainOf(s, last.items())) {
			p.Terms["[billing_cycle_anchor]"] = "phase_start"
		}
		phases = append(phases, p)
	}
	c.phases = phases
	c.isPawls = true
}

// sameChanges reports whether two schedules give the same items at the same times.
func sameChanges(a, b *schedule) bool {
	return slices.EqualFunc(a.phases, b.phases, func(p, q phase) bool { return p.Start == q.Start && sameOrder(p.items(), q.items()) })
}

// sameOrder reports whether two lists have the same prices in the same quantities.
func sameOrder(a, b []schema.Item) bool {
	missing := func(item schema.Item) bool {
		return !slices.ContainsFunc(b, func(other schema.Item) bool { return other.Price == item.Price && other.Quantity == item.Quantity })
	}
	return len(a) == len(b) && !slices.ContainsFunc(a, missing)
}

// canHold reports whether Stripe would give the subscription these items.
func (s *subscription) canHold(items []schema.Item) bool {
	mixed := slices.ContainsFunc(items, func(item schema.Item) bool { return !sameInterval(item, items[0]) })
	return len(items) > 0 && (s.flexible || !mixed)
}

// mainOf returns the plan's item among some that the subscription has or will have.
func (r *request) mainOf(s *subscription, items []schema.Item) schema.Item {
	if i := slices.IndexFunc(items, func(item schema.Item) bool { return item.Price == s.stored.Price }); i >= 0 {
		return items[i]
	}
	if plans := r.itemsWhere(items, func(sold rules.Plan) bool { return !sold.AddOn }); len(plans) > 0 {
		return feeOf(plans)
	}
	return items[0]
}
