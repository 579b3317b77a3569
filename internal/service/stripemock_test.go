//go:build stripemock

package service_test

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/ops/doctor"
	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/stripe/duplicates"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/internal/stripe/stripesync"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/stripetest"
)

// TestStripeTakesEveryRequest runs Pawl against the simulator, records each request, and
// replays it to stripe-mock, which checks it against Stripe's own description of its API.
// To cover a new request, add a step that makes it to callEverything.
func TestStripeTakesEveryRequest(t *testing.T) {
	mock := startStripeMock(t)
	var recorded recorder
	calls := map[string]float64{}
	for _, basil := range []bool{false, true} {
		callEverything(t, basil, &recorded, calls)
	}
	for operation, count := range calls {
		if count == 0 {
			t.Errorf("no step makes a request of the kind %s", operation)
		}
	}

	routes := map[string]bool{}
	for _, request := range recorded.requests {
		if strings.HasPrefix(request.path, "/v2/") {
			continue // stripe-mock describes only the v1 API.
		}
		routes[request.route()] = true
		if status, answer := request.send(t, mock); status != http.StatusOK {
			t.Errorf("%s %s %s: %d %s", request.method, request.path, request.params.Encode(), status, answer)
		}
	}
	t.Logf("checked %d requests to %d routes:\n%s", len(recorded.requests), len(routes), strings.Join(slices.Sorted(maps.Keys(routes)), "\n"))

	misspelt := stripeRequest{http.MethodPost, "/v1/refunds", url.Values{"chrage": {"ch_1"}}}
	if status, _ := misspelt.send(t, mock); status != http.StatusBadRequest {
		t.Errorf("stripe-mock answered an unknown parameter with %d, so it checks nothing", status)
	}
}

// callEverything makes Pawl call Stripe in every way that it can, and adds up its calls by operation.
func callEverything(t *testing.T, basil bool, recorded *recorder, calls map[string]float64) {
	w := stripetest.New(t)
	w.SellEverything()
	w.Stripe.AddPrice(stripesim.Price{LookupKey: "by_key", Product: "prod_whole", Amount: 100})
	w.Stripe.AddPrice(stripesim.Price{ID: "price_by_use", Amount: 5, Meter: w.Stripe.AddMeter(stripesim.Meter{ID: "calls"}).ID})
	w.Stripe.AddPrice(stripesim.Price{ID: "price_seat", Amount: 700})
	w.Stripe.AddPrice(stripesim.Price{ID: "price_api", Amount: 9000, Interval: stripesim.Yearly})
	w.Stripe.AddPrice(stripesim.Price{ID: "price_tokens", Amount: 1, Meter: "mtr_tokens"})
	w.Server.Configure(stripesim.Settings{AccountID: "acct_1"})
	if basil {
		w.Server.IgnoreVersions()
	}
	proxy := httptest.NewServer(recorded.before(w.Server))
	defer proxy.Close()
	p := pawltest.Start(t, func(c *service.Config) {
		c.DatabaseURL, c.StripeKey, c.StripeURL = w.Pool.Config().ConnString(), w.Stripe.APIKey(), proxy.URL
		const team = "  team: {prices: [price_seat], per_unit: {seats: 1}, seats_follow_members: true}\n"
		const api = "  api: {prices: [price_api], limits: {tokens: 0}, overage: {tokens: {price: price_tokens, max: 9}}}\n"
		plans := strings.Replace(stripetest.FullPlans, "price_starter", "price_starter, by_key, prod_whole, price_by_use", 1)
		c.Policy.Catalog = pawltest.Catalog(t, strings.Replace(plans, "  free:", team+api+"  free:", 1))
	})
	registry := prometheus.NewRegistry()
	client := stripesim.Must(stripeapi.New(stripeapi.Config{Key: w.Stripe.APIKey(), URL: proxy.URL, Rate: 1000, Registry: registry}))
	defer client.Close()
	syncer := stripesync.New(w.Pool, w.Writer, client)
	checkOut := func(user, fields string) string {
		const urls = `"success_url": "https://app.test/done", "cancel_url": "https://app.test/pricing"`
		return p.Must(http.MethodPost, "/v1/checkout", fmt.Sprintf(`{"user_id": %q, %s, %s}`, user, urls, fields)).Get("session_id").Str
	}
	pay := func(session string) stripesim.Checkout {
		defer p.Must(http.MethodPost, "/v1/checkout/"+session+"/sync", "")
		return stripesim.Must(w.Stripe.PayCheckout(session))
	}

	// The pricing page, Checkout and the portal.
	p.Get("/v1/plans")
	const taxed = `"stripe_params": {"automatic_tax": {"enabled": true}, "tax_id_collection": {"enabled": true}}`
	checkOut("ann", `"plan": "starter", "email": "ann@app.test"`)
	first := pay(checkOut("ann", `"plan": "basic", "quantity": 2, "replace": true`))
	checkOut("ann", `"plan": "pro"`)
	pay(checkOut("ann", `"plan": "storage", `+taxed))
	pay(checkOut("ann", `"plan": "pass", `+taxed))
	refunded := pay(checkOut("bob", `"plan": "lifetime", "email": "bob@app.test"`))
	w.Server.FailAfterWork(stripesim.CreateCustomer, 1)
	p.Must(http.MethodPut, "/v1/users/eve/customer", `{"email": "eve@app.test", "name": "Eve"}`)
	p.Must(http.MethodPut, "/v1/users/fay/customer", "")
	p.Must(http.MethodPost, "/v1/portal", `{"user_id": "ann", "return_url": "https://app.test/account"}`)

	changeEverything(w, p)

	// Overage on a yearly plan.
	pay(checkOut("ida", `"plan": "api"`))
	pawltest.Eventually(t, "the overage price", func() bool {
		w.Deliver()
		return w.Count("pawl.consume('ida', 'tokens', 3) WHERE allowed") == 1
	})
	w.Stripe.SetTime(time.Now())
	p.Must(http.MethodPost, "/v1/users/ida/subscription/cancel", `{"at": "now"}`)

	// The fetcher: thin events of every kind, cut lists, and a refund whose payment is unknown.
	w.Stripe.SetFormat(stripesim.Format{Thin: true})
	w.Server.CutLists(1)
	stripesim.Must(w.Stripe.AddItem(w.Subscribe("second", "ann", "price_pro").ID, stripesim.Change{Price: "price_sso"}))
	stripesim.Must(w.Stripe.Subscribe(stripesim.Order{Price: "price_pro", AddOns: []string{"price_sso"}}))
	stripesim.Must(w.Stripe.OpenDispute(w.LatestCharge(w.Subscribe("disputed", "cat", "price_pro").ID)))
	refund := stripesim.Must(w.Stripe.StartRefund(w.Stripe.Payment(refunded.PaymentIntent).LatestCharge, 0))
	w.Deliver()
	pawltest.Eventually(t, "the fetches", func() bool {
		w.Exec("UPDATE pawl.fetches SET due_at = now()")
		w.Stripe.Advance(time.Second)
		w.Check(syncer.FetchDue(w.Ctx))
		return w.Count("pawl.fetches") == 0
	})

	// The commands.
	w.Stripe.SetFormat(stripesim.Format{})
	stripesim.Must(w.Stripe.CancelRefund(refund.ID))
	stripesim.Must(w.Stripe.FailRenewal(first.Subscription))
	stripesim.Must(syncer.Reconcile(w.Ctx, stripesync.ReconcileOptions{Apply: true, MaxRevocations: 10}))
	stripesim.Must(syncer.Import(w.Ctx, stripesync.ImportOptions{}))
	stripesim.Must(syncer.CatchUp(w.Ctx, time.Time{}, func(int) {}))
	resolver := duplicates.New(w.Pool, w.Writer, client)
	w.Check(resolver.Resolve(w.Ctx, stripesim.Must(resolver.Plan(w.Ctx, duplicates.Options{User: "ann", Keep: "sub_second", Refund: true}))))
	stripesim.Must(client.Get(w.Ctx, stripeapi.Coupon, w.Stripe.AddCoupon(stripesim.Coupon{PercentOff: 10}).ID)) // The console's preview of a discount.
	doctor.Examine(w.Ctx, doctor.Config{DatabaseURL: p.Config.DatabaseURL, StripeKey: w.Stripe.APIKey(), StripeURL: proxy.URL})

	for _, series := range stripesim.Must(registry.Gather())[0].Metric {
		if operation, result := series.Label[0].GetValue(), series.Label[1].GetValue(); result == "ok" {
			calls[operation] += series.Counter.GetValue() + p.Metric(fmt.Sprintf(`pawl_stripe_api_requests_total{operation=%q,result="ok"}`, operation))
		}
	}
}

// changeEverything changes subscriptions in every way that Pawl can.
func changeEverything(w *stripetest.World, p *pawltest.Pawl) {
	start := func(user string, order stripesim.Order) stripesim.Subscription {
		order.Metadata = stripesim.Metadata{"user_id": user}
		return stripesim.Must(w.Stripe.Subscribe(order))
	}
	// A step is a method, an action and any body.
	ask := func(user string, steps ...[3]string) {
		for _, step := range steps {
			w.Deliver()
			p.Must(step[0], "/v1/users/"+user+"/subscription/"+step[1], step[2])
		}
	}
	cancel := [3]string{"POST", "cancel"}
	resume := [3]string{"POST", "resume"}
	cancelNow := [3]string{"POST", "cancel", `{"at": "now"}`}
	taxes := []stripesim.TaxRate{w.Stripe.AddTaxRate(10)}

	// Mixed intervals, tax rates, and an add-on with a subscription of its own.
	start("dan", stripesim.Order{Price: "price_basic", Flexible: true, ItemTaxRates: map[string][]stripesim.TaxRate{"price_basic": taxes}})
	w.Subscribe("storage", "dan", "price_storage")
	ask("dan", cancel, [3]string{"PUT", "items/pro", `{"price": "price_pro_year"}`}, [3]string{"PUT", "items/sso"}, cancel, resume,
		[3]string{"PUT", "items/sso", `{"quantity": 0}`}, [3]string{"PUT", "items/storage", `{"quantity": 0}`}, cancelNow)

	// A trial, discounts and a schedule.
	coupon := w.Stripe.AddCoupon(stripesim.Coupon{PercentOff: 10})
	w.Stripe.AddPromotionCode(stripesim.PromotionCode{Code: "TEN", Coupon: coupon})
	start("eve", stripesim.Order{Price: "price_pro", TrialDays: 7, TaxRates: taxes})
	downgrade := [3]string{"PUT", "items/basic", `{"at": "period_end"}`}
	ask("eve", downgrade, [3]string{"PUT", "items/pro"}, [3]string{"POST", "end-trial"}, downgrade,
		[3]string{"PUT", "discount", `{"promotion_code": "TEN"}`}, cancel, resume, [3]string{"DELETE", "discount"}, cancelNow)

	// A pause.
	stripesim.Must(w.Stripe.EndPeriod(start("fay", stripesim.Order{Price: "price_pro", TrialDays: 7, NoCard: true}).ID))
	ask("fay", resume)

	// A meter that goes, in classic mode.
	gus := start("gus", stripesim.Order{Price: "price_by_use"})
	stripesim.Must(w.Stripe.ReportUsage(stripesim.MeterEvent{EventName: "calls", Customer: gus.Customer, Value: 9}))
	ask("gus", [3]string{"PUT", "items/pro"})

	// A change that waits for its payment is asked for again. Then a cancellation stops the collection of an add-on's debt.
	joe := start("joe", stripesim.Order{Price: "price_basic"})
	addOn := start("joe", stripesim.Order{Price: "price_storage", Customer: joe.Customer})
	w.Deliver()
	stripesim.Must(w.Stripe.SetDeclining(joe.Customer, true))
	for range 2 {
		p.Call(http.MethodPut, "/v1/users/joe/subscription/items/pro", "").Expect(w, http.StatusPaymentRequired)
	}
	stripesim.Must(w.Stripe.FailRenewal(addOn.ID))
	w.Stripe.SetQuirks(stripesim.CancelingStopsAllRetries)
	ask("joe", cancelNow)
	w.Stripe.SetQuirks()

	// Seats that follow members: three are bought, and only the owner is there.
	team := start("hal", stripesim.Order{Price: "price_seat", Quantity: 3})
	w.Deliver()
	pawltest.Eventually(w, "the quantity is set", func() bool { return w.Stripe.Subscription(team.ID).Items[0].Quantity == 1 })
}

type stripeRequest struct {
	method, path string
	params       url.Values
}

var objectID = regexp.MustCompile(`/(sub|upcoming|si|cs|in|inpay|ch|re|dp|du|cus|price|prod|by|mtr)_\w+`)

func (r stripeRequest) route() string {
	return r.method + " " + objectID.ReplaceAllString(r.path, "/{id}")
}

// send returns stripe-mock's answer. It knows only the newest API version, in which an
// invoice has no charge. So expanding that, which Pawl does in version 2023-10-16, is left out.
func (r stripeRequest) send(t *testing.T, mock string) (status int, answer string) {
	params := maps.Clone(r.params)
	params["expand[]"] = slices.DeleteFunc(slices.Clone(params["expand[]"]), func(field string) bool { return strings.HasSuffix(field, ".charge") })
	address, body := mock+r.path+"?"+params.Encode(), ""
	if r.method == http.MethodPost {
		address, body = mock+r.path, params.Encode()
	}
	reply := pawltest.NewClient(t, "", "").Do(r.method, address, body, "Authorization", "Bearer sk_test_mock", "Content-Type", "application/x-www-form-urlencoded")
	return reply.Status, reply.Get("error.message").Str
}

type recorder struct {
	mu       sync.Mutex
	requests []stripeRequest
}

// before records each request on its way to a handler.
func (rec *recorder) before(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body := stripesim.Must(io.ReadAll(r.Body))
		r.Body = io.NopCloser(bytes.NewReader(body))
		rec.mu.Lock()
		rec.requests = append(rec.requests, stripeRequest{r.Method, r.URL.Path, stripesim.Must(url.ParseQuery(r.URL.RawQuery + "&" + string(body)))})
		rec.mu.Unlock()
		next.ServeHTTP(w, r)
	})
}

// startStripeMock returns its URL. Without both addresses it would listen on every interface.
func startStripeMock(t *testing.T) string {
	mock := exec.CommandContext(t.Context(), "stripe-mock", "-http-addr", "127.0.0.1:0", "-https-addr", "127.0.0.1:0")
	output := stripesim.Must(mock.StdoutPipe())
	if err := mock.Start(); err != nil {
		t.Fatalf("%v; `make tagged` installs it", err)
	}
	t.Cleanup(func() { _ = mock.Wait() }) // The test's context has killed it.
	listening := regexp.MustCompile(`Listening for HTTP .*(127\.0\.0\.1:\d+)`)
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if address := listening.FindStringSubmatch(lines.Text()); address != nil {
			go io.Copy(io.Discard, output) //nolint:errcheck // It logs each request, and must not block on that.
			return "http://" + address[1]
		}
	}
	t.Fatal("stripe-mock ended before it listened")
	return ""
}
