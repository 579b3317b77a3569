package rules_test

import (
	"testing"
	"time"

	"github.com/pawl/pawl/internal/billing/rules"
	sim "github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/testkit/convergence"
)

// teller tells the history of one subscription on the simulated Stripe. Day 0 is 1 January of a leap year.
type teller struct {
	*sim.Account
	start time.Time
}

const told = "sub_A"

func (s teller) on(day int) teller {
	s.SetTime(s.start.AddDate(0, 0, day))
	return s
}

func (s teller) subscribe(price string, addOns ...string) {
	sim.Must(s.Subscribe(sim.Order{ID: told, Price: price, AddOns: addOns}))
}

func (s teller) change(change sim.Change) { sim.Must(s.ChangePlan(told, change)) }
func (s teller) add(change sim.Change)    { sim.Must(s.AddItem(told, change)) }
func (s teller) latest() sim.Invoice      { return s.Invoice(s.Subscription(told).LatestInvoice) }

// These are small forms of histories in which the simulator's books once showed the rules to be wrong.
func TestHistoriesThatTheSimulatorFound(t *testing.T) {
	for name, test := range map[string]struct {
		tell func(teller)
		day  int
		want string
	}{
		"a paid year beside a monthly add-on is a year": {func(s teller) {
			s.subscribe("price_pro_year", "price_storage_month")
			sim.Must(s.on(31).Renew(told))
		}, 365, "pro map[seats:1]"},
		"an expired pending update is no debt when the change is made after all": {func(s teller) {
			s.subscribe("price_basic_year")
			s.on(3).change(sim.Change{Price: "price_pro_year", Behavior: sim.PendingIfIncomplete, Declined: true})
			sim.Must(s.on(4).VoidInvoice(s.latest().ID))
			s.on(20).change(sim.Change{Price: "price_pro_year", Proration: sim.InvoiceLater})
		}, 21, "pro map[seats:1]"},
		"an invoice that is waived during an older debt is no debt": {func(s teller) {
			s.subscribe("price_pro_month")
			debt := sim.Must(s.on(31).FailRenewal(told)).LatestInvoice
			sim.Must(s.on(40).PauseCollection(told, true))
			sim.Must(s.on(60).EndPeriod(told))
			sim.Must(s.on(61).PayInvoice(debt))
		}, 90, "pro map[seats:1]"},
		"a change that is undone in its second keeps the paid time": {func(s teller) {
			s.subscribe("price_pro_year")
			s.on(9).change(sim.Change{Price: "price_basic_year"})
			s.change(sim.Change{Price: "price_pro_year", Replace: true})
			s.on(20).change(sim.Change{Quantity: 2, Declined: true})
		}, 365, "pro map[seats:1]"},
		"time that one invoice both charges and credits is not paid for": {func(s teller) {
			s.subscribe("price_basic_year")
			s.on(9).change(sim.Change{Price: "price_pro_year", Proration: sim.InvoiceLater})
			s.change(sim.Change{Price: "price_pro_month"})
		}, 50, "free map[seats:0]"},
		"a credit spends the time of the item that was replaced": {func(s teller) {
			s.subscribe("price_basic_year")
			s.on(9).change(sim.Change{Price: "price_pro_year", Replace: true, Proration: sim.NoProration})
			s.on(20).change(sim.Change{Price: "price_pro_month"})
			sim.Must(s.on(51).CancelFor(told, sim.PaymentFailed))
		}, 60, "free map[seats:0]"},
		"a credit for an unpaid charge of the same invoice proves no payment": {func(s teller) {
			s.subscribe("price_pro_month")
			s.on(1).add(sim.Change{Price: "price_storage_month", Proration: sim.InvoiceLater})
			s.change(sim.Change{Price: "price_pro_year", Declined: true})
		}, 20, "pro map[seats:1]"},
		"a refunded year does not revoke the month that replaced it in the same second": {func(s teller) {
			s.subscribe("price_pro_year")
			sim.Must(s.Refund(s.latest().Charge, 0))
			s.change(sim.Change{Price: "price_pro_month"})
			s.on(9).add(sim.Change{Price: "price_support_year"})
		}, 10, "pro map[seats:1 support:1]"},
		"a refunded renewal is not saved by the last period's change on it": {func(s teller) {
			s.subscribe("price_basic_year")
			s.on(9).change(sim.Change{Quantity: 2, Proration: sim.InvoiceLater})
			sim.Must(s.on(366).Renew(told))
			sim.Must(s.on(367).Refund(s.latest().Charge, 0))
		}, 368, "free map[seats:0]"},
		"a coupon does not turn credit for an unpaid year into seats": {func(s teller) {
			sim.Must(s.Subscribe(sim.Order{ID: told, Price: "price_basic_year", Quantity: 5, Coupon: "half"}))
			sim.Must(s.on(366).FailRenewal(told))
			s.on(368).change(sim.Change{Price: "price_basic_month"})
		}, 385, "free map[seats:0]"},
		"seats that a coupon paid for are not traded for fewer at full price": {func(s teller) {
			sim.Must(s.Subscribe(sim.Order{ID: told, Price: "price_basic_month", Quantity: 5, Coupon: "free-once"}))
			s.on(2).change(sim.Change{Quantity: 9, Declined: true})
			s.on(4).change(sim.Change{Quantity: 10})
		}, 25, "basic map[seats:5]"},
		"more seats of a lesser plan that are not billed yet do not cost the paid plan": {func(s teller) {
			s.subscribe("price_pro_year")
			s.on(9).change(sim.Change{Price: "price_basic_year", Quantity: 5, Proration: sim.NoProration})
			s.on(10).add(sim.Change{Price: "price_storage_month", Declined: true})
		}, 100, "pro map[seats:1]"},
		"an invoice that is waived after another has failed is no debt": {func(s teller) {
			s.subscribe("price_basic_month")
			waived := sim.Must(s.on(31).OpenRenewal(told)).LatestInvoice
			s.on(32).add(sim.Change{Price: "price_storage_month", Declined: true})
			sim.Must(s.on(33).VoidInvoice(s.latest().ID))
			sim.Must(s.on(34).VoidInvoice(waived))
		}, 55, "basic map[seats:1]"},
		"seats that were given up do not come back with a change that costs nothing": {func(s teller) {
			sim.Must(s.Subscribe(sim.Order{ID: told, Price: "price_basic_year", Quantity: 5}))
			s.on(1).change(sim.Change{Quantity: 6, Declined: true})
			s.on(2).change(sim.Change{Quantity: 1})
			s.on(3).change(sim.Change{Quantity: 50, Declined: true})
			s.on(4).change(sim.Change{Quantity: 49})
		}, 100, "basic map[seats:1]"},
		"a month that was replaced in its second does not save a refunded year": {func(s teller) {
			s.subscribe("price_pro_month")
			s.change(sim.Change{Price: "price_pro_year", Proration: sim.NoProration})
			sim.Must(s.on(1).Refund(s.latest().Charge, 0))
		}, 40, "free map[seats:0]"},
		"a paid seat does not buy an emailed year that is never paid": {func(s teller) {
			sim.Must(s.Subscribe(sim.Order{ID: told, Price: "price_basic_year", Quantity: 5, DaysUntilDue: 30}))
			s.on(1).change(sim.Change{Quantity: 6})
			sim.Must(s.PayInvoice(s.latest().ID))
		}, 100, "basic map[seats:1]"},
		"a paid month does not buy the rest of a refunded year": {func(s teller) {
			s.subscribe("price_basic_year")
			year := s.latest().Charge
			s.on(1).change(sim.Change{Quantity: 9, Declined: true})
			s.on(2).change(sim.Change{Price: "price_basic_month", Proration: sim.NoProration})
			sim.Must(s.on(3).Refund(year, 0))
		}, 100, "free map[seats:0]"},
		"paying an old bill does not end a pause": {func(s teller) {
			sim.Must(s.Subscribe(sim.Order{ID: told, Price: "price_basic_month", Flexible: true}))
			sim.Must(s.on(31).FailRenewal(told))
			sim.Must(s.on(32).Pause(told))
			sim.Must(s.on(33).PayInvoice(s.latest().ID))
		}, 34, "free map[seats:0]"},
		"a change that bills what it credits does not cost a paid seat": {func(s teller) {
			sim.Must(s.Subscribe(sim.Order{ID: told, Price: "price_basic_year", Quantity: 5, Flexible: true}))
			s.on(1).change(sim.Change{Quantity: 9, Declined: true})
			s.on(2).change(sim.Change{Quantity: 1})
			s.on(3).change(sim.Change{Quantity: 50, Proration: sim.NoProration})
			s.on(4).change(sim.Change{Quantity: 1})
		}, 100, "basic map[seats:1]"},
		"a year that is paid outside Stripe ends the debt of a month": {func(s teller) {
			s.subscribe("price_basic_month")
			sim.Must(s.on(31).FailRenewal(told))
			s.on(32).change(sim.Change{Price: "price_basic_year", Proration: sim.NoProration, Declined: true})
			sim.Must(s.on(33).PayOutOfBand(s.latest().ID))
		}, 55, "basic map[seats:1]"},
		"a month and a year that overlap do not add up to more seats": {func(s teller) {
			s.subscribe("price_basic_year")
			s.on(1).change(sim.Change{Price: "price_basic_month", Proration: sim.NoProration})
			s.on(2).change(sim.Change{Quantity: 2, Declined: true})
		}, 25, "basic map[seats:1]"},
		"credit for an unpaid year buys no part of a month": {func(s teller) {
			sim.Must(s.Subscribe(sim.Order{ID: told, Price: "price_basic_year", Quantity: 50}))
			sim.Must(s.on(366).FailRenewal(told))
			s.on(368).change(sim.Change{Price: "price_basic_month"})
		}, 385, "free map[seats:0]"},
		"a paid year that was never credited stays when the next is refunded": {func(s teller) {
			s.subscribe("price_pro_year", "price_support_year")
			s.on(9).change(sim.Change{Price: "price_pro_month", Proration: sim.NoProration})
			s.change(sim.Change{Price: "price_pro_year"})
			sim.Must(s.on(10).Refund(s.latest().Charge, 0))
		}, 11, "pro map[seats:1 support:1]"},
		"a year that is given back in its second leaves nothing, though its seats were changed unbilled": {func(s teller) {
			s.subscribe("price_basic_year")
			s.change(sim.Change{Quantity: 2, Proration: sim.NoProration})
			s.change(sim.Change{Price: "price_basic_month"})
			sim.Must(s.on(20).CancelFor(told, sim.PaymentFailed))
		}, 100, "free map[seats:0]"},
		"a period that is paid in the second of a debt stays": {func(s teller) {
			s.subscribe("price_basic_month")
			s.change(sim.Change{Price: "price_pro_month", Declined: true})
			s.change(sim.Change{Price: "price_basic_month"})
			s.change(sim.Change{Price: "price_basic_year", Declined: true})
		}, 20, "basic map[seats:1]"},
		"a paid renewal ends a debt, though another order replaces it in its first second": {func(s teller) {
			sim.Must(s.Subscribe(sim.Order{ID: told, Price: "price_basic_year", Coupon: "half"}))
			year := s.latest().Charge
			s.change(sim.Change{Price: "price_pro_year", Proration: sim.InvoiceLater})
			sim.Must(s.on(50).Refund(year, 0))
			s.on(91).change(sim.Change{Price: "price_pro_month"})
			s.on(115).change(sim.Change{Quantity: 2, Declined: true})
			sim.Must(s.on(121).Renew(told))
			renewal := sim.Must(s.on(152).EndPeriod(told)).LatestInvoice
			s.change(sim.Change{Quantity: 3})
			sim.Must(s.on(153).PayInvoice(renewal))
		}, 175, "pro map[seats:3]"},
		"a credit gives back a change that was refunded in its own second": {func(s teller) {
			s.subscribe("price_basic_year")
			s.on(1).change(sim.Change{Quantity: 2})
			sim.Must(s.Refund(s.latest().Charge, 0))
			s.change(sim.Change{Price: "price_basic_month"})
		}, 100, "free map[seats:0]"},
		"ten dollars off two seats do not make fifty cheap": {func(s teller) {
			sim.Must(s.Subscribe(sim.Order{ID: told, Price: "price_basic_month", Quantity: 2, Coupon: "ten-dollars"}))
			s.on(1).change(sim.Change{Price: "price_pro_month", Quantity: 9, Proration: sim.NoProration})
			s.on(2).change(sim.Change{Quantity: 10, Declined: true})
			s.on(3).change(sim.Change{Price: "price_basic_month", Quantity: 50, Proration: sim.NoProration})
		}, 25, "pro map[seats:9]"},
		"a paid restart in a longer month does not cost the seat that was paid for": {func(s teller) {
			s.on(88).subscribe("price_basic_month")
			sim.Must(s.on(119).FailRenewal(told))
			s.on(121).change(sim.Change{Quantity: 2})
			s.on(134).change(sim.Change{Quantity: 2, Restart: true})
		}, 147, "basic map[seats:1]"},
	} {
		for _, shape := range []sim.Shape{sim.Basil, sim.BeforeBasil} {
			t.Run(name+"/"+shape.APIVersion(), func(t *testing.T) {
				stripe, m := convergence.NewWorkload(convergence.Config{Seed: 1}).Stripe, newModel(t)
				stripe.SetFormat(sim.Format{Shape: shape})
				s := teller{stripe, stripe.Now()}
				test.tell(s)
				for _, event := range s.TakeEvents() {
					m.Deliver(convergence.Delivery{User: "user_1", Event: event})
				}
				if got := m.Answers("user_1", []time.Time{s.on(test.day).Now()}).Future[0]; got.String() != test.want {
					t.Errorf("on day %d the user has %v, want %s", test.day, got, test.want)
				}
			})
		}
	}
}

func TestAFreePlanDoesNotFlickerWhenItsLastDebtIsPaid(t *testing.T) {
	stripe, m := convergence.NewWorkload(convergence.Config{Seed: 1}).Stripe, newModel(t)
	s := teller{stripe, stripe.Now()}
	sim.Must(s.Subscribe(sim.Order{ID: told, Price: "price_basic_month", Coupon: "ten-dollars"}))
	s.on(1).change(sim.Change{Price: "price_pro_month", Proration: sim.InvoiceLater})
	s.on(15).change(sim.Change{Price: "price_basic_month", Declined: true})
	for _, event := range s.TakeEvents() {
		m.Deliver(convergence.Delivery{User: "user_1", Event: event})
	}
	sim.Must(s.on(28).PayInvoice(s.latest().ID))
	for _, event := range s.TakeEvents() {
		m.Deliver(convergence.Delivery{User: "user_1", Event: event})
		if got := m.Answers("user_1", []time.Time{s.Now()}).Future[0]; got.Plan != "basic" {
			t.Errorf("after %s the user has %v", event.Type, got)
		}
	}
}

func TestAFloorHoldsItsPlanOverAnOlderPaidYear(t *testing.T) {
	stripe, m := convergence.NewWorkload(convergence.Config{Seed: 1}).Stripe, newModel(t)
	s := teller{stripe, stripe.Now()}
	sim.Must(s.Subscribe(sim.Order{ID: told, Price: "price_basic_year", Quantity: 3}))
	s.on(1).change(sim.Change{Price: "price_pro_month", Quantity: 1, Proration: sim.NoProration})
	for _, event := range s.TakeEvents() {
		m.Deliver(convergence.Delivery{User: "user_1", Event: event})
	}
	m.Deliver(convergence.Delivery{User: "user_1", Protection: &convergence.Protection{Subscription: told, StartedAt: &s.start, Days: 90}})
	if got := m.Answers("user_1", []time.Time{s.on(80).Now()}).Future[0]; got.Plan != "pro" {
		t.Errorf("under the floor the user has %v", got)
	}
}

func TestAPendingUpdateThatIsPaidInItsSecondIsNoTie(t *testing.T) {
	stripe := convergence.NewWorkload(convergence.Config{Seed: 1}).Stripe
	s := teller{stripe, stripe.Now()}
	s.subscribe("price_basic_month")
	s.on(3).change(sim.Change{Price: "price_pro_month", Behavior: sim.PendingIfIncomplete, Declined: true})
	sim.Must(s.PayInvoice(s.latest().ID))
	var events [][]byte
	for _, event := range s.TakeEvents() {
		events = append(events, event.Payload())
	}
	if got := gather(t, events...).derive(rules.DefaultPolicy()); got.Price != "price_pro_month" || got.Ambiguous {
		t.Errorf("got %s, ambiguous %t", got.Price, got.Ambiguous)
	}
}
