package stripesim

import (
	"cmp"
	"slices"
	"time"
)

// Schedule is a subscription schedule. It is zero on a subscription that has none.
type Schedule struct {
	ID           string
	Customer     string
	Subscription string
	Status       string // "active", and then "released", "completed" or "canceled".
	Phases       []Phase
	Running      int  // The index of the running phase.
	Cancels      bool // The subscription ends with the last phase.
	Metadata     Metadata
}

// Phase is all that a subscription has for a stretch of time. What it leaves out is taken away when it begins.
type Phase struct {
	Start, End time.Time
	Items      []Item // Only their prices, quantities and tax rates count.
	Discount   Discount
	TaxRates   []TaxRate
	TrialEnd   time.Time // Simulated only for the running phase.
	Proration  Proration // Of what changes in mid-period as it begins.
	Restart    bool      // It moves the anchor to its start.
}

// ScheduleChange changes the first item when the running phase ends, as the Billing Portal does for a downgrade.
func (a *Account) ScheduleChange(id string, change Change) (Subscription, error) {
	return a.stepIn(id, renewing, func(s *Subscription) error {
		items := slices.Clone(s.Items)
		price, err := a.priceOnSale("phases[1][items][0][price]", cmp.Or(change.Price, items[0].Price.ID))
		if err != nil {
			return err
		}
		items[0].Price = price
		items[0].Quantity = cmp.Or(change.Quantity, items[0].Quantity)
		a.editSchedule(s, func(schedule *Schedule) {
			start := schedule.phase().End
			schedule.Phases = append(schedule.Phases[:schedule.Running+1], Phase{
				Start: start, End: addMonths(start, price.Interval.months()), Items: items,
				Discount: s.Discount, TaxRates: s.TaxRates, Proration: InvoiceLater,
			})
		})
		return nil
	})
}

// ScheduleEnd cancels a subscription through its schedule's end_behavior.
func (a *Account) ScheduleEnd(id string) (Subscription, error) {
	return a.EditSchedule(id, func(schedule *Schedule) { schedule.Cancels = true })
}

// EditSchedule changes what is to come, as a merchant does in the Dashboard. A subscription that has no schedule
// first gets one whose only phase is the running period.
func (a *Account) EditSchedule(id string, edit func(*Schedule)) (Subscription, error) {
	return a.stepIn(id, renewing, func(s *Subscription) error {
		a.editSchedule(s, edit)
		return nil
	})
}

func (s Schedule) phase() Phase      { return s.Phases[s.Running] }
func (s Schedule) inLastPhase() bool { return s.Running == len(s.Phases)-1 }

// phaseEnd is when the schedule next changes the subscription. It is zero if it never does, or only cancels it.
func (s Schedule) phaseEnd() time.Time {
	if s.ID == "" || s.Cancels && s.inLastPhase() {
		return time.Time{}
	}
	return s.phase().End
}

func (s Subscription) phaseEndsInPeriod() bool {
	end := s.Schedule.phaseEnd()
	return !end.IsZero() && end.Before(s.PeriodEnd) && !s.Ended()
}

func (a *Account) attachSchedule(s *Subscription) {
	before := *s
	s.Schedule = Schedule{
		ID: a.newID("sub_sched"), Customer: s.Customer, Subscription: s.ID, Status: "active", Cancels: !s.CancelAt.IsZero(),
		Phases: []Phase{{
			Start: s.PeriodStart, End: cmp.Or(s.CancelAt, s.PeriodEnd), Items: s.Items, Discount: s.Discount, TaxRates: s.TaxRates,
			TrialEnd: when(s.Status == Trialing, s.TrialEnd), Proration: InvoiceLater,
		}},
	}
	a.schedules.add(s.Schedule.ID, &Schedule{})
	a.recordSchedule("created", s.Schedule)
	a.emitUpdate(before, s)
}

func (a *Account) editSchedule(s *Subscription, edit func(*Schedule)) {
	if s.Schedule.ID == "" {
		a.attachSchedule(s)
	}
	before := *s
	s.Schedule.Phases = slices.Clone(s.Schedule.Phases)
	edit(&s.Schedule)
	a.recordSchedule("updated", s.Schedule)
	if before.Schedule.Cancels && !s.Schedule.phaseEnd().IsZero() {
		s.withdrawEnd()
	}
	a.showScheduledEnd(s)
	a.emitUpdate(before, s)
}

// showScheduledEnd sets cancel_at, which a schedule does only during its last phase.
func (a *Account) showScheduledEnd(s *Subscription) {
	if s.Schedule.Cancels && s.Schedule.inLastPhase() && !s.CancelAt.Equal(s.Schedule.phase().End) {
		a.scheduleEnd(s, s.Schedule.phase().End, false)
	}
}

// recordSchedule keeps the copy that the API shows, also after the schedule has left its subscription.
func (a *Account) recordSchedule(what string, schedule Schedule) {
	*a.schedules.get(schedule.ID) = schedule
	a.emit("subscription_schedule."+what, schedule)
}

// dropSchedule takes the schedule, if there is one, off a subscription.
func (a *Account) dropSchedule(s *Subscription, status string) {
	if s.Schedule.ID != "" {
		s.Schedule.Status = status
		a.recordSchedule(status, s.Schedule)
		s.Schedule = Schedule{}
	}
}

// endPhase is for a phase that ends in mid-period, so that what changes is prorated.
func (a *Account) endPhase(s *Subscription) {
	a.discardPendingUpdate(s)
	before := *s
	if s.Schedule.inLastPhase() {
		a.dropSchedule(s, "released")
		a.emitUpdate(before, s)
		return
	}
	s.Schedule.Running++
	a.recordSchedule("updated", s.Schedule)
	phase := s.Schedule.phase()
	a.applyPhase(s, phase, Change{Proration: phase.Proration, Restart: phase.Restart, At: phase.Start})
}

// applyPhase gives a subscription a phase's terms in mid-period.
func (a *Account) applyPhase(s *Subscription, phase Phase, change Change) {
	change.Declined = a.customers.get(s.Customer).Declines
	change.Restart = change.Restart || s.Status == Trialing && phase.TrialEnd.IsZero()
	a.bill(s, a.itemsIn(phase, *s), change, func(s *Subscription) { a.takeTerms(s, phase) })
}

// takeTerms gives a subscription all of a phase but its items.
func (a *Account) takeTerms(s *Subscription, phase Phase) {
	s.Discount = phase.Discount
	s.TaxRates = phase.TaxRates
	a.showScheduledEnd(s)
}

// beginPhase is called as a period ends. If a phase ends with it, the subscription gets the next one's terms,
// whatever it was changed to meanwhile. It changes only s.
func (a *Account) beginPhase(s *Subscription) {
	end := s.PeriodEnd
	if !s.Schedule.phaseEnd().Equal(end) || s.Schedule.inLastPhase() {
		return
	}
	s.Schedule.Running++
	phase := s.Schedule.phase()
	items := a.itemsIn(phase, *s)
	restart := phase.Restart || s.restartsFor(items)
	for _, old := range s.Items {
		goes := restart || !slices.ContainsFunc(items, old.sameTerms)
		if goes && old.PeriodEnd.After(end) && phase.Proration != NoProration {
			s.Prorations = slices.Concat(s.Prorations, a.credit(*s, old, end))
		}
	}
	for i, item := range items {
		if restart || !slices.ContainsFunc(s.Items, item.sameTerms) {
			items[i].PeriodStart, items[i].PeriodEnd = s.PeriodStart, end
		}
	}
	if restart {
		s.Anchor = end
	}
	s.setItems(items)
	a.takeTerms(s, phase)
}

// itemsIn returns the items that a subscription has in a phase. An item keeps its id only if it keeps its price.
func (a *Account) itemsIn(phase Phase, s Subscription) []Item {
	var items []Item
	for _, planned := range phase.Items {
		item := Item{ID: a.newID("si"), Price: planned.Price, Currency: s.Currency, Created: a.now()}
		if i := slices.IndexFunc(s.Items, func(old Item) bool { return old.Price.ID == planned.Price.ID }); i >= 0 {
			item = s.Items[i]
		}
		item.Quantity = when(!item.Price.metered(), planned.Quantity)
		item.TaxRates = planned.TaxRates
		items = append(items, item)
	}
	return items
}
