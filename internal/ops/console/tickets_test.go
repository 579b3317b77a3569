package console_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/stripetest"
)

// Each test here is a ticket that support answers by doing what the console says.

func (d desk) search(t *testing.T, text string, shows ...string) {
	t.Helper()
	open(t, d.Pawl, "/console/search?q="+url.QueryEscape(text), http.StatusOK, shows...)
}

func TestAnEditAfterThePreviewIsPreviewedAgain(t *testing.T) {
	t.Parallel()
	d := newTickets(t)
	for action, edits := range map[string]map[string]string{
		"resolve-duplicate?user=user_twice": {"keep": "sub_second", "refund": "none"},
		"grant?user=user_42&plan=basic":     {"user": "user_twice", "plan": "pro", "until": "never", "quantity": "2"},
		"link?id=sub_unowned&user=user_7":   {"id": "sub_buyer", "user": "user_8"},
		"protect?id=sub_buyer":              {"start": "2090-01-01", "days": "5"},
	} {
		for field, value := range edits {
			form := preview(t, d.Pawl, action)
			form.values.Set(field, value)
			shows(t, form.submit(), http.StatusConflict, "the form was edited", `value="`+value+`"`)
		}
	}
	stripetest.Equal(t, "actions", d.Ask("SELECT count(*)::text FROM pawl.actions"), "0")
}

func TestMonthsOfDoublePaymentsGoBackThoughStripeFailsHalfway(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.subscribe("year", "ann", "price_year")
	d.stripe.Advance(time.Hour)
	d.subscribe("month", "ann", "price_basic")
	d.catchUp()
	preview(t, d.Pawl, "resolve-duplicate?user=ann&keep=sub_month", "drops from pro", "to basic")

	d.server.Forbid(stripesim.CancelSubscription)
	shows(t, preview(t, d.Pawl, "resolve-duplicate?user=ann", "They keep Pro by the year").submit(), http.StatusOK, "Failed:", "Resolve the duplicate")
	d.server.Heal()
	shows(t, preview(t, d.Pawl, "resolve-duplicate?user=ann", "already refunded").submit(), http.StatusOK, "Done:", "Has Pro until")

	stripetest.Equal(t, "the duplicate has ended", d.stripe.Subscription("sub_month").Ended(), true)
	stripetest.Equal(t, "refunds", len(d.stripe.Refunds()), 3)
	for _, invoice := range d.stripe.InvoicesOf("sub_month") {
		stripetest.Equal(t, "kept of "+invoice.ID, d.stripe.CashKept(invoice.ID), 0)
	}
}

func TestAnEmailLeadsToItsBuyer(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.subscribe("ann", "", "price_pro")
	d.stripe.AddCustomer(stripesim.Customer{Email: "ann@example.com.au"})
	d.catchUp()
	shows(t, preview(t, d.Pawl, "link?id=sub_ann&user=+user_1+").submit(), http.StatusOK, "Done:")
	for _, text := range []string{"ann@example.com", "Ann <ANN@example.com>", "mailto:ann@example.com", "cus_ann"} {
		d.search(t, text, "Has Pro until", `user <span class="id">user_1<`, "ann@example.com")
	}

	open(t, d.Pawl, "/console/actions/grant?user=ann@example.com&preview=1", http.StatusUnprocessableEntity, "the email of the user user_1")
	d.Must(http.MethodPut, "/v1/users/ann@example.com/grants/gift", `{"plan":"basic","until":null}`)
	d.search(t, "ann@example.com", "People who match", ">user_1<", "/console/search?as=id&q=ann%40example.com")
	open(t, d.Pawl, "/console/search?as=id&q=ann%40example.com", http.StatusOK, "Has Basic with no end", "Others with this email")

	d.Must(http.MethodPut, "/v1/users/%20user_1/grants/gift", `{"plan":"basic","until":null}`)
	shows(t, preview(t, d.Pawl, "grant?user=+user_1&lift=gift").submit(), http.StatusOK, "Done:", "No access")

	stripesim.Must(d.stripe.Cancel("sub_ann"))
	d.deliver()
	shows(t, preview(t, d.Pawl, "erase?user=user_1").submit(), http.StatusOK, "Done:")
	stripetest.Equal(t, "contacts after an erasure", d.Ask("SELECT count(*)::text FROM pawl.contacts WHERE subject = 'cus_ann'"), "0")
}

func TestAGiftHidesNeitherAPayerNorTheirDebt(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	for _, name := range []string{"paying", "granted", "protected"} {
		d.subscribe(name, name, "price_basic")
	}
	d.catchUp()
	for _, name := range []string{"granted", "protected"} {
		stripesim.Must(d.stripe.FailRenewal("sub_" + name))
	}
	d.deliver()
	for _, gift := range []string{"grant?user=paying&until=never", "grant?user=granted&until=never", "protect?id=sub_protected&days=400"} {
		shows(t, preview(t, d.Pawl, gift, "Stripe will charge them all the same").submit(), http.StatusOK, "Done:", "Stripe goes on billing them")
	}
	open(t, d.Pawl, "/console/people", http.StatusOK, "Paying <b>1</b>", "Payment failing <b>2</b>")
	for _, name := range []string{"granted", "protected"} {
		d.search(t, name, "answer warn", "update their payment method and pay the open invoice")
		d.stripe.Advance(time.Minute)
		stripesim.Must(d.stripe.Retry("sub_"+name, true))
		d.deliver()
		d.search(t, name, "answer good", "Stripe goes on billing them for Basic")
	}
}

func TestAFreeMonthIsFree(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.subscribe("ann", "ann", "price_pro")
	d.catchUp()
	preview(t, d.Pawl, "grant?user=ann", "/console/actions/discount?id=sub_ann")
	open(t, d.Pawl, "/console/actions/discount?id=sub_ann&coupon=TYPO&preview=1", http.StatusUnprocessableEntity, "no coupon with the id TYPO")
	shows(t, preview(t, d.Pawl, "discount?id=sub_ann&coupon=FREE", "100% off their next bill").submit(), http.StatusOK, "Done:")
	for _, want := range []int64{0, 2900} {
		stripetest.Equal(t, "the bill", d.stripe.Invoice(stripesim.Must(d.stripe.Renew("sub_ann")).LatestInvoice).AmountDue, want)
		d.deliver()
		open(t, d.Pawl, "/console/business", http.StatusOK, "Payers<b>1</b>", "Recurring revenue<b>29.00 USD</b>")
	}
}

func TestACouponsPreviewSaysWhatABillCovers(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.subscribe("month", "ann", "price_pro")
	d.subscribe("year", "bob", "price_year")
	d.subscribe("leaving", "cat", "price_pro")
	d.catchUp()
	stripesim.Must(d.stripe.CancelAtPeriodEnd("sub_leaving"))
	d.Deliver(pawltest.Event("evt_quarter", "customer.subscription.created", time.Now().Unix(), `{
		"id":"sub_quarter","customer":"cus_quarter","status":"active","current_period_end":4000000000,"metadata":{"user_id":"dan"},
		"items":{"data":[{"price":{"id":"price_basic","recurring":{"interval":"month","interval_count":3}}}]}}`))
	d.deliver()

	preview(t, d.Pawl, "discount?coupon=FREE&id=sub_year", "Pro by the year", "is for 12 months", "8.33% off")
	preview(t, d.Pawl, "discount?coupon=FREE&id=sub_quarter", "Basic for 3 months at a time", "is for 3 months", "33.33% off")
	preview(t, d.Pawl, "discount?coupon=FREE&id=sub_leaving", "no bill for the coupon to lower")
	d.warnsOfNothing(t, "discount?coupon=FREE&id=sub_month")
}

func (d desk) warnsOfNothing(t *testing.T, action string) {
	t.Helper()
	page := open(t, d.Pawl, "/console/actions/"+action+"&preview=1", http.StatusOK, "Confirm")
	if strings.Contains(page.Body, "banner warn") {
		t.Errorf("%s has a warning:\n%s", action, page.Body)
	}
}

func TestOnlyBillsThatWillComeAreToldOf(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	for _, name := range []string{"paused", "later"} {
		d.subscribe(name, name, "price_basic")
	}
	d.catchUp()
	end := d.stripe.Now().AddDate(0, 6, 0).UTC()
	stripesim.Must(d.stripe.CancelAt("sub_later", end))
	stripesim.Must(d.stripe.PauseCollection("sub_paused", true))
	d.deliver()

	d.search(t, "later", "renews by itself. Their subscription to Basic ends on "+end.Format("2 Jan 2006"))
	preview(t, d.Pawl, "grant?user=later", "Stripe will charge them all the same")
	d.warnsOfNothing(t, "grant?user=later&own=true&limits=seats%3D7")
	d.search(t, "paused", "They are not charged for Basic")
	d.warnsOfNothing(t, "grant?user=paused")
}

func TestAnInvoiceThatNoCardPaidShowsItsAmount(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	wired := stripesim.Must(d.stripe.Subscribe(stripesim.Order{Price: "price_year", DaysUntilDue: 30, Metadata: stripesim.Metadata{"user_id": "ann"}}))
	stripesim.Must(d.stripe.PayOutOfBand(wired.LatestInvoice))
	d.subscribe("bob", "bob", "price_pro")
	stripesim.Must(d.stripe.GrantCredit("cus_bob", 2900))
	d.catchUp()

	d.search(t, "ann", "<b>290.00 USD</b>", "290.00 USD outside Stripe")
	page := open(t, d.Pawl, "/console/search?q=bob", http.StatusOK, "from their credit")
	stripetest.Equal(t, "invoices of 29 dollars", strings.Count(page.Body, "<b>29.00 USD</b>"), 3)
}

func TestATrialEndsEarlyAndADowngradeShows(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.catchUp()
	stripesim.Must(d.stripe.Subscribe(stripesim.Order{ID: "sub_ann", Price: "price_pro", TrialDays: 14, Metadata: stripesim.Metadata{"user_id": "ann"}}))
	d.deliver()
	d.stripe.Advance(time.Minute)
	d.search(t, "ann", "/console/actions/end-trial?id=sub_ann")
	form := preview(t, d.Pawl, "end-trial?id=sub_ann", "Stripe charges them 29.00 USD")
	for range 2 {
		shows(t, form.submit(), http.StatusOK, "Done:")
	}
	stripetest.Equal(t, "charges", len(d.stripe.Charges()), 1)

	d.stripe.Advance(time.Minute)
	stripesim.Must(d.stripe.ScheduleChange("sub_ann", stripesim.Change{Price: "price_basic", Quantity: 2}))
	d.deliver()
	d.search(t, "ann", "to 2 × Basic")
}

func TestWhoeverIsToldToBuyCanBuy(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	for _, name := range []string{"refunded", "disputed"} {
		d.subscribe(name, name, "price_pro")
	}
	d.subscribe("boosted", "boosted", "price_boost")
	d.catchUp()
	stripesim.Must(d.stripe.Refund(d.latestCharge("sub_refunded"), 0))
	stripesim.Must(d.stripe.CloseDispute(stripesim.Must(d.stripe.OpenDispute(d.latestCharge("sub_disputed"))).ID, stripesim.DisputeLost))
	d.deliver()
	buy := func(user string) {
		t.Helper()
		opened := len(d.stripe.Checkouts())
		d.Must(http.MethodPost, "/v1/checkout", `{"user_id":"`+user+`","plan":"pro","success_url":"https://example.com","cancel_url":"https://example.com"}`)
		stripetest.Equal(t, "checkouts for "+user, len(d.stripe.Checkouts()), opened+1)
	}

	for _, name := range []string{"refunded", "disputed"} {
		d.search(t, name, "They cannot buy again yet", "/console/actions/cancel?id=sub_"+name)
		shows(t, preview(t, d.Pawl, "cancel?id=sub_"+name).submit(), http.StatusOK, "Done:", "they need to buy again")
		buy(name)
	}
	d.search(t, "boosted", "Has the add-on Boost until", "they need to buy a plan")
	buy("boosted")
}

func TestAnOutageOfStripeIsBlamedOnStripe(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.subscribe("ann", "ann", "price_pro")
	d.deliver()
	d.server.Close()
	page := open(t, d.Pawl, "/console/actions/fetch?id=ann", http.StatusBadGateway, "Stripe does not answer")
	stripetest.Equal(t, "it names PostgreSQL", strings.Contains(page.Body, "PostgreSQL"), false)
}
