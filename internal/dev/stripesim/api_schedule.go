package stripesim

import (
	"cmp"
	"slices"
	"time"
)

const maxPhases = 10

func (a *Account) createSchedule(c *call) (any, error) {
	id := c.required("from_subscription")
	s := a.subscriptions.get(id)
	switch {
	case s == nil:
		return nil, cmp.Or[error](c.err, badReference("from_subscription", "subscription", id))
	case s.Schedule.ID != "":
		return nil, refuse("The subscription %s is already attached to the schedule %s.", id, s.Schedule.ID).about("from_subscription")
	case !slices.Contains(renewing, s.Status):
		return nil, refuse("The subscription %s is %s, so it cannot be given a schedule.", id, s.Status).about("from_subscription")
	}
	a.attachSchedule(s)
	return s.Schedule.wire(c.view), nil
}

// scheduled returns the subscription of an active schedule.
func (a *Account) scheduled(id string) (*Subscription, error) {
	schedule := a.schedules.get(id)
	switch {
	case schedule == nil:
		return nil, noSuch("subscription_schedule", id)
	case schedule.Status != "active":
		return nil, refuse("The subscription schedule %s is %s, so it cannot be changed.", id, schedule.Status)
	}
	return a.subscriptions.get(schedule.Subscription), nil
}

func (a *Account) updateSchedule(c *call) (any, error) {
	s, err := a.scheduled(c.id)
	if err != nil {
		return nil, err
	}
	next := s.Schedule
	next.Metadata = c.editedMetadata(next.Metadata)
	if behavior := c.oneOf("end_behavior", "release", "cancel"); behavior != "" {
		next.Cancels = behavior == "cancel"
	}
	if c.has("phases") {
		next.Phases = a.readPhases(c, *s)
		next.Running = 0
	}
	proration := c.proration("proration_behavior")
	if c.err != nil {
		return nil, c.err
	}
	a.editSchedule(s, func(schedule *Schedule) { *schedule = next })
	if c.has("phases") {
		a.applyPhase(s, next.phase(), Change{Proration: proration})
	}
	return a.schedules.get(c.id).wire(c.view), nil
}

// readPhases returns the running phase and those after it. The ones that are over may be sent, and are dropped.
func (a *Account) readPhases(c *call, s Subscription) []Phase {
	var phases []Phase
	start := c.time("phases[0][start_date]")
	for _, phase := range c.elements("phases") {
		if c.form.Has(phase.of("start_date")) && !c.time(phase.of("start_date")).Equal(start) {
			c.reject(refuse("A phase must start where the one before it ends.").about(phase.of("start_date")))
		}
		phases = append(phases, a.readPhase(c, phase, s, start))
		start = phases[len(phases)-1].End
	}
	running := s.Schedule.phase()
	first := slices.IndexFunc(phases, func(p Phase) bool { return p.Start.Equal(running.Start) })
	if first < 0 {
		c.reject(refuse("The phases must include the current one, whose start_date cannot be changed.").about("phases[0][start_date]"))
		return nil
	}
	phases = phases[first:]
	switch trialEnd := phases[0].TrialEnd; {
	case len(phases) > maxPhases:
		c.reject(refuse("A schedule can have up to %d current and future phases.", maxPhases).about("phases"))
	case !phases[0].End.After(a.now()):
		c.reject(refuse("The current phase cannot end in the past.").about("phases[0][end_date]"))
	case !trialEnd.IsZero() && !trialEnd.Equal(s.TrialEnd) || slices.ContainsFunc(phases[1:], Phase.hasTrial):
		c.reject(refuse("A schedule is simulated only with the subscription's own trial.").about("phases"))
	}
	return phases
}

func (p Phase) hasTrial() bool { return !p.TrialEnd.IsZero() }

func (a *Account) readPhase(c *call, in scope, s Subscription, start time.Time) Phase {
	phase := Phase{
		Start: start, TaxRates: a.readTaxRates(c, in.of("default_tax_rates"), nil), TrialEnd: c.time(in.of("trial_end")),
		Discount:  a.readDiscount(c, in.of("discounts"), s),
		Proration: c.proration(in.of("proration_behavior")),
		Restart:   c.oneOf(in.of("billing_cycle_anchor"), "automatic", "phase_start") == "phase_start",
	}
	if phase.Discount.ID != s.Discount.ID && start.After(a.now()) {
		phase.Discount = phase.Discount.from(start)
	}
	for _, item := range c.elements(in.of("items")) {
		phase.Items = append(phase.Items, a.readPhaseItem(c, item, s))
	}
	if len(phase.Items) == 0 {
		c.reject(missing(in.of("items")))
		return phase
	}
	c.reject(s.checkItems(phase.Items))
	c.checkIntervals(phase.Items, s.Flexible, in.of("items"))
	phase.End = c.phaseEnd(in, start, phase.Items[0].Price.Interval)
	return phase
}

// readPhaseItem accepts an archived price that the subscription already has.
func (a *Account) readPhaseItem(c *call, in scope, s Subscription) Item {
	id := c.required(in.of("price"))
	price, err := a.priceOnSale(in.of("price"), id)
	if i := slices.IndexFunc(s.Items, func(item Item) bool { return item.Price.ID == id }); i >= 0 {
		price, err = s.Items[i].Price, nil
	}
	c.reject(err)
	return Item{ID: a.newID("si"), Price: price, Quantity: c.quantity(in, price, 1), TaxRates: a.readTaxRates(c, in.of("tax_rates"), nil)}
}

// phaseEnd reads how long a phase lasts. If nothing says, that is one interval of its price.
func (c *call) phaseEnd(in scope, start time.Time, interval Interval) time.Time {
	if c.form.Has(in.of("iterations")) && c.view.version >= cloverVersion {
		c.reject(unknown(in.of("iterations")))
	}
	count := c.number(in.of("iterations"), 1, 1000)
	if duration := scope(in.of("duration")); c.has(string(duration)) {
		c.required(duration.of("interval"))
		interval = Interval(c.oneOf(duration.of("interval"), string(Monthly), string(Yearly)))
		count = c.number(duration.of("interval_count"), 1, 1000)
	}
	end := cmp.Or(c.time(in.of("end_date")), addMonths(start, interval.months()*int(cmp.Or(count, 1))))
	if !end.After(start) {
		c.reject(refuse("A phase must end after it starts.").about(in.of("end_date")))
	}
	return end
}

func (a *Account) releaseSchedule(c *call) (any, error) {
	s, err := a.scheduled(c.id)
	if err != nil {
		return nil, err
	}
	before := *s
	if s.Schedule.Cancels && c.form.Get("preserve_cancel_date") != "true" {
		s.withdrawEnd()
	}
	a.dropSchedule(s, "released")
	a.emitUpdate(before, s)
	return a.schedules.get(c.id).wire(c.view), nil
}

// cancelSchedule ends the subscription too. Unlike a DELETE of that, it prorates and invoices unless it is told not to.
func (a *Account) cancelSchedule(c *call) (any, error) {
	s, err := a.scheduled(c.id)
	if err != nil {
		return nil, err
	}
	a.endNow(s, c.form.Get("invoice_now") != "false", c.form.Get("prorate") != "false")
	return a.schedules.get(c.id).wire(c.view), nil
}
