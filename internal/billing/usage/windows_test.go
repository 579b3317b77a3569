package usage_test

import (
	"bytes"
	"fmt"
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
	s.run("a window is fixed by its first use, and only by that", func(s shop) {
		s.setClock("2040-01-10T12:00:00Z")
		s.expectUse("early", "monthly", `{"amount": 40}`, `[true,40,50,10,"2040-02-01T00:00:00Z"]`)
		s.expectUse("idle", "monthly", `{"amount": 0}`, `[true,0,50,50,"2040-02-01T00:00:00Z"]`)
		s.expectUse("idle", "monthly", `{"amount": 51}`, `[false,0,50,50,"2040-02-01T00:00:00Z"]`)
		for _, user := range []string{"early", "idle"} {
			s.subscribe(user, "2040-01-10T12:00:00Z", "2040-02-10T12:00:00Z")
		}
		s.expectUsage("early", "monthly", `[true,40,100,60,"2040-02-01T00:00:00Z"]`)
		s.expectUse("idle", "monthly", ``, `[true,1,100,99,"2040-02-10T12:00:00Z"]`)

		s.setClock("2040-02-01T00:00:00Z")
		s.expectUsage("early", "monthly", `[true,0,100,100,"2040-02-10T12:00:00Z"]`)
		s.Deliver(scenario.Snapshot{Type: "deleted", Status: "canceled", ID: "sub_idle", Customer: "cus_idle", User: "idle", At: scenario.Day(20)}.Event("evt_end"))
		s.Settle()
		s.expectUsage("idle", "monthly", `[true,1,50,49,"2040-02-10T12:00:00Z"]`)
		s.setClock("2040-02-10T12:00:00Z")
		s.expectUsage("idle", "monthly", `[true,0,50,50,"2040-03-01T00:00:00Z"]`)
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
