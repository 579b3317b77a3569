package stripesim_test

import (
	"fmt"
	"testing"
	"time"

	sim "github.com/pawl/pawl/internal/dev/stripesim"
)

// amounts lists the lines of a subscription's latest invoice, and then its total.
func amounts(a *sim.Account, s sim.Subscription) string {
	invoice := a.Invoice(a.Subscription(s.ID).LatestInvoice)
	var lines []int64
	for _, line := range invoice.Lines {
		lines = append(lines, line.Amount)
	}
	return fmt.Sprint(lines, " ", invoice.Total)
}

// The story and its amounts are from docs.stripe.com/billing/subscriptions/prorations.
func TestACreditAfterAnUpgradeThatWasNeverBilled(t *testing.T) {
	for flexible, want := range map[bool]string{false: "[-667 333] -334", true: "[-333 333] 0"} {
		a := newAccount(sim.Format{})
		twenty := a.AddPrice(sim.Price{Amount: 2000})
		s := subscribed(a, sim.Order{Price: "price_basic", Flexible: flexible})
		a.Advance(10 * day)
		sim.Must(a.ChangePlan(s.ID, sim.Change{Price: twenty.ID, Proration: sim.NoProration}))
		a.Advance(10 * day)
		sim.Must(a.ChangePlan(s.ID, sim.Change{Price: "price_basic"}))
		equal(t, "the downgrade", amounts(a, s), want)
	}
}

// From the same page.
func TestACreditForOneOfTwoItemsThatShareACoupon(t *testing.T) {
	for flexible, want := range map[bool]string{false: "[-250] -250", true: "[-417] -417"} {
		a := newAccount(sim.Format{})
		s := sim.Must(a.Subscribe(sim.Order{
			Price: "price_basic", AddOns: []string{a.AddPrice(sim.Price{Amount: 2000}).ID}, Flexible: flexible,
			Coupon: a.AddCoupon(sim.Coupon{AmountOff: 500}).ID,
		}))
		equal(t, "the first invoice", lastPayload(t, a, "invoice.paid").Get("data.object.[lines.data.#.amount,lines.data.#.discount_amounts.0.amount,subtotal,total]").Raw,
			"[[1000,2000],[166,334],3000,2500]")
		a.Advance(15 * day)
		sim.Must(a.RemoveItem(s.ID, sim.Change{}))
		equal(t, "the credit", amounts(a, s), want)
	}
}

// The tiers and totals are from docs.stripe.com/subscriptions/pricing-models/tiered-pricing.
func TestTiers(t *testing.T) {
	plain := []sim.Tier{{UpTo: 5, Amount: 700}, {UpTo: 10, Amount: 650}, {Amount: 600}}
	withFees := []sim.Tier{{UpTo: 5, Amount: 500, Flat: 1000}, {UpTo: 10, Amount: 400, Flat: 2000}, {UpTo: 15, Amount: 300, Flat: 3000}, {Amount: 200, Flat: 4000}}
	for quantity, want := range map[int64][2]int64{1: {700, 700}, 5: {3500, 3500}, 6: {3900, 4150}, 20: {12000, 12750}, 25: {15000, 15750}} {
		equal(t, "by volume, and graduated", [2]int64{sim.Price{Tiers: plain, Volume: true}.Cost(quantity), sim.Price{Tiers: plain}.Cost(quantity)}, want)
	}
	equal(t, "by volume with fees", sim.Price{Tiers: withFees, Volume: true}.Cost(12), 6600)
	equal(t, "no units", sim.Price{Tiers: withFees}.Cost(0), 1000)

	a := newAccount(sim.Format{})
	s := sim.Must(a.Subscribe(sim.Order{Price: a.AddPrice(sim.Price{Tiers: withFees}).ID, Quantity: 12, Flexible: true}))
	equal(t, "graduated with fees", amounts(a, s), "[2500 1000 2000 2000 600 3000] 11100")
	equal(t, "the lines' units", lastPayload(t, a, "invoice.paid").Get("data.object.lines.data.#.quantity").Raw, "[5,0,5,0,2,0]")
	a.Advance(15 * day)
	sim.Must(a.ChangePlan(s.ID, sim.Change{Quantity: 5}))
	equal(t, "half a month of fewer seats", amounts(a, s), "[-5550 1750] -3800")
}

func TestOnlyClassicModeMovesTheAnchor(t *testing.T) {
	a := newAccount(sim.Format{})
	free := a.AddPrice(sim.Price{})
	yearly := subscribed(a, sim.Order{Price: "price_pro", Flexible: true})
	monthly := subscribed(a, sim.Order{Price: "price_year", Flexible: true})
	classic := subscribed(a, sim.Order{Price: free.ID})
	a.Advance(15 * day)
	equal(t, "to yearly", billed(a, sim.Must(a.ChangePlan(yearly.ID, sim.Change{Price: "price_year"}))), "pro -1500 to 2026-05-01, pro_yearly 35000 to 2027-04-01")
	equal(t, "to monthly", billed(a, sim.Must(a.ChangePlan(monthly.ID, sim.Change{Price: "price_pro"}))), "pro_yearly -35000 to 2027-04-01, pro 1500 to 2026-05-01")
	sim.Must(a.ChangePlan(classic.ID, sim.Change{Price: "price_pro", Proration: sim.NoProration}))
	equal(t, "from free to paid", billed(a, a.Subscription(classic.ID)), "pro 3000 to 2026-05-16")
}

func TestAnAnchoredStartPaysForItsStub(t *testing.T) {
	a := newAccount(sim.Format{})
	a.Advance(20 * day)
	may := april.AddDate(0, 1, 0)
	s := subscribed(a, sim.Order{Price: "price_pro", Anchor: may})
	free := subscribed(a, sim.Order{Price: "price_pro", Anchor: may, FreeToAnchor: true})
	equal(t, "ten days", billed(a, s), "pro 1000 to 2026-05-01")
	equal(t, "without proration", fmt.Sprint(free.Status, free.Invoices), "active[]")
	a.Advance(5 * day)
	sim.Must(a.ChangePlan(s.ID, sim.Change{Quantity: 2}))
	equal(t, "a second seat for five days", amounts(a, s), "[-500 1000] 500")
	equal(t, "the first whole month", billed(a, sim.Must(a.Renew(free.ID))), "pro 3000 to 2026-06-01")
}

func TestCouponsRunOutAndBalancesAreUsedUp(t *testing.T) {
	for duration, want := range map[sim.CouponDuration][]int64{
		sim.Once:      {1500, 0, 2000, 3000},
		sim.Repeating: {1500, 0, 500, 3000},
		sim.Forever:   {1500, 0, 0, 500},
	} {
		a := newAccount(sim.Format{})
		s := subscribed(a, sim.Order{Price: "price_pro", Coupon: a.AddCoupon(sim.Coupon{PercentOff: 50, Duration: duration, Months: 2}).ID})
		sim.Must(a.GrantCredit(s.Customer, 4000))
		a.SetTime(april.AddDate(0, 3, 0))
		a.RunDue()
		var paid []int64
		for _, invoice := range a.InvoicesOf(s.ID) {
			paid = append(paid, a.CashKept(invoice.ID))
		}
		equal(t, string(duration), paid, want)
	}
}

func TestUsageIsBilledAfterwards(t *testing.T) {
	start := func(flexible bool) (*sim.Account, sim.Subscription) {
		a := newAccount(sim.Format{})
		a.AddPrice(sim.Price{ID: "price_calls", Meter: "calls", Tiers: []sim.Tier{{UpTo: 100}, {Amount: 2}}})
		a.AddPrice(sim.Price{ID: "price_dearer", Meter: "calls", Amount: 3})
		s := subscribed(a, sim.Order{Price: "price_basic", AddOns: []string{"price_calls"}, Flexible: flexible})
		sim.Must(a.ReportUsage(sim.MeterEvent{EventName: "calls", Customer: s.Customer, Value: 150}))
		a.Advance(day)
		return a, s
	}

	a, s := start(false)
	equal(t, "a classic start", amounts(a, s), "[1000 0] 1000")
	for _, late := range []time.Duration{30 * time.Minute, 2 * time.Hour} {
		a.SetTime(s.PeriodEnd.Add(late))
		a.RunDue()
		sim.Must(a.ReportUsage(sim.MeterEvent{EventName: "calls", Customer: s.Customer, Value: 10, At: s.PeriodEnd.Add(-time.Minute)}))
	}
	equal(t, "with the late usage of the first hour", amounts(a, s), "[1000 0 120] 1120")

	for flexible, want := range map[bool]string{false: "[1000 0] 1000", true: "[0 100 1000 0] 1100"} {
		a, s = start(flexible)
		sim.Must(a.ChangePlan(s.ID, sim.Change{Item: s.Items[1].ID, Price: "price_dearer", Proration: sim.InvoiceLater}))
		equal(t, "after a swap", amounts(a, sim.Must(a.Renew(s.ID))), want)
	}

	a, s = start(true)
	sim.Must(a.ChangePlan(s.ID, sim.Change{Item: s.Items[1].ID, Price: "price_dearer", Declined: true, Behavior: sim.PendingIfIncomplete}))
	equal(t, "after a pending update expired", amounts(a, sim.Must(a.Renew(s.ID))), "[1000 0] 1000")

	a, s = start(true)
	equal(t, "canceled at once", amounts(a, sim.Must(a.Cancel(s.ID))), "[1000] 1000")
	a, s = start(true)
	equal(t, "canceled at the period's end", amounts(a, sim.Must(a.Renew(sim.Must(a.CancelAtPeriodEnd(s.ID)).ID))), "[0 100] 100")
}
