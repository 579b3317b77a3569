package stripesim_test

import (
	"testing"

	sim "github.com/pawl/pawl/internal/dev/stripesim"
)

func TestAnEmailedInvoiceFallsDue(t *testing.T) {
	a := newAccount(sim.Format{})
	a.SetDunning(sim.Dunning{Overdue: 10 * day, Then: sim.Unpaid, Automations: true})
	s := sim.Must(a.Subscribe(sim.Order{Price: "price_pro", DaysUntilDue: 14}))
	equal(t, "the invoice", lastPayload(t, a, "invoice.sent").Get("data.object.[collection_method,status,attempted]").Raw, `["send_invoice","open",false]`)
	equal(t, "its due date", lastPayload(t, a, "invoice.sent").Get("data.object.due_date").Int(), april.Add(14*day).Unix())
	equal(t, "the start", story(a), "customer.created created:active invoice.sent")
	a.Advance(25 * day)
	a.RunDue()
	equal(t, "unpaid", story(a), "invoice.overdue updated:past_due updated:unpaid")
	sim.Must(a.PayOutOfBand(s.LatestInvoice))
	equal(t, "paid by cheque", story(a), "invoice.paid updated:active")
	equal(t, "cash", a.CashKept(s.LatestInvoice), 3000)
}

func TestRenewalsThatAreNeverCharged(t *testing.T) {
	renew := func(customer sim.Customer) *sim.Account {
		a := newAccount(sim.Format{})
		subscribed(a, sim.Order{Price: "price_pro", Customer: a.AddCustomer(customer).ID})
		a.Advance(50 * day)
		a.RunDue()
		return a
	}
	a := renew(sim.Customer{NeedsAction: true})
	equal(t, "3-D Secure", lastPayload(t, a, "invoice.payment_failed").Get("data.object.[attempt_count,next_payment_attempt]").Raw, "[0,null]")
	equal(t, "3-D Secure", story(a), "updated:active invoice.payment_failed invoice.payment_action_required updated:past_due")
	equal(t, "no address", story(renew(sim.Customer{NoAddress: true})), "updated:active invoice.finalization_failed")
}

func TestPauses(t *testing.T) {
	a := newAccount(sim.Format{})
	reason := func() string {
		return lastPayload(t, a, "customer.subscription.paused").Get("data.object.status_details.paused.subscription.type").Str
	}
	subscribe := func(flexible bool) string { return subscribed(a, sim.Order{Price: "price_pro", Flexible: flexible}).ID }

	id := subscribe(true)
	a.Advance(10 * day)
	sim.Must(a.Pause(id))
	equal(t, "on request", reason(), "pause_requested")
	a.Advance(100 * day)
	a.RunDue()
	equal(t, "resumed, with the credit for 20 days", amounts(a, sim.Must(a.Resume(id))), "[-2000 3000] 1000")

	a.SetDunning(sim.Dunning{Then: sim.Paused, ResumeIfPaid: true})
	equal(t, "classic mode cannot pause", sim.Must(a.FailRenewal(subscribe(false))).Status, sim.Canceled)
	s := sim.Must(a.FailRenewal(subscribe(true)))
	equal(t, "after the last try", reason(), "final_payment_failure")
	equal(t, "once paid", sim.Must(a.Retry(s.ID, true)).Status, sim.Active)
}

func TestCreditNotesAndAppealsMoveCash(t *testing.T) {
	a := newAccount(sim.Format{})
	s := subscribed(a, sim.Order{Price: "price_pro"})
	sim.Must(a.IssueCreditNote(sim.CreditNote{Invoice: s.LatestInvoice, Refunded: 500, Credited: 300, OutOfBand: 200}))
	equal(t, "the note", lastPayload(t, a, "credit_note.created").Get("data.object.[amount,type,out_of_band_amount,refunds.0.amount_refunded]").Raw, `[1000,"post_payment",200,500]`)
	equal(t, "cash and balance", []int64{a.CashKept(s.LatestInvoice), a.Customer(s.Customer).Credit}, []int64{2300, 300})
	if _, err := a.IssueCreditNote(sim.CreditNote{Invoice: s.LatestInvoice, OutOfBand: 2001}); err == nil {
		t.Error("credit notes gave back more than the invoice's total")
	}

	open := sim.Must(a.FailRenewal(s.ID)).LatestInvoice
	sim.Must(a.VoidCreditNote(sim.Must(a.IssueCreditNote(sim.CreditNote{Invoice: open, Amount: 700})).ID))
	a.TakeEvents()
	sim.Must(a.IssueCreditNote(sim.CreditNote{Invoice: open, Amount: 2700}))
	equal(t, "waived", story(a), "credit_note.created invoice.paid updated:active")

	paid := a.Invoice(sim.Must(a.Renew(s.ID)).LatestInvoice)
	dispute := sim.Must(a.CloseDispute(sim.Must(a.OpenDispute(paid.Charge)).ID, sim.DisputeLost))
	sim.Must(a.MoveDispute(dispute.ID, sim.DisputeAppealInReview))
	equal(t, "under appeal", a.CashKept(paid.ID), 0)
	sim.Must(a.CloseDispute(dispute.ID, sim.DisputeWon))
	equal(t, "won", a.CashKept(paid.ID), 3000)
}
