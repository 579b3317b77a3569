package rules_test

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/pawl/pawl/internal/billing/rules"
)

// yearly has what a unit of each price costs for 365 days, in cents.
var yearly = map[string]float64{"basic": 10000, "pro": 20000, "team": 30000, "max": 400000, "boost": 6000}

func year(price string, quantity int) item { return item{price: price, quantity: quantity, end: 365} }
func seats(n int) item                     { return year("team", n) }

func month(n int, price string, quantity int) item {
	return item{price: price, quantity: quantity, start: 30 * n, end: 30 * (n + 1)}
}

// costFrom returns what an item costs from a day to the end of its period.
func (i item) costFrom(at int) int {
	return int(math.Round(yearly[i.price] * float64(i.quantity*(i.end-at)) / 365))
}

func period(eventType string, n int, i item) event {
	return bill(i.start, eventType, n, i.charged(i.costFrom(i.start)))
}

func change(at int, eventType string, n int, from, to item) event {
	return bill(at, eventType, n, from.changed(at, -from.costFrom(at)), to.changed(at, to.costFrom(at)))
}

func defaults(at, n int, from, to item) story {
	return story{change(at, "payment_failed", n, from, to), change(at, "voided", n, from, to)}
}

func pays(at, n int, from, to item) story {
	return story{change(at, "paid", n, from, to), is(at, "active", to)}
}

// fromBalance returns a paid invoice that took no money, because the customer's balance covered it.
func fromBalance(paid event) event {
	return func(id string) []byte {
		return regexp.MustCompile(`"amount_paid":\d+`).ReplaceAll(paid(id), []byte(`"amount_paid":0`))
	}
}

func TestAccessIsWhatTheMoneyPaysFor(t *testing.T) {
	t.Parallel()
	var (
		basic, pro = year("basic", 1), year("pro", 1)
		five       = story{period("paid", 1, seats(5))}
		fifty      = slices.Concat(five, defaults(10, 2, seats(5), seats(50)))
		oneMore    = pays(20, 3, seats(50), seats(51))
		unpaidYear = story{period("payment_failed", 1, seats(5))}
		monthly    = item{price: "team", quantity: 5, start: 20, end: 50}
		toMonthly  = bill(20, "paid", 2, seats(5).changed(20, -seats(5).costFrom(20)), monthly.charged(15000))
		nextMonth  = item{price: "team", quantity: 5, start: 50, end: 80}
		newYear    = item{price: "pro", quantity: 1, start: 10, end: 375}
		toYearly   = bill(10, "paid", 2, month(0, "pro", 1).changed(10, -1096), newYear.charged(20000))
	)
	for name, test := range map[string]struct {
		parts []story
		want  string
	}{
		"one more seat buys one seat": {[]story{fifty, oneMore}, "6 team to 366 (payment), active_but_unpaid"},
		"and the next one another":    {[]story{fifty, oneMore, pays(30, 4, seats(51), seats(52))}, "7 team to 366 (payment), active_but_unpaid"},
		"many more leave the debt":    {[]story{fifty, pays(20, 3, seats(50), seats(100))}, "55 team to 366 (payment), active_but_unpaid"},
		"fewer seats pay nothing":     {[]story{fifty, pays(20, 3, seats(50), seats(40))}, "5 team to 366 (payment), active_but_unpaid"},
		"nor does their credit":       {[]story{fifty, pays(20, 3, seats(50), seats(40)), pays(30, 4, seats(40), seats(50))}, "5 team to 366 (payment), active_but_unpaid"},
		"paying ends the debt":        {[]story{fifty, oneMore, {change(10, "paid", 2, seats(5), seats(50))}}, "51 team to 366 (active)"},
		"so does its replacement":     {[]story{fifty, oneMore, {change(10, "paid", 4, seats(5), seats(50))}}, "51 team to 366 (active)"},
		"or a second try":             {[]story{fifty, pays(15, 4, seats(5), seats(50)), oneMore}, "51 team to 366 (active)"},
		"a waived change is no debt":  {[]story{five, {change(10, "voided", 2, seats(5), seats(50))}, oneMore}, "51 team to 366 (active)"},
		"going back puts unpaid time on the balance": {
			[]story{fifty, pays(20, 3, seats(50), seats(5))}, "5 team to 366 (active), active_but_unpaid",
		},
		"a plan on top of an unpaid plan buys what it is worth": {
			[]story{{period("paid", 1, basic)}, defaults(10, 2, basic, pro), pays(20, 3, pro, seats(1))}, "1 pro to 366 (payment), active_but_unpaid",
		},
		"a seat does not settle an open year": {
			[]story{unpaidYear, pays(2, 2, seats(5), seats(6))}, "1 team to 366 (payment), 5 team to 7 (grace), active_but_unpaid",
		},
		"a second failure in a debt earns no more grace": {
			[]story{unpaidYear, pays(20, 2, seats(5), seats(6)), {change(40, "payment_failed", 3, seats(6), seats(7)), is(40, "past_due", seats(7))}},
			"1 team to 366 (grace), 5 team to 7 (grace)",
		},
		"a change in the second of a failed one": {
			[]story{five, {change(10, "payment_failed", 2, seats(5), seats(50)), change(10, "paid", 3, seats(50), seats(51)), is(11, "active", seats(51))}},
			"6 team to 366 (payment), active_but_unpaid",
		},
		"an upgrade that fails in the second of the renewal": {
			[]story{five, {change(0, "payment_failed", 2, seats(5), seats(50)), is(1, "past_due", seats(50))}}, "5 team to 366 (grace)",
		},
		"an item gives one plan at a time": {
			[]story{{period("paid", 1, year("basic", 5)), period("paid", 2, month(1, "team", 2)), is(30, "active", month(1, "team", 2))}},
			"5 basic from 61 to 366 (payment), 2 team to 61 (active)",
		},
		"the tiers of a price are one line": {
			[]story{{bill(0, "paid", 1, seats(3).charged(90000), seats(2).charged(40000)), is(10, "unpaid", seats(5))}}, "5 team to 366 (payment)",
		},
		"a discounted credit gives back the whole year": {
			[]story{five, {bill(20, "paid", 2, seats(5).changed(20, -seats(5).costFrom(20)/2), monthly.charged(15000)), is(20, "active", monthly)}},
			"5 team to 51 (active)",
		},
		"an unpaid year does not pay for the months that replace it": {
			[]story{unpaidYear, {toMonthly, fromBalance(bill(50, "paid", 3, nextMonth.charged(15000))), is(50, "active", nextMonth)}},
			"5 team to 7 (grace), active_but_unpaid",
		},
		"but a month that is paid afresh ends the debt": {
			[]story{unpaidYear, {toMonthly, bill(50, "paid", 3, nextMonth.charged(15000)), is(50, "active", nextMonth)}},
			"5 team to 81 (active), active_but_unpaid",
		},
		"a year that follows an unpaid month begins when that is over": {
			[]story{{period("payment_failed", 1, month(0, "pro", 1)), toYearly, is(10, "active", newYear)}},
			"1 pro from 30 to 376 (active), 1 pro to 7 (grace), active_but_unpaid",
		},
		"a paid month does not keep the refunded year that replaced it": {
			[]story{{period("paid", 1, month(0, "pro", 1)), toYearly, is(10, "active", newYear), object(12, "charge.refunded", `{"id":"ch_2","amount":18904,"amount_refunded":18904}`)}},
			"1 pro to 31 (active), active_but_unpaid",
		},
		"there is no grace after a refund": {
			[]story{{
				bill(0, "paid", 1, month(0, "pro", 1).charged(1000)), refund{At: day(20)},
				period("payment_failed", 2, month(1, "pro", 1)), is(30, "past_due", month(1, "pro", 1)),
			}},
			"1 pro to 20 (revoked), revoked_but_billing",
		},
		"an old debt does not cost the next year its grace": {
			[]story{fifty, {bill(365, "payment_failed", 3, item{price: "team", quantity: 50, start: 365, end: 730, amount: 1500000}),
				is(365, "past_due", item{price: "team", quantity: 50, start: 365, end: 730})}},
			"5 team to 372 (grace)",
		},
	} {
		t.Run(name, func(t *testing.T) { expectOutline(t, accessPolicy(t, ""), slices.Concat(test.parts...), test.want) })
	}
}

func TestPayingForASeatDoesNotLowerAFloor(t *testing.T) {
	t.Parallel()
	for _, outcome := range []string{"payment_failed", "paid"} {
		told := story{period("payment_failed", 1, seats(3)), change(10, outcome, 2, seats(3), seats(4)), is(10, "unpaid", seats(4))}
		f := gather(t, told.events()...)
		f.Subscription.Protection = &rules.Protection{Start: day(0), Days: 400}
		if got, want := outline(f.derive(accessPolicy(t, ""))), "3 team to 400 (protected)"; got != want {
			t.Errorf("after %s: got %q, want %q", outcome, got, want)
		}
	}
}

func TestAnInvoiceThatWasSent(t *testing.T) {
	t.Parallel()
	pro := year("pro", 1)
	sent := story{is(0, "active", pro), period(fmt.Sprintf(`finalized "status":"open","due_date":%d,`, day(30)), 1, pro)}
	p := accessPolicy(t, "")
	expectOutline(t, p, sent, "1 pro to 37 (active)")
	expectOutline(t, p, append(sent, is(31, "active", pro)), "1 pro to 37 (grace), active_but_unpaid")
	expectOutline(t, p, append(sent, period("paid", 1, pro)), "1 pro to 366 (active)")
}

func TestMaxGraceCountsFromTheFirstFailure(t *testing.T) {
	t.Parallel()
	february := month(1, "pro", 1)
	fails := func(at, next int) event {
		return bill(at, fmt.Sprintf(`payment_failed "next_payment_attempt":%d,`, day(next)), 2, february.charged(1000))
	}
	retried := story{is(30, "past_due", february), fails(30, 35), fails(35, 55)}
	p := accessPolicy(t, "")
	expectOutline(t, p, retried, "1 pro to 56 (grace)")
	p.MaxGrace = 10 * 24 * time.Hour
	expectOutline(t, p, retried, "1 pro to 40 (grace)")
}

func TestOnlyTheLastPaidPeriodIsNeeded(t *testing.T) {
	t.Parallel()
	told := story{is(3600, "active", month(120, "pro", 1))}
	for n := range 121 {
		told = append(told, period("paid", n+1, month(n, "pro", 1)))
	}
	f := gather(t, told.events()...)
	from := f.derive(accessPolicy(t, "")).NeedsFrom
	var needed []string
	for id, invoice := range f.Invoices {
		if invoice.Horizon() >= from {
			needed = append(needed, id)
		}
	}
	slices.Sort(needed)
	if want := []string{"in_120", "in_121"}; !slices.Equal(needed, want) {
		t.Errorf("needs %v, want %v", needed, want)
	}
}

func BenchmarkChangesWithinOnePeriod(b *testing.B) {
	for _, changes := range []int{100, 1000, 10000} {
		told := story{period("paid", 1, seats(1)), change(1, "payment_failed", 2, seats(1), seats(2)), is(364, "active", seats(changes))}
		for n := 2; n < changes; n++ {
			told = append(told, change(1+n*360/changes, "paid", n+1, seats(n), seats(n+1)))
		}
		f := gather(b, told.events()...)
		b.Run(fmt.Sprint(changes), func(b *testing.B) {
			for b.Loop() {
				f.derive(rules.DefaultPolicy())
			}
		})
	}
}

func BenchmarkManualGrants(b *testing.B) {
	p := accessPolicy(b, "")
	for _, grants := range []int{100, 999} {
		var held rules.Holdings
		for n := range grants {
			plan := []string{"team", "boost"}[n%2]
			held.User.SetGrant(p.Catalog, fmt.Sprint(n), &rules.ManualGrant{Plan: plan, Quantity: int64(grants - n), Until: day(1 + n)})
		}
		b.Run(fmt.Sprint(grants), func(b *testing.B) {
			for b.Loop() {
				rules.Entitle(&p, held, day(0))
			}
		})
	}
}
