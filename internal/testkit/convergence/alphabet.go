package convergence

import (
	"slices"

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
	creditNote = "credit-note" // For money that was sent back outside Stripe.
)

// noMoney is the one way of a letter that moves no money.
var noMoney = []string{""}

// openings begin a history. Each gives five seats, so that a change can go up or down.
var openings = []letter{
	subscribe("yearly", stripesim.Order{Price: "price_basic_year"}),
	subscribe("monthly", stripesim.Order{Price: "price_basic_month"}),
}

// moreOpenings have what else real accounts have.
var moreOpenings = []letter{
	subscribe("trial", stripesim.Order{Price: "price_basic_month", TrialDays: 14}),
	subscribe("yearly-with-add-on", stripesim.Order{Price: "price_basic_year", AddOns: []string{"price_storage_month"}}),
	subscribe("flexible-yearly", stripesim.Order{Price: "price_basic_year", Flexible: true}),
	subscribe("flexible-monthly", stripesim.Order{Price: "price_basic_month", Flexible: true}),
	subscribe("coupon", stripesim.Order{Price: "price_basic_year", Coupon: "half"}),
	subscribe("coupon-once", stripesim.Order{Price: "price_basic_month", Coupon: "half-once"}),
	subscribe("free-once", stripesim.Order{Price: "price_basic_month", Coupon: "free-once"}),
	subscribe("tiered", stripesim.Order{Price: "price_team_month"}),
	subscribe("metered", stripesim.Order{Price: "price_basic_month", AddOns: []string{"price_calls_month"}}),
	subscribe("emailed", stripesim.Order{Price: "price_basic_year", DaysUntilDue: 3}),
	subscribe("anchored", stripesim.Order{Price: "price_basic_month", Anchor: start.Add(20 * day)}),
	subscribe("free-to-anchor", stripesim.Order{Price: "price_basic_month", Anchor: start.Add(20 * day), FreeToAnchor: true}),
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
		change("tiered-plan", []string{paid, declined}, stripesim.Change{}, tieredPlan),
		{"renew-with-3ds", noMoney, (*stage).renewWithAction},
		{"oldest-payment", []string{creditNote}, takeBack(0)},
		{"appeal", noMoney, (*stage).appeal},
		{"pay-out-of-band", noMoney, (*stage).payOutOfBand},
		{"forgive", noMoney, (*stage).forgive},
		{"give-balance", noMoney, func(s *stage, _ string) bool { return succeeds(s.GrantCredit(s.subscription().Customer, 2000)) }},
		{"add-coupon", noMoney, func(s *stage, _ string) bool { return succeeds(s.SetCoupon(s.id, "ten-dollars")) }},
		{"cancel-with-credit", noMoney, func(s *stage, _ string) bool { return succeeds(s.CancelWithCredit(s.id)) }},
		{"cancel-for-dispute", noMoney, (*stage).cancelForDispute},
		{"pause", noMoney, func(s *stage, _ string) bool { return succeeds(s.Pause(s.id)) }},
		{"resume", noMoney, func(s *stage, _ string) bool { return succeeds(s.Resume(s.id)) }},
		{"renewal-pauses", noMoney, (*stage).renewAndPause},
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
		s.payEmailed()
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
		if way == paid && s.subscription().LatestInvoice != before.LatestInvoice {
			s.payEmailed()
		}
		// A bill that asks for no money cannot be declined or left open.
		after := s.subscription()
		open := after.LatestInvoice != before.LatestInvoice && s.Invoice(after.LatestInvoice).Unsettled()
		return open || way == paid || way == ""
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

func tieredPlan(s *stage, plan stripesim.Item, change stripesim.Change) bool {
	change.Price = recurringPrice("team", plan.Price.Interval)
	return change.Price != plan.Price.ID && succeeds(s.ChangePlan(s.id, change))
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
