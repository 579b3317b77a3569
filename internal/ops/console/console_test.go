package console_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/pawl/pawl/internal/ops/eventfile"
	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/testkit/natstest"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/pgtest"
	"github.com/pawl/pawl/internal/testkit/scenario"
)

func TestOnlyItsTokensOpenIt(t *testing.T) {
	t.Parallel()
	p := pawltest.Start(t, func(c *service.Config) { c.Auth.ViewerToken = viewerToken })
	for _, path := range []string{"", "/search?q=u", "/people.csv", "/actions/link", "/dead-letters/1", "/static/console.css", "/nothing"} {
		for _, credentials := range []string{"", basic(""), basic(pawltest.APIToken), "Bearer " + pawltest.APIToken, p.Bearer("u")} {
			shows(t, p.Call(http.MethodGet, "/console"+path, "", "Authorization", credentials), http.StatusUnauthorized, "admin token")
		}
	}
	page := p.Call(http.MethodGet, "/", "", "Authorization", "Bearer "+pawltest.AdminToken)
	if shows(t, page, http.StatusOK, "Throughput"); !strings.HasPrefix(page.Header.Get("Content-Security-Policy"), "default-src 'none';") {
		t.Errorf("the headers are %v", page.Header)
	}
	shows(t, p.Do(http.MethodGet, p.Public+"/console", "", "Authorization", basic(pawltest.AdminToken)), http.StatusNotFound)
	open(t, p, "/console/actions/fetch?id=u", http.StatusConflict, "without --stripe-api-key")

	p.Must(http.MethodPut, "/v1/users/u/grants/gift", `{"plan":"pro","until":null}`)
	p.Play(scenario.Named("failure-after-cancellation").Steps...)
	for _, id := range []string{"user_1", "cus_unknown"} {
		if page := open(t, p, "/console/search?q="+id, http.StatusOK); strings.Contains(page.Body, "/actions/fetch") {
			t.Errorf("with no key, a fetch of %s is offered", id)
		}
	}
	page = p.Call(http.MethodGet, "/console/search?q=u", "", "Authorization", basic(viewerToken))
	if shows(t, page, http.StatusOK, "Read-only", "Has pro with no end"); strings.Contains(page.Body, "/actions/") {
		t.Errorf("a viewer is offered actions:\n%s", page.Body)
	}
	p.Call(http.MethodGet, "/v1/status", "", "Authorization", "Bearer "+viewerToken).Expect(t, http.StatusUnauthorized)
	same := pawltest.NewConfig(t, pawltest.Like(p), func(c *service.Config) { c.Auth.ViewerToken = pawltest.APIToken })
	if _, err := service.Open(t.Context(), same); err == nil || !strings.Contains(err.Error(), "must differ") {
		t.Errorf("an API token as the viewer token gave %v", err)
	}

	off := pawltest.Start(t, func(c *service.Config) { c.Auth.AdminToken = "" })
	shows(t, off.Call(http.MethodGet, "/console", "", "Authorization", basic("")), http.StatusForbidden, "without --admin-token")
}

func TestEachTroubleLeadsToItsCauseAndItsFix(t *testing.T) {
	t.Parallel()
	p := newTickets(t).Pawl
	if eventfile.Deliver(t.Context(), p.HTTP, p.WebhookURL(), "whsec_wrong", []byte("{}")) == nil {
		t.Fatal("a wrong secret was accepted")
	}
	p.Play(scenario.Step{Event: pawltest.Event("evt_name", "customer.updated", 4000000000, fmt.Sprintf(`{"id":"cus_buyer","name":%q}`, markup))})
	p.Must(http.MethodPut, "/v1/users/user_42/members/user_43", `{}`)
	p.Exec(`INSERT INTO pawl.findings (scope, subject, kind, user_id, subscription_id, detail) VALUES ('reconcile', 'u', 'limit_mismatch', 'u', '', 'It differs.')`)
	for path, texts := range map[string][]string{
		"":                                  {"needs attention", "See why</a>", "--stripe-webhook-secret", "Dead letters<b>2", `<rect class="stripe"`},
		"/business":                         {"Payers<b>3", "96.00 USD", "Nobody's access or trial ends"},
		"/ending?from=-9000000000000000000": {"Ending soon"},
		"/search?q=Buyer@Example.com": {
			markup, "Has Pro until", "Next step for them", "29.00 USD", "10.00 USD refunded", "<b>0</b> of 500", "entitlement.changed",
			`href="https://dashboard.stripe.com/test/customers/cus_buyer"`, `href="https://dashboard.stripe.com/test/subscriptions/sub_buyer"`,
		},
		"/search?q=unowned@example.com":               {"Nobody has access through sub_unowned", "/console/actions/link?id=sub_unowned"},
		"/search?q=example.com":                       {"People who match", "Linked to no user", "user_twice", markup},
		"/search?q=user_lost":                         {"knows nothing", "name no user: 1"},
		"/search?q=lost@example.com":                  {"knows nothing", `href="/console/actions/grant"`, "dashboard.stripe.com/test/search?query=lost%40example.com"},
		"/search?q=user_43":                           {"answer good", "Has access only through a team", "/console/search?q=user_42"},
		"/search?q=sub_":                              {"begin like it", "sub_second"},
		"/search?q=user_twice":                        {"answer warn", "/console/actions/resolve-duplicate?user=user_twice"},
		"/search?q=user_1_3":                          {"could not be applied", "obstacle", "/console/actions/retry?id=1&user=user_1_3"},
		"/search?q=" + url.QueryEscape("evt_"+markup): {markup},
		"/people?plan=pro&state=active":               {"Paying <b>2</b>", "buyer@example.com", "/console/people.csv?plan=pro&state=active"},
		"/findings?kind=unowned_subscription":         {"sub_unowned", "Link to a user"},
		"/findings?kind=limit_mismatch":               {"It differs. Whoever runs Pawl can mend it with <code>pawl reconcile --apply</code>."},
		"/findings?kind=unknown_price":                {"others are open"},
		"/findings?kind=%00%ff":                       {"others are open"},
		"/dead-letters?after=2":                       {"past the last one"},
		"/dead-letters/2":                             {markup},
	} {
		open(t, p, "/console"+path, http.StatusOK, texts...)
	}
	if file := p.Call(http.MethodGet, "/console/people.csv?plan=pro", "", "Authorization", basic(viewerToken)); !strings.Contains(file.Body, "\nuser_42,buyer@example.com,") {
		t.Errorf("the file is %q", file.Body)
	}
	open(t, p, "/console/dead-letters/9", http.StatusNotFound, "no such dead letter")
	open(t, p, "/console/dead-letters?after=x", http.StatusBadRequest)
	open(t, p, "/console/search?q=%00", http.StatusBadRequest, "NUL")
	shows(t, preview(t, p, "retry?id=1&id=2").submit(), http.StatusOK, "Failed:", "2 retried, and 1 still dead")
}

func TestTheOverviewIsGreenOnlyWhileNobodyIsNeeded(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	headline := func(text string) {
		pawltest.Eventually(t, text, func() bool { return strings.Contains(open(t, d.Pawl, "/console", http.StatusOK).Body, "<h1>"+text) })
	}
	headline("Nothing needs attention")
	d.subscribe("unowned", "", "price_pro")
	d.deliver()
	headline("Findings that need a decision: 1")
	d.Deliver([]byte(`{"id":"evt_live","object":"event","type":"customer.created","created":1790812800,"livemode":true,"data":{"object":{"id":"cus_1"}}}`))
	headline("The pipeline needs attention")
}

func TestTheOverviewOutlivesPostgreSQL(t *testing.T) {
	t.Parallel()
	postgres := pgtest.NewServer(t)
	p := pawltest.Start(t, func(c *service.Config) { c.DatabaseURL = postgres.URL() })
	if err := postgres.Crash(); err != nil {
		t.Fatal(err)
	}
	p.Deliver(scenario.Named("failure-after-cancellation").Steps[0].Event)
	open(t, p, "/console", http.StatusOK, "PostgreSQL does not answer", "Waiting to be applied<b>1", "Dead letters<b>unknown")
	open(t, p, "/console/search?q=user_1", http.StatusServiceUnavailable, "PostgreSQL does not answer")
}

func TestTheOverviewOutlivesNATS(t *testing.T) {
	t.Parallel()
	nats := natstest.Start(t)
	p := pawltest.Start(t, func(c *service.Config) { c.NATS.URL = nats.URL() })
	nats.Stop()
	open(t, p, "/console", http.StatusOK, "NATS does not answer", "Waiting to be applied<b>unknown", "Dead letters<b>0")
}

func TestASearchKeepsTheEmailOutOfTheAddress(t *testing.T) {
	t.Parallel()
	p := newTickets(t).Pawl
	open(t, p, "/console/people", http.StatusOK, `action="/console/search" method="post"`)
	for query, want := range map[string]string{"q=unowned": "Linked to no user", "q=user_42": "Give a grant"} {
		page := p.Call(http.MethodPost, "/console/search", query,
			"Authorization", basic(pawltest.AdminToken), "Content-Type", "application/x-www-form-urlencoded")
		shows(t, page, http.StatusOK, want)
	}
}
