package convergence

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Terms are what an entitlement says of the current subscription.
type Terms struct {
	Subscription string    `json:"subscription_id"`
	Customer     string    `json:"customer_id"`
	Status       string    `json:"status"`
	Plan         string    `json:"subscribed_plan"`
	Price        string    `json:"price_id"`
	Interval     string    `json:"interval"`
	Quantity     int64     `json:"quantity"`
	PeriodStart  time.Time `json:"current_period_start"`
	PeriodEnd    time.Time `json:"current_period_end"`
	TrialEnd     time.Time `json:"trial_end"`
	CancelAt     time.Time `json:"cancel_at"`
}

// Entitlement is Pawl's answer about a user. Null reads as zero.
type Entitlement struct {
	Terms
	AccessUntil time.Time `json:"access_until"`
	Reason      string    `json:"reason"`
	Version     int64     `json:"version"`
}

// Subscription is Pawl's answer about a subscription.
type Subscription struct {
	ID             string    `json:"id"`
	User           string    `json:"user_id"`
	Customer       string    `json:"customer_id"`
	Status         string    `json:"status"`
	Plan           string    `json:"plan"`
	AccessUntil    time.Time `json:"access_until"`
	Reason         string    `json:"reason"`
	CancelAt       time.Time `json:"cancel_at"`
	ProtectedUntil time.Time `json:"protected_until"`
}

// Truth is a user's true state at one moment.
type Truth struct {
	User string
	// readings holds the standing of each of the user's subscriptions. The first reading is the true one.
	// There are more only after an ambiguous tie.
	readings [][]standing
}

// Truth returns the user's state after the steps so far.
func (a *Auditor) Truth(user string) Truth {
	readings := [][]standing{nil}
	for _, r := range a.users[user] {
		standings := a.standings(r)
		var longer [][]standing
		for _, reading := range readings {
			for _, s := range standings {
				longer = append(longer, append(slices.Clip(reading), s))
			}
		}
		readings = longer
	}
	return Truth{User: user, readings: readings}
}

// Tied reports whether the events leave room for more than one state.
func (t Truth) Tied() bool { return len(t.readings) > 1 }

// Check compares Pawl's answers with the truth. Subscriptions may be left out. It reports whether they are
// exactly right; they are wrong, and there is an error, unless an ambiguous tie explains the difference.
func (t Truth) Check(got Entitlement, subscriptions ...Subscription) (exact bool, err error) {
	for i, reading := range t.readings {
		if slices.Contains(entitlementsOf(reading), Entitlement{Terms: got.Terms, AccessUntil: got.AccessUntil, Reason: got.Reason}) &&
			!slices.ContainsFunc(subscriptions, func(s Subscription) bool { return !slices.Contains(t.answers(reading), s) }) {
			return i == 0, nil
		}
	}
	var text strings.Builder
	fmt.Fprintf(&text, "  got  %v\n  want %v", got, entitlementsOf(t.readings[0]))
	for i, want := range t.answers(t.readings[0]) {
		if i < len(subscriptions) && subscriptions[i] != want {
			fmt.Fprintf(&text, "\n  got  %v\n  want %v", subscriptions[i], want)
		}
	}
	return false, fmt.Errorf("not the true state:\n%s", strings.NewReplacer(" +0000 UTC", "", "0001-01-01 00:00:00", "-").Replace(text.String()))
}

// Subscriptions lists the ids of the user's subscriptions, oldest first.
func (t Truth) Subscriptions() []string {
	var ids []string
	for _, s := range t.readings[0] {
		ids = append(ids, s.ID)
	}
	return ids
}

// OwedUntil is how long the user must have access if they are a paying customer, however a tie is read.
func (t Truth) OwedUntil() time.Time {
	return t.surelyUntil(func(s standing) time.Time { return s.owedUntil })
}

func (t Truth) accessUntil() time.Time {
	return t.surelyUntil(func(s standing) time.Time { return s.access.Until })
}

func (t Truth) surelyUntil(until func(standing) time.Time) time.Time {
	ends := make([]time.Time, len(t.readings))
	for i, reading := range t.readings {
		for _, s := range reading {
			ends[i] = latest(ends[i], until(s))
		}
	}
	return slices.MinFunc(ends, time.Time.Compare)
}

func (t Truth) answers(reading []standing) []Subscription {
	answers := make([]Subscription, len(reading))
	for i, s := range reading {
		answers[i] = Subscription{
			ID: s.ID, User: t.User, Customer: s.Customer, Status: string(s.Status), Plan: planOf(s.Items[0].Price),
			AccessUntil: s.access.Until, Reason: s.access.Reason, CancelAt: s.CancelAt, ProtectedUntil: s.floor,
		}
	}
	return answers
}

func (s standing) terms() Terms {
	item := s.Items[0]
	return Terms{
		Subscription: s.ID, Customer: s.Customer, Status: string(s.Status), Plan: planOf(item.Price), Price: item.Price.ID,
		Interval: string(item.Price.Interval), Quantity: item.Quantity,
		PeriodStart: s.PeriodStart, PeriodEnd: s.PeriodEnd, TrialEnd: s.TrialEnd, CancelAt: s.CancelAt,
	}
}

// entitlementsOf returns the right entitlements. There are several when a user pays for duplicates:
// whichever Pawl met first stays current.
func entitlementsOf(subscriptions []standing) []Entitlement {
	if len(subscriptions) == 0 {
		return []Entitlement{{Reason: "none"}}
	}
	byDeadlineThenAge := func(a, b standing) int {
		return cmp.Or(a.access.Until.Compare(b.access.Until), a.Created.Compare(b.Created))
	}
	longest := slices.MaxFunc(subscriptions, byDeadlineThenAge)
	anyLive := slices.ContainsFunc(subscriptions, func(s standing) bool { return s.live })

	var right []Entitlement
	for _, current := range subscriptions {
		if anyLive && !current.live || !anyLive && byDeadlineThenAge(current, longest) < 0 {
			continue
		}
		for _, source := range subscriptions {
			if source.access.Until.Equal(longest.access.Until) && (source.ID == current.ID || current.access.Until.Before(source.access.Until)) {
				right = append(right, Entitlement{Terms: current.terms(), AccessUntil: source.access.Until, Reason: source.access.Reason})
			}
		}
	}
	return right
}
