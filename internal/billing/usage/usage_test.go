package usage_test

import (
	"fmt"
	"maps"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/scenario"
	"github.com/pawl/pawl/schema"
)

const plans = `
default_plan: free
resets: {monthly: month, exports: day}
alerts: [80, 100]
add_ons:
  pack: {prices: [price_pack], one_time: forever, per_unit: {credits: 1000}}
  boost: {prices: [price_boost], features: [sso], limits: {monthly: 7}}
plans:
  max:  {prices: [price_max], limits: {monthly: 120}}
  pro:
    prices: [price_pro]
    features: [api]
    limits: {monthly: 100, exports: 5, projects: unlimited, seats: 3}
    overage: {monthly: {price: price_metered, max: 50}}
  basic: {prices: [price_basic], limits: {projects: 3}}
  free: {limits: {monthly: 50, projects: 3.9, owed: 0}}
`

// A shop is a Pawl with those plans, whose clock stands still until a test sets it.
type shop struct {
	*pawltest.Pawl
	t *testing.T
}

func open(t *testing.T, options ...func(*service.Config)) shop {
	t.Parallel()
	s := shop{pawltest.Start(t, func(c *service.Config) {
		c.Policy.Catalog = pawltest.Catalog(t, plans)
		for _, option := range options {
			option(c)
		}
	}), t}
	s.setClock("2040-01-10T12:00:00Z")
	return s
}

// run shares the shop with a subtest.
func (s shop) run(name string, test func(s shop)) {
	s.t.Run(name, func(t *testing.T) {
		p := *s.Pawl
		p.Client = p.For(t)
		test(shop{&p, t})
	})
}

func (s shop) setClock(now string) {
	s.Exec(`CREATE OR REPLACE FUNCTION pawl.now() RETURNS timestamptz LANGUAGE sql STABLE RETURN '` + now + `'::timestamptz`)
}

func at(text string) schema.Time {
	t, err := time.Parse(time.RFC3339, text)
	if err != nil {
		panic(err)
	}
	return schema.Time(t.Unix())
}

// subscribe gives the user one period of pro.
func (s shop) subscribe(user, start, end string) {
	s.Deliver(scenario.Snapshot{ID: "sub_" + user, Customer: "cus_" + user, User: user, At: at(start), End: at(end)}.Event("evt_" + user + start))
	s.Settle()
}

func (s shop) use(user, limit, body string) pawltest.Answer {
	s.t.Helper()
	return s.Call(http.MethodPost, "/v1/users/"+user+"/usage/"+limit, body)
}

const figures = "[allowed,used,limit,remaining,resets_at]"

func (s shop) expectUse(user, limit, body, want string) {
	s.t.Helper()
	s.use(user, limit, body).Expect(s.t, http.StatusOK, figures, want)
}

func (s shop) expectUsage(user, limit, want string) {
	s.t.Helper()
	s.Get("/v1/users/"+user+"/usage").Expect(s.t, http.StatusOK, "usage."+limit+"."+figures, want)
}

func (s shop) expectSQL(want, query string) {
	s.t.Helper()
	if got := s.Ask(query); got != want {
		s.t.Errorf("%s: got %s, want %s", query, got, want)
	}
}

func TestCounting(t *testing.T) {
	s := open(t)
	s.run("up to the limit and back", func(s shop) {
		s.expectUse("u1", "projects", ``, `[true,1,3,2,null]`)
		s.expectUse("u1", "projects", `{"amount": 3}`, `[false,1,3,2,null]`)
		s.expectUse("u1", "projects", `{"amount": 9223372036854775807}`, `[false,1,3,2,null]`)
		s.expectUse("u1", "projects", `{"amount": 2}`, `[true,3,3,0,null]`)
		s.expectUse("u1", "projects", `{"amount": 0}`, `[true,3,3,0,null]`)
		s.expectUsage("u1", "projects", `[false,3,3,0,null]`)
		s.expectUse("u1", "projects", `{"amount": -1}`, `[true,2,3,1,null]`)
		s.expectUse("u1", "projects", `{"amount": -9223372036854775808}`, `[true,0,3,3,null]`)
	})
	s.run("a limit that the plan lacks, or that is negative, is 0", func(s shop) {
		s.expectUse("u2", "exports", `{}`, `[false,0,0,0,"2040-01-11T00:00:00Z"]`)
		s.Exec(`UPDATE pawl.policy SET default_phase = jsonb_set(default_phase, '{limits,owed}', '-1')`) // as an earlier release could store it
		s.expectUse("u2", "owed", `{}`, `[false,0,0,0,null]`)
		s.expectSQL("0", "SELECT count(*) FROM pawl.usage_counts WHERE user_id = 'u2'")
		s.Get("/v1/users/u2/usage").Expect(s.t, http.StatusOK, "usage.@keys", `["credits","exports","monthly","owed","projects"]`)
	})
	s.run("an id gets its first answer again, unless that was a refusal", func(s shop) {
		s.expectUse("u3", "projects", `{"id": "a", "amount": 2}`, `[true,2,3,1,null]`)
		s.expectUse("u3", "projects", `{"id": "b", "amount": 2}`, `[false,2,3,1,null]`)
		s.expectUse("u3", "projects", `{"id": "c", "amount": -1}`, `[true,1,3,2,null]`)
		s.expectUse("u3", "projects", `{"id": "c", "amount": -1}`, `[true,1,3,2,null]`)
		s.expectUse("u3", "projects", `{"id": "b", "amount": 2}`, `[true,3,3,0,null]`)
		s.expectUse("u3", "projects", `{"id": "a", "amount": 2}`, `[true,2,3,1,null]`)
		s.expectSQL("(t,2,3,1,,0)", "SELECT pawl.consume(user_id => 'u3', name => 'projects', amount => 2, id => 'a')")
		s.expectUsage("u3", "projects", `[false,3,3,0,null]`)
		s.expectUse("u3", "monthly", `{"id": "a"}`, `[true,1,50,49,"2040-02-01T00:00:00Z"]`)
		s.expectUse("u4", "projects", `{"id": "a"}`, `[true,1,3,2,null]`)
	})
	s.run("an id cannot be used for another amount", func(s shop) {
		s.expectUse("reuser", "monthly", `{"id": "a"}`, `[true,1,50,49,"2040-02-01T00:00:00Z"]`)
		s.use("reuser", "monthly", `{"id": "a", "amount": 1000000}`).Expect(s.t, http.StatusConflict, "[code,field]", `["id_reused","id"]`)
		answers := s.atOnce(40, func(n int) string {
			return s.use("reuser", "monthly", []string{`{}`, `{"id": "a", "amount": -1}`}[n%2]).Get("[allowed,code]").Raw
		})
		if want := map[string]int{"[true]": 20, `["id_reused"]`: 20}; !maps.Equal(answers, want) {
			s.t.Errorf("got %v", answers)
		}
		s.Exec("UPDATE pawl.usage_requests SET amount = NULL WHERE user_id = 'reuser'") // as an earlier release stored it
		s.use("reuser", "monthly", `{"id": "a", "amount": 2}`).Expect(s.t, http.StatusConflict)
		s.expectUse("reuser", "monthly", `{"id": "a"}`, `[true,1,50,49,"2040-02-01T00:00:00Z"]`)
	})
	s.run("work that is done is counted, whatever the limit", func(s shop) {
		s.expectUse("done", "projects", `{"amount": 10, "done": true}`, `[true,10,3,0,null]`)
		s.expectUse("done", "projects", `{}`, `[false,10,3,0,null]`)
		s.expectSQL("(t,11,3,0,,0)", "SELECT pawl.consume('done', 'projects', 1, NULL, true)")
		s.expectUse("done", "projects", `{"amount": 9223372036854775807, "done": true}`, `[true,9007199254740991,3,0,null]`)
	})
	s.run("a change of plan keeps the count", func(s shop) {
		s.expectUse("u5", "projects", `{"amount": 3}`, `[true,3,3,0,null]`)
		s.subscribe("u5", "2040-01-05T00:00:00Z", "2040-02-05T00:00:00Z")
		s.expectUse("u5", "projects", `{"amount": 7}`, `[true,10,9007199254740991,9007199254740981,null]`)
		s.Deliver(scenario.Snapshot{ID: "sub_u5", Customer: "cus_u5", User: "u5", Price: "price_basic", At: scenario.Day(6), End: scenario.Day(36)}.Event("evt_down"))
		s.Settle()
		s.expectUse("u5", "projects", `{}`, `[false,10,3,0,null]`)
		s.expectUse("u5", "projects", `{"amount": -1}`, `[true,9,3,0,null]`)
	})
	s.run("bad input names its field and counts nothing", func(s shop) {
		for body, field := range map[string]string{
			`{"amount": 1.5}`: "amount", `{"amount": "1"}`: "amount", `{"amount": 99999999999999999999}`: "amount", `{"amuont": 2}`: "amuont",
			`{"done": 1}`: "done", `{"gives_back": "a"}`: "amount", `{"amount": -1, "gives_back": ""}`: "gives_back",
			`{"id": ""}`: "id", `{"id": 7}`: "id", `{"id": "a\u0000"}`: "id", `{"id": "` + strings.Repeat("x", 256) + `"}`: "id",
		} {
			s.use("u6", "projects", body).Expect(s.t, http.StatusBadRequest, "field", `"`+field+`"`)
		}
		s.use("u6", "projects", `[1]`).Expect(s.t, http.StatusBadRequest)
		s.use("u6", "seats", ``).Expect(s.t, http.StatusBadRequest, "field", `"limit"`)
		s.use("u6", "a%00", ``).Expect(s.t, http.StatusBadRequest, "field", `"limit"`)
		s.use("u6", "Projects", ``).Expect(s.t, http.StatusNotFound, "code", `"not_found"`, "field", `"limit"`)
		s.expectSQL("0", "SELECT count(*) FROM pawl.usage_counts WHERE user_id = 'u6'")
	})
	s.run("a user reads their own usage, and cannot count", func(s shop) {
		s.Call(http.MethodGet, "/v1/users/u7/usage", "", "Authorization", s.Bearer("u7")).Expect(s.t, http.StatusOK, "usage.projects.limit", "3")
		s.Call(http.MethodPost, "/v1/users/u7/usage/projects", `{"amount": -1}`, "Authorization", s.Bearer("u7")).Expect(s.t, http.StatusForbidden)
	})
	s.run("of 200 calls at once, over HTTP and in SQL, 50 are allowed", func(s shop) {
		answers := s.atOnce(200, func(n int) string {
			if n%4 == 0 {
				return s.Ask("SELECT CASE WHEN allowed THEN used END FROM pawl.consume('u8', 'monthly', 1)")
			}
			if answer := s.use("u8", "monthly", ``); answer.Get("allowed").Raw != "false" {
				return answer.Get("used").Raw
			}
			return "null"
		})
		if len(answers) != 51 || answers["null"] != 150 || answers["50"] != 1 {
			s.t.Errorf("got the counts %v", answers)
		}
	})
	s.run("a bad call fails alone, among many that are counted together", func(s shop) {
		answers := s.atOnce(120, func(n int) string {
			limit := []string{"projects", "projects", "nothing", "seats"}[n%4]
			return limit + s.use(fmt.Sprint("crowd", n/4), limit, ``).Get("[allowed,status]").Raw
		})
		if want := map[string]int{"projects[true]": 60, "nothing[404]": 30, "seats[400]": 30}; !maps.Equal(answers, want) {
			s.t.Errorf("got %v", answers)
		}
		s.expectSQL("30", "SELECT count(*) FROM pawl.usage_counts WHERE user_id LIKE 'crowd%' AND used = 2")
	})
	s.run("ids that are repeated at once count once", func(s shop) {
		answers := s.atOnce(100, func(n int) string {
			id := fmt.Sprint("id", n/20)
			if n%2 == 0 {
				return id + " " + s.Ask("SELECT used FROM pawl.consume('u9', 'monthly', 1, $1)", id)
			}
			return id + " " + s.use("u9", "monthly", `{"id": "`+id+`"}`).Get("used").Raw
		})
		if len(answers) != 5 {
			s.t.Errorf("an id got different answers: %v", answers)
		}
		s.expectUsage("u9", "monthly", `[true,5,50,45,"2040-02-01T00:00:00Z"]`)
	})
}

// atOnce makes the calls together, and counts how often each answer came.
func (s shop) atOnce(calls int, call func(n int) string) map[string]int {
	answers := make([]string, calls)
	var callers sync.WaitGroup
	for n := range calls {
		callers.Go(func() { answers[n] = call(n) })
	}
	callers.Wait()
	counts := map[string]int{}
	for _, answer := range answers {
		counts[answer]++
	}
	return counts
}

func (s shop) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}
