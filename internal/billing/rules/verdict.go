package rules

import (
	"cmp"
	"math"
	"slices"

	"github.com/pawl/pawl/schema"
)

// A Verdict is what one item of a subscription gives, and why.
type Verdict struct {
	// Holds is the item's plan and quantity in Stripe. Its grants may give less.
	Holds     Grant
	PeriodEnd schema.Time
	Rulings   []Ruling
	// Last is the ruling that ends last. If there is none, it only has the Ending that says why.
	Last Ruling
	// UnpaidSince is set while Stripe shows more of the item than the money pays for, because of a bill that went wrong then.
	UnpaidSince schema.Time
	// Credited says that time which was never paid for was credited to the customer's balance.
	Credited bool
	// Reversal is set if the item is revoked.
	Reversal Reversal
	// NewPayment says that a payment which is newer than the snapshot gives the most.
	NewPayment bool
}

// A judgment builds one item's verdict.
type judgment struct {
	Verdict
	*ledger
	it *item
	// stop is the ending of any ruling that has none of its own.
	stop Ending
}

// judge is the only place where a subscription's deadlines are computed.
func (l *ledger) judge(it *item) Verdict {
	now := it.now()
	spans := l.spans(it, now)
	var debt *line
	for _, s := range spans {
		debt = cmp.Or(debt, s.debt)
	}
	j := judgment{ledger: l, it: it, stop: l.ending(debt)}
	j.Holds = it.holds
	j.PeriodEnd = it.PeriodEnd

	for _, s := range spans {
		j.ruleOn(s)
	}
	anythingLeft := len(j.Rulings) > 0
	// A renewal's invoice can arrive before the snapshot of its period.
	if it.PeriodEnd != 0 && it.PeriodEnd <= now {
		j.show(l.spanUntil(it, it.PeriodEnd))
	}
	if !j.shows(spans[0]) {
		j.keepPaid(l.lastPaidSpan(it, now))
		j.lend(spans[0].position)
	}
	j.trustCheckout()
	j.NewPayment = slices.Contains([]Cause{CauseNewPayment, CauseCheckout}, j.last().Cause)

	j.cancel()
	j.protect(spans[0], now)
	j.Reversal = l.revocation(it, now, anythingLeft)
	j.Rulings = l.policy.Catalog.oneAtATime(j.Rulings)
	j.revoke(spans[len(spans)-1].until)
	j.Last = j.last()
	return j.Verdict
}

// ruleOn gives what Stripe shows of a span if nothing stands against that, and otherwise what is paid for.
func (j *judgment) ruleOn(s span) {
	if !j.show(s) {
		j.keepPaid(s)
	}
	j.Credited = j.Credited || s.credited
	short := s.debt != nil && !s.paysAll(j.it)
	if short && s.from < j.it.PeriodEnd && j.status() != StatusTrialing {
		j.UnpaidSince = earliest(j.UnpaidSince, s.debt.invoice.since)
	}
}

// shows reports whether the user has the item as Stripe shows it.
func (j *judgment) shows(s span) bool {
	if s.until > j.it.PeriodEnd {
		return false
	}
	covered := s.debt == nil || s.paysAll(j.it)
	return j.status() == StatusTrialing || j.status() == StatusActive && covered
}

// shown returns the item as Stripe shows it. That goes before any other order of the item, whatever they cost.
func (j *judgment) shown() award { return award{j.Holds, math.Inf(1)} }

// show gives the item as Stripe shows it, if it may, and reports whether that lasts for all of the span.
func (j *judgment) show(s span) (whole bool) {
	end := s.until.Add(j.policy.Leeway)
	// No event need come when an invoice that was sent falls due, so the grant itself ends with that invoice's grace.
	overdue := j.capGrace(s.dueAt.Add(j.policy.Grace), s.dueAt)
	shown := j.shown()
	switch {
	case !j.shows(s):
		return false
	case j.status() == StatusTrialing:
		j.give(shown.until(end, ReasonTrial), s.from, CauseTrial, EndingTrial)
	case overdue != 0 && overdue < end:
		j.give(shown.until(overdue, ReasonActive), s.from, CauseActive, EndingDue)
		return false
	default:
		j.give(shown.until(end, ReasonActive), s.from, CauseActive, EndingPeriod)
	}
	return true
}

// keepPaid gives what the money pays for in a span.
func (j *judgment) keepPaid(s span) {
	end := s.until.Add(j.policy.Leeway)
	settled := s.debt == nil && s.until <= j.it.PeriodEnd && j.afterSnapshot(s.paidAt)
	if settled && !s.paid.exists() && j.status() == StatusPastDue {
		// An order that costs nothing has no line to show for it.
		s.paid = j.shown()
	}
	switch {
	case !s.paid.exists():
	case j.afterSnapshot(s.paidAt) && !j.staysPaused(s):
		ending := j.stop
		if s.paysAll(j.it) && s.debt == nil {
			ending = EndingPeriod
		}
		j.give(s.paid.until(end, ReasonPayment), s.from, CauseNewPayment, ending)
	case !j.stop.keepsPaidTime():
	case j.status() == StatusPastDue:
		j.give(s.paid.until(end, ReasonGrace), s.from, CausePaid, j.stop)
	default:
		j.give(s.paid.until(end, ReasonPayment), s.from, CausePaid, j.stop)
	}
}

// staysPaused reports whether a span was billed before a pause that was made on purpose. Paying for it resumes nothing.
func (j *judgment) staysPaused(s span) bool {
	onPurpose := j.status() == StatusPaused && !j.stop.keepsPaidTime()
	return onPurpose && s.newest != nil && s.newest.invoice.created() < j.snapshot.At
}

// lend gives grace, for as long as Stripe has not given up on the subscription.
func (j *judgment) lend(now position) {
	if j.status() != StatusActive && j.status() != StatusPastDue {
		return
	}
	for _, lent := range j.grace(j.it, now) {
		j.give(lent, 0, CauseGrace, j.stop)
	}
}

// trustCheckout lets a buyer in at once, before anything else is known of their subscription.
func (j *judgment) trustCheckout() {
	if checkout := j.newCheckout(); checkout != nil && len(j.Rulings) == 0 {
		j.give(award{Grant: j.Holds}.until(checkout.At.Add(j.policy.Grace), ReasonPayment), 0, CauseCheckout, EndingPeriod)
	}
}

// cancel ends every grant at a scheduled cancellation, with no leeway, and records when a canceled subscription ended.
func (j *judgment) cancel() {
	cancelAt := j.cancelAt()
	for i, r := range j.Rulings {
		if cancelAt != 0 && cancelAt < r.Until {
			j.Rulings[i].Until = cancelAt
			j.Rulings[i].Ending = EndingScheduled
		}
	}
	if j.status() == StatusCanceled {
		// A test clock can put ended_at after the event that tells of it.
		endedAt := earliest(j.snapshot.EndedAt, j.snapshot.At)
		j.give(award{Grant: j.Holds}.until(endedAt, ReasonEnded), 0, CauseFormer, j.stop)
	}
}

// protect is the clamp. A protection promises the subscription's plan, and not the add-ons beside it.
func (j *judgment) protect(present span, now schema.Time) {
	floor := j.Protection.Floor()
	if floor == 0 || j.Holds.AddOn != j.items[0].holds.AddOn {
		return
	}
	var held []award
	if present.debt != nil && !j.shows(present) {
		// In debt it holds the best of what was paid for and what was held before, and not an upgrade that was declined.
		held = []award{present.paid, j.lastPaidSpan(j.it, now).paid}
		for i, debt := range j.it.debts() {
			before := j.heldBefore(j.it, debt)
			if i == 0 && !before.exists() {
				before = j.awardByRank(j.it, orderOf(debt))
			}
			held = append(held, before)
		}
		// The item may have been an add-on when it was paid for. Holding that would give no access.
		held = slices.DeleteFunc(held, func(a award) bool { return !a.exists() || a.AddOn != j.Holds.AddOn })
	}
	best := j.shown()
	if len(held) > 0 {
		best = slices.MaxFunc(held, func(a, b award) int { return cmp.Compare(a.worth, b.worth) })
	}
	j.give(best.until(floor, ReasonProtected), 0, CauseProtection, EndingProtection)
}

// revoke cuts every grant, also a protection's, at the moment when the item's money went back. That never lengthens one.
func (j *judgment) revoke(paidUntil schema.Time) {
	at := j.Reversal.At
	if at == 0 {
		return
	}
	ending := j.Reversal.ending()
	for i, r := range j.Rulings {
		if at < r.Until {
			j.Rulings[i].Grant = r.revoked(at)
			j.Rulings[i].Ending = ending
		}
	}
	// The money that went back had paid for the time until then.
	if ending != EndingDebitFailed && j.stop.keepsPaidTime() {
		held := j.Holds.until(min(at, paidUntil.Add(j.policy.Leeway)), ReasonRevoked)
		former := Ruling{Grant: held, Cause: CauseFormer, Ending: ending}
		j.Rulings = slices.Insert(j.Rulings, 0, former)
	}
	j.Rulings = j.policy.Catalog.distinct(j.Rulings)
}

// give adds a ruling that begins at a given time or, if it carries an earlier one on, when that began.
func (j *judgment) give(given award, from schema.Time, cause Cause, ending Ending) {
	grant := given.Grant
	grant.From = from
	for _, earlier := range j.Rulings {
		if earlier.Until >= from && j.policy.Catalog.asGood(earlier.Grant, grant) {
			grant.From = min(grant.From, earlier.From)
		}
	}
	j.Rulings = append(j.Rulings, Ruling{grant, cause, ending, given.worth})
}

// last returns the ruling that ends last. Of equal ones, the first counts.
func (j *judgment) last() Ruling {
	last := Ruling{Grant: Grant{Deadline: Deadline{Reason: ReasonNone}}, Ending: j.stop}
	if j.Reversal.At != 0 {
		last.Ending = j.Reversal.ending()
	}
	for _, r := range j.Rulings {
		if r.Until > last.Until {
			last = r
		}
	}
	return last
}
