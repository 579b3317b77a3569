package subscriptions

import (
	"context"
	"net/url"
	"strconv"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/schema"
)

// Cancel ends a subscription now, or when its plan's period ends. It refunds nothing.
func (c *Changer) Cancel(ctx context.Context, target Target, now bool) error {
	r, err := c.newRequest(ctx, target.User)
	if err != nil {
		return err
	}
	meant := onlyTheCurrent
	if now {
		// With two plans, the second would become current, and a repeated request would end that too.
		meant = func(s rules.State) bool { return s.Kind == rules.KindPlan }
	}
	if err := r.choose(ctx, target.Subscription, meant); err != nil {
		return err
	}
	s, err := r.refresh(ctx)
	if err != nil {
		return err
	}
	return r.drive(ctx, s, func(s *subscription) call {
		// A paused or incomplete subscription has no period running whose end could be waited for.
		atOnce := now || !rules.Billing(s.Status)
		end := s.PeriodEndOf(s.mainItem())
		switch {
		case rules.Final(s.Status):
			return nil
		case !atOnce && s.endsBy(end):
			return nil
		case s.Schedule != "":
			return r.release(ctx, s, true)
		case atOnce:
			return func() error {
				_, err := r.stripe.CancelSubscription(ctx, s.ID)
				return err
			}
		case end > s.firstPeriodEnd():
			// cancel_at_period_end takes the earliest period, and would cut a paid year short at a monthly add-on's end.
			return r.update(ctx, url.Values{"cancel_at": {strconv.FormatInt(int64(end), 10)}})
		}
		return r.update(ctx, url.Values{"cancel_at_period_end": {"true"}})
	})
}

// Resume undoes a scheduled cancellation. Stripe has three ways to schedule one, and each is undone in its own way.
func (c *Changer) Resume(ctx context.Context, target Target) error {
	r, err := c.newRequest(ctx, target.User)
	if err != nil {
		return err
	}
	if err := r.choose(ctx, target.Subscription, onlyTheCurrent); err != nil {
		return err
	}
	s, err := r.refresh(ctx)
	switch {
	case err != nil:
		return err
	case rules.Final(s.Status):
		return errEnded
	case !s.canceling() && s.Schedule == "":
		return nil
	}
	if err := r.checkPayer(ctx, s); err != nil {
		return err
	}
	// A schedule that ends in a cancellation does not show that on the subscription before its last phase.
	if s.Schedule != "" {
		s, err = r.continueAfterSchedule(ctx, s)
		if err != nil {
			return err
		}
	}
	return r.drive(ctx, s, func(s *subscription) call {
		switch {
		case !s.canceling():
			return nil
		case s.Schedule != "":
			return r.release(ctx, s, false)
		case s.CancelAtPeriodEnd:
			return r.update(ctx, url.Values{"cancel_at_period_end": {"false"}})
		}
		return r.update(ctx, url.Values{"cancel_at": {""}})
	})
}

func (s *subscription) canceling() bool { return s.CancelAtPeriodEnd || s.CancelAt != 0 }

// endsBy reports whether the subscription is already set to end no later than its plan's period does.
func (s *subscription) endsBy(periodEnd schema.Time) bool {
	if s.CancelAtPeriodEnd {
		return true
	}
	return s.CancelAt != 0 && s.CancelAt <= periodEnd
}

func (r *request) continueAfterSchedule(ctx context.Context, s *subscription) (*subscription, error) {
	schedule, err := r.stripe.ContinueAfterSchedule(ctx, s.Schedule)
	if err != nil {
		return nil, err
	}
	if err := r.checkout.Apply(ctx, schedule); err != nil {
		return nil, err
	}
	return r.refresh(ctx)
}

func (r *request) update(ctx context.Context, params url.Values) call {
	return func() error { return r.stripe.UpdateSubscription(ctx, r.id, "", params) }
}
