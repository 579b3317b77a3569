package usage_test

import (
	"net/http"
	"testing"

	"github.com/pawl/pawl/internal/testkit/pawltest"
)

func (s shop) grant(user, key, fields string) pawltest.Answer {
	s.t.Helper()
	return s.Call(http.MethodPut, "/v1/users/"+user+"/grants/"+key, "{"+fields+"}")
}

func (s shop) expectTerms(user, want string) {
	s.t.Helper()
	s.Get("/v1/users/"+user+"/entitlement").Expect(s.t, http.StatusOK, "[has_access,limits.monthly,features]", want)
}

func TestOwnLimits(t *testing.T) {
	s := open(t)
	s.run("a contract's limit lasts as long as its plan", func(s shop) {
		s.grant("acme", "deal", `"limits": {"monthly": 2000000}, "features": {"sso": true}, "while_plan": "pro", "until": null`).
			Expect(s.t, http.StatusOK, "[plan,limits,features,while_plan]", `[null,{"monthly":2000000},{"sso":true},"pro"]`)
		s.expectTerms("acme", `[false,50,[]]`)
		sub := s.subscription("acme", "2040-01-05T00:00:00Z")
		sub.send()
		s.expectTerms("acme", `[true,2000000,["api","sso"]]`)
		s.expectUse("acme", "monthly", `{"amount": 5000}`, `[true,5000,2000000,1995000,"2040-02-05T00:00:00Z"]`)
		s.expectSQL("2000000 pro", "SELECT concat(limits -> 'monthly', ' ', while_plan) FROM pawl.grants WHERE source_id = 'deal'")
		s.setClock("2040-01-11T00:00:00Z")
		sub.status = "canceled"
		sub.send()
		s.expectTerms("acme", `[false,50,[]]`)
	})
	s.run("the newest wins for each name, up or down, and add-ons still add", func(s shop) {
		s.grant("bo", "plan", `"plan": "pro", "until": null`)
		s.grant("bo", "z", `"limits": {"monthly": "unlimited"}, "features": {"api": false}, "until": null`)
		s.grant("bo", "a", `"limits": {"monthly": 10}, "until": "2040-02-01T00:00:00Z"`)
		s.expectTerms("bo", `[true,10,[]]`)
		s.grant("bo", "boost", `"plan": "boost", "until": "2040-02-01T00:00:00Z"`)
		s.expectTerms("bo", `[true,17,["sso"]]`)
		s.setClock("2040-02-01T00:00:00Z")
		s.expectTerms("bo", `[true,9007199254740991,[]]`)
	})
	s.run("they give no access", func(s shop) {
		s.grant("cy", "more", `"limits": {"monthly": 60}, "until": null`)
		s.Get("/v1/users/cy/entitlement").Expect(s.t, http.StatusOK, "[has_access,access_until,reason,limits.monthly]", `[false,null,"none",60]`)
	})
	s.run("a bad grant names its field", func(s shop) {
		for fields, field := range map[string]string{
			`"limits": {"montly": 1}`: "limits", `"limits": {"monthly": -1}`: "limits", `"limits": {"monthly": null}`: "limits",
			`"limits": {"monthly": "5"}`: "limits", `"limits": {"monthly": 1e400}`: "limits", `"limits": [1]`: "limits", `"while_plan": "pro"`: "limits",
			`"features": {"ssso": true}`: "features", `"features": {"sso": null}`: "features", `"features": ["sso"]`: "features",
			`"limits": {"monthly": 1}, "while_plan": "boost"`: "while_plan", `"limits": {"monthly": 1}, "plan": "pro"`: "plan",
			`"limits": {"monthly": 1}, "quantity": 2`: "quantity", `"limits": {}`: "plan",
		} {
			s.grant("dee", "bad", fields+`, "until": null`).Expect(s.t, http.StatusBadRequest, "field", `"`+field+`"`)
		}
		s.expectSQL("0", "SELECT count(*) FROM pawl.users WHERE id = 'dee'")
	})
}
