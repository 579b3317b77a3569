package subscriptions

import (
	"context"
	"net/url"
	"strings"

	"github.com/rs/zerolog"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/schema"
)

// termKey is a key in the metadata of a subscription that had a later end date when it was canceled.
// Its value is that date and the cancellation's, such as "1830297600 1801440000".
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
	if s.CancelAt != 0 {
		params.Set("metadata["+termKey+"]", unix(s.CancelAt)+" "+unix(end))
	}
	return params
}

// resumeParams returns the update that undoes the cancellation of a subscription with no schedule, or nil if there is none.
func (s *subscription) resumeParams() url.Values {
	term, canceledFor, _ := strings.Cut(s.Metadata[termKey], " ")
	switch {
	case s.CancelAtPeriodEnd:
		return url.Values{"cancel_at_period_end": {"false"}}
	case s.CancelAt == 0 || unix(s.CancelAt) == term:
		return nil
	case unix(s.CancelAt) == canceledFor:
		return url.Values{"cancel_at": {term}}
	}
	return url.Values{"cancel_at": {""}}
}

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
