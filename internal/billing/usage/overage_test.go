package usage_test

import (
	"fmt"
	"net/http"
	"testing"
)

func (s shop) expectOverage(user, body, want string) {
	s.t.Helper()
	s.use(user, "monthly", body).Expect(s.t, http.StatusOK, "[allowed,used,overage]", want)
}

// expectReports checks each report's period and quantity.
func (s shop) expectReports(user, want string) {
	s.t.Helper()
	s.expectSQL(want, `SELECT string_agg(to_char(period_start AT TIME ZONE 'UTC', 'Mon DD: ') || quantity, ', ' ORDER BY period_start, sealed_at)
		FROM pawl.usage_reports WHERE customer_id = 'cus_`+user+`' AND price_id = 'price_metered'`)
}

// metered gives the user pro with its metered price, from January 15, and sets the clock to that day.
func (s shop) metered(user, status string) *subscription {
	s.setClock("2040-01-15T00:00:00Z")
	sub := s.subscription(user, "2040-01-15T00:00:00Z")
	sub.metered = true
	sub.status = status
	sub.send()
	return sub
}

func TestOverage(t *testing.T) {
	s := open(t)
	s.run("use goes 50 past the limit, and only that is billed", func(s shop) {
		s.metered("ann", "active")
		s.expectOverage("ann", `{"amount": 90}`, `[true,90,0]`)
		s.expectOverage("ann", `{"amount": 30, "id": "a"}`, `[true,120,20]`)
		s.expectOverage("ann", `{"amount": 31}`, `[false,120,20]`)
		s.expectUsage("ann", "monthly", `[true,120,100,0,"2040-02-15T00:00:00Z"]`)
		s.expectOverage("ann", `{"amount": 80, "done": true}`, `[true,200,50]`)
		s.expectOverage("ann", `{"amount": 30, "id": "a"}`, `[true,120,20]`)
		s.expectReports("ann", "Jan 15: 50")

		s.Exec("UPDATE pawl.usage_reports SET sealed_at = now()")
		s.expectOverage("ann", `{"amount": -40}`, `[true,160,50]`)
		s.expectOverage("ann", `{"amount": -25}`, `[true,135,35]`)
		s.expectOverage("ann", `{"amount": -100}`, `[true,35,0]`)
		s.expectReports("ann", "Jan 15: 50, Jan 15: -50")
	})
	s.run("it is off without the price, in a trial, in grace and on a grant", func(s shop) {
		s.metered("trial", "trialing")
		s.metered("granted", "active")
		s.Call(http.MethodPut, "/v1/users/granted/grants/gift", `{"plan": "max", "until": null}`).Expect(s.t, http.StatusOK)
		s.subscription("plain", "2040-01-15T00:00:00Z").send()
		late := s.metered("late", "active")
		late.bill(1000, 0)
		s.setClock("2040-01-16T00:00:00Z")
		late.status = "past_due"
		late.send()
		for _, user := range []string{"trial", "granted", "plain", "late"} {
			s.expectOverage(user, `{"amount": 100}`, `[true,100,0]`)
			s.expectOverage(user, `{"amount": 21}`, `[false,100,0]`)
			s.expectOverage(user, `{"amount": 21, "done": true}`, `[true,121,0]`)
			s.expectReports(user, "null")
		}
		s.setClock("2040-01-17T00:00:00Z")
		late.status = "active"
		late.send()
		s.expectOverage("late", `{"amount": 4}`, `[true,125,4]`)
		s.expectOverage("late", `{"amount": -10}`, `[true,115,0]`)
	})
	s.run("a use is billed in its own period, even before the renewal's event", func(s shop) {
		sub := s.metered("renews", "active")
		s.expectOverage("renews", `{"amount": 110}`, `[true,110,10]`)
		s.setClock("2040-02-15T00:00:01Z")
		s.expectOverage("renews", `{"amount": -10}`, `[true,0,0]`)
		s.expectOverage("renews", `{"amount": 101}`, `[true,101,1]`)
		s.setClock("2040-02-16T00:00:00Z") // With no renewal in a day, it is off.
		s.expectOverage("renews", `{}`, `[false,101,1]`)
		sub.start = sub.end()
		sub.send()
		s.expectOverage("renews", `{}`, `[true,102,2]`)
		s.expectReports("renews", "Jan 15: 10, Feb 15: 2")
	})
	s.run("it is exact while reports are sealed", func(s shop) {
		s.metered("busy", "active")
		answers := s.atOnce(240, func(n int) string {
			switch n % 6 {
			case 0:
				s.Exec("UPDATE pawl.usage_reports SET sealed_at = now() WHERE user_id = 'busy' AND sealed_at IS NULL")
				return "sealed"
			case 1, 2:
				return s.Ask("SELECT allowed FROM pawl.consume('busy', 'monthly', 1)")
			}
			return s.use("busy", "monthly", ``).Get("allowed").Raw
		})
		if got := fmt.Sprint(answers); got != "map[false:50 sealed:40 true:150]" {
			s.t.Errorf("got %s", got)
		}
		s.expectSQL("50", "SELECT sum(quantity) FROM pawl.usage_reports WHERE user_id = 'busy'")
	})
}
