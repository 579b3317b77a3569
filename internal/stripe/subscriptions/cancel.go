package subscriptions

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/rs/zerolog"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/schema"
)

// termKey is a key in the metadata of a subscription that was canceled through Pawl. Its value is the
// merchant's end date, or 0 if there was none, and then the cancellation's: "1830297600 1801440000".
const termKey = "pawl_term"

// Cancel ends a subscription now, or when its plan's period ends. It refunds nothing.
func (c *Changer) Cancel(ctx context.Context, target Target, now bool) error {
	meant := onlyTheCurrent
	if now {
		// With two plans, the second would become current, and a repeated request would end that too.
		meant = func(s rules.State) bool { return s.Kind == rules.KindPlan }
	}
	r, s, err := c.open(ctx, target, meant)
	if err != nil {
		return err
	}
	// Canceling is never refused, so it goes on if the key may not void invoices.
	if _, err := r.withdraw(ctx, s); err != nil {
		zerolog.Ctx(ctx).Warn().Err(err).Msg("could not withdraw a change that waits for payment")
	}
	// A paused or incomplete subscription has no period running whose end could be waited for.
	if now || !rules.Billing(s.Status) {
		return r.endNow(ctx, s, false)
	}
	return r.endWithPeriod(ctx, s)
}

func (r *request) endNow(ctx context.Context, s *subscription, credit bool) error {
	_ = r.reportUsage(ctx, s) // Canceling is never refused. The failure is logged, and reconciliation finds the last invoice short.
	_, err := r.drive(ctx, s, func(s *subscription) call {
		if rules.Final(s.Status) {
			return nil
		}
		return func() error { return r.stripe.EndSubscription(ctx, s.Subscription, credit) }
	})
	return err
}

func (r *request) endWithPeriod(ctx context.Context, s *subscription) error {
	s, err := r.releaseIdle(ctx, s)
	if err != nil {
		return err
	}
	_, err = r.drive(ctx, s, func(s *subscription) call {
		switch {
		case rules.Final(s.Status) || s.endsBy(s.planEnd()):
			return nil
		case s.schedule == nil:
			return r.update(ctx, s.cancelParams())
		}
		shortened := s.schedule.clone()
		shortened.cutAt = s.planEnd()
		return r.storeSchedule(ctx, shortened)
	})
	return err
}

func (s *subscription) cancelParams() url.Values {
	end := s.planEnd()
	params := url.Values{"cancel_at_period_end": {"true"}}
	if end > s.firstPeriodEnd() || s.CancelAt != 0 {
		// cancel_at_period_end takes the earliest period, and would cut a paid year short at a monthly add-on's end.
		params = url.Values{"cancel_at": {unix(end)}}
	}
	var term schema.Time
	if s.hasTerm() {
		term = s.CancelAt
	}
	params.Set("metadata["+termKey+"]", unix(term)+" "+unix(end))
	return params
}

// resumeParams returns the update that undoes the cancellation of a subscription with no schedule, or nil if there is none.
func (s *subscription) resumeParams() url.Values {
	term, canceledFor, _ := strings.Cut(s.Metadata[termKey], " ")
	switch {
	case s.CancelAtPeriodEnd:
		return url.Values{"cancel_at_period_end": {"false"}}
	case s.CancelAt == 0 || s.hasTerm():
		return nil
	case unix(s.CancelAt) == canceledFor && term != "0":
		return url.Values{"cancel_at": {term}}
	}
	return url.Values{"cancel_at": {""}}
}

// hasTerm reports whether the subscription's cancel_at is the merchant's own end date: one that neither Pawl nor the portal set.
func (s *subscription) hasTerm() bool {
	bare := s.CancelAt != 0 && !s.CancelAtPeriodEnd
	if !bare || s.schedule != nil {
		return false
	}
	term, canceledFor, _ := strings.Cut(s.Metadata[termKey], " ")
	switch unix(s.CancelAt) {
	case term:
		return true
	case canceledFor:
		return false
	}
	return !s.canceledAsInPortal()
}

// canceledAsInPortal reports whether cancel_at was set during a period, to the end of that period. The portal does
// that in flexible mode. A term also ends with its last period, but was set before that began, or with the subscription.
func (s *subscription) canceledAsInPortal() bool {
	return s.flexible && slices.ContainsFunc(s.Items, func(item schema.Item) bool {
		start := cmp.Or(item.PeriodStart, s.PeriodStart)
		// A test clock stands still.
		during := s.canceledAt > start || s.testClock && s.canceledAt == start
		return during && s.CancelAt == s.PeriodEndOf(item) && !s.cutsShort(item, start)
	})
}

// cutsShort reports whether an item's period was billed beyond cancel_at. Stripe moves the period's end to such a date, which hides that.
func (s *subscription) cutsShort(item schema.Item, start schema.Time) bool {
	billsBeyond := func(l schema.Line) bool {
		ofThisPeriod := l.Price == item.Price && l.PeriodStart >= start
		return ofThisPeriod && l.Amount > 0 && l.PeriodEnd > s.CancelAt
	}
	for _, invoice := range s.stored.Invoices {
		if slices.ContainsFunc(invoice.Lines, billsBeyond) {
			return true
		}
	}
	return false
}

// canceled reports whether the subscription ends with its plan's period, unless that is the merchant's end date.
func (s *subscription) canceled() bool { return s.endsBy(s.planEnd()) && !s.hasTerm() }

// endsAt returns when the subscription is set to end, or zero. A schedule shows that on it only in its last phase.
func (s *subscription) endsAt() schema.Time {
	switch {
	case s.CancelAt != 0:
		return s.CancelAt
	case s.CancelAtPeriodEnd:
		return s.firstPeriodEnd()
	case s.schedule != nil:
		return s.schedule.endsAt()
	}
	return 0
}

func (s *subscription) endsBy(t schema.Time) bool { return s.endsAt() != 0 && s.endsAt() <= t }

func (r *request) update(ctx context.Context, params url.Values) call {
	return func() error { return r.stripe.UpdateSubscription(ctx, r.id, "", params) }
}
