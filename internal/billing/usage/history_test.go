package usage_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/ops/erasure"
	"github.com/pawl/pawl/internal/ops/retention"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/scenario"
)

func TestWhatIsKept(t *testing.T) {
	s := open(t)
	q := db.New(s.Pool)
	// A customer converts, runs into overage, renews, buys credits and leaves.
	s.use("ann", "monthly", `{"amount": 7, "id": "old"}`)
	sub := s.metered("ann", "active")
	s.use("ann", "monthly", `{"amount": 130, "id": "young"}`)
	s.setClock("2040-02-20T00:00:00Z")
	sub.start = sub.end()
	sub.send()
	s.use("ann", "monthly", `{"amount": 101}`)
	s.use("ann", "projects", ``)
	s.Deliver(scenario.Event("evt_pack", "checkout.session.completed", sub.start,
		`{"id":"cs_pack","mode":"payment","payment_status":"paid","amount_total":500,"client_reference_id":"ann","metadata":{"plan":"pack"}}`))
	s.setClock("2040-02-21T00:00:00Z")
	sub.status = "canceled"
	sub.send()
	s.expectUse("ann", "credits", `{"amount": 400}`, `[true,400,1000,600,null]`)
	s.expectReports("ann", "Jan 15: 30, Feb 15: 1")

	const left = `SELECT string_agg(what, ' ' ORDER BY what) FROM (
		SELECT user_id, id AS what FROM pawl.usage_requests UNION ALL SELECT user_id, name FROM pawl.usage_counts
		UNION ALL SELECT user_id, 'window:' || used FROM pawl.usage_windows UNION ALL SELECT user_id, 'report:' || quantity FROM pawl.usage_reports
		) u WHERE user_id = 'ann'`

	s.run("the history has 13 months", func(s shop) {
		const history = "/v1/users/ann/usage/monthly"
		s.Call(http.MethodGet, history, "", "Authorization", s.Bearer("ann")).Expect(s.t, http.StatusOK,
			"windows.#.[starts_at,resets_at,used,limit,overage]", `[`+
				`["2040-02-15T00:00:00Z","2040-03-15T00:00:00Z",101,50,1],`+
				`["2040-01-15T00:00:00Z","2040-02-15T00:00:00Z",130,100,30],`+
				`["2040-01-01T00:00:00Z","2040-01-15T00:00:00Z",7,50,0]]`)
		s.setClock("2041-03-01T00:00:00Z")
		s.Get(history).Expect(s.t, http.StatusOK, "windows.#.[used,limit]", `[[101,100],[130,100]]`)
		s.Get("/v1/users/ann/usage/credits").Expect(s.t, http.StatusOK, "windows.#.[used,resets_at]", `[[400,null]]`)
		s.Get("/v1/users/bo/usage/monthly").Expect(s.t, http.StatusOK, "windows", `[]`)
		s.Call(http.MethodGet, "/v1/users/ann/usage/nothing", "").Expect(s.t, http.StatusNotFound, "field", `"limit"`)
		s.Call(http.MethodGet, history, "", "Authorization", s.Bearer("bo")).Expect(s.t, http.StatusForbidden)
	})
	s.run("a short retention keeps that history, ids for 35 days, and reports that were not sent", func(s shop) {
		s.Exec(`UPDATE pawl.usage_requests SET recorded_at = now() - CASE id WHEN 'old' THEN interval '36 days' ELSE interval '34 days' END;
			UPDATE pawl.usage_windows SET resets_at = now() - CASE used WHEN 7 THEN interval '14 months' ELSE interval '12 months' END;
			UPDATE pawl.usage_counts SET resets_at = now() - interval '12 months' WHERE name = 'monthly';
			UPDATE pawl.usage_reports SET audited = true, period_end = now() - interval '36 days', sent_at = CASE quantity WHEN 30 THEN now() END`)
		s.check(retention.New(q, time.Hour, nil).Prune(s.t.Context()))
		s.expectSQL("credits monthly projects report:1 window:130 young", left)
	})
	s.run("erasure leaves the credits spent, and the bill with no name", func(s shop) {
		s.use("bo", "projects", ``)
		id, err := erasure.Request(s.t.Context(), q, "ann")
		s.check(err)
		if progress, err := erasure.Await(s.t.Context(), q, id, pawltest.Patience); err != nil || progress.Removed.Usage != 5 {
			s.t.Errorf("got %+v, %v", progress, err)
		}
		s.expectSQL("credits", left)
		s.expectUsage("ann", "credits", `[true,400,1000,600,null]`)
		s.expectSQL("1", "SELECT sum(quantity) FROM pawl.usage_reports")
		s.expectUsage("bo", "projects", `[true,1,3,2,null]`)
	})
}
