package convergence

import (
	"slices"
	"strings"
	"time"

	"github.com/pawl/pawl/internal/dev/stripesim"
)

const linesInAnEvent = 10

var stagedDunning = stripesim.Dunning{Retries: []time.Duration{10 * day}, Then: stripesim.PastDue}

// A stage is a simulated Stripe on which one history is played.
type stage struct {
	*stripesim.Account
	id      string
	auditor *Auditor
}

func (s *stage) subscription() stripesim.Subscription { return s.Subscription(s.id) }

func newStage(opening move) *stage {
	s := &stage{Account: newAccount(1, start)}
	s.auditor = newAuditor(s.Account)
	s.SetDunning(stagedDunning)
	// The workload mixes the two shapes. Here each opening has one.
	if opening.name == "monthly" {
		s.SetFormat(stripesim.Format{Shape: stripesim.BeforeBasil})
	}
	return s
}

// take makes a move, and reports whether it was possible. If not, the stage is of no more use.
func (s *stage) take(m move) (Step, bool) {
	if s.id != "" && !s.wait(pause) && !strings.HasPrefix(m.name, "renew") {
		return Step{}, false
	}
	if !m.do(s, m.way) {
		return Step{}, false
	}
	// Pawl fetches an invoice that an event cuts short, and a model cannot.
	if len(s.Invoice(s.subscription().LatestInvoice).Lines) > linesInAnEvent {
		return Step{}, false
	}
	step := Step{Name: m.name, User: stagedUser, At: s.Now(), Events: slices.DeleteFunc(s.TakeEvents(), needless)}
	s.auditor.observe(step)
	return step, true
}

// needless reports whether an event is unwanted, or only tells what the next one does.
// Writing and reading events takes much of a history's time, and the workload sends these too.
func needless(e stripesim.Event) bool {
	invoice, _ := e.Object.(stripesim.Invoice)
	switch e.Type {
	case "invoice.finalized":
		return !invoice.Emailed()
	case "invoice.updated":
		return !invoice.NextAttempt.IsZero()
	}
	return unwanted(e) || strings.HasPrefix(e.Type, "charge.dispute.funds")
}

// outcome gives a model the stage's last step, and asks it about every moment that matters.
func (s *stage) outcome(model Model, step Step) Outcome {
	for _, d := range step.Deliveries() {
		model.Deliver(d)
	}
	truth := s.auditor.Truth(stagedUser)
	return Outcome{truth, model.Answers(stagedUser, truth.Moments())}
}

func (s *stage) renew(way string) bool {
	before := s.subscription()
	if before.Ended() {
		return false
	}
	s.runUntil(before.PeriodEnd)
	switch {
	case way == paid:
		return succeeds(s.Renew(s.id))
	case before.DaysUntilDue > 0:
		return way == declined && succeeds(s.OpenRenewal(s.id))
	case way == declined:
		return succeeds(s.FailRenewal(s.id)) && s.Invoice(s.subscription().LatestInvoice).Unsettled()
	}
	return succeeds(s.EndPeriod(s.id))
}

// renewWithAction has the bank ask for 3-D Secure, which the customer does not give.
func (s *stage) renewWithAction(string) bool {
	return s.renew(leftOpen) && succeeds(s.RequireAction(s.subscription().LatestInvoice))
}

// renewAndPause fails a renewal on an account that then pauses the subscription.
func (s *stage) renewAndPause(string) bool {
	if !s.renew(leftOpen) {
		return false
	}
	s.SetDunning(stripesim.Dunning{PauseAtOnce: true, Retries: stagedDunning.Retries})
	defer s.SetDunning(stagedDunning)
	return succeeds(s.FailInvoice(s.subscription().LatestInvoice)) && s.subscription().Status == stripesim.Paused
}

// payEmailed pays the latest invoice if it was sent by email, since Stripe collects nothing by itself then.
func (s *stage) payEmailed() {
	if invoice := s.Invoice(s.subscription().LatestInvoice); invoice.Emailed() && invoice.Unsettled() {
		must(s.PayInvoice(invoice.ID))
	}
}

// invoice returns the oldest (0) or the newest (-1) invoice that matches. A single one counts only as the oldest.
func (s *stage) invoice(which int, matches func(stripesim.Invoice) bool) (stripesim.Invoice, bool) {
	var found []stripesim.Invoice
	for _, id := range s.subscription().Invoices {
		if invoice := s.Invoice(id); matches(invoice) {
			found = append(found, invoice)
		}
	}
	switch {
	case which == 0 && len(found) > 0:
		return found[0], true
	case len(found) > 1:
		return found[len(found)-1], true
	}
	return stripesim.Invoice{}, false
}

func settle(which int) func(*stage, string) bool {
	return func(s *stage, way string) bool {
		invoice, ok := s.invoice(which, stripesim.Invoice.Unsettled)
		attempt := s.Charge(invoice.Charge).Status
		switch {
		case !ok:
			return false
		case way == paid:
			return succeeds(s.PayInvoice(invoice.ID))
		case way == declined:
			return attempt != stripesim.ChargeFailed && succeeds(s.FailInvoice(invoice.ID))
		}
		return attempt != stripesim.ChargePending && succeeds(s.VoidInvoice(invoice.ID))
	}
}

func (s *stage) writeOff(string) bool {
	invoice, ok := s.invoice(0, s.isDebt)
	return ok && succeeds(s.MarkUncollectible(invoice.ID))
}

func (s *stage) payOutOfBand(string) bool {
	invoice, ok := s.invoice(0, s.isDebt)
	return ok && succeeds(s.PayOutOfBand(invoice.ID))
}

// forgive issues a credit note for all that is due.
func (s *stage) forgive(string) bool {
	invoice, ok := s.invoice(0, s.isDebt)
	return ok && succeeds(s.IssueCreditNote(stripesim.CreditNote{Invoice: invoice.ID, Amount: invoice.AmountDue}))
}

func (s *stage) isDebt(i stripesim.Invoice) bool {
	late := i.Overdue || s.Charge(i.Charge).Status == stripesim.ChargeFailed
	return i.Unsettled() && late && !i.Pending
}

func takeBack(which int) func(*stage, string) bool {
	return func(s *stage, way string) bool {
		invoice, ok := s.invoice(which, func(i stripesim.Invoice) bool {
			charge := s.Charge(i.Charge)
			untouched := charge.Dispute == "" && s.CashKept(i.ID) == i.AmountDue
			return charge.Status == stripesim.ChargeSucceeded && untouched
		})
		switch {
		case !ok:
			return false
		case way == refund:
			return succeeds(s.Refund(invoice.Charge, 0))
		case way == creditNote:
			return succeeds(s.IssueCreditNote(stripesim.CreditNote{Invoice: invoice.ID, OutOfBand: invoice.AmountDue}))
		}
		return succeeds(s.CloseDispute(must(s.OpenDispute(invoice.Charge)).ID, stripesim.DisputeLost))
	}
}

// lostDispute returns the id of the oldest one, which is empty if there is none.
func (s *stage) lostDispute() string {
	invoice, _ := s.invoice(0, func(i stripesim.Invoice) bool { return s.Dispute(s.Charge(i.Charge).Dispute).Lost() })
	return s.Charge(invoice.Charge).Dispute
}

func (s *stage) winDispute(string) bool {
	return succeeds(s.CloseDispute(s.lostDispute(), stripesim.DisputeWon))
}

func (s *stage) appeal(string) bool {
	return succeeds(s.MoveDispute(s.lostDispute(), stripesim.DisputeAppealOpen))
}

func (s *stage) cancelForDispute(string) bool {
	return s.lostDispute() != "" && succeeds(s.CancelFor(s.id, stripesim.PaymentDisputed))
}

func (s *stage) giveUp(string) bool {
	return s.subscription().Status == stripesim.PastDue && succeeds(s.CancelFor(s.id, stripesim.PaymentFailed))
}

// wait lets time pass, unless a period would end meanwhile.
func (s *stage) wait(d time.Duration) bool {
	until := s.Now().Add(d)
	if running := s.subscription(); !running.Ended() && !until.Before(running.PeriodEnd) {
		return false
	}
	s.runUntil(until)
	return true
}

// runUntil moves the clock. Stripe's retries on the way all fail, emailed invoices fall due,
// drafts are finalized, and a pending update expires.
func (s *stage) runUntil(t time.Time) {
	if update := s.subscription().PendingUpdate; update.Invoice != "" && !update.ExpiresAt.After(t) {
		s.SetTime(update.ExpiresAt)
		must(s.VoidInvoice(update.Invoice))
	}
	for _, id := range s.subscription().Invoices {
		invoice := s.Invoice(id)
		comes := func(at time.Time) bool {
			return invoice.Status == stripesim.InvoiceOpen && !at.IsZero() && !at.After(t)
		}
		switch {
		case invoice.Status == stripesim.InvoiceDraft && !invoice.Created.Add(draftLife).After(t):
			s.SetTime(latest(invoice.Created.Add(draftLife), s.Now()))
			must(s.FinalizeInvoice(id))
		case comes(invoice.NextAttempt):
			s.SetTime(latest(invoice.NextAttempt, s.Now()))
			must(s.FailInvoice(id))
		case comes(invoice.DueAt) && !invoice.Overdue:
			s.SetTime(latest(invoice.DueAt, s.Now()))
			must(s.MissDueDate(id))
		}
	}
	if running := s.subscription(); itemIn(running, "calls").ID != "" {
		must(s.ReportUsage(stripesim.MeterEvent{EventName: callsMeter, Customer: running.Customer, Value: 100}))
	}
	s.SetTime(t)
}
