package stripesim

import (
	"cmp"
	"slices"
	"time"
)

// Schedule is a subscription schedule with at most one phase to come. It is zero on a subscription that has none.
type Schedule struct {
	ID      string
	Start   time.Time // Of the running phase.
	End     time.Time
	Items   []Item // The running phase's, as they were when it began.
	Next    []Item // The next phase's, if there is one. It lasts for one period.
	Cancels bool   // The subscription ends with the last phase.
}

// ScheduleChange changes the first item when the period ends, as the Billing Portal does for a downgrade.
func (a *Account) ScheduleChange(id string, change Change) (Subscription, error) {
	return a.stepIn(id, renewing, func(s *Subscription) (err error) {
		next := slices.Clone(s.Items)
		if next[0].Price, err = a.priceOnSale("phases[1][items][0][price]", cmp.Or(change.Price, next[0].Price.ID)); err != nil {
			return err
		}
		next[0].Quantity = cmp.Or(change.Quantity, next[0].Quantity)
		a.editSchedule(s, func(schedule *Schedule) { schedule.Next = next })
		return nil
	})
}

// ScheduleEnd cancels a subscription through its schedule's end_behavior.
func (a *Account) ScheduleEnd(id string) (Subscription, error) {
	return a.stepIn(id, renewing, func(s *Subscription) error {
		a.editSchedule(s, func(schedule *Schedule) { schedule.Cancels = true })
		return nil
	})
}

// editSchedule first attaches a schedule, if there is none.
func (a *Account) editSchedule(s *Subscription, edit func(*Schedule)) {
	before := *s
	if s.Schedule.ID == "" {
		s.Schedule = Schedule{ID: a.newID("sub_sched"), Start: s.PeriodStart, End: s.PeriodEnd, Items: s.Items}
		a.emit("subscription_schedule.created", ScheduleOf(*s))
	}
	edit(&s.Schedule)
	a.emit("subscription_schedule.updated", ScheduleOf(*s))
	// The subscription shows the cancellation only during the last phase.
	if s.Schedule.Cancels && s.Schedule.Next == nil {
		a.scheduleEnd(s, s.Schedule.End, false)
	} else if before.Schedule.Cancels {
		s.withdrawEnd()
	}
	a.emitUpdate(before, s)
}

// nextPhase is called as a period ends. It gives the subscription the next phase's items, whatever it was changed to meanwhile.
func (a *Account) nextPhase(s *Subscription) {
	switch schedule := &s.Schedule; {
	case schedule.ID == "":
	case schedule.Next == nil:
		*schedule = Schedule{}
	default:
		items := slices.Clone(schedule.Next)
		for i := range items {
			items[i].PeriodStart, items[i].PeriodEnd = s.PeriodStart, s.PeriodEnd
		}
		s.setItems(items)
		schedule.Start, schedule.End, schedule.Items, schedule.Next = schedule.End, schedule.nextEnd(), items, nil
		if schedule.Cancels {
			a.scheduleEnd(s, schedule.End, false)
		}
		a.emit("subscription_schedule.updated", ScheduleOf(*s))
	}
}

func (s Schedule) nextEnd() time.Time {
	_, end := s.Next[0].Price.Interval.periodAt(s.End, s.End)
	return end
}

func (a *Account) scheduled(id string) (*Subscription, error) {
	for _, s := range a.subscriptions.rows {
		if s.Schedule.ID == id && !s.Ended() {
			return s, nil
		}
	}
	return nil, refuse("The subscription schedule %s is not active.", id)
}

func (a *Account) updateSchedule(c *call) (any, error) {
	s, err := a.scheduled(c.id)
	cancels := c.oneOf("end_behavior", "release", "cancel") == "cancel"
	if err := cmp.Or(err, c.err); err != nil {
		return nil, err
	}
	if cancels != s.Schedule.Cancels {
		a.editSchedule(s, func(schedule *Schedule) { schedule.Cancels = cancels })
	}
	return ScheduleOf(*s).wire(c.view), nil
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
	released := ScheduleOf{Customer: s.Customer, Schedule: s.Schedule}
	s.Schedule = Schedule{}
	a.emit("subscription_schedule.released", released)
	a.emitUpdate(before, s)
	return released.wire(c.view), nil
}

// ScheduleOf is a subscription's schedule as an object of its own. Once that is released, the subscription's ID is empty.
type ScheduleOf Subscription

type wirePhase struct {
	End   stamp           `json:"end_date"`
	Items []wirePhaseItem `json:"items"`
	Start stamp           `json:"start_date"`
}

type wirePhaseItem struct {
	Price    string `json:"price"`
	Quantity int64  `json:"quantity"`
}

type wireSchedule struct {
	ID           string      `json:"id"`
	Object       string      `json:"object"`
	Customer     string      `json:"customer"`
	EndBehavior  string      `json:"end_behavior"`
	Livemode     bool        `json:"livemode"`
	Phases       []wirePhase `json:"phases"`
	Status       string      `json:"status"`
	Subscription text        `json:"subscription"`
}

func (s ScheduleOf) wire(v view) any {
	schedule := s.Schedule
	w := wireSchedule{
		ID: schedule.ID, Object: "subscription_schedule", Customer: s.Customer, Livemode: v.live, Subscription: text(s.ID),
		EndBehavior: cmp.Or(when(schedule.Cancels, "cancel"), "release"), Status: cmp.Or(when(s.ID == "", "released"), "active"),
	}
	addPhase := func(start, end time.Time, items []Item) {
		phase := wirePhase{Start: stampOf(start), End: stampOf(end)}
		for _, item := range items {
			phase.Items = append(phase.Items, wirePhaseItem{item.Price.ID, item.Quantity})
		}
		w.Phases = append(w.Phases, phase)
	}
	addPhase(schedule.Start, schedule.End, schedule.Items)
	if schedule.Next != nil {
		addPhase(schedule.End, schedule.nextEnd(), schedule.Next)
	}
	return w
}

func (s ScheduleOf) identity() (id, kind, collection string) {
	return s.Schedule.ID, "subscription_schedule", "subscription_schedules"
}
