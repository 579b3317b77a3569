package stripesim_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	sim "github.com/pawl/pawl/internal/dev/stripesim"
)

const (
	basil  = "2025-07-30.basil"
	endive = "2026-12-16.endive"
)

// caller makes the calls that stripe-go v76 is too old for, in one API version.
type caller struct {
	t *testing.T
	fixture
	version string
}

// try sends a request written as "POST /v1/path name=value name=value", and returns the status and the answer.
func (c caller) try(format string, args ...any) (int, gjson.Result) {
	words := strings.Fields(fmt.Sprintf(format, args...))
	request := sim.Must(http.NewRequest(words[0], c.server.URL+words[1], strings.NewReader(strings.Join(words[2:], "&"))))
	request.SetBasicAuth(c.APIKey(), "")
	request.Header.Set("Stripe-Version", c.version)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		c.t.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode, gjson.ParseBytes(sim.Must(io.ReadAll(response.Body)))
}

func (c caller) do(format string, args ...any) gjson.Result {
	c.t.Helper()
	status, answer := c.try(format, args...)
	if status != http.StatusOK {
		c.t.Fatalf("%s: %s", fmt.Sprintf(format, args...), answer)
	}
	return answer
}

func (c caller) create(format string, args ...any) string {
	c.t.Helper()
	return c.do("POST /v1/"+format, args...).Get("id").Str
}

func (c caller) refused(format string, args ...any) string {
	status, answer := c.try(format, args...)
	return fmt.Sprint(status, " ", answer.Get("error.[code,param]").Raw)
}

func TestACustomersLifeOnATestClock(t *testing.T) {
	c := caller{t, serve(t), endive}
	start := time.Date(2026, time.June, 1, 0, 0, 0, 0, time.UTC)
	clock := c.create("test_helpers/test_clocks frozen_time=%d", start.Unix())
	advance := func(d time.Duration) {
		c.create("test_helpers/test_clocks/%s/advance frozen_time=%d", clock, start.Add(d).Unix())
	}
	product := c.create("products name=Team")
	meter := c.create("billing/meters display_name=Calls event_name=calls default_aggregation[formula]=sum")
	seat := c.create("prices product=%s currency=usd unit_amount=1000 recurring[interval]=month", product)
	calls := c.create(`prices product=%s currency=usd recurring[interval]=month recurring[usage_type]=metered recurring[meter]=%s
		billing_scheme=tiered tiers_mode=graduated tiers[0][up_to]=100 tiers[0][unit_amount]=0 tiers[1][up_to]=inf tiers[1][unit_amount]=2`, product, meter)
	tax := c.create("tax_rates display_name=VAT inclusive=false percentage=10")
	c.create("promotion_codes code=Half promotion[type]=coupon promotion[coupon]=%s", c.create("coupons percent_off=50"))
	customer := c.create("customers test_clock=%s balance=-100", clock)
	s := c.create("subscriptions customer=%s trial_period_days=14 items[0][price]=%s items[0][tax_rates][0]=%s items[1][price]=%s", customer, seat, tax, calls)

	answer := c.do("POST /v1/subscriptions/%s trial_end=now expand[]=latest_invoice", s)
	equal(t, "the trial is ended", answer.Get("[status,billing_mode.type,latest_invoice.total,latest_invoice.amount_paid]").Raw, `["active","flexible",1100,1000]`)

	report := fmt.Sprintf("POST /v1/billing/meter_events event_name=calls identifier=first payload[stripe_customer_id]=%s payload[value]=150", customer)
	c.do("%s", report)
	equal(t, "the same report again", c.refused("%s", report), "400 []")
	advance(20 * day)
	c.do("%s", report)
	summary := fmt.Sprintf("GET /v1/billing/meters/%s/event_summaries customer=%s start_time=%d end_time=%d", meter, customer, start.Unix(), start.Add(30*day).Unix())
	equal(t, "its identifier is forgotten after a day", c.do("%s", summary).Get("data.0.aggregated_value").Int(), 300)
	c.SetSummaryLag(time.Minute)
	equal(t, "a summary that lags", c.do("%s", summary).Get("data.0.aggregated_value").Int(), 150)

	item := answer.Get("items.data.0.id").Str
	midway := start.Add(15 * day).Unix()
	preview := c.do(`POST /v1/invoices/create_preview subscription=%s subscription_details[proration_behavior]=always_invoice
		subscription_details[proration_date]=%d subscription_details[items][0][id]=%s subscription_details[items][0][quantity]=3`, s, midway, item)
	c.do("POST /v1/subscriptions/%s proration_behavior=always_invoice proration_date=%d items[0][id]=%s items[0][quantity]=3", s, midway, item)
	equal(t, "two more seats for half a month, with tax", preview.Get("total").Int(), 1100)

	code := c.do("GET /v1/promotion_codes code=HALF active=true").Get("data.0.id").Str
	c.do("POST /v1/subscriptions/%s discounts[0][promotion_code]=%s", s, code)
	equal(t, "half of 3 seats with tax and of 200 calls", c.do("POST /v1/invoices/create_preview subscription=%s", s).Get("amount_due").Int(), 1850)
	advance(31 * day)
	equal(t, "the coupon applied once", c.do("GET /v1/subscriptions/%s", s).Get("discounts").Raw, "[]")

	c.do("%s", report)
	c.do("POST /v1/customers/%s invoice_settings[default_payment_method]=%s", customer, c.create("payment_methods/pm_card_chargeCustomerFail/attach customer=%s", customer))
	advance(32 * day)
	c.do("DELETE /v1/subscriptions/%s invoice_now=true", s)
	equal(t, "the invoices", c.do("GET /v1/invoices customer=%s", customer).Get("data.#.[total,status]").Raw,
		`[[100,"open"],[1850,"paid"],[1100,"paid"],[1100,"paid"],[0,"paid"]]`)
	equal(t, "no more", c.refused("POST /v1/invoices/create_preview subscription=%s", s), `404 ["invoice_upcoming_none"]`)
	c.do("DELETE /v1/test_helpers/test_clocks/%s", clock)
	equal(t, "the customer went with the clock", c.Customer(customer).Deleted, true)
}

func TestAScheduleKeepsOnlyWhatEachPhaseRepeats(t *testing.T) {
	c := caller{t, serve(t), basil}
	coupon := c.AddCoupon(sim.Coupon{PercentOff: 50}).ID
	downgrade := func(order sim.Order, rest string) (sim.Subscription, string) {
		s := subscribed(c.Account, order)
		schedule := c.create("subscription_schedules from_subscription=%s", s.ID)
		c.do(`POST /v1/subscription_schedules/%s phases[0][start_date]=%d phases[0][end_date]=%d phases[0][items][0][price]=price_pro
			phases[1][items][0][price]=price_basic phases[1][duration][interval]=month %s`,
			schedule, s.PeriodStart.Unix(), s.PeriodEnd.Unix(), strings.ReplaceAll(rest, "DISCOUNT", s.Discount.ID))
		return c.Subscription(s.ID), schedule
	}

	forgetful, _ := downgrade(sim.Order{Price: "price_pro", Coupon: coupon, TrialDays: 7}, "")
	equal(t, "with neither trial nor discount repeated", fmt.Sprint(forgetful.Status, " ", amounts(c.Account, forgetful)), "active [3000] 3000")

	s, schedule := downgrade(sim.Order{Price: "price_pro", Coupon: coupon}, "phases[0][discounts][0][discount]=DISCOUNT phases[1][discounts][0][discount]=DISCOUNT")
	equal(t, "the preview", c.do("POST /v1/invoices/create_preview subscription=%s", s.ID).Get("total").Int(), 500)
	equal(t, "the downgrade", amounts(c.Account, sim.Must(c.Renew(s.ID))), "[1000] 500")
	sim.Must(c.Renew(s.ID))
	equal(t, "after the last phase", c.do("GET /v1/subscription_schedules/%s", schedule).Get("[status,subscription]").Raw, `["released",null]`)

	s, _ = downgrade(sim.Order{Price: "price_pro"}, "end_behavior=cancel")
	equal(t, "cancel_at before the last phase", s.CancelAt.IsZero(), true)
	equal(t, "cancel_at in it", sim.Must(c.Renew(s.ID)).CancelAt, april.AddDate(0, 2, 0))
	equal(t, "its end", sim.Must(c.Renew(s.ID)).Status, sim.Canceled)

	s, schedule = downgrade(sim.Order{Price: "price_pro"}, "")
	midway := subscribed(c.Account, sim.Order{Price: "price_pro"})
	sim.Must(c.EditSchedule(midway.ID, func(schedule *sim.Schedule) { schedule.Phases[0].End = april.Add(15 * day) }))
	sim.Must(c.ScheduleChange(midway.ID, sim.Change{Price: "price_basic"}))
	c.Advance(15 * day)
	c.do("POST /v1/subscription_schedules/%s/cancel", schedule)
	equal(t, "canceling credits by default", amounts(c.Account, s), "[-1500] -1500")
	c.Advance(15 * day)
	c.RunDue()
	equal(t, "a phase that began in mid-period", amounts(c.Account, midway), "[-1500 500 1000] 0")
}

func TestCheckoutFollowsTheVersionAndTheBuyer(t *testing.T) {
	f := serve(t)
	f.AddPrice(sim.Price{ID: "price_world", Amount: 1000, Currencies: map[string]int64{"eur": 900}})
	f.AddPrice(sim.Price{ID: "price_pack", Amount: 500, Interval: sim.OneTime})
	const order = "checkout/sessions success_url=https://example.com mode=subscription line_items[0][price]=price_world line_items[0][quantity]=2 "
	const flexible = "subscription_data[billing_mode][type]=flexible"
	buy := func(session string) sim.Subscription {
		return f.Subscription(sim.Must(f.PayCheckout(session)).Subscription)
	}
	c := caller{t, f, basil}

	equal(t, "basil", buy(c.create(order)).Flexible, false)
	equal(t, "basil, when asked", buy(c.create(order+flexible)).Flexible, true)
	equal(t, "endive", buy(caller{t, f, endive}.create(order)).Flexible, true)
	equal(t, "the first basil", caller{t, f, "2025-03-31.basil"}.refused("POST /v1/"+order+flexible), `400 ["parameter_unknown","subscription_data[billing_mode]"]`)
	equal(t, "mixed intervals", c.refused("POST /v1/"+order+flexible+" line_items[1][price]=price_year line_items[1][quantity]=1"), `400 ["line_items"]`)

	session := c.create(order + "optional_items[0][price]=price_pro optional_items[0][quantity]=3")
	equal(t, "with an optional item", amounts(f.Account, buy(sim.Must(f.AddOptionalItem(session, "price_pro")).ID)), "[2000 9000] 11000")

	equal(t, "the price's currencies", c.do("GET /v1/prices/price_world expand[]=currency_options").Get("currency_options.eur.unit_amount").Int(), 900)
	for local, want := range map[string]string{"eur": `["eur",1800]`, "jpy": `["usd",2000,{"presentment_amount":3000,"presentment_currency":"jpy"}]`} {
		buy(sim.Must(f.LocalizeCheckout(c.create(order), sim.Presentment{Currency: local, Rate: 1.5})).ID)
		equal(t, local, lastPayload(t, f.Account, "charge.succeeded").Get("data.object.[currency,amount,presentment_details]").Raw, want)
	}
	packs := c.do("POST /v1/checkout/sessions success_url=https://example.com mode=payment line_items[0][price]=price_pack line_items[0][quantity]=4")
	equal(t, "four packs", packs.Get("amount_total").Int(), 2000)
}

func TestTwentyInvoicesADay(t *testing.T) {
	c := caller{t, serve(t), basil}
	s := subscribed(c.Account, sim.Order{Price: "price_pro"})
	c.Advance(day)
	const seats = "POST /v1/subscriptions/%s items[0][id]=%s items[0][quantity]=%d proration_behavior=%s"
	for n := range 20 {
		c.do(seats, s.ID, s.Items[0].ID, n+2, sim.InvoiceNow)
	}
	equal(t, "the 21st", c.refused(seats, s.ID, s.Items[0].ID, 50, sim.InvoiceNow), `429 ["rate_limit"]`)
	c.do(seats, s.ID, s.Items[0].ID, 50, sim.InvoiceLater)
	c.Advance(day)
	c.do(seats, s.ID, s.Items[0].ID, 51, sim.InvoiceNow)
}

func TestResumingWaitsForItsInvoice(t *testing.T) {
	c := caller{t, serve(t), endive}
	s := subscribed(c.Account, sim.Order{Price: "price_pro", Flexible: true})
	c.Advance(10 * day)
	c.do("POST /v1/subscriptions/%s/pause", s.ID)
	answer := c.do("POST /v1/subscriptions/%s/resume expand[]=latest_invoice", s.ID)
	equal(t, "asked to resume", answer.Get("[status,latest_invoice.status,latest_invoice.amount_due]").Raw, `["paused","open",1000]`)
	c.do("POST /v1/invoices/%s/pay", answer.Get("latest_invoice.id"))
	equal(t, "paid", fmt.Sprint(c.Subscription(s.ID).Status, " ", c.Subscription(s.ID).Anchor.Format(time.DateOnly)), "active 2026-04-11")
}

func TestOnlyTheV2APIListsAThinDestination(t *testing.T) {
	c := caller{t, serve(t), endive}
	for _, thin := range []bool{false, true} {
		endpoint := c.AddEndpoint(sim.EndpointConfig{URL: c.server.URL, Types: []string{"invoice.paid"}, Thin: thin})
		t.Cleanup(endpoint.Close)
		endpoint.Hold()
		subscribed(c.Account, sim.Order{Price: "price_pro"})
		equal(t, "its events are thin", gjson.GetBytes(endpoint.Take()[0].Payload(), "object").Str == "v2.core.event", thin)
	}
	equal(t, "v1", c.do("GET /v1/webhook_endpoints").Get("data.#").Int(), 1)
	next := c.do("GET /v2/core/event_destinations limit=1").Get("next_page_url").Str
	equal(t, "v2's second page", c.do("GET %s", next).Get("[data.#.event_payload,data.0.enabled_events,next_page_url]").Raw, `[["thin"],["v1.invoice.paid"],null]`)
}
