package stripesim_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stripe/stripe-go/v76"
	"github.com/stripe/stripe-go/v76/client"
	"github.com/tidwall/gjson"

	sim "github.com/pawl/pawl/internal/dev/stripesim"
)

type fixture struct {
	*sim.Account
	server *sim.Server
	api    *client.API
}

func serve(t testing.TB) fixture {
	a := newAccount(sim.Format{})
	server := sim.Must(sim.Listen(a))
	t.Cleanup(server.Close)
	return fixture{a, server, connect(server, a.APIKey())}
}

func connect(server *sim.Server, key string) *client.API {
	return client.New(key, stripe.NewBackendsWithConfig(&stripe.BackendConfig{
		URL: &server.URL, MaxNetworkRetries: new(int64(0)), EnableTelemetry: new(false),
		LeveledLogger: &stripe.LeveledLogger{Level: stripe.LevelNull},
	}))
}

// refusal sums up an error as its status and its most telling detail.
func refusal[T any](_ T, err error) string {
	e, ok := errors.AsType[*stripe.Error](err)
	switch {
	case !ok:
		return fmt.Sprint(err)
	case e.Param != "":
		return fmt.Sprint(e.HTTPStatusCode, " ", e.Param)
	case e.Code != "":
		return fmt.Sprint(e.HTTPStatusCode, " ", e.Code)
	}
	return fmt.Sprint(e.HTTPStatusCode, " ", e.Type)
}

type iterator interface {
	Next() bool
	Err() error
}

func count(list iterator) (n int, err error) {
	for list.Next() {
		n++
	}
	return n, list.Err()
}

func purchase(change func(*stripe.CheckoutSessionParams)) *stripe.CheckoutSessionParams {
	params := &stripe.CheckoutSessionParams{
		Mode: new("subscription"), SuccessURL: new("https://app.example/done?session={CHECKOUT_SESSION_ID}"), ClientReferenceID: new("user_1"),
		LineItems:        []*stripe.CheckoutSessionLineItemParams{{Price: new("price_basic"), Quantity: new(int64(2))}},
		SubscriptionData: &stripe.CheckoutSessionSubscriptionDataParams{Metadata: map[string]string{"user_id": "user_1"}},
	}
	if change != nil {
		change(params)
	}
	return params
}

// browse gets a page, or posts a form to it, and returns the text and any redirect.
func browse(t *testing.T, address string, form url.Values) (body, location string) {
	t.Helper()
	method := http.MethodGet
	if form != nil {
		method = http.MethodPost
	}
	request := sim.Must(http.NewRequestWithContext(t.Context(), method, address, strings.NewReader(form.Encode())))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return string(sim.Must(io.ReadAll(response.Body))), response.Header.Get("Location")
}

func TestBuyerPaysOnTheHostedPage(t *testing.T) {
	f := serve(t)
	session := sim.Must(f.api.CheckoutSessions.New(purchase(nil)))
	equal(t, "Date", session.LastResponse.Header.Get("Date"), april.Format(http.TimeFormat))
	if page, _ := browse(t, session.URL, nil); !strings.Contains(page, ">Pay</button>") || !strings.Contains(page, "$20.00 a month") {
		t.Errorf("the page lacks the button or the price:\n%s", page)
	}
	_, location := browse(t, session.URL, url.Values{})
	equal(t, "redirect", location, "https://app.example/done?session="+session.ID)

	paid := sim.Must(f.api.CheckoutSessions.Get(session.ID, &stripe.CheckoutSessionParams{Expand: stripe.StringSlice([]string{"subscription.latest_invoice"})}))
	equal(t, "payment status", paid.PaymentStatus, "paid")
	equal(t, "user", paid.Subscription.Metadata["user_id"], "user_1")
	equal(t, "period end", paid.Subscription.CurrentPeriodEnd, april.Add(30*day).Unix())
	equal(t, "amount", paid.Subscription.LatestInvoice.AmountPaid, 2000)
	equal(t, "sessions of the subscription", sim.Must(count(f.api.CheckoutSessions.List(&stripe.CheckoutSessionListParams{Subscription: &paid.Subscription.ID}))), 1)
	equal(t, "expiring a completed session", refusal(f.api.CheckoutSessions.Expire(session.ID, nil)), "400 invalid_request_error")

	other := sim.Must(f.api.CheckoutSessions.New(purchase(nil)))
	equal(t, "status", sim.Must(f.api.CheckoutSessions.Expire(other.ID, nil)).Status, "expired")
	_, location = browse(t, other.URL, url.Values{})
	equal(t, "redirect from an expired session", location, "")
	equal(t, "subscriptions", len(f.Subscriptions()), 1)
}

func TestCheckoutValidation(t *testing.T) {
	f := serve(t)
	customer := f.AddCustomer(sim.Customer{})
	type params = stripe.CheckoutSessionParams
	for _, test := range []struct {
		want   string
		change func(*params)
	}{
		{"<nil>", func(p *params) { p.ExpiresAt = new(april.Add(30 * time.Minute).Unix()) }},
		{"400 expires_at", func(p *params) { p.ExpiresAt = new(april.Add(29 * time.Minute).Unix()) }},
		{"400 expires_at", func(p *params) { p.ExpiresAt = new(april.Add(25 * time.Hour).Unix()) }},
		{"400 customer", func(p *params) { p.Customer, p.CustomerEmail = &customer.ID, new("a@example.com") }},
		{"400 customer", func(p *params) { p.Customer = new("cus_unknown") }},
		{"400 customer_email", func(p *params) { p.CustomerEmail = new("") }},
		{"400 line_items[0][price]", func(p *params) { p.LineItems[0].Price = new("price_unknown") }},
		{"400 success_url", func(p *params) { p.SuccessURL = new("/done") }},
		{"400 client_reference_id", func(p *params) { p.ClientReferenceID = new(strings.Repeat("u", 201)) }},
		{"400 colour", func(p *params) { p.AddExtra("colour", "red") }},
		{"400 expand", func(p *params) { p.AddExpand("subscription.nothing") }},
	} {
		equal(t, "answer", refusal(f.api.CheckoutSessions.New(purchase(test.change))), test.want)
	}
	equal(t, "a key of the other mode", refusal(connect(f.server, "sk_live_simulated").Customers.Get(customer.ID, nil)), "401 invalid_request_error")
	equal(t, "an unknown id", refusal(f.api.Subscriptions.Get("sub_unknown", nil)), "404 resource_missing")
}

func TestPortalConfirmsAnUpdate(t *testing.T) {
	f := serve(t)
	s := subscribed(f.Account, sim.Order{Price: "price_basic"})
	update := func(s sim.Subscription, item, price string) (*stripe.BillingPortalSession, error) {
		return f.api.BillingPortalSessions.New(&stripe.BillingPortalSessionParams{
			Customer: &s.Customer, ReturnURL: new("https://app.example/account"),
			FlowData: &stripe.BillingPortalSessionFlowDataParams{
				Type: new("subscription_update_confirm"),
				SubscriptionUpdateConfirm: &stripe.BillingPortalSessionFlowDataSubscriptionUpdateConfirmParams{
					Subscription: &s.ID, Items: []*stripe.BillingPortalSessionFlowDataSubscriptionUpdateConfirmItemParams{{ID: &item, Price: &price}},
				},
			},
		})
	}
	const param = "400 flow_data[subscription_update_confirm]"
	f.SetPortal(sim.Portal{Prices: []string{"price_basic", "price_pro"}})
	bundle := subscribed(f.Account, sim.Order{Price: "price_basic", AddOns: []string{"price_pro"}})
	equal(t, "a price not on offer", refusal(update(s, s.Items[0].ID, "price_year")), param+"[items][0][price]")
	equal(t, "a wrong item", refusal(update(s, "si_other", "price_pro")), param+"[items][0][id]")
	equal(t, "several items", refusal(update(bundle, bundle.Items[0].ID, "price_pro")), param+"[subscription]")
	equal(t, "no change", refusal(update(s, s.Items[0].ID, "price_basic")), "400 invalid_request_error")

	late := sim.Must(update(s, s.Items[0].ID, "price_pro"))
	f.Advance(6 * time.Minute)
	_, location := browse(t, late.URL, url.Values{})
	equal(t, "redirect from a dead link", location, "")
	_, location = browse(t, sim.Must(update(s, s.Items[0].ID, "price_pro")).URL, url.Values{})
	equal(t, "redirect", location, "https://app.example/account")
	equal(t, "price", f.Subscription(s.ID).Items[0].Price.ID, "price_pro")

	plain := sim.Must(f.api.BillingPortalSessions.New(&stripe.BillingPortalSessionParams{Customer: &s.Customer}))
	browse(t, plain.URL, url.Values{"cancel": {s.ID}})
	if page, _ := browse(t, plain.URL, nil); !strings.Contains(page, "ends on 1 May 2026") {
		t.Errorf("the portal does not show the cancellation:\n%s", page)
	}

	list := f.api.BillingPortalConfigurations.List(&stripe.BillingPortalConfigurationListParams{
		Expand: stripe.StringSlice([]string{"data.features.subscription_update.products"}),
	})
	equal(t, "a configuration is listed", list.Next(), true)
	equal(t, "prices on offer", list.BillingPortalConfiguration().Features.SubscriptionUpdate.Products[1].Prices, []string{"price_pro"})
	f.SetPortal(sim.Portal{Unconfigured: true})
	equal(t, "no configuration", refusal(update(s, s.Items[0].ID, "price_basic")), "400 invalid_request_error")
}

func TestSubscriptionsArePagedNewestFirst(t *testing.T) {
	f := serve(t)
	for range 250 {
		sim.Must(f.Subscribe(sim.Order{Price: "price_pro"}))
	}
	all := f.Subscriptions()
	equal(t, "status", sim.Must(f.api.Subscriptions.Cancel(all[0].ID, nil)).Status, "canceled")
	hidden := sim.Must(f.Subscribe(sim.Order{Price: "price_pro", TestClock: true}))

	list := f.api.Subscriptions.List(&stripe.SubscriptionListParams{
		ListParams: stripe.ListParams{Limit: new(int64(100))}, Status: new("all"),
		Expand: stripe.StringSlice([]string{"data.customer", "data.latest_invoice.charge"}),
	})
	for list.Next() {
		s := list.Subscription()
		if s.ID != all[len(all)-1].ID || s.Customer.Created != april.Unix() || s.LatestInvoice.Charge.Amount != 3000 {
			t.Fatalf("with %d left, got %+v", len(all), s)
		}
		all = all[:len(all)-1]
	}
	equal(t, "left unlisted", len(all), 0)
	equal(t, "calls", f.server.Calls(sim.ListSubscriptions), 3)
	equal(t, "without status=all", sim.Must(count(f.api.Subscriptions.List(nil))), 249)
	equal(t, "of a customer", sim.Must(count(f.api.Subscriptions.List(&stripe.SubscriptionListParams{Customer: &hidden.Customer}))), 1)

	f.server.BreakListing(sim.ListSubscriptions, 2)
	n, err := count(f.api.Subscriptions.List(nil))
	equal(t, "a listing that broke off", fmt.Sprint(n, " ", refusal(n, err)), "20 500 api_error")
}

func TestCutListsCanBeFetchedWhole(t *testing.T) {
	f := serve(t)
	s := subscribed(f.Account, sim.Order{Price: "price_pro", AddOns: []string{"price_basic"}})
	f.server.CutLists(1)
	items, lines := sim.Must(f.api.Subscriptions.Get(s.ID, nil)).Items, sim.Must(f.api.Invoices.Get(s.LatestInvoice, nil)).Lines
	equal(t, "cut", fmt.Sprint(len(items.Data), items.HasMore, len(lines.Data), lines.HasMore), "1 true 1 true")
	one := stripe.ListParams{Limit: new(int64(1))}
	equal(t, "items", sim.Must(count(f.api.SubscriptionItems.List(&stripe.SubscriptionItemListParams{ListParams: one, Subscription: &s.ID}))), 2)
	equal(t, "lines", sim.Must(count(f.api.Invoices.ListLines(&stripe.InvoiceListLinesParams{ListParams: one, Invoice: &s.LatestInvoice}))), 2)
}

func TestRefundsAndDisputes(t *testing.T) {
	f := serve(t)
	s := subscribed(f.Account, sim.Order{Price: "price_pro"})
	first, second := f.Invoice(s.LatestInvoice), f.Invoice(sim.Must(f.Renew(s.ID)).LatestInvoice)

	sim.Must(f.api.Refunds.New(&stripe.RefundParams{Charge: &first.Charge, Amount: new(int64(1000))}))
	equal(t, "too much", refusal(f.api.Refunds.New(&stripe.RefundParams{Charge: &first.Charge, Amount: new(int64(2001))})), "400 amount")
	equal(t, "the rest", sim.Must(f.api.Refunds.New(&stripe.RefundParams{PaymentIntent: &first.PaymentIntent})).Amount, 2000)
	equal(t, "again", refusal(f.api.Refunds.New(&stripe.RefundParams{Charge: &first.Charge})), "400 charge_already_refunded")
	equal(t, "event", lastPayload(t, f.Account, "charge.refunded").Get("data.[object.amount_refunded,previous_attributes]").Raw,
		`[3000,{"amount_refunded":1000,"refunded":false}]`)
	equal(t, "refunded", sim.Must(f.api.Charges.Get(first.Charge, nil)).Refunded, true)
	equal(t, "invoice of the payment", sim.Must(f.api.PaymentIntents.Get(first.PaymentIntent, nil)).Invoice.ID, first.ID)

	dispute := sim.Must(f.CloseDispute(sim.Must(f.OpenDispute(second.Charge)).ID, sim.DisputeLost))
	equal(t, "status", sim.Must(f.api.Disputes.Get(dispute.ID, nil)).Status, "lost")
	equal(t, "disputes of the first charge", sim.Must(count(f.api.Disputes.List(&stripe.DisputeListParams{Charge: &first.Charge}))), 0)
	equal(t, "refund of a disputed charge", refusal(f.api.Refunds.New(&stripe.RefundParams{Charge: &second.Charge})), "400 charge_disputed")
	equal(t, "charges", sim.Must(count(f.api.Charges.List(&stripe.ChargeListParams{Customer: &s.Customer}))), 2)
	equal(t, "invoices", sim.Must(count(f.api.Invoices.List(&stripe.InvoiceListParams{Subscription: &s.ID, Status: new("paid")}))), 2)
}

func TestPricesCustomersAndEvents(t *testing.T) {
	f := serve(t)
	prices := f.api.Prices.List(&stripe.PriceListParams{LookupKeys: []*string{new("pro_yearly")}, Expand: []*string{new("data.product")}})
	equal(t, "a price is found", prices.Next(), true)
	equal(t, "price", fmt.Sprint(prices.Price().Product.Name, " ", prices.Price().Recurring.Interval), "prod_pro year")
	equal(t, "prices of a product", sim.Must(count(f.api.Prices.List(&stripe.PriceListParams{Product: new("prod_pro")}))), 2)

	s := sim.Must(f.Subscribe(sim.Order{Price: "price_pro"}))
	f.Advance(day)
	sim.Must(f.Renew(s.ID))
	sim.Must(f.DeleteCustomer(s.Customer))
	equal(t, "deleted", sim.Must(f.api.Customers.Get(s.Customer, nil)).Deleted, true)
	equal(t, "customers", sim.Must(count(f.api.Customers.List(nil))), 0)

	paid := []*string{new("invoice.paid")}
	equal(t, "events of a type", sim.Must(count(f.api.Events.List(&stripe.EventListParams{Types: paid}))), 2)
	since := &stripe.RangeQueryParams{GreaterThanOrEqual: f.Now().Unix()}
	equal(t, "events since", sim.Must(count(f.api.Events.List(&stripe.EventListParams{Types: paid, CreatedRange: since}))), 1)
	equal(t, "an event's own version", sim.Must(f.api.Events.Get(f.Events()[0].ID, nil)).APIVersion, sim.Basil.APIVersion())
	f.Advance(30 * day)
	equal(t, "events of the last 30 days", sim.Must(count(f.api.Events.List(&stripe.EventListParams{Types: paid}))), 1)
}

func TestEveryThinEventNamesAnObjectThatCanBeFetched(t *testing.T) {
	a := busyAccount(sim.Format{Thin: true})
	server := sim.Must(sim.Listen(a))
	defer server.Close()
	for _, e := range a.Events() {
		related := gjson.GetBytes(e.Payload(), "related_object")
		request := sim.Must(http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL+related.Get("url").Str, nil))
		request.SetBasicAuth(a.APIKey(), "")
		request.Header.Set("Stripe-Version", sim.Basil.APIVersion())
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		object := gjson.ParseBytes(sim.Must(io.ReadAll(response.Body)))
		response.Body.Close()
		equal(t, e.Type, object.Get("[id,object]").Raw, related.Get("[id,type]").Raw)
		equal(t, "a field that basil removed", object.Get("current_period_end").Exists(), false)
	}
}

func BenchmarkSeed20000Subscriptions(b *testing.B) {
	for b.Loop() {
		a := newAccount(sim.Format{})
		for range 20_000 {
			sim.Must(a.Subscribe(sim.Order{Price: "price_pro"}))
		}
	}
}
