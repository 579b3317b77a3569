package revenue_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/ops/people"
	"github.com/pawl/pawl/internal/ops/revenue"
	"github.com/pawl/pawl/internal/testkit/stripetest"
)

// trade runs a shop for 33 days. Each user is named after what is special about them.
func trade(w *stripetest.World) {
	account := w.Stripe
	account.SetTime(time.Date(2090, time.January, 10, 0, 0, 0, 0, time.UTC))
	account.AddPrice(stripesim.Price{ID: "month", Amount: 3000, Currencies: map[string]int64{"eur": 2800, "jpy": 4000}})
	account.AddPrice(stripesim.Price{ID: "year", Amount: 30000, Interval: stripesim.Yearly})
	account.AddPrice(stripesim.Price{ID: "tiers", Tiers: []stripesim.Tier{{UpTo: 5, Amount: 1000}, {Amount: 500}}})
	coupon := func(c stripesim.Coupon) string { return account.AddCoupon(c).ID }
	for user, order := range map[string]stripesim.Order{
		"plain": {}, "refunded": {}, "partly": {}, "disputed": {}, "failing": {}, "leaving": {}, "gone": {}, "paused": {}, "proposing": {},
		"yearly":  {Price: "year"},
		"tiered":  {Price: "tiers", Quantity: 7},
		"growing": {Price: "tiers", Quantity: 2},
		"quarter": {Quantity: 2, Coupon: coupon(stripesim.Coupon{PercentOff: 25})},
		"tenoff":  {Coupon: coupon(stripesim.Coupon{AmountOff: 1000})},
		"comped":  {Coupon: coupon(stripesim.Coupon{PercentOff: 100})},
		"welcome": {Coupon: coupon(stripesim.Coupon{PercentOff: 50, Duration: stripesim.Once})},
		"taxed":   {TaxRates: []stripesim.TaxRate{account.AddTaxRate(20)}},
		"euro":    {Currency: "eur"},
		"yen":     {Currency: "jpy"},
		"trying":  {TrialDays: 50},
	} {
		order.ID = user
		order.Metadata = stripesim.Metadata{"user_id": "u_" + user}
		order.Price = cmp.Or(order.Price, "month")
		stripesim.Must(account.Subscribe(order))
	}
	stripesim.Must(account.SetDeclining(account.Subscription("failing").Customer, true))
	account.Advance(33 * 24 * time.Hour)
	account.RunDue()
	stripesim.Must(account.Refund(w.LatestCharge("refunded"), 0))
	stripesim.Must(account.Refund(w.LatestCharge("partly"), 700))
	stripesim.Must(account.CloseDispute(stripesim.Must(account.OpenDispute(w.LatestCharge("disputed"))).ID, stripesim.DisputeLost))
	stripesim.Must(account.CloseDispute(stripesim.Must(account.OpenDispute(w.LatestCharge("plain"))).ID, stripesim.DisputeWon))
	stripesim.Must(account.CancelAtPeriodEnd("leaving"))
	stripesim.Must(account.CancelAt("tenoff", account.Now().AddDate(0, 6, 0)))
	stripesim.Must(account.Cancel("gone"))
	stripesim.Must(account.PauseCollection("paused", true))
	stripesim.Must(account.ChangePlan("growing", stripesim.Change{Quantity: 6, Proration: stripesim.InvoiceNow}))
	stripesim.Must(account.ChangePlan("proposing", stripesim.Change{
		Quantity: 9, Proration: stripesim.InvoiceNow, Behavior: stripesim.PendingIfIncomplete, Declined: true,
	}))
	w.Deliver()
	w.Exec(fmt.Sprintf("CREATE OR REPLACE FUNCTION pawl.now() RETURNS timestamptz LANGUAGE sql STABLE RETURN to_timestamp(%d)", account.Now().Unix()))
}

func TestTheFiguresMatchStripesBooks(t *testing.T) {
	stripetest.InBothShapes(t, func(w *stripetest.World) {
		trade(w)
		q := db.New(w.Pool)
		reader := revenue.NewReader(q)
		figures := stripesim.Must(reader.Read(w.Ctx))

		books := map[string]int64{}
		for _, invoice := range w.Stripe.Invoices() {
			books[cmp.Or(invoice.Currency, "usd")+invoice.ClosedAt.UTC().Format(" 2006-01")] += w.Stripe.CashKept(invoice.ID)
		}
		stripetest.Equal(w, "currencies", len(figures.Currencies), 3)
		for _, c := range figures.Currencies {
			for _, month := range c.Months {
				name := c.Code + month.Start.Format(" 2006-01")
				stripetest.Equal(w, "kept in "+name, month.Kept(), books[name])
				delete(books, name)
			}
		}
		for name, missed := range books {
			stripetest.Equal(w, "left out in "+name, missed, 0)
		}

		gauges := prometheus.NewPedanticRegistry()
		gauges.MustRegister(reader)
		var values []float64
		for _, family := range stripesim.Must(gauges.Gather()) {
			for _, series := range family.Metric {
				values = append(values, series.Gauge.GetValue())
			}
		}
		// What is failing in euros, yen and dollars; what recurs, by currency and plan; payers; trials.
		stripetest.Equal(w, "gauges", fmt.Sprint(values), "[0 0 30 28 4000 275 115 25 14 1]")

		// Dollars a month: seven pay 30 before tax, two 45 and 20 after coupons, two 60 and 55 in tiers, and one 25 by the year.
		dollars := figures.Currencies[0]
		want := []revenue.Plan{{"month", 9, 7*3000 + 4500 + 2000}, {"tiers", 2, 6000 + 5500}, {"year", 1, 2500}}
		stripetest.Equal(w, "dollars by plan", fmt.Sprint(dollars.Plans), fmt.Sprint(want))
		stripetest.Equal(w, "failing", dollars.Failing, 3000)

		var file strings.Builder
		w.Check(people.WriteCSV(w.Ctx, q, people.Filter{}, &file))
		lines := strings.Split(file.String(), "\n")
		for user, amounts := range map[string]string{"euro": "eur,28,0", "yen": "jpy,4000,0", "failing": "usd,30,30", "refunded": ",,"} {
			if !slices.ContainsFunc(lines, func(l string) bool { return strings.HasPrefix(l, "u_"+user+",") && strings.HasSuffix(l, amounts) }) {
				w.Errorf("%s lacks %q in:\n%s", user, amounts, file.String())
			}
		}

		ending, _, err := people.Ending(w.Ctx, q, figures.At, "", figures.At.AddDate(0, 0, 30), 10)
		w.Check(err)
		var order []string
		for _, person := range ending {
			order = append(order, person.ID)
		}
		stripetest.Equal(w, "ending soon", strings.Join(order, " "), "u_failing u_trying u_leaving")
		later := stripesim.Must(people.Users(w.Ctx, q, "u_tenoff"))[0]
		stripetest.Equal(w, "the end of one who renews until then", later.EndsAt.Format(time.DateOnly), "2090-08-12")

		// The columns follow from the facts, as an upgrade and a repair find them.
		w.Exec("UPDATE pawl.invoices SET paid = 0, owed = 0; UPDATE pawl.subscriptions SET currency = ''")
		w.Check(w.Writer.Repair(w.Ctx, true, func([]store.Difference) {}))
		stripetest.Equal(w, "after a repair", fmt.Sprint(*stripesim.Must(reader.Read(w.Ctx)).Currencies[0]), fmt.Sprint(*dollars))
	})
}

func TestPurchasesAndOtherProducts(t *testing.T) {
	t.Parallel()
	w := stripetest.New(t)
	w.SellEverything()
	w.Purchase("ann", "lifetime", "price_life")
	stripesim.Must(w.Stripe.Refund(w.Purchase("bob", "lifetime", "price_life"), 100))
	w.Subscribe("other", "cat", "price_other")
	w.Deliver()
	w.Exec(fmt.Sprintf("CREATE OR REPLACE FUNCTION pawl.now() RETURNS timestamptz LANGUAGE sql STABLE RETURN to_timestamp(%d)", w.Stripe.Now().Unix()))

	figures := stripesim.Must(revenue.NewReader(db.New(w.Pool)).Read(w.Ctx))
	stripetest.Equal(t, "payers", figures.Payers, 0)
	stripetest.Equal(t, "kept", figures.Currencies[0].ThisMonth().Kept(), 2*w.Stripe.Price("price_life").Amount-100)
}
