package convergence

import (
	"slices"
	"time"

	"github.com/pawl/pawl/internal/dev/stripesim"
)

// A letter is one thing that can be done to a subscription, with the ways in which its money can go.
// Histories that differ only in one of those ways are twins.
type letter struct {
	name string
	ways []string
	// do reports whether it was possible.
	do func(s *stage, way string) bool
}

const (
	paid     = "paid"
	declined = "declined"
	leftOpen = "open" // A draft, or a bank debit on its way.
	voided   = "void"

	refund     = "refund"
	chargeback = "chargeback"
)

// noMoney is the one way of a letter that moves no money.
var noMoney = []string{""}

// openings begin a history. Each gives five basic seats, so that a change can go up or down.
var openings = []letter{
	subscribe("yearly", stripesim.Order{Price: "price_basic_year"}),
	subscribe("monthly", stripesim.Order{Price: "price_basic_month"}),
}

// moreOpenings begin random histories as well.
var moreOpenings = []letter{
	subscribe("trial", stripesim.Order{Price: "price_basic_month", TrialDays: 14}),
	subscribe("yearly-with-add-on", stripesim.Order{Price: "price_basic_year", AddOns: []string{"price_storage_month"}}),
}

// alphabet holds the letters of which every short history is tried.
var alphabet = slices.Concat(
	billedEachWay("more-seats", []string{paid, declined, leftOpen}, resize(func(seats int64) int64 { return seats + 4 })),
	billedEachWay("fewer-seats", []string{paid, declined}, resize(func(seats int64) int64 { return seats - 1 })),
	billedEachWay("other-plan", []string{paid, declined}, otherPlan),
	billedEachWay("add-on", []string{paid, declined}, toggle("price_storage_month")),
	[]letter{
		change("other-interval", []string{paid, declined}, stripesim.Change{Proration: stripesim.InvoiceNow}, otherInterval),
		change("other-interval-unprorated", []string{paid, declined}, stripesim.Change{Proration: stripesim.NoProration}, otherInterval),
		{"renew", []string{paid, declined, leftOpen}, (*stage).renew},
		{"oldest-open-bill", []string{paid, declined, voided}, settle(0)},
		{"newest-open-bill", []string{paid, declined, voided}, settle(-1)},
		{"oldest-payment", []string{refund, chargeback}, takeBack(0)},
		{"newest-payment", []string{refund, chargeback}, takeBack(-1)},
		{"win-dispute", noMoney, (*stage).winDispute},
		{"cancel", noMoney, func(s *stage, _ string) bool { return succeeds(s.Cancel(s.id)) }},
		{"stripe-gives-up", noMoney, (*stage).giveUp},
	},
)

// moreLetters are drawn for random histories as well.
var moreLetters = slices.Concat(
	billedEachWay("many-seats", []string{paid, declined, leftOpen}, resize(func(int64) int64 { return 50 })),
	billedEachWay("one-seat", []string{paid, declined}, resize(func(int64) int64 { return 1 })),
	billedEachWay("other-plan-same-seats", []string{paid, declined, leftOpen}, switchPlan(false)),
	billedEachWay("replace-item", []string{paid, declined}, switchPlan(true)),
	billedEachWay("yearly-add-on", []string{paid, declined}, toggle("price_support_year")),
	[]letter{
		change("pending-plan", []string{paid, declined}, stripesim.Change{Behavior: stripesim.PendingIfIncomplete}, otherPlan),
		{"renew", []string{paid, declined, leftOpen}, (*stage).renew}, // Again, so that histories span several periods.
		{"write-off", noMoney, (*stage).writeOff},
		{"cancel-at-period-end", noMoney, func(s *stage, _ string) bool { return succeeds(s.CancelAtPeriodEnd(s.id)) }},
		{"two-weeks-pass", noMoney, func(s *stage, _ string) bool { return s.wait(14 * day) }},
		{"five-months-pass", noMoney, func(s *stage, _ string) bool { return s.wait(150 * day) }},
	},
)

func succeeds[T any](_ T, err error) bool { return err == nil }

func subscribe(name string, order stripesim.Order) letter {
	order.Quantity = 5
	order.Metadata = stripesim.Metadata{"user_id": stagedUser}
	return letter{name, noMoney, func(s *stage, _ string) bool {
		s.id = must(s.Subscribe(order)).ID
		return true
	}}
}

// An edit changes a subscription's items, billed as the change says. It reports whether that was possible.
type edit func(s *stage, plan stripesim.Item, change stripesim.Change) bool

// billedEachWay returns an edit with each kind of proration.
func billedEachWay(name string, ways []string, apply edit) []letter {
	return []letter{
		change(name, ways, stripesim.Change{Proration: stripesim.InvoiceNow}, apply),
		change(name+"-billed-later", noMoney, stripesim.Change{Proration: stripesim.InvoiceLater}, apply),
		change(name+"-unprorated", noMoney, stripesim.Change{Proration: stripesim.NoProration}, apply),
	}
}

func change(name string, ways []string, billing stripesim.Change, apply edit) letter {
	return letter{name, ways, func(s *stage, way string) bool {
		before := s.subscription()
		plan := itemIn(before, seats)
		change := billing
		change.Item = plan.ID
		change.Declined = way == declined
		change.Debited = way == leftOpen
		if !apply(s, plan, change) {
			return false
		}
		// A bill that asks for no money cannot be declined or left open.
		after := s.subscription()
		return way == paid || way == "" || after.LatestInvoice != before.LatestInvoice && s.Invoice(after.LatestInvoice).Unsettled()
	}}
}

func resize(to func(seats int64) int64) edit {
	return func(s *stage, plan stripesim.Item, change stripesim.Change) bool {
		change.Quantity = to(plan.Quantity)
		return change.Quantity > 0 && change.Quantity != plan.Quantity && succeeds(s.ChangePlan(s.id, change))
	}
}

// otherPlan goes between five basic seats and two pro seats, which cost a little more. Neither holds the other.
func otherPlan(s *stage, plan stripesim.Item, change stripesim.Change) bool {
	change.Quantity = 2
	if productOf(plan.Price) == "pro" {
		change.Quantity = 5
	}
	return switchPlan(false)(s, plan, change)
}

func switchPlan(replace bool) edit {
	return func(s *stage, plan stripesim.Item, change stripesim.Change) bool {
		other := "pro"
		if productOf(plan.Price) == other {
			other = "basic"
		}
		change.Price = recurringPrice(other, plan.Price.Interval)
		change.Replace = replace
		return succeeds(s.ChangePlan(s.id, change))
	}
}

func otherInterval(s *stage, plan stripesim.Item, change stripesim.Change) bool {
	other := stripesim.Yearly
	if plan.Price.Interval == other {
		other = stripesim.Monthly
	}
	change.Price = recurringPrice(productOf(plan.Price), other)
	return succeeds(s.ChangePlan(s.id, change))
}

// toggle adds an add-on, or removes it if it is there.
func toggle(price string) edit {
	return func(s *stage, _ stripesim.Item, change stripesim.Change) bool {
		change.Item = itemIn(s.subscription(), productOf(priceByID(price))).ID
		if change.Item != "" {
			return succeeds(s.RemoveItem(s.id, change))
		}
		change.Price = price
		return succeeds(s.AddItem(s.id, change))
	}
}

func (s *stage) renew(way string) bool {
	before := s.subscription()
	if before.Ended() {
		return false
	}
	s.runUntil(before.PeriodEnd)
	switch way {
	case paid:
		return succeeds(s.Renew(s.id))
	case declined:
		return succeeds(s.FailRenewal(s.id)) && s.Invoice(s.subscription().LatestInvoice).Unsettled()
	}
	return succeeds(s.EndPeriod(s.id))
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
	invoice, ok := s.invoice(0, func(i stripesim.Invoice) bool {
		return i.Unsettled() && s.Charge(i.Charge).Status == stripesim.ChargeFailed
	})
	return ok && invoice.ID != s.subscription().PendingUpdate.Invoice && succeeds(s.MarkUncollectible(invoice.ID))
}

func takeBack(which int) func(*stage, string) bool {
	return func(s *stage, way string) bool {
		invoice, ok := s.invoice(which, func(i stripesim.Invoice) bool {
			charge := s.Charge(i.Charge)
			return charge.Status == stripesim.ChargeSucceeded && charge.AmountRefunded == 0 && charge.Dispute == ""
		})
		switch {
		case !ok:
			return false
		case way == refund:
			return succeeds(s.Refund(invoice.Charge, 0))
		}
		return succeeds(s.CloseDispute(must(s.OpenDispute(invoice.Charge)).ID, stripesim.DisputeLost))
	}
}

func (s *stage) winDispute(string) bool {
	invoice, ok := s.invoice(0, func(i stripesim.Invoice) bool {
		return s.Dispute(s.Charge(i.Charge).Dispute).Status == stripesim.DisputeLost
	})
	return ok && succeeds(s.CloseDispute(s.Charge(invoice.Charge).Dispute, stripesim.DisputeWon))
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

// runUntil moves the clock. Stripe's retries on the way all fail, and a pending update expires.
func (s *stage) runUntil(t time.Time) {
	if update := s.subscription().PendingUpdate; update.Invoice != "" && !update.ExpiresAt.After(t) {
		s.SetTime(update.ExpiresAt)
		must(s.VoidInvoice(update.Invoice))
	}
	for _, id := range s.subscription().Invoices {
		if retry := s.Invoice(id).NextAttempt; !retry.IsZero() && !retry.After(t) {
			s.SetTime(latest(retry, s.Now()))
			must(s.FailInvoice(id))
		}
	}
	s.SetTime(t)
}
