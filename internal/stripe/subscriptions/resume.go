package subscriptions

import (
	"context"
	"net/http"
	"net/url"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
)

// Resume undoes a cancellation that is still to come, and starts a new period of a paused subscription.
func (c *Changer) Resume(ctx context.Context, target Target) error {
	r, s, err := c.open(ctx, target, onlyTheCurrent)
	switch {
	case err != nil:
		return err
	case rules.Final(s.Status):
		return errEnded
	case s.endsAt() == 0 && s.PauseBehavior != "":
		return errCollectionPaused
	case s.endsAt() == 0 && !s.paused():
		return nil
	}
	if err := r.checkPayer(ctx, s); err != nil {
		return err
	}
	if s.paused() {
		return r.pursue(ctx, unpausing{r})
	}
	return r.undoCancellation(ctx, s)
}

// undoCancellation leaves the end date that the subscription had before it was canceled.
func (r *request) undoCancellation(ctx context.Context, s *subscription) error {
	s, err := r.drive(ctx, s, func(s *subscription) call {
		switch {
		case s.schedule == nil && s.resumeParams() != nil:
			return r.update(ctx, s.resumeParams())
		case s.schedule == nil || s.schedule.cutAt == 0:
			return nil
		}
		restored := s.schedule.clone()
		restored.cutAt = 0
		return r.storeSchedule(ctx, restored)
	})
	if err == nil && s.endsBy(s.planEnd()) {
		return errTermEnds
	}
	return err
}

// unpausing is the goal that a paused subscription runs again.
type unpausing struct{ *request }

func (unpausing) text() string { return "resume" }

func (unpausing) reached(_ context.Context, s *subscription) bool { return !s.paused() }

func (unpausing) begin(_ context.Context, s *subscription) (*order, error) {
	switch {
	case !s.paused():
		return nil, nil
	case s.PausedForFailedPayment():
		// A new period would be billed beside the one that is owed.
		return nil, errNotPaidUp
	}
	return &order{update: url.Values{"resume": {"true"}}}, nil
}

// send pays the invoice of an earlier attempt if that still waits, so there are never two.
func (g unpausing) send(ctx context.Context, key string, _ url.Values) error {
	s, err := g.refresh(ctx)
	if err != nil || !s.paused() {
		return err
	}
	if s.PendingInvoice == "" {
		if err := g.stripe.ResumeSubscription(ctx, s.ID, key); err != nil {
			return err
		}
		s, err = g.refresh(ctx)
	}
	switch {
	case err != nil || !s.paused():
		return err
	case s.PendingInvoice == "":
		return errAwaitsPayment
	}
	err = g.stripe.PayInvoice(ctx, s.PendingInvoice, key+"-pay")
	// With no card or a declined one, the invoice waits.
	if status := stripeapi.Status(err); status == http.StatusPaymentRequired || status == http.StatusBadRequest {
		return nil
	}
	return err
}

func (g unpausing) finish(ctx context.Context, s *subscription, _ order) error {
	return g.undoCancellation(ctx, s)
}
