package convergence

import (
	"errors"
	"fmt"
	"math"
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

// A reading is one state for each of a user's subscriptions, and all else that the user bought or was given.
type reading struct {
	ledgers   []*ledger
	purchases []purchase
	grants    []Grant
}

// Truth returns the user's state after the steps so far.
func (a *Auditor) Truth(user string) Truth {
	u := a.users[user]
	first := reading{grants: slices.Clone(u.grants)}
	for _, p := range u.purchases {
		p.money = a.moneyOf(p.charge)
		first.purchases = append(first.purchases, p)
	}
	readings := []reading{first}
	for _, r := range u.subscriptions {
		var longer []reading
		for _, state := range r.candidates() {
			l := a.ledgerOf(r, state)
			for _, shorter := range readings {
				shorter.ledgers = append(slices.Clip(shorter.ledgers), l)
				longer = append(longer, shorter)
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
	for _, s := range t.readings[0].ledgers {
		ids = append(ids, s.ID)
	}
	return ids
}

// Moments returns the times at which to ask what the user has: now, and on both sides of each time at which a law's demand changes.
func (t Truth) Moments() []time.Time {
	var edges []time.Time
	for _, r := range t.readings {
		for _, h := range r.lasting() {
			edges = append(edges, h.until)
		}
		for _, l := range r.ledgers {
			edges = append(edges, l.graceEnd, l.CancelAt)
			for _, end := range l.ends {
				edges = append(edges, end, end.Add(leeway))
			}
		}
	}
	moments := []time.Time{t.At}
	for _, edge := range edges {
		if edge.After(t.At) && edge.Before(forever) {
			moments = append(moments, edge.Add(-time.Second), edge)
		}
	}
	return sortedTimes(moments)
}

// Answers are what Pawl says about a user.
type Answers struct {
	Entitlement   Entitlement
	Future        []Access       // At each of the truth's moments.
	Subscriptions []Subscription // Oldest first. They may be left out.
}

// Check returns an error if Pawl's answers fit no reading of the events. It reports whether they fit the true one.
// It applies the first two laws. The others need a twin: see [CheckTwins].
func (t Truth) Check(got Answers) (exact bool, err error) {
	for i, r := range t.readings {
		wrong := errors.Join(
			firstError(got.Future, r.checkFreeRide),
			firstError(got.Future, r.checkPaidIsKept),
			checkDeadline(got),
			r.checkCurrent(got.Entitlement.Terms),
			r.checkSubscriptions(t.User, got.Subscriptions),
		)
		if wrong == nil {
			return i == 0, nil
		}
		if i > 0 {
			wrong = fmt.Errorf("or, if a tie is read another way: %w", wrong)
		}
		err = errors.Join(err, wrong)
	}
	return false, err
}

func firstError(future []Access, check func(Access) error) error {
	for _, got := range future {
		if err := check(got); err != nil {
			return err
		}
	}
	return nil
}

// planOwed returns the worth of the plan that the user must have at a moment, however a tie is read.
func (t Truth) planOwed(at time.Time) int64 {
	least := int64(math.MaxInt64)
	for _, r := range t.readings {
		least = min(least, r.owed(seats, at).worth)
	}
	return least
}

// withLeewayAt leaves out what ends on the second: passes, grants, and subscriptions that are ended on purpose by then.
func (t Truth) withLeewayAt(at time.Time) Truth {
	ended := func(l *ledger) bool { return l.endedOnPurpose(at) }
	t.readings = slices.Clone(t.readings)
	for i, r := range t.readings {
		t.readings[i] = reading{ledgers: slices.DeleteFunc(slices.Clone(r.ledgers), ended)}
	}
	return t
}

// checkDeadline holds access_until to the plans that were given, since applications compare it with their own clocks.
func checkDeadline(got Answers) error {
	until := got.Entitlement.AccessUntil
	unbroken := true
	for i, access := range got.Future {
		unbroken = unbroken && access.Plan != freePlan
		over := !slices.ContainsFunc(got.Future[i:], func(later Access) bool { return later.Plan != freePlan })
		if running := access.At.Before(until); unbroken && !running || over && running {
			return fmt.Errorf("access_until is %s (%s), but on %s the plan is %s", date(until), got.Entitlement.Reason, date(access.At), access.Plan)
		}
	}
	return nil
}

// checkCurrent accepts any subscription to a plan as the current one, if Pawl tells its terms as Stripe has them.
// But one that has ended must not hide one that is sound.
func (r reading) checkCurrent(got Terms) error {
	states := slices.DeleteFunc(slices.Clone(r.ledgers), func(l *ledger) bool { return itemIn(l.Subscription, seats).ID == "" })
	if len(states) == 0 && got.Subscription == "" {
		return nil
	}
	i := slices.IndexFunc(states, func(l *ledger) bool { return l.ID == got.Subscription })
	if i < 0 {
		return fmt.Errorf("the current subscription is %q, which is none of the user's subscriptions to a plan", got.Subscription)
	}
	current := states[i]
	if current.Ended() && slices.ContainsFunc(states, func(l *ledger) bool { return isGood(l.Status) && l.sound(forever) }) {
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
		s := r.ledgers[i]
		want := Subscription{ID: s.ID, User: user, Customer: s.Customer, Status: string(s.Status), CancelAt: s.CancelAt, ProtectedUntil: s.floor}
		if got != want {
			return fmt.Errorf("not the true subscription:\n  got  %v\n  want %v", got, want)
		}
	}
	return nil
}
