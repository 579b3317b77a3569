package convergence

import (
	"slices"
	"time"

	"github.com/pawl/pawl/internal/dev/stripesim"
)

const (
	draftLife      = time.Hour
	trialNotice    = 3 * day
	debitDuration  = 4 * day
	refundDuration = 2 * day
	disputeLife    = 20 * day
)

// must stops at a step that the simulator refuses, which is a mistake in the workload.
func must[T any](value T, err error) T { return stripesim.Must(value, err) }

// chores lists what Stripe and the banks will do for a user, left to themselves.
func (w *Workload) chores(u *user) []appointment {
	var chores []appointment
	for _, id := range u.subscriptions {
		chores = append(chores, w.billingChores(u, w.Stripe.Subscription(id))...)
	}
	if id := u.declined; id != "" {
		// A second early, because looking at a session that is due expires it in passing.
		chores = append(chores, appointment{"abandon checkout", w.Stripe.Checkout(id).ExpiresAt.Add(-time.Second), func(*Step) {
			must(w.Stripe.ExpireCheckout(id))
			u.declined = ""
		}})
	}
	if id := u.debit; id != "" {
		chores = append(chores, appointment{"settle debit", w.Stripe.Checkout(id).Created.Add(debitDuration), func(step *Step) {
			if !must(w.Stripe.SettleDebit(id, w.chance(0.6))).Paid {
				step.Name = "fail debit"
			}
			u.debit = ""
		}})
	}
	if len(u.disputes) > 0 {
		id := u.disputes[0]
		chores = append(chores, appointment{"close dispute", w.Stripe.Dispute(id).Created.Add(disputeLife), func(step *Step) { w.closeDispute(u, step) }})
	}
	if len(u.refunds) > 0 {
		chores = append(chores, appointment{"settle refund", u.refunds[0].Created.Add(refundDuration), func(step *Step) { w.settleRefund(u, step) }})
	}
	return chores
}

func (w *Workload) settleRefund(u *user, step *Step) {
	settle := pick(w.random, w.Stripe.CompleteRefund, w.Stripe.CancelRefund, w.Stripe.CancelRefund, w.Stripe.FailRefund)
	step.Name, u.refunds = "refund "+string(must(settle(u.refunds[0].ID)).Status), u.refunds[1:]
}

func (w *Workload) closeDispute(u *user, step *Step) {
	outcome := pick(w.random, stripesim.DisputeWon, stripesim.DisputeLost)
	must(w.Stripe.CloseDispute(u.disputes[0], outcome))
	step.Name, u.disputes = "dispute "+string(outcome), u.disputes[1:]
}

func (w *Workload) billingChores(u *user, s stripesim.Subscription) []appointment {
	if s.Status == stripesim.Paused && !s.CancelAt.IsZero() {
		return []appointment{{"cancel as scheduled", s.CancelAt, func(*Step) { must(w.Stripe.Cancel(s.ID)) }}}
	}
	if !slices.Contains(billed, s.Status) {
		return nil
	}
	end := appointment{"end period", s.PeriodEnd, func(*Step) { must(w.Stripe.EndPeriod(s.ID)) }}
	if !s.CancelAt.IsZero() && !s.CancelAt.After(s.PeriodEnd) {
		end.name, end.at = "cancel as scheduled", s.CancelAt
	}
	chores := []appointment{end}
	if at := s.TrialEnd.Add(-trialNotice); s.Status == stripesim.Trialing && at.After(w.Stripe.Now()) {
		chores = append(chores, appointment{"warn of trial end", at, func(*Step) { must(w.Stripe.WarnOfTrialEnd(s.ID)) }})
	}
	if update := s.PendingUpdate; update.Invoice != "" {
		chores = append(chores, appointment{"pending update expires", update.ExpiresAt, func(step *Step) {
			if w.chance(0.4) {
				step.Name = "pay for a pending update"
				must(w.Stripe.PayInvoice(update.Invoice))
			} else {
				must(w.Stripe.VoidInvoice(update.Invoice))
			}
		}})
	}
	for _, id := range s.Invoices {
		invoice := w.Stripe.Invoice(id)
		at := invoice.NextAttempt
		if invoice.Status == stripesim.InvoiceDraft && s.Status != stripesim.Unpaid {
			at = latest(invoice.Created.Add(draftLife), w.Stripe.Now())
		}
		if at.IsZero() {
			continue
		}
		chores = append(chores, appointment{"collect", at, func(step *Step) {
			if w.chance(u.failRate) {
				step.Name = "fail to collect"
				must(w.Stripe.FailInvoice(id))
				// A failed payment makes the customer or the seller act sooner.
				u.nextAction = earliest(u.nextAction, step.At.Add(w.within(15*day)))
			} else {
				must(w.Stripe.PayInvoice(id))
			}
		}})
	}
	return chores
}

// billed are the statuses in which periods go on.
var billed = []stripesim.Status{stripesim.Trialing, stripesim.Active, stripesim.PastDue, stripesim.Unpaid}
