package console_test

import (
	"encoding/base64"
	"html"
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

const markup = `<img src=x onerror=alert(1)>`

func basic(password string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte("operator:"+password))
}

// open asks for a page as the operator, and checks its status and that it shows each of the texts.
func open(t *testing.T, p *pawltest.Pawl, path string, status int, texts ...string) {
	t.Helper()
	shows(t, p.Call(http.MethodGet, path, "", "Authorization", basic(pawltest.AdminToken)), status, texts...)
}

func shows(t *testing.T, page pawltest.Answer, status int, texts ...string) {
	t.Helper()
	for _, text := range append(texts, "") {
		if page.Status != status || !strings.Contains(html.UnescapeString(page.Body), text) || strings.Contains(page.Body, markup) {
			t.Fatalf("want %d and %q, as text; got %d and:\n%s", status, text, page.Status, page.Body)
		}
	}
}

// troubled returns a Pawl with a wrong secret, a payment with no user, a refund that revoked a
// protected user, a dead letter that a retry mends (1) and one that none does (2).
func troubled(t *testing.T) *pawltest.Pawl {
	p := pawltest.Start(t)
	p.Play(scenario.Named("refund-beats-protection").Steps...)
	p.Play(scenario.Named("user-named-last").Copy("2").Steps[:2]...)
	p.Exec("ALTER TABLE pawl.users ADD CONSTRAINT obstacle CHECK (false) NOT VALID")
	p.Play(scenario.Named("failure-after-cancellation").Copy("3").Steps[0])
	p.Exec("ALTER TABLE pawl.users DROP CONSTRAINT obstacle")
	hostile := pawltest.Event("evt_"+markup, "invoice.paid", 1790812800, `"`+markup+`"`)
	p.Play(scenario.Step{Event: hostile})
	if eventfile.Deliver(t.Context(), p.HTTP, p.WebhookURL(), "whsec_wrong", hostile) == nil {
		t.Fatal("a wrong secret was accepted")
	}
	return p
}

func TestOnlyTheAdminTokenOpensIt(t *testing.T) {
	t.Parallel()
	p := pawltest.Start(t)
	for _, path := range []string{"/console", "/console/search?q=u", "/console/dead-letters/1", "/console/static/console.css", "/console/nothing"} {
		for _, credentials := range []string{"", basic(""), basic(pawltest.APIToken), "Bearer " + pawltest.APIToken, p.Bearer("u")} {
			shows(t, p.Call(http.MethodGet, path, "", "Authorization", credentials), http.StatusUnauthorized, "admin token")
		}
	}
	page := p.Call(http.MethodGet, "/", "", "Authorization", "Bearer "+pawltest.AdminToken)
	if shows(t, page, http.StatusOK, "Throughput"); !strings.HasPrefix(page.Header.Get("Content-Security-Policy"), "default-src 'none';") {
		t.Errorf("the headers are %v", page.Header)
	}
	shows(t, p.Do(http.MethodGet, p.Public+"/console", "", "Authorization", basic(pawltest.AdminToken)), http.StatusNotFound)

	off := pawltest.Start(t, func(c *service.Config) { c.Auth.AdminToken = "" })
	shows(t, off.Call(http.MethodGet, "/console", "", "Authorization", basic("")), http.StatusForbidden, "without --admin-token")
}

func TestEachTroubleLeadsToItsCauseAndItsFix(t *testing.T) {
	t.Parallel()
	p := troubled(t)
	open(t, p, "/console", http.StatusOK, "Webhooks refused in the last 5 minutes: 1", "--stripe-webhook-secret", "Dead letters<b>2", `<rect class="stripe"`)
	open(t, p, "/console/search?q=user_1", http.StatusOK, "was refunded in full", "floor 2026-12-30", "2026-10-05 revoked")
	open(t, p, "/console/search?q=user_1_2", http.StatusOK, "knows nothing", "name no user: 1")
	open(t, p, "/console/findings?kind=unowned_subscription", http.StatusOK, "sub_A_2", "<code>pawl link</code>")
	open(t, p, "/console/search?q=sub_", http.StatusOK, "begin like it", "sub_A_2")
	open(t, p, "/console/search?q=user_1_3", http.StatusOK, "could not be applied", "obstacle", "Retry")
	open(t, p, "/console/search?q="+url.QueryEscape("evt_"+markup), http.StatusOK, markup)
	open(t, p, "/console/dead-letters/2", http.StatusOK, markup)
	open(t, p, "/console/dead-letters/9", http.StatusNotFound, "no such dead letter")
	open(t, p, "/console/dead-letters?after=x", http.StatusBadRequest)
	open(t, p, "/console/search?q=%00", http.StatusBadRequest, "NUL")
	open(t, p, "/console/findings?kind=%00%ff", http.StatusOK, "no open findings")

	retry := func(headers ...string) pawltest.Answer {
		return p.Call(http.MethodPost, "/console/dead-letters", "id=1&id=2",
			append(headers, "Authorization", basic(pawltest.AdminToken), "Content-Type", "application/x-www-form-urlencoded")...)
	}
	shows(t, retry("Sec-Fetch-Site", "same-site"), http.StatusForbidden)
	shows(t, retry("Origin", "https://elsewhere.example"), http.StatusForbidden)
	shows(t, retry("Origin", p.Private), http.StatusOK, `"applied">applied`, "still dead")
	shows(t, retry(), http.StatusOK, "#1 had been retried")
	open(t, p, "/console/search?q=user_1_3", http.StatusOK, "it was canceled in Stripe")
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
