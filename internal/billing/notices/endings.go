package notices

import (
	"cmp"
	"slices"
	"time"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/schema"
)

// warning is how long before a trial or access ends the application is told.
const warning = 72 * time.Hour

// Endings holds when a user's trial ends, and when their access ends with no renewal to come. Either may be none.
type Endings struct {
	Trial, Access schema.Time
	timeline      rules.Timeline
	// plan is the one that the user has just before access ends.
	plan string
}

// EndingsOf returns the endings that lie ahead in a user's timeline.
func EndingsOf(t rules.Timeline, subscriptions []rules.State, now schema.Time) Endings {
	e := Endings{timeline: t}
	if end := cmp.Or(t.TrialEnd, t.PeriodEnd); t.Status == rules.StatusTrialing && end > now {
		e.Trial = end
	}
	without := slices.IndexFunc(t.Phases, func(p rules.Phase) bool { return !p.HasAccess })
	if without < 1 {
		return e
	}
	last := t.Phases[without-1]
	// A subscription that is past due may yet be paid, and each of its failures is told.
	renews := func(s rules.State) bool {
		return s.Kind == rules.KindPlan && (s.Live || s.Status == rules.StatusPastDue && s.RevokedAt == 0) &&
			s.Until > now && (s.CancelAt == 0 || s.CancelAt > last.Until)
	}
	if !slices.ContainsFunc(subscriptions, renews) {
		e.Access, e.plan = last.Until, last.Plan
	}
	return e
}

// NextWarning returns when the next warning falls due, or none.
func (e Endings) NextWarning(now schema.Time) (next schema.Time) {
	for _, end := range []schema.Time{e.Trial, e.Access} {
		if at := end.Add(-warning); at > now && (next == 0 || at < next) {
			next = at
		}
	}
	return next
}

type trialData struct {
	UserID         string     `json:"user_id"`
	SubscriptionID string     `json:"subscription_id"`
	Plan           *string    `json:"plan"`
	EndsAt         *time.Time `json:"ends_at"`
	CancelAt       *time.Time `json:"cancel_at"`
}

type accessData struct {
	UserID string     `json:"user_id"`
	Plan   *string    `json:"plan"`
	EndsAt *time.Time `json:"ends_at"`
}

// Endings warns of those that are near, once for each end date.
func (o *Outbox) Endings(user string, e Endings, now schema.Time) {
	near := func(end schema.Time) bool { return end != 0 && end <= now.Add(warning) }
	if t := e.timeline; near(e.Trial) {
		add(o, TrialEnding, user, e.Trial.String(), trialData{user, t.Subscription, rules.OrNil(t.Plan), e.Trial.UTC(), t.CancelAt.UTC()})
	}
	if near(e.Access) {
		add(o, AccessEnding, user, e.Access.String(), accessData{user, rules.OrNil(e.plan), e.Access.UTC()})
	}
}
