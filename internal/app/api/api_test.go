package api_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/scenario"
)

var day = scenario.Day

// expect checks an answer's status and, in pairs of path and JSON, parts of its body.
func expect(t *testing.T, answer pawltest.Answer, status int, fields ...string) {
	t.Helper()
	answer.Expect(t, status, fields...)
}

func TestEveryRouteNeedsAToken(t *testing.T) {
	t.Parallel()
	p := pawltest.Start(t)
	for _, route := range p.Routes() {
		method, path, _ := strings.Cut(strings.NewReplacer("{", "", "}", "").Replace(route), " ")
		for _, credential := range []string{"", "Bearer ", "Bearer wrong", "Basic " + pawltest.APIToken, "Bearer " + pawltest.WebhookSecret} {
			expect(t, p.Call(method, path, "{}", "Authorization", credential), http.StatusUnauthorized, "code", `"unauthorized"`)
		}
		if route != "POST /v1/tasks/events" {
			expect(t, p.Call(method, path, "{}", "Authorization", p.Bearer("someone_else")), http.StatusForbidden, "code", `"forbidden"`)
		}
	}
	expect(t, p.Call("GET", "/v1/users/user_1/entitlement", "", "Authorization", p.Bearer("user_1")), 200, "user_id", `"user_1"`)
	expect(t, p.Call("GET", "/v1/status", "", "Authorization", "bearer "+pawltest.AdminToken), 200, "pending", "0")
	expect(t, p.Call("GET", "/v1/nothing", ""), 404, "code", `"not_found"`)
	expect(t, p.Call("POST", "/v1/status", ""), 405, "code", `"method_not_allowed"`)
	for _, private := range []string{"/v1/status", "/metrics", "/console"} {
		expect(t, p.Do("GET", p.Public+private, "", "Authorization", "Bearer "+pawltest.AdminToken), 404)
	}
}

func TestThePublicAPIServesOnlyItsOrigins(t *testing.T) {
	t.Parallel()
	const app = "https://app.example.com"
	p := pawltest.Start(t, func(c *service.Config) { c.PublicAPI, c.CORSOrigins = true, []string{app} })
	entitlement := p.Public + "/v1/users/user_1/entitlement"
	for origin, want := range map[string]string{app: app, "https://other.example.com": ""} {
		for _, method := range []string{"OPTIONS", "GET"} {
			answer := p.Do(method, entitlement, "", "Origin", origin, "Authorization", p.Bearer("user_1"))
			if got := answer.Header.Get("Access-Control-Allow-Origin"); got != want || want != "" && answer.Status/100 != 2 {
				t.Errorf("%s from %s: %d, allowing %q", method, origin, answer.Status, got)
			}
		}
	}
	expect(t, p.Do("GET", p.Public+"/metrics", ""), 404)
}

func TestReadingAndOverridingBilling(t *testing.T) {
	t.Parallel()
	p := pawltest.Start(t)
	const user, protection = "a/b c'; --é", "/v1/subscriptions/sub_A/protection"
	entitlement := "/v1/users/" + url.PathEscape(user) + "/entitlement"
	expect(t, p.Call("GET", entitlement, ""), 200, "has_access", "false", "reason", `"none"`, "plan", "null", "features", "[]", "limits", "{}")
	expect(t, p.Call("GET", "/v1/stripe-events/evt_1", ""), 404)
	expect(t, p.Call("DELETE", protection, ""), 204)
	expect(t, p.Call("GET", "/v1/subscriptions/sub_A", ""), 404)

	expect(t, p.Call("PUT", protection, `{"started_at":null}`), 200, "protected", "true", "protected_until", "null")
	expect(t, p.Call("PUT", protection, `{"started_at":"2040-01-01T02:00:00+02:00"}`), 200, "protected_until", `"2040-03-31T00:00:00Z"`)
	p.Deliver(scenario.Snapshot{At: day(0), End: day(30)}.Event("evt_1"))
	p.Settle()
	expect(t, p.Call("GET", "/v1/stripe-events/evt_1", ""), 200, "type", `"customer.subscription.updated"`, "outcome", `"applied"`)
	expect(t, p.Call("GET", "/v1/findings", ""), 200, "findings.#.kind", `["unowned_subscription"]`, "findings.0.user_id", "null")

	expect(t, p.Call("PUT", "/v1/customers/cus_1/owner", `{"user_id":"`+user+`"}`), 200)
	expect(t, p.Call("GET", entitlement, ""), 200, "access_until", `"2040-03-31T00:00:00Z"`, "reason", `"protected"`, "features", `["export"]`, "limits.monthly", "10000")
	expect(t, p.Call("GET", "/v1/findings", ""), 200, "findings", "[]")
	expect(t, p.Call("DELETE", protection, ""), 204)
	expect(t, p.Call("GET", "/v1/subscriptions/sub_A", ""), 200, "user_id", `"`+user+`"`, "access_until", `"2040-02-01T00:00:00Z"`, "plan", `"pro"`)
}

func TestBadRequestsNameTheirField(t *testing.T) {
	t.Parallel()
	p := pawltest.Start(t)
	const protection = "/v1/subscriptions/sub_A/protection"
	for _, test := range [][4]string{
		{"PUT", protection, `{"days":0}`, `"days"`},
		{"PUT", protection, `{"days":"90"}`, `"days"`},
		{"PUT", protection, `{"days":99999999}`, `"days"`},
		{"PUT", protection, `{"started_at":"yesterday"}`, `"started_at"`},
		{"PUT", protection, `{"started_at":"0001-01-01T00:00:00Z"}`, `"started_at"`},
		{"PUT", protection, `{"start":"2040-01-01T00:00:00Z"}`, `"start"`},
		{"PUT", protection, `[]`, ""},
		{"PUT", protection, `null`, ""},
		{"PUT", protection, ``, ""},
		{"PUT", "/v1/customers/cus_1/owner", `{}`, `"user_id"`},
		{"PUT", "/v1/customers/cus_1/owner", `{"user_id":"a\u0000"}`, `"user_id"`},
		{"GET", "/v1/users/%00/entitlement", "", `"id"`},
		{"GET", "/v1/users/" + strings.Repeat("x", 256) + "/entitlement", "", `"id"`},
		{"GET", "/v1/findings?user_id=%ff", "", `"user_id"`},
		{"GET", "/v1/findings?after=x", "", `"after"`},
		{"GET", "/v1/changes?after=x", "", `"after"`},
		{"GET", "/v1/changes?limit=0", "", `"limit"`},
		{"GET", "/v1/changes?wait=long", "", `"wait"`},
	} {
		expect(t, p.Call(test[0], test[1], test[2]), 400, "code", `"invalid_request"`, "field", test[3])
	}
	expect(t, p.Call("PUT", protection, strings.Repeat(" ", 70_000)), 413)
	expect(t, p.Call("GET", "/v1/subscriptions/sub_A", ""), 404)
}

func TestFindingsComeInPages(t *testing.T) {
	t.Parallel()
	p := pawltest.Start(t)
	for _, id := range []string{"sub_A", "sub B", "sub_C"} {
		p.Deliver(scenario.Snapshot{ID: id, At: day(0), End: day(30)}.Event("evt_" + id))
	}
	p.Settle()
	first := p.Get("/v1/findings?limit=2")
	expect(t, first, 200, "findings.#.subscription_id", `["sub B","sub_A"]`)
	expect(t, p.Get("/v1/findings?limit=2&after="+first.Get("next").Str), 200, "findings.#.subscription_id", `["sub_C"]`, "next", "null")
}
