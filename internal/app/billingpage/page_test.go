package billingpage_test

import (
	"fmt"
	"net/http"
	"strconv"
	"testing"
	"time"

	sim "github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/scenario"
)

const plans = `
default_plan: free
plans:
  team:  {title: Team, prices: [price_team, price_team_year], per_unit: {seats: 1}}
  basic: {prices: [price_basic]}
  free:  {title: Hobby}
add_ons:
  storage: {title: Extra storage, prices: [price_storage]}
`

// A customer is one user with a Stripe account of their own. The Pawl has no API key, so it cannot call Stripe.
type customer struct {
	*testing.T
	*sim.Account
	pawl *pawltest.Client
	user string
}

func (c customer) subscribe(order sim.Order) sim.Subscription {
	order.Metadata = sim.Metadata{"user_id": c.user}
	defer c.Advance(time.Minute)
	return sim.Must(c.Subscribe(order))
}

// deliver sends the events so far, the newest first.
func (c customer) deliver() {
	events := c.TakeEvents()
	for i := range events {
		c.pawl.Deliver(events[len(events)-1-i].Payload())
	}
	c.pawl.Settle()
}

// expect checks fields of the page.
func (c customer) expect(fields ...string) {
	c.Helper()
	c.deliver()
	c.pawl.Get("/v1/users/"+c.user+"/billing").Expect(c.T, 200, fields...)
	c.Advance(time.Minute)
}

func stamp(t time.Time) string { return strconv.Quote(t.UTC().Format(time.RFC3339)) }

func payURL(invoice string) string { return strconv.Quote("https://invoice.example.com/i/" + invoice) }

var stories = map[string]func(customer){
	"no subscription": func(c customer) {
		c.expect("plan", `"free"`, "title", `"Hobby"`, "has_access", "false", "subscription", "null", "other_subscriptions", "[]")
	},
	"seats and an add-on, until the end": func(c customer) {
		s := c.subscribe(sim.Order{Price: "price_team", Quantity: 3, AddOns: []string{"price_storage"}})
		c.expect("title", `"Team"`, "subscription.amount", "3300", "subscription.currency", `"usd"`, "subscription.interval", `"month"`,
			"subscription.items.#.title", `["Team","Extra storage"]`, "subscription.items.#.amount", "[3000,300]", "subscription.items.0.unit_amount", "1000",
			"subscription.renews_at", stamp(s.PeriodEnd), "subscription.ends_at", "null", "subscription.last_payment.amount", "3300",
			"subscription.last_payment.currency", `"usd"`, "subscription.failed_payment", "null")
		sim.Must(c.CancelAtPeriodEnd(s.ID))
		c.expect("subscription.renews_at", "null", "subscription.ends_at", stamp(s.PeriodEnd))
		ended := sim.Must(c.Cancel(s.ID))
		c.expect("title", `"Hobby"`, "subscription.status", `"canceled"`, "subscription.ends_at", stamp(ended.EndedAt))
	},
	"mixed intervals": func(c customer) {
		s := c.subscribe(sim.Order{Price: "price_team_year", AddOns: []string{"price_storage"}})
		year := stamp(s.Items[0].PeriodEnd)
		sim.Must(c.CancelAt(s.ID, s.Items[0].PeriodEnd))
		c.expect("subscription.amount", "300", "subscription.interval", `"month"`, "subscription.renews_at", stamp(s.PeriodEnd),
			"subscription.ends_at", year, "subscription.items.0.period_end", year)
	},
	"an add-on of its own": func(c customer) {
		c.subscribe(sim.Order{Price: "price_basic"})
		sim.Must(c.Cancel(c.subscribe(sim.Order{Price: "price_storage"}).ID))
		own := c.subscribe(sim.Order{Price: "price_storage"})
		c.expect("subscription.items.0.title", `"basic"`, "other_subscriptions.#.id", `["`+own.ID+`"]`)
	},
	"a failed payment": func(c customer) {
		s := sim.Must(c.FailRenewal(c.subscribe(sim.Order{Price: "price_basic"}).ID))
		c.expect("subscription.failed_payment.amount_due", "500", "subscription.failed_payment.currency", `"usd"`,
			"subscription.failed_payment.pay_url", payURL(s.LatestInvoice),
			"subscription.failed_payment.restores_access", "true",
			"subscription.failed_payment.next_attempt", stamp(c.Invoice(s.LatestInvoice).NextAttempt))
		sim.Must(c.Retry(s.ID, true))
		c.expect("subscription.failed_payment", "null")
	},
	"an old invoice stays on the page when a newer one is paid, and when the subscription ends": func(c customer) {
		s := sim.Must(c.FailRenewal(c.subscribe(sim.Order{Price: "price_basic"}).ID))
		old := s.LatestInvoice
		c.Advance(time.Minute)
		sim.Must(c.RequireAction(sim.Must(c.OpenRenewal(s.ID)).LatestInvoice))
		newer := c.Subscription(s.ID).LatestInvoice
		c.expect("unpaid_invoices.#.id", fmt.Sprintf("[%q,%q]", newer, old), "subscription.failed_payment.pay_url", payURL(newer))
		sim.Must(c.PayInvoice(newer))
		c.expect("subscription.status", `"active"`, "subscription.failed_payment.pay_url", payURL(old), "subscription.failed_payment.restores_access", "false")
		sim.Must(c.MarkUncollectible(old))
		sim.Must(c.Cancel(s.ID))
		c.Advance(time.Minute)
		c.subscribe(sim.Order{Price: "price_team"})
		c.expect("subscription.failed_payment", "null", "unpaid_invoices.#.pay_url", "["+payURL(old)+"]")
		sim.Must(c.VoidInvoice(old))
		c.expect("unpaid_invoices", "[]")
	},
	"paying gives nothing once the user has canceled": func(c customer) {
		s := sim.Must(c.FailRenewal(c.subscribe(sim.Order{Price: "price_basic"}).ID))
		c.Advance(time.Minute)
		sim.Must(c.Cancel(s.ID))
		c.expect("has_access", "false", "subscription.failed_payment.restores_access", "false", "subscription.next_payment", "null")
		sim.Must(c.PayInvoice(s.LatestInvoice))
		c.expect("has_access", "false")
	},
	"but it buys the period if Stripe gave up": func(c customer) {
		s := sim.Must(c.FailRenewal(c.subscribe(sim.Order{Price: "price_basic"}).ID))
		c.Advance(time.Minute)
		sim.Must(c.CancelFor(s.ID, sim.PaymentFailed))
		c.expect("subscription.failed_payment.restores_access", "true")
		sim.Must(c.PayInvoice(s.LatestInvoice))
		c.expect("access_until", stamp(s.PeriodEnd.Add(24*time.Hour)))
	},
	"a card that is declined in Checkout leaves no link to pay": func(c customer) {
		payer := c.AddCustomer(sim.Customer{Metadata: sim.Metadata{"user_id": c.user}})
		session := sim.Must(c.OpenCheckout(sim.CheckoutParams{Order: sim.Order{Price: "price_basic", Customer: payer.ID}}))
		sim.Must(c.DeclineCheckout(session.ID))
		c.expect("subscription.status", `"incomplete"`, "subscription.failed_payment", "null", "unpaid_invoices", "[]")
		c.pawl.Get("/v1/users/"+c.user+"/invoices").Expect(c.T, 200, "invoices", "[]")
	},
	"the next payment, with a credit and in a pause": func(c customer) {
		s := c.subscribe(sim.Order{Price: "price_team", Quantity: 2})
		c.expect("subscription.next_payment.at", stamp(s.PeriodEnd), "subscription.next_payment.amount", "2000")
		sim.Must(c.GrantCredit(s.Customer, 2500))
		c.expect("subscription.next_payment.amount", "0", "subscription.amount", "2000")
		sim.Must(c.Renew(s.ID))
		c.expect("subscription.next_payment.amount", "1500")
		sim.Must(c.PauseCollection(s.ID, true))
		c.expect("subscription.next_payment", "null", "subscription.renews_at", "null")
	},
	"a credit goes to the subscription that renews first": func(c customer) {
		s := c.subscribe(sim.Order{Price: "price_basic"})
		c.subscribe(sim.Order{Price: "price_storage", Customer: s.Customer})
		sim.Must(c.GrantCredit(s.Customer, 100))
		c.expect("subscription.next_payment.amount", "400", "other_subscriptions.0.next_payment.amount", "null")
	},
	"another currency of the price": func(c customer) {
		c.subscribe(sim.Order{Price: "price_team_year", Quantity: 2, Currency: "eur"})
		c.expect("subscription.currency", `"eur"`, "subscription.items.0.amount", "18000", "subscription.next_payment.amount", "18000")
	},
	"a buyer for whom Stripe converts": func(c customer) {
		c.subscribe(sim.Order{Price: "price_basic", Presentment: sim.Presentment{Currency: "jpy", Rate: 1.5}})
		c.expect("subscription.currency", `"usd"`, "subscription.presentment_currency", `"jpy"`)
	},
	"invoices, which stay with the payer": func(c customer) {
		s := c.subscribe(sim.Order{Price: "price_basic"})
		first := s.LatestInvoice
		sim.Must(c.Refund(c.Invoice(first).Charge, 200))
		sim.Must(c.GrantCredit(s.Customer, 100))
		second := sim.Must(c.Renew(s.ID)).LatestInvoice
		c.Advance(time.Minute)
		third := sim.Must(c.FailRenewal(s.ID)).LatestInvoice
		c.Advance(time.Minute)
		sim.Must(c.SetMetadata(s.ID, sim.Metadata{"user_id": c.user + "_heir"}))
		c.deliver()

		path := "/v1/users/" + c.user + "/invoices"
		page := c.pawl.Get(path + "?limit=2")
		page.Expect(c.T, 200, "invoices.#.id", fmt.Sprintf("[%q,%q]", third, second), "invoices.#.state", `["open","paid"]`,
			"invoices.#.amount", "[500,500]", "invoices.#.amount_due", "[500,0]", "invoices.#.amount_paid", "[0,400]")
		c.pawl.Get(path+"?limit=2&after="+page.Get("next").Str).Expect(c.T, 200, "invoices.#.url", "["+payURL(first)+"]", "next", "null",
			"invoices.0.amount_refunded", "200", "invoices.0.refunds.#.amount", "[200]")
		c.pawl.Call(http.MethodGet, path+"?after=yesterday", "").Expect(c.T, 400, "field", `"after"`)
		c.pawl.Get("/v1/users/"+c.user+"_heir/invoices").Expect(c.T, 200, "invoices", "[]")
		c.pawl.Call(http.MethodGet, path, "", "Authorization", c.pawl.Bearer(c.user+"_heir")).Expect(c.T, 403)
	},
	"a Payment Link's buyer cannot be read by the user whom they named": func(c customer) {
		session := sim.Must(c.OpenCheckout(sim.CheckoutParams{Order: sim.Order{Price: "price_basic"}, PaymentLink: "plink_1", ClientReferenceID: c.user}))
		sim.Must(c.PayCheckout(session.ID))
		c.expect("plan", `"basic"`)
		c.pawl.Get("/v1/users/"+c.user+"/invoices").Expect(c.T, 200, "invoices", "[]")
	},
	"a failed payment of another's customer": func(c customer) {
		payer := c.AddCustomer(sim.Customer{Metadata: sim.Metadata{"user_id": "payer"}})
		sim.Must(c.FailRenewal(c.subscribe(sim.Order{Price: "price_basic", Customer: payer.ID}).ID))
		c.expect("subscription.owns_customer", "false", "subscription.failed_payment.amount_due", "500", "subscription.failed_payment.pay_url", "null")
	},
	"a change that waits for its payment": func(c customer) {
		s := c.subscribe(sim.Order{Price: "price_basic"})
		s = sim.Must(c.ChangePlan(s.ID, sim.Change{Price: "price_team", Quantity: 2, Behavior: sim.PendingIfIncomplete, Declined: true}))
		c.expect("plan", `"basic"`, "subscription.pending_change.items.0.plan", `"team"`, "subscription.pending_change.items.0.quantity", "2",
			"subscription.pending_change.amount_due", fmt.Sprint(c.Invoice(s.LatestInvoice).AmountDue),
			"subscription.pending_change.pay_url", payURL(s.LatestInvoice), "subscription.failed_payment", "null")
		sim.Must(c.PayInvoice(s.LatestInvoice))
		c.expect("plan", `"team"`, "subscription.pending_change", "null")
	},
	"a scheduled downgrade": func(c customer) {
		s := sim.Must(c.ScheduleChange(c.subscribe(sim.Order{Price: "price_team"}).ID, sim.Change{Price: "price_basic"}))
		c.expect("plan", `"team"`, "subscription.scheduled_change.at", stamp(s.PeriodEnd), "subscription.scheduled_change.items.#.plan", `["basic"]`)
		s = sim.Must(c.Renew(s.ID))
		c.expect("plan", `"basic"`, "subscription.scheduled_change", "null")
	},
}

func TestThePage(t *testing.T) {
	t.Parallel()
	pawl := pawltest.Start(t, func(config *service.Config) { config.Policy.Catalog = pawltest.Catalog(t, plans) })
	users := 0
	for _, shape := range []sim.Shape{sim.BeforeBasil, sim.Basil} {
		for name, story := range stories {
			users++
			user := fmt.Sprint("user", users)
			t.Run(shape.APIVersion()+" "+name, func(t *testing.T) {
				t.Parallel()
				account := sim.New(sim.Config{Start: time.Now().Add(-time.Hour), Format: sim.Format{Shape: shape}})
				for id, amount := range map[string]int64{"price_team": 1000, "price_basic": 500, "price_storage": 300} {
					account.AddPrice(sim.Price{ID: id, Amount: amount})
				}
				account.AddPrice(sim.Price{ID: "price_team_year", Amount: 10000, Interval: sim.Yearly, Currencies: map[string]int64{"eur": 9000}})
				story(customer{t, account, pawl.For(t), user})
			})
		}
	}

	t.Run("amounts that a price does not give are null", func(t *testing.T) {
		t.Parallel()
		pawl := pawl.For(t)
		for user, test := range map[string]struct{ item, amount string }{
			"quarterly": {`"quantity":2,"price":{"id":"p","currency":"eur","unit_amount":700,"recurring":{"interval":"month","interval_count":3}}`, "1400"},
			"free":      {`"quantity":2,"price":{"id":"p","currency":"eur","unit_amount":0}`, "0"},
			"tiered":    {`"quantity":2,"price":{"id":"p","currency":"eur","unit_amount":null}`, "null"},
			"packaged":  {`"quantity":2,"price":{"id":"p","currency":"eur","unit_amount":700,"transform_quantity":{"divide_by":5}}`, "null"},
			"foreign":   {`"quantity":2,"price":{"id":"p","currency":"usd","unit_amount":700}`, "null"},
			"metered":   {`"price":{"id":"p","currency":"eur","unit_amount":7}`, "null"},
			"damaged":   {`"quantity":2,"price":{"id":"p","currency":5,"unit_amount":"7.5"}`, "null"},
		} {
			pawl.Deliver(scenario.Event("evt_"+user, "customer.subscription.created", scenario.Day(0), fmt.Sprintf(
				`{"id":"sub_%s","status":"active","currency":"eur","current_period_end":%d,"metadata":{"user_id":%q},"items":{"data":[{%s}]}}`,
				user, scenario.Day(30), user, test.item)))
			pawl.Settle()
			pawl.Get("/v1/users/"+user+"/billing").Expect(t, 200, "subscription.currency", `"eur"`, "subscription.amount", test.amount, "subscription.items.0.amount", test.amount)
		}
		pawl.Get("/v1/users/quarterly/billing").Expect(t, 200, "subscription.interval_count", "3")
		pawl.Call(http.MethodGet, "/v1/users/quarterly/billing", "", "Authorization", pawl.Bearer("quarterly")).Expect(t, 200)
		pawl.Call(http.MethodGet, "/v1/users/quarterly/billing", "", "Authorization", pawl.Bearer("tiered")).Expect(t, 403)
	})
}

func TestATrialInEurosIsPricedInEuros(t *testing.T) {
	t.Parallel()
	account := sim.New(sim.Config{Start: time.Now().Add(-time.Hour)})
	account.AddPrice(sim.Price{ID: "price_team", Amount: 1000, Currencies: map[string]int64{"eur": 900}})
	account.AddPrice(sim.Price{ID: "price_basic", Amount: 500})
	stripe := sim.Must(sim.Listen(account))
	t.Cleanup(stripe.Close)
	pawl := pawltest.Start(t, func(config *service.Config) {
		config.Policy.Catalog = pawltest.Catalog(t, plans)
		config.StripeKey = account.APIKey()
		config.StripeURL = stripe.URL
	})
	c := customer{t, account, pawl.For(t), "ann"}
	c.subscribe(sim.Order{Price: "price_team", Quantity: 2, Currency: "eur", TrialDays: 7})
	c.deliver()
	pawltest.Eventually(t, "the price is read", func() bool { return pawl.Get("/v1/users/ann/billing").Get("subscription.amount").Int() == 1800 })
	c.expect("subscription.items.0.unit_amount", "900", "subscription.items.0.unit_amounts.usd", "1000",
		"subscription.items.0.unit_amounts.eur", "900", "subscription.next_payment.amount", "1800")

	// The page outlasts Stripe.
	stripe.Unavailable(sim.AnyRoute, sim.Always)
	c.user = "bob"
	c.subscribe(sim.Order{Price: "price_basic"})
	c.expect("subscription.items.0.unit_amounts", `{"usd":500}`)
}
