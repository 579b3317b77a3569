package subscriptions_test

import (
	"net/http"
	"testing"

	sim "github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/testkit/pawltest"
)

// outages returns a story for each call that a route makes to Stripe. In it, that
// call is broken, the route answers 503, and the same request succeeds once Stripe is back.
func outages(breakCall func(*sim.Server, sim.Route)) map[string]func(*shop) {
	canceled := func(s *shop) { sim.Must(s.Stripe.CancelAtPeriodEnd(s.id)) }
	downgraded := func(s *shop) { sim.Must(s.Stripe.ScheduleChange(s.id, sim.Change{Price: "price_basic"})) }
	shortened := func(s *shop) {
		downgraded(s)
		s.post("cancel", "").Expect(s, 200)
	}
	stories := map[string]func(*shop){}
	for name, c := range map[string]struct {
		call                 sim.Route
		prepare              func(*shop)
		method, action, body string
		charges              int
	}{
		"cancel reads the subscription": {sim.GetSubscription, nil, http.MethodPost, "cancel", "", 1},
		"cancel sets the end":           {sim.UpdateSubscription, nil, http.MethodPost, "cancel", "", 1},
		"cancel ends it now":            {sim.CancelSubscription, nil, http.MethodPost, "cancel", `{"at": "now"}`, 1},
		"cancel shortens a schedule":    {sim.UpdateSchedule, downgraded, http.MethodPost, "cancel", "", 1},
		"resume reads the customer":     {sim.GetCustomer, canceled, http.MethodPost, "resume", "", 1},
		"resume edits a schedule":       {sim.UpdateSchedule, shortened, http.MethodPost, "resume", "", 1},
		"a preview":                     {sim.PreviewInvoice, nil, http.MethodPut, "items/storage", `{"preview": true}`, 1},
		"a change for later":            {sim.UpdateSchedule, nil, http.MethodPut, "items/basic", `{"at": "period_end"}`, 1},
		"a change":                      {sim.UpdateSubscription, nil, http.MethodPut, "items/storage", "", 2},
	} {
		stories[name] = func(s *shop) {
			if s.subscribe(sim.Order{Price: "price_pro"}); c.prepare != nil {
				c.prepare(s)
			}
			breakCall(s.Server, c.call)
			s.call(c.method, c.action, c.body).Expect(s, http.StatusServiceUnavailable, "code", `"stripe_unavailable"`)
			s.Server.Heal()
			pawltest.Eventually(s.t, "the request to succeed", func() bool { return s.call(c.method, c.action, c.body).Status == http.StatusOK })
			s.wantCharges(c.charges)
		}
	}
	return stories
}

func TestEachRouteOutlastsAFailingStripe(t *testing.T) {
	run(t, sim.Basil, outages(func(api *sim.Server, call sim.Route) { api.Unavailable(call, sim.Always) }))
}
