package schema_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"

	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/scenario"
	"github.com/pawl/pawl/schema"
)

// A contract calls a Pawl, and holds each exchange to openapi.yaml.
type contract struct {
	t    *testing.T
	pawl *pawltest.Pawl
	// routes and unseen are keyed by pattern. unseen has the successes that no call has got yet.
	routes map[string]*routers.Route
	unseen map[string][]string
	mux    *http.ServeMux
}

func loadContract(t *testing.T, pawl *pawltest.Pawl) *contract {
	spec, err := openapi3.NewLoader().LoadFromFile("openapi.yaml")
	if err == nil {
		err = spec.Validate(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	c := &contract{t, pawl, map[string]*routers.Route{}, map[string][]string{}, http.NewServeMux()}
	for path, item := range spec.Paths.Map() {
		for method, operation := range item.Operations() {
			pattern := method + " " + path
			c.routes[pattern] = &routers.Route{Spec: spec, Path: path, PathItem: item, Method: method, Operation: operation}
			c.mux.HandleFunc(pattern, func(http.ResponseWriter, *http.Request) {})
			for status, response := range operation.Responses.Map() {
				if status[0] == '2' {
					c.unseen[pattern] = append(c.unseen[pattern], status)
				}
				for _, content := range response.Value.Content {
					forbidUnlisted(content.Schema)
				}
			}
		}
	}
	return c
}

// forbidUnlisted makes a field that the file lacks fail here, while clients are told to expect new ones.
func forbidUnlisted(ref *openapi3.SchemaRef) {
	if ref == nil {
		return
	}
	for _, property := range ref.Value.Properties {
		ref.Value.AdditionalProperties.Has = new(false)
		forbidUnlisted(property)
	}
	for _, choice := range ref.Value.AnyOf {
		forbidUnlisted(choice)
	}
	forbidUnlisted(ref.Value.Items)
	forbidUnlisted(ref.Value.AdditionalProperties.Schema)
}

// expect sends a request, written as "METHOD /path", with the API token unless the headers have another.
func (c *contract) expect(status int, line, body string, headers ...string) pawltest.Answer {
	c.t.Helper()
	method, target, _ := strings.Cut(line, " ")
	request := httptest.NewRequest(method, target, strings.NewReader(body))
	headers = append([]string{"Authorization", "Bearer " + pawltest.APIToken, "Content-Type", "application/json"}, headers...)
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	c.mux.ServeHTTP(httptest.NewRecorder(), request) // It fills in the pattern and the path's values.
	route := c.routes[request.Pattern]
	if route == nil {
		c.t.Fatalf("openapi.yaml lacks %s", line)
	}
	listener := c.pawl.Private
	if len(route.PathItem.Servers) > 0 {
		listener = c.pawl.Public
	}
	answer := c.pawl.Do(method, listener+target, body, headers...)
	if answer.Status != status {
		c.t.Fatalf("%s: got %d %s, want %d", line, answer.Status, answer.Body, status)
	}

	input := &openapi3filter.RequestValidationInput{
		Request: request, Route: route, PathParams: map[string]string{},
		Options: &openapi3filter.Options{IncludeResponseStatus: true, AuthenticationFunc: openapi3filter.NoopAuthenticationFunc},
	}
	for segment := range strings.SplitSeq(route.Path, "/") {
		if name := strings.Trim(segment, "{}"); name != segment {
			input.PathParams[name] = request.PathValue(name)
		}
	}
	if err := openapi3filter.ValidateRequest(c.t.Context(), input); err != nil && status < http.StatusBadRequest {
		c.t.Errorf("%s: Pawl took what the file forbids: %v", line, err)
	}
	if err := openapi3filter.ValidateResponse(c.t.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: input, Options: input.Options, Status: status, Header: answer.Header, Body: io.NopCloser(strings.NewReader(answer.Body)),
	}); err != nil {
		c.t.Errorf("%s: %v", line, err)
	}
	if status >= http.StatusBadRequest {
		described := route.Operation.Responses.Status(status)
		if described == nil {
			described = route.Operation.Responses.Default()
		}
		if code := answer.Get("code").Str; described != nil && !strings.Contains(*described.Value.Description, "`"+code+"`") {
			c.t.Errorf("%s: the file does not name the code %s for a %d", line, code, status)
		}
	}
	c.unseen[request.Pattern] = slices.DeleteFunc(c.unseen[request.Pattern], func(s string) bool { return s == strconv.Itoa(status) })
	return answer
}

func (c *contract) deliver(status int, event []byte, secret string) {
	c.t.Helper()
	c.expect(status, "POST /webhooks/stripe", string(event), "Stripe-Signature", stripesim.Sign(event, secret, time.Now()))
}

func TestOpenAPIDescribesTheRealAnswers(t *testing.T) {
	account := stripesim.New(stripesim.Config{})
	account.AddPrice(stripesim.Price{ID: "price_pro", LookupKey: "pro_monthly", Amount: 2000})
	account.AddPrice(stripesim.Price{ID: "price_basic", Amount: 500})
	stripe := stripesim.Must(stripesim.Listen(account))
	t.Cleanup(stripe.Close)
	c := loadContract(t, pawltest.Start(t, func(config *service.Config) { config.StripeKey, config.StripeURL = account.APIKey(), stripe.URL }))

	c.billing()
	c.grants()
	c.checkout(account)
	c.billingPage(account)
	c.usageAndTeams()
	c.tasks()
	for _, path := range []string{"/v1/status", "/healthz", "/readyz", "/metrics"} {
		c.expect(200, "GET "+path, "")
	}
	c.expect(403, "GET /debug/pprof/heap", "")
	c.expect(200, "GET /debug/pprof/heap", "", "Authorization", "Bearer "+pawltest.AdminToken)

	for _, pattern := range c.pawl.Routes() {
		route := c.routes[pattern]
		if route == nil {
			t.Errorf("openapi.yaml lacks %s", pattern)
			continue
		}
		line := strings.NewReplacer("{", "", "}", "").Replace(pattern)
		c.expect(401, line, "", "Authorization", "")
		// The JWT is that of the user whom the path names.
		refused := c.pawl.Call(route.Method, strings.Fields(line)[1], "", "Authorization", c.pawl.Bearer("id")).Status == http.StatusForbidden
		if offered := route.Operation.Security != nil; offered == refused {
			t.Errorf("%s: the file offers a JWT: %v; Pawl refuses one: %v", pattern, offered, refused)
		}
	}
	for pattern, statuses := range c.unseen {
		if len(statuses) > 0 {
			t.Errorf("no call to %s got %v", pattern, statuses)
		}
	}
}

func (c *contract) grants() {
	c.expect(200, "PUT /v1/users/friend/grants/gift", `{"plan":"pro","until":null,"quantity":2,"note":"for the beta"}`)
	c.expect(400, "PUT /v1/users/friend/grants/gift", `{"plan":"gold","until":null}`)
	c.expect(200, "GET /v1/users/friend/grants", "")
	c.expect(200, "GET /v1/users/friend/entitlement", "")
	c.expect(204, "DELETE /v1/users/friend/grants/gift", "")
	c.expect(200, "POST /v1/users/friend/erasure", "")
}

func (c *contract) billing() {
	event := scenario.Snapshot{At: scenario.Day(0), End: scenario.Day(30), CancelAt: scenario.Day(30)}.Event("evt_1")
	c.deliver(200, event, pawltest.WebhookSecret)
	c.deliver(400, event, "whsec_another")
	c.deliver(400, []byte("{}"), pawltest.WebhookSecret)
	c.pawl.Settle()
	c.expect(200, "GET /v1/stripe-events/evt_1", "")
	c.expect(404, "GET /v1/stripe-events/evt_2", "")
	if !c.expect(200, "GET /v1/findings?kind=unowned_subscription&limit=5", "").Get("findings.0").Exists() {
		c.t.Error("there is no finding to check")
	}
	c.expect(200, "GET /v1/subscriptions/sub_A", "")
	c.expect(404, "GET /v1/subscriptions/sub_B", "")

	c.expect(200, "GET /v1/users/u1/entitlement", "")
	c.expect(200, "PUT /v1/customers/cus_1/owner", `{"user_id": "u1"}`)
	c.expect(409, "POST /v1/users/u1/erasure", "")
	c.expect(400, "PUT /v1/customers/cus_1/owner", `{"user": "u1"}`)
	c.expect(200, "GET /v1/users/u1/entitlement", "")
	c.expect(403, "GET /v1/users/u1/entitlement", "", "Authorization", c.pawl.Bearer("u2"))

	c.expect(200, "PUT /v1/subscriptions/sub_A/protection", `{"started_at": "2040-01-01T00:00:00Z", "days": 90}`)
	c.expect(200, "PUT /v1/subscriptions/sub_C/protection", `{"started_at": null}`)
	c.expect(204, "DELETE /v1/subscriptions/sub_A/protection", "")
	if !c.expect(200, "GET /v1/changes?wait=30", "").Get("changes.0").Exists() {
		c.t.Error("there is no change to check")
	}
	c.expect(200, "GET /v1/changes?after=latest", "")
	c.expect(410, "GET /v1/changes?after=999.1", "")
}

func (c *contract) checkout(account *stripesim.Account) {
	const order = `{"user_id": "buyer", "success_url": "https://app.test/done", `
	c.expect(200, "GET /v1/plans", "")
	c.expect(200, "GET /v1/plans?currency=eur", "")
	c.expect(200, "PUT /v1/users/payer/customer", `{"email": "payer@app.test", "name": "Payer", "replace": true}`)
	c.expect(404, "POST /v1/portal", `{"user_id": "buyer"}`)
	session := c.expect(200, "POST /v1/checkout", order+`"plan": "pro", "cancel_url": "https://app.test", "email": "buyer@app.test",
		"quantity": 2, "trial_days": 7, "stripe_params": {"locale": "de"}, "replace": false}`).Get("session_id").Str
	c.expect(409, "POST /v1/checkout", order+`"price": "price_basic"}`)
	c.expect(409, "PUT /v1/users/buyer/customer", "")
	c.expect(400, "POST /v1/checkout", order+`"plan": "gold", "allow_hidden": true}`)
	stripesim.Must(account.PayCheckout(session))
	c.expect(200, "POST /v1/checkout/"+session+"/sync", "")
	c.expect(404, "POST /v1/checkout/cs_none/sync", "")
	c.expect(200, "POST /v1/checkout", order+`"plan": "pro"}`)
	c.expect(200, "POST /v1/portal", `{"user_id": "buyer", "return_url": "https://app.test"}`)
}

func (c *contract) billingPage(account *stripesim.Account) {
	const page, change = "GET /v1/users/member/billing", " /v1/users/member/subscription/"
	c.expect(200, page, "")
	c.expect(404, "POST"+change+"cancel", "")
	s := stripesim.Must(account.Subscribe(stripesim.Order{Price: "price_pro", Metadata: stripesim.Metadata{"user_id": "member"}}))
	deliver := func() {
		for _, event := range account.TakeEvents() {
			c.pawl.Deliver(event.Payload())
		}
		c.pawl.Settle()
		account.Advance(time.Minute)
	}
	stripesim.Must(account.Refund(account.Invoice(s.LatestInvoice).Charge, 100))
	deliver()
	c.expect(200, "GET /v1/users/member/invoices?limit=1", "")
	c.expect(200, "PUT"+change+"items/pro", `{"quantity": 2, "price": "pro_monthly", "preview": true}`)
	c.expect(200, "PUT"+change+"items/pro", `{"quantity": 2, "subscription_id": "`+s.ID+`"}`)
	c.expect(400, "PUT"+change+"items/gold", `{}`)
	deliver()
	c.expect(200, "POST"+change+"cancel", `{"at": "period_end"}`)
	deliver()
	c.expect(200, "POST"+change+"resume", `{}`)

	c.expect(200, "POST"+change+"end-trial", `{"preview": true}`)
	c.expect(200, "PUT"+change+"discount", `{"coupon": "`+account.AddCoupon(stripesim.Coupon{PercentOff: 10}).ID+`"}`)
	c.expect(200, "DELETE"+change+"discount", "")
	stripesim.Must(account.SetDeclining(s.Customer, true))
	deliver()
	c.expect(402, "PUT"+change+"items/pro", `{"quantity": 3, "bill": "now"}`)
	stripesim.Must(account.ScheduleChange(s.ID, stripesim.Change{Price: "price_basic"}))
	deliver()
	c.expect(200, page, "").Expect(c.t, 200, "subscription.scheduled_change.items.#", "1", "subscription.pending_change.items.#", "1")
	deliver()
	stripesim.Must(account.FailRenewal(s.ID))
	deliver()
	c.expect(200, page, "").Expect(c.t, 200, "subscription.failed_payment.currency", `"usd"`)
	c.expect(409, "PUT"+change+"items/pro", `{}`)
}

func (c *contract) tasks() {
	const (
		send     = "POST /v1/tasks/events"
		switchTo = `{"type": "task.switch", "user_id": "u1", "day": "2026-10-01", `
		first    = switchTo + `"id": "r1", "task": "Review", "occurred_at": "2026-10-01T09:00:00Z"}`
	)
	c.expect(202, send, first)
	c.expect(200, send+"?wait=30", first)
	c.expect(200, send, switchTo+`"id": "r2", "task": "Mail", "occurred_at": "2026-10-01T10:00:00Z"}`, "Prefer", "wait=30")
	c.expect(200, send+"?wait=30", `{"id": "r3", "type": "day.clock_out", "day": "2026-10-02"}`, "Authorization", c.pawl.Bearer("u1"))
	c.expect(400, send, `{"id": "r4"}`)
	c.expect(413, send, strings.Repeat(" ", schema.MaxTaskEventBytes+1))
	for _, path := range []string{"task-requests/r1", "task-requests/r3", "work-days?from=2026-10-01&to=2026-10-31", "work-days/2026-10-01", "task-suggestions?prefix=R&limit=5"} {
		c.expect(200, "GET /v1/users/u1/"+path, "")
	}
	c.expect(404, "GET /v1/users/u1/task-requests/r4", "")
	c.expect(404, "GET /v1/users/u1/work-days/2026-10-03", "")
}
