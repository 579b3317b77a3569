package usage_test

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/pawl/pawl/internal/testkit/scenario"
)

func TestWindows(t *testing.T) {
	s := open(t)
	s.run("a yearly plan bought on the 31st resets at the end of each month", func(s shop) {
		s.subscribe("yearly", "2040-01-31T09:30:00Z", "2041-01-31T09:30:00Z")
		for _, step := range []struct{ now, want string }{
			{"2040-01-31T09:30:00Z", `[true,1,100,99,"2040-02-29T09:30:00Z"]`},
			{"2040-02-29T09:29:59Z", `[true,2,100,98,"2040-02-29T09:30:00Z"]`},
			{"2040-02-29T09:30:00Z", `[true,1,100,99,"2040-03-31T09:30:00Z"]`},
			{"2040-04-15T00:00:00Z", `[true,1,100,99,"2040-04-30T09:30:00Z"]`},
			{"2040-12-31T23:00:00Z", `[true,1,100,99,"2041-01-31T09:30:00Z"]`},
		} {
			s.setClock(step.now)
			s.expectUse("yearly", "monthly", ``, step.want)
		}
	})
	s.run("a short month does not move the billing day", func(s shop) {
		s.setClock("2040-02-01T00:00:00Z")
		s.subscribe("late", "2040-01-31T09:30:00Z", "2040-02-29T09:30:00Z")
		s.setClock("2040-02-29T10:00:00Z") // The renewal has not come yet.
		s.expectUse("late", "monthly", ``, `[true,1,100,99,"2040-03-31T09:30:00Z"]`)
	})
	s.run("Stripe's anchor gives the billing day where the period cannot", func(s shop) {
		s.setClock("2039-12-01T00:00:00Z")
		quarter := scenario.Snapshot{ID: "sub_q", Customer: "cus_q", User: "quarterly", At: at("2039-11-30T08:00:00Z"), End: at("2040-02-29T08:00:00Z")}
		s.Deliver(bytes.Replace(quarter.Event("evt_q"), []byte(`"status"`), fmt.Appendf(nil, `"billing_cycle_anchor":%d,"status"`, at("2039-08-31T08:00:00Z")), 1))
		s.Settle()
		s.expectUse("quarterly", "monthly", ``, `[true,1,100,99,"2039-12-31T08:00:00Z"]`)
	})
	s.run("a new subscription starts a new window, and its end does not", func(s shop) {
		s.setClock("2040-01-10T12:00:00Z")
		s.expectUse("convert", "monthly", ``, `[true,1,50,49,"2040-02-01T00:00:00Z"]`)
		s.setClock("2040-01-15T00:00:00Z")
		sub := s.subscription("convert", "2040-01-15T00:00:00Z")
		sub.send()
		s.expectUse("convert", "monthly", `{"amount": 100}`, `[true,100,100,0,"2040-02-15T00:00:00Z"]`)
		s.setClock("2040-02-02T00:00:00Z")
		s.expectUse("convert", "monthly", ``, `[false,100,100,0,"2040-02-15T00:00:00Z"]`)

		sub.status = "canceled"
		sub.send()
		s.expectUse("convert", "monthly", ``, `[false,100,50,0,"2040-02-15T00:00:00Z"]`)
		again := s.subscription("convert", "2040-02-02T00:00:00Z")
		again.status = "incomplete"
		again.send()
		s.expectUse("convert", "monthly", ``, `[false,100,50,0,"2040-02-15T00:00:00Z"]`)
		s.setClock("2040-02-02T00:01:00Z")
		again.status = "active"
		again.send()
		s.expectUse("convert", "monthly", ``, `[true,1,100,99,"2040-03-02T00:00:00Z"]`)
	})
	s.run("uses that come before the subscription's event are of its first month", func(s shop) {
		s.setClock("2040-01-15T00:00:05Z")
		s.expectUse("quick", "monthly", ``, `[true,1,50,49,"2040-02-01T00:00:00Z"]`)
		s.subscription("quick", "2040-01-15T00:00:00Z").send()
		s.expectUse("quick", "monthly", ``, `[true,2,100,98,"2040-02-15T00:00:00Z"]`)
	})
	s.run("a restarted cycle starts a new window only if it is paid for in full", func(s shop) {
		for user, c := range map[string]struct {
			at           string
			paid, credit int
			want         string
		}{
			"pays":              {"2040-01-20T00:00:00Z", 1000, 0, `[true,1,100,99,"2040-02-20T00:00:00Z"]`},
			"pays from balance": {"2040-01-20T00:00:00Z", 0, 0, `[false,100,100,0,"2040-02-20T00:00:00Z"]`},
			"is credited":       {"2040-01-20T00:00:00Z", 160, 840, `[false,100,100,0,"2040-02-20T00:00:00Z"]`},
			"is credited late":  {"2040-02-14T00:00:00Z", 970, 30, `[false,100,100,0,"2040-02-15T00:00:00Z"]`},
		} {
			user = strings.ReplaceAll(user, " ", "_")
			s.setClock("2040-01-15T00:00:00Z")
			sub := s.subscription(user, "2040-01-15T00:00:00Z")
			sub.send()
			s.use(user, "monthly", `{"amount": 100}`)
			s.setClock(c.at)
			sub.anchor = at(c.at)
			sub.start = sub.anchor
			sub.send()
			sub.bill(c.paid, c.credit)
			s.expectUse(user, "monthly", ``, c.want)
		}
	})
	s.run("the invoice that ends a trial does not start the first month twice", func(s shop) {
		s.setClock("2040-01-01T00:00:00Z")
		sub := s.subscription("trial", "2040-01-01T00:00:00Z")
		sub.anchor = at("2040-01-15T00:00:00Z")
		sub.status = "trialing"
		sub.send()
		s.expectUse("trial", "monthly", ``, `[true,1,100,99,"2040-01-15T00:00:00Z"]`)
		s.setClock("2040-01-15T00:00:00Z")
		sub.start = sub.anchor
		sub.status = "active"
		sub.send()
		s.use("trial", "monthly", `{"amount": 100}`)
		s.setClock("2040-01-15T01:00:00Z")
		sub.bill(1000, 0)
		s.expectUse("trial", "monthly", ``, `[false,100,100,0,"2040-02-15T00:00:00Z"]`)
	})
	s.run("a use is given back once, and only in its own window", func(s shop) {
		s.setClock("2040-01-31T23:00:00Z")
		s.use("giver", "monthly", `{"amount": 50, "id": "january"}`)
		s.setClock("2040-02-01T01:00:00Z")
		s.expectUse("giver", "monthly", `{"amount": -50}`, `[true,0,50,50,"2040-03-01T00:00:00Z"]`)
		s.use("giver", "monthly", `{"amount": 40}`)
		s.use("giver", "monthly", `{"amount": 10, "id": "february"}`)
		for _, step := range []struct{ use, used string }{{"january", "50"}, {"unknown", "50"}, {"february", "44"}, {"february", "40"}, {"february", "40"}} {
			s.use("giver", "monthly", `{"amount": -6, "gives_back": "`+step.use+`"}`).Expect(s.t, http.StatusOK, "used", step.used)
		}
	})
	s.run("an id outlasts its window", func(s shop) {
		s.setClock("2040-03-10T23:59:59Z")
		s.expectUse("repeater", "monthly", `{"id": "a"}`, `[true,1,50,49,"2040-04-01T00:00:00Z"]`)
		s.setClock("2040-04-02T00:00:00Z")
		s.expectUse("repeater", "monthly", `{"id": "a"}`, `[true,1,50,49,"2040-04-01T00:00:00Z"]`)
		s.expectUsage("repeater", "monthly", `[true,0,50,50,"2040-05-01T00:00:00Z"]`)
	})
	s.run("the session's time zone does not matter", func(s shop) {
		// New York moves its clocks on March 11.
		s.setClock("2040-03-11T01:00:00Z")
		for _, zone := range []string{"America/New_York", "Pacific/Kiritimati"} {
			s.subscribe(zone, "2040-03-01T00:30:00Z", "2041-03-01T00:30:00Z")
			tx := s.begin("BEGIN; SET LOCAL TIME ZONE '" + zone + "'")
			for limit, want := range map[string]string{"exports": "2040-03-12 00:00:00", "monthly": "2040-04-01 00:30:00"} {
				tx.expect(want, "SELECT resets_at AT TIME ZONE 'UTC' FROM pawl.consume('"+zone+"', '"+limit+"', 1)")
			}
			tx.end("ROLLBACK")
		}
	})
	s.run("a shorter reset in the plans file reaches the counts that run", func(s shop) {
		s.setClock("2040-01-10T12:00:00Z")
		s.expectUse("u1", "projects", `{"amount": 3}`, `[true,3,3,0,null]`)
		s.expectUse("u1", "monthly", ``, `[true,1,50,49,"2040-02-01T00:00:00Z"]`)
		s.Exec(`UPDATE pawl.policy SET resets = '{"projects": "month", "monthly": "day"}'`)
		s.expectUsage("u1", "monthly", `[true,1,50,49,"2040-01-11T00:00:00Z"]`)
		s.expectUse("u1", "projects", ``, `[false,3,3,0,"2040-02-01T00:00:00Z"]`)
		s.setClock("2040-02-01T00:00:00Z")
		s.expectUse("u1", "projects", ``, `[true,1,3,2,"2040-03-01T00:00:00Z"]`)
	})
}
