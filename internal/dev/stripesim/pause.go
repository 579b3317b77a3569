package stripesim

import (
	"slices"
	"time"
)

// PauseReason is a paused subscription's status_details.paused.subscription.type.
type PauseReason string

const (
	PauseRequested      PauseReason = "pause_requested"
	TrialEndWithoutCard PauseReason = "trial_end_without_payment_method"
	FirstPaymentFailure PauseReason = "first_payment_failure"
	FinalPaymentFailure PauseReason = "final_payment_failure"
)

// Pause stops a flexible subscription. The credit for its unused time, and its usage so far, wait for the next invoice.
func (a *Account) Pause(id string) (Subscription, error) {
	return step(a, &a.subscriptions, id, func(s *Subscription) error {
		return a.pauseOnRequest(s, slices.Concat(a.unusedTime(*s), a.usageLines(*s, s.Items, a.now())))
	})
}

// Resume starts and pays a new period of a paused subscription.
func (a *Account) Resume(id string) (Subscription, error) {
	return a.stepIn(id, []Status{Paused}, func(s *Subscription) error {
		a.discardPendingUpdate(s)
		before := *s
		s.restartPeriods(a.now())
		invoice := a.draft(s, "subscription_cycle", a.periodLines(s, s.Items))
		a.unpause(before, s)
		a.pay(invoice)
		return nil
	})
}

func (s Subscription) canPause() bool {
	return s.Flexible && s.billing() && s.Schedule.ID == "" && s.DaysUntilDue == 0
}

func (a *Account) pauseOnRequest(s *Subscription, lines []Line) error {
	if !s.canPause() {
		return refuse("Only a running subscription in flexible billing mode, charged automatically and with no schedule, can be paused.")
	}
	s.Prorations = slices.Concat(s.Prorations, lines)
	a.pause(s, PauseRequested)
	return nil
}

func (a *Account) pause(s *Subscription, reason PauseReason) {
	a.discardPendingUpdate(s)
	before := *s
	s.Status = Paused
	s.PauseReason = reason
	s.PausedAt = a.now()
	a.emitUpdate(before, s)
	a.emit("customer.subscription.paused", *s)
	a.stopRetries(s)
}

// offerResumption drafts the invoice for a new period, which resumes a paused subscription once it is paid.
func (a *Account) offerResumption(s *Subscription) *Invoice {
	a.discardPendingUpdate(s)
	before := *s
	next := *s
	next.restartPeriods(a.now())
	invoice := a.draft(s, "subscription_cycle", a.periodLines(&next, next.Items))
	invoice.Pending = true
	s.PendingUpdate = PendingUpdate{Invoice: invoice.ID, Items: next.Items, Anchor: next.Anchor, ExpiresAt: a.now().Add(pendingUpdateLife)}
	a.emitUpdate(before, s)
	return invoice
}

func (a *Account) unpause(before Subscription, s *Subscription) {
	s.Status = Active
	s.NoCard = false
	s.PauseReason = ""
	s.PausedAt = time.Time{}
	a.emitUpdate(before, s)
	a.emit("customer.subscription.resumed", *s)
}
