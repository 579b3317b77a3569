package assumptions

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/pawl/pawl/internal/stripe/overage"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
)

// A witness passes Pawl's requests on to Stripe, and notes those that are forbidden, which Pawl may get by without.
type witness struct {
	*httptest.Server
	mu        sync.Mutex
	forbidden []string
}

func (t *trial) startWitness() *witness {
	target, err := url.Parse(t.URL)
	t.given("an error in Stripe's address", err, nil)
	w := &witness{}
	w.Server = httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) },
		ModifyResponse: func(response *http.Response) error {
			w.mu.Lock()
			defer w.mu.Unlock()
			// The manual says that a restricted key may be unable to read its own account.
			if path := response.Request.URL.Path; response.StatusCode == http.StatusForbidden && path != "/v1/account" {
				w.forbidden = append(w.forbidden, response.Request.Method+" "+path)
			}
			return nil
		},
	})
	t.test.Cleanup(w.Close)
	return w
}

func (w *witness) calls() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Compact(slices.Clone(w.forbidden))
}

func restrictedKey(t *trial) {
	if t.RestrictedKey == "" {
		t.stop(NeedsPerson, "Make a restricted key as docs/stripe.md says, and set PAWL_TEST_STRIPE_RESTRICTED_KEY to it.")
	}
	t.portal()
	w := t.startWitness()
	p := t.startPawl(t.RestrictedKey, w.URL)
	allowed := func(step string, failure any) {
		t.want("the calls that are forbidden for "+step, w.calls(), []string{})
		t.given("the failure of "+step, failure, nil)
	}
	ask := func(method, path, body string, status int) {
		answer := p.Call(method, path, body)
		allowed(method+" "+path, nil)
		t.given(fmt.Sprintf("the status of %s %s (%s)", method, path, answer.Get("detail")), answer.Status, status)
	}
	user := "/v1/users/" + t.name

	session := p.checkout("").Get("session_id").Str
	ask(http.MethodPost, "/v1/checkout/"+session+"/sync", "", http.StatusOK)
	s := t.customerOnRealTime().subscribe(p.pro, "metadata[user_id]="+t.name)
	p.has("subscribing", "pro active 0")
	coupon := t.create("/v1/coupons", "percent_off=20", "duration=forever")
	code := t.post("/v1/promotion_codes", "coupon="+coupon).Get("code").Str // It ends with its coupon.

	ask(http.MethodPost, "/v1/portal", fmt.Sprintf(`{"user_id": %q}`, t.name), http.StatusOK)
	ask(http.MethodPut, user+"/customer", `{"email": "buyer@example.com"}`, http.StatusOK)
	ask(http.MethodPut, user+"/subscription/items/team", `{}`, http.StatusOK)
	ask(http.MethodPut, user+"/subscription/discount", fmt.Sprintf(`{"promotion_code": %q}`, code), http.StatusOK)
	charge := s.charge()
	s.use(decliningCard)
	ask(http.MethodPut, user+"/subscription/items/team", `{"quantity": 2}`, http.StatusPaymentRequired)
	ask(http.MethodPut, user+"/subscription/items/pro", `{"at": "period_end"}`, http.StatusOK)
	ask(http.MethodPost, user+"/subscription/cancel", `{"at": "now"}`, http.StatusOK)

	// The commands make the rest of the calls.
	client, err := stripeapi.New(stripeapi.Config{Key: t.RestrictedKey, URL: w.URL})
	allowed("a new client", err)
	defer client.Close()
	for _, kind := range []stripeapi.Kind{
		stripeapi.Charge, stripeapi.CheckoutSession, stripeapi.CreditNote, stripeapi.Customer, stripeapi.Dispute, stripeapi.Event, stripeapi.Invoice,
		stripeapi.PortalConfiguration, stripeapi.Price, stripeapi.Refund, stripeapi.Subscription, stripeapi.WebhookEndpoint,
	} {
		_, err := client.FirstPage(t.ctx, kind, url.Values{"limit": {"1"}})
		allowed("a list of "+string(kind), err)
	}
	_, err = client.Get(t.ctx, stripeapi.Subscription, s.id, "customer", "latest_invoice.charge")
	allowed("a fetch", err)
	_, err = client.EventDestinations(t.ctx)
	allowed("the list of event destinations", err)
	m := t.meter()
	_, err = overage.ReadMeter(t.ctx, client, m.price)
	allowed("a meter", err)
	allowed("a usage report", client.ReportUsage(t.ctx, url.Values{"event_name": {m.event}, "payload[stripe_customer_id]": {s.customer.id}, "payload[value]": {"1"}}))
	minute := time.Unix(t.date, 0).Truncate(time.Minute)
	_, err = client.MeterSummary(t.ctx, m.id, s.customer.id, minute, minute.Add(time.Minute))
	allowed("a meter's summary", err)
	_, err = client.CreateRefund(t.ctx, "", url.Values{"charge": {charge}})
	allowed("a refund", err)
}
