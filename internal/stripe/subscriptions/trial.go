package subscriptions

import (
	"context"
	"net/url"

	"github.com/pawl/pawl/internal/billing/rules"
)

// EndTrial begins the first paid period now. If its payment fails, the trial goes on.
func (c *Changer) EndTrial(ctx context.Context, target Target) error {
	r, err := c.newRequestFor(ctx, target, onlyTheCurrent)
	if err != nil {
		return err
	}
	return r.pursue(ctx, endingTrial{r})
}

// PreviewEndTrial returns what EndTrial would do, and changes nothing.
func (c *Changer) PreviewEndTrial(ctx context.Context, target Target) (Preview, error) {
	r, s, err := c.open(ctx, target, onlyTheCurrent)
	if err != nil {
		return Preview{}, err
	}
	next, err := endingTrial{r}.prepare(ctx, s)
	if err != nil {
		return Preview{}, err
	}
	answer := next.preview(s)
	answer.ProrationDate = nil
	return answer, nil
}

// endingTrial is the goal that a subscription is past its trial.
type endingTrial struct{ *request }

func (endingTrial) text() string { return "end-trial" }

func (endingTrial) reached(_ context.Context, s *subscription) bool { return !s.trialing() }

func (endingTrial) finish(context.Context, *subscription, order) error { return nil }

func (g endingTrial) prepare(ctx context.Context, s *subscription) (next change, err error) {
	switch {
	case rules.Final(s.Status):
		return next, errEnded
	case !rules.PaidOrOnTrial(s.Status):
		return next, errNotPaidUp
	case !s.trialing():
		return next, nil
	case s.schedule != nil && !s.schedule.idle():
		return next, errTrialScheduled
	}
	if err := g.checkPayer(ctx, s); err != nil {
		return next, err
	}
	next.update = url.Values{"trial_end": {"now"}}
	if s.canceled() {
		return g.resumeIfPaid(ctx, s, next, true)
	}
	next.quote, err = g.quote(ctx, s, next.update, nil)
	return next, err
}

func (g endingTrial) begin(ctx context.Context, s *subscription) (*order, error) {
	next, err := g.prepare(ctx, s)
	if err != nil || next.update == nil {
		return nil, err
	}
	if !next.canWait(s) {
		next.update.Set("payment_behavior", refuseIfUnpaid)
	}
	_, err = g.releaseIdle(ctx, s)
	return &order{update: next.update}, err
}
