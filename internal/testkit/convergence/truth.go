package convergence

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pawl/pawl/internal/dev/stripesim"
)

// Truth is what the simulator's books say of a user after their latest step.
type Truth struct {
	User string
	At   time.Time
	// The first reading is the true one. There are more only if the events of one second cannot be put in order.
	readings []reading
}

// A reading is one state for each of a user's subscriptions, with the bounds that follow.
type reading struct {
	states []state
	bounds
}

type state struct {
	stripesim.Subscription
	floor time.Time
	sound bool // Stripe calls it good, and no payment of it ever failed or went back.
}

// Truth returns the user's state after the steps so far.
func (a *Auditor) Truth(user string) Truth {
	u := a.users[user]
	readings := []reading{{bounds: a.purchaseBounds(u.purchases).plus(grantBounds(u.grants))}}
	for _, r := range u.subscriptions {
		bills := a.billsOf(r)
		var longer []reading
		for _, s := range r.candidates() {
			sound := (s.Status == stripesim.Active || s.Status == stripesim.Trialing) && !r.reversed && len(r.failures) == 0
			b := r.subscriptionBounds(s, bills)
			for _, shorter := range readings {
				longer = append(longer, reading{append(slices.Clip(shorter.states), state{s, r.protection.floor(), sound}), shorter.plus(b)})
			}
		}
		readings = longer
	}
	return Truth{User: user, At: u.lastStep, readings: readings}
}

// Tied reports whether the events leave room for more than one state.
func (t Truth) Tied() bool { return len(t.readings) > 1 }

// Subscriptions lists the ids of the user's subscriptions, oldest first.
func (t Truth) Subscriptions() []string {
	var ids []string
	for _, s := range t.readings[0].states {
		ids = append(ids, s.ID)
	}
	return ids
}

// Moments returns the times at which to ask what the user has: now, the last second of all that is owed, and the
// first second after all that is allowed. Access only shrinks while nothing happens, so no day between can be wrong.
func (t Truth) Moments() []time.Time {
	moments := []time.Time{t.At}
	for _, r := range t.readings {
		for _, h := range slices.Concat(r.owed...) {
			moments = append(moments, h.until.Add(-time.Second))
		}
		for _, h := range slices.Concat(r.allowed...) {
			moments = append(moments, h.until)
		}
	}
	moments = slices.DeleteFunc(moments, func(m time.Time) bool { return m.Before(t.At) || !m.Before(forever) })
	slices.SortFunc(moments, time.Time.Compare)
	return slices.CompactFunc(moments, time.Time.Equal)
}

// Answers are what Pawl says about a user.
type Answers struct {
	Entitlement   Entitlement
	Future        []Access       // At each of the truth's moments.
	Subscriptions []Subscription // Oldest first. They may be left out.
}

// Check returns an error if Pawl's answers fit no reading of the events. It reports whether they fit the true one.
func (t Truth) Check(got Answers) (exact bool, err error) {
	for i, r := range t.readings {
		wrong := errors.Join(r.checkFuture(got.Future), r.checkDeadline(t.At, got.Entitlement),
			r.checkCurrent(got.Entitlement.Terms), r.checkSubscriptions(t.User, got.Subscriptions))
		if wrong == nil {
			return i == 0, nil
		}
		if i == 0 {
			err = fmt.Errorf("%w\n  owed    %v\n  allowed %v", wrong, running(r.owed, t.At), running(r.allowed, t.At))
		}
	}
	return false, err
}

// Owed returns what the user must have at a moment, however a tie is read.
func (t Truth) Owed(at time.Time) Access {
	owed := accessAt(t.readings[0].owed, at)
	for _, r := range t.readings[1:] {
		owed = owed.common(accessAt(r.owed, at))
	}
	return owed
}

func running(claims []claim, at time.Time) []holding {
	return slices.DeleteFunc(slices.Concat(claims...), func(h holding) bool { return !h.until.After(at) })
}

func (b bounds) checkFuture(future []Access) error {
	for _, got := range future {
		if owed := accessAt(b.owed, got.At); !got.covers(owed) {
			return fmt.Errorf("less than is owed: on %s the user has %v, and is owed %v", got.At.Format(time.DateTime), got, owed)
		}
		if allowed := accessAt(b.allowed, got.At); !allowed.covers(got) {
			return fmt.Errorf("more than is allowed: on %s the user has %v, and may have %v", got.At.Format(time.DateTime), got, allowed)
		}
	}
	return nil
}

// checkDeadline holds access_until to the same bounds, since applications compare it with their own clocks.
func (b bounds) checkDeadline(now time.Time, got Entitlement) error {
	lastPlanEnds := func(claims []claim) time.Time {
		end := now
		for _, h := range slices.Concat(claims...) {
			if isPlan(h.product) {
				end = latest(end, h.until)
			}
		}
		return end
	}
	if until := latest(got.AccessUntil, now); until.Before(lastPlanEnds(b.owed)) || until.After(lastPlanEnds(b.allowed)) {
		return fmt.Errorf("access_until is %s (%s), which is out of bounds", got.AccessUntil.Format(time.DateTime), got.Reason)
	}
	return nil
}

// checkCurrent accepts any subscription to a plan as the current one, if Pawl tells its terms as Stripe has them.
// But one that has ended must not hide one that is sound.
func (r reading) checkCurrent(got Terms) error {
	states := slices.DeleteFunc(slices.Clone(r.states), func(s state) bool { _, ok := planItem(s.Subscription); return !ok })
	if len(states) == 0 && got.Subscription == "" {
		return nil
	}
	i := slices.IndexFunc(states, func(s state) bool { return s.ID == got.Subscription })
	if i < 0 {
		return fmt.Errorf("the current subscription is %q, which is none of the user's subscriptions to a plan", got.Subscription)
	}
	current := states[i]
	if current.Ended() && slices.ContainsFunc(states, func(s state) bool { return s.sound }) {
		return fmt.Errorf("the current subscription is %s, which has ended, although another is sound", current.ID)
	}
	if want := termsOf(current.Subscription); got != want {
		return fmt.Errorf("not the true terms:\n  got  %v\n  want %v", got, want)
	}
	return nil
}

func termsOf(s stripesim.Subscription) Terms {
	item, _ := planItem(s)
	return Terms{
		Subscription: s.ID, Customer: s.Customer, Status: string(s.Status), Plan: productOf(item.Price), Price: item.Price.ID,
		Interval: string(item.Price.Interval), Quantity: item.Quantity,
		PeriodStart: item.PeriodStart, PeriodEnd: item.PeriodEnd, TrialEnd: s.TrialEnd, CancelAt: s.CancelAt,
	}
}

func (r reading) checkSubscriptions(user string, subscriptions []Subscription) error {
	for i, got := range subscriptions {
		s := r.states[i]
		want := Subscription{ID: s.ID, User: user, Customer: s.Customer, Status: string(s.Status), CancelAt: s.CancelAt, ProtectedUntil: s.floor}
		if got != want {
			return fmt.Errorf("not the true subscription:\n  got  %v\n  want %v", got, want)
		}
	}
	return nil
}
