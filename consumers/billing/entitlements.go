package billing

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/pawl/pawl/internal/billing/notices"
	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/schema"
)

// An entitlement is a locked user's, as it was stored and as their grants now have it.
type entitlement struct {
	*user
	stored  db.PawlUser
	held    rules.Holdings
	was, is rules.Timeline
	version int64
	// otherGrants are those of purchases and the manual ones, encoded.
	otherGrants []byte
	endings     notices.Endings
	due         schema.Time
	// unwritten is true for a row that this batch has only just inserted.
	unwritten bool
}

func (b *batch) entitle(stored db.PawlUser) (_ *entitlement, err error) {
	e := &entitlement{user: b.users[stored.ID], stored: stored, version: stored.Version}
	if err := e.load(stored.Facts); err != nil {
		return nil, err
	}
	if len(e.edits) > 0 && len(e.facts.Grants) > rules.MaxManualGrants {
		return nil, &rules.GrantError{Field: "key", Problem: fmt.Sprintf("is one too many: %s has %d manual grants; remove those that have ended", e.id, rules.MaxManualGrants)}
	}
	if e.was, err = store.Timeline(stored); err != nil {
		return nil, err
	}
	e.unwritten = len(e.was.Phases) == 0
	if e.unwritten {
		e.was = rules.Entitle(b.policy, rules.Holdings{}, b.now)
	}

	e.held = rules.Holdings{Purchases: e.purchases, User: *e.facts}
	e.held.Current, e.held.Subscriptions = e.current(b.policy, cmp.Or(e.preferred, stored.CurrentSubscriptionID))
	e.is = rules.Entitle(b.policy, e.held, b.now)
	if !e.is.Shows(e.was) || e.toldVersion > 0 {
		e.version = max(b.leastVersion, stored.Version+1, e.toldVersion+1)
	}
	e.endings = notices.EndingsOf(e.is, e.held.Subscriptions, b.now)
	e.due = e.nextLook(b.now)
	e.otherGrants, err = json.Marshal(e.held.OtherGrants(b.policy), json.Deterministic(true))
	return e, err
}

// visible reports whether an application would see a change now, and not only later.
func (e *entitlement) visible() bool { return e.version != e.stored.Version }

func (e *entitlement) needsSaving() bool {
	samePhases := slices.EqualFunc(e.is.Phases, e.was.Phases, func(a, b rules.Phase) bool { return a.Until == b.Until && a.Same(b) })
	sameFuture := samePhases && e.is.Floor == e.was.Floor && e.due == schema.TimeOf(e.stored.DueAt)
	sameGrants := !e.changed && bytes.Equal(e.otherGrants, e.stored.Grants)
	upToDate := !e.visible() && sameFuture && sameGrants
	return e.unwritten || !upToDate
}

// nextLook returns when the sweep must look at the user again: when their phase ends, or a warning is due.
// Warnings count without a URL too, so that one added later gets them. A look that is
// still to come is never put off: that would cost each renewal an index write.
func (e *entitlement) nextLook(now schema.Time) (next schema.Time) {
	for _, at := range []schema.Time{schema.TimeOf(e.stored.DueAt), e.is.Phases[0].Until, e.endings.NextWarning(now)} {
		ahead := now < at && at < schema.MaxTime
		if ahead && (next == 0 || at < next) {
			next = at
		}
	}
	return next
}

func (e *entitlement) appendChange(feed *db.AppendChangesParams, causeIDs []string) error {
	before, beforeErr := json.Marshal(e.was.Entitlement(e.id, e.stored.Version), json.Deterministic(true))
	after, afterErr := json.Marshal(e.is.Entitlement(e.id, e.version), json.Deterministic(true))
	causes, causesErr := json.Marshal(causeIDs)
	feed.UserIds = append(feed.UserIds, e.id)
	feed.Versions = append(feed.Versions, e.version)
	feed.Before = append(feed.Before, before)
	feed.After = append(feed.After, after)
	feed.Causes = append(feed.Causes, causes)
	return errors.Join(beforeErr, afterErr, causesErr)
}

func (e *entitlement) appendTo(p *db.SaveUsersParams) error {
	t := e.is
	phases, err := json.Marshal(t.Phases)
	p.Ids = append(p.Ids, e.id)
	p.Versions = append(p.Versions, e.version)
	p.DueAt = append(p.DueAt, int64(e.due))
	p.Facts = append(p.Facts, e.encoded)
	p.Grants = append(p.Grants, e.otherGrants)
	p.Phases = append(p.Phases, string(phases))
	p.AccessUntil = append(p.AccessUntil, int64(t.Until))
	p.Reasons = append(p.Reasons, string(t.Reason))
	p.ProtectedUntil = append(p.ProtectedUntil, int64(t.Floor))
	p.CurrentIds = append(p.CurrentIds, t.Subscription)
	p.CustomerIds = append(p.CustomerIds, t.Customer)
	p.Plans = append(p.Plans, t.Plan)
	p.Statuses = append(p.Statuses, t.Status)
	p.PriceIds = append(p.PriceIds, t.Price)
	p.Intervals = append(p.Intervals, t.Interval)
	p.Quantities = append(p.Quantities, t.Quantity)
	p.ZeroQuantities = append(p.ZeroQuantities, t.ZeroQuantity)
	p.PeriodStart = append(p.PeriodStart, int64(t.PeriodStart))
	p.PeriodEnd = append(p.PeriodEnd, int64(t.PeriodEnd))
	p.TrialEnd = append(p.TrialEnd, int64(t.TrialEnd))
	p.CancelAt = append(p.CancelAt, int64(t.CancelAt))
	p.PauseBehaviors = append(p.PauseBehaviors, t.PauseBehavior)
	return err
}
