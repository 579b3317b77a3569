package assumptions

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/internal/testkit/pawltest"
)

// These checks start a whole Pawl, and let it judge.
var pawlChecks = []Check{
	{"whole-life", "Pawl reads Stripe's events rightly through a trial, an upgrade, a failed renewal, a refund and a cancellation.", wholeLife},
	{"checkout-guard", "Pawl can open, reuse, replace and sync a Checkout session.", checkoutGuard},
	{"restricted-key", "The permissions that the manual lists are enough for a restricted key.", restrictedKey},
}

// A pawl sells the plans team and pro to one user, whose id is the trial's name.
type pawl struct {
	*pawltest.Pawl
	t    *trial
	team string
	pro  string
	// leaps holds the start and each move of the test clock, and heard the ids of the events that Pawl was sent.
	leaps []leap
	heard map[string]bool
}

// A leap says how far the test clock is ahead, from a time of Stripe's own.
type leap struct{ from, ahead int64 }

// startPawl takes no key for a Pawl that goes by webhooks alone.
func (t *trial) startPawl(key, address string) *pawl {
	p := &pawl{t: t, team: t.monthly(3000), pro: t.monthly(1000), heard: map[string]bool{}}
	p.leaps = []leap{{from: t.date}}
	plans := fmt.Sprintf("{default_plan: free, plans: {team: {prices: [%s], per_unit: {seats: 1}}, pro: {prices: [%s]}, free: {}}}", p.team, p.pro)
	p.Pawl = pawltest.Start(t.test, func(config *service.Config) {
		config.StripeKey = key
		config.StripeURL = address
		config.Policy.Catalog = pawltest.Catalog(t.test, plans)
	})
	return p
}

// hear sends Pawl the events that it lacks, as webhooks. Stripe dates an event by real time even
// on a test clock, so its date is moved to the clock's time, where it would be for a real customer.
func (p *pawl) hear() {
	for _, event := range slices.Backward(p.t.eventsSince(p.leaps[0].from)) {
		id := event.Get("id").Str
		if p.heard[id] || !slices.Contains(stripeapi.NeededEventTypes, event.Get("type").Str) {
			continue
		}
		p.heard[id] = true
		created := gjson.Get(event.Raw, "created")
		date := strconv.FormatInt(created.Int()+p.aheadAt(created.Int()), 10)
		p.Deliver([]byte(event.Raw[:created.Index] + date + event.Raw[created.Index+len(created.Raw):]))
	}
	p.Settle()
}

// eventsSince returns the newest first.
func (t *trial) eventsSince(time int64) []gjson.Result {
	const maxEvents = 2000
	filter := []string{field("created[gte]", time), "limit=100"}
	page := t.get("/v1/events", filter...)
	events := page.Get("data").Array()
	for page.Get("has_more").Bool() {
		t.given("a quiet sandbox", len(events) < maxEvents, true)
		page = t.get("/v1/events", append(filter, field("starting_after", events[len(events)-1].Get("id")))...)
		events = append(events, page.Get("data").Array()...)
	}
	return events
}

func (p *pawl) aheadAt(time int64) (ahead int64) {
	for _, l := range p.leaps {
		if l.from <= time {
			ahead = l.ahead
		}
	}
	return ahead
}

// renew moves the test clock and Pawl's past the period's end.
func (p *pawl) renew(s subscription) {
	before := s.now
	ahead := p.leaps[len(p.leaps)-1].ahead
	from := p.t.date + 1
	s.renew()
	ahead += s.now - before
	p.leaps = append(p.leaps, leap{from, ahead})
	p.Exec(fmt.Sprintf("SELECT pawl.set_clock_ahead(%d)", ahead))
}

// has waits for the user's plan, the reason for it and their seats. What comes next then has a second of its own.
func (p *pawl) has(after, want string) {
	var got string
	p.t.await(func() bool {
		p.hear()
		entitlement := p.Get("/v1/users/" + p.t.name + "/entitlement")
		got = fmt.Sprint(entitlement.Get("plan").Str, " ", entitlement.Get("reason").Str, " ", entitlement.Get("limits.seats").Int())
		return got == want
	})
	p.t.want("the events that Pawl could not read", p.Ask("SELECT count(*) FROM pawl.dead_letters"), 0)
	p.t.want("the user's plan, reason and seats after "+after, got, want)
	seen := p.t.date
	p.t.await(func() bool {
		p.hear()
		return p.t.date > seen+1
	})
}

func wholeLife(t *trial) {
	p := t.startPawl("", "")
	s := t.customer().subscribe(p.pro, "trial_period_days=7", "metadata[user_id]="+t.name)
	p.has("subscribing", "pro trial 0")
	p.renew(s)
	p.has("the trial", "pro active 0")
	t.must(s.change("items[0][price]="+p.team, "items[0][quantity]=3", invoiceNow, orWait))
	p.has("an upgrade", "team active 3")

	s.use(decliningCard)
	p.renew(s)
	p.has("a failed renewal", "team grace 3")
	s.use(goodCard)
	t.post(invoicePath(s.invoice()) + "/pay")
	p.has("paying it", "team active 3")
	t.post("/v1/refunds", "charge="+s.charge())
	p.has("its refund", "free revoked 0")
	p.renew(s)
	p.has("the next renewal", "team active 3")

	t.post(s.path(), "cancel_at_period_end=true")
	p.has("canceling", "team active 3")
	p.renew(s)
	p.has("the last period", "free ended 0")
}

// checkout asks for pro. The session that it opens is expired afterwards.
func (p *pawl) checkout(fields string) pawltest.Answer {
	order := fmt.Sprintf(`{"user_id": %q, "plan": "pro", "success_url": "https://example.com"%s}`, p.t.name, fields)
	answer := p.Call(http.MethodPost, "/v1/checkout", order)
	if session := answer.Get("session_id").Str; session != "" {
		p.t.expireAfterwards(session)
	}
	return answer
}

func checkoutGuard(t *trial) {
	p := t.startPawl(t.Key, t.URL)
	click := func(fields string) string {
		answer := p.checkout(fields)
		t.want("Pawl's refusal", answer.Get("detail"), "")
		return answer.Get("session_id").Str
	}
	shown := func(session string) gjson.Result {
		return t.get("/v1/checkout/sessions/" + session).Get("[status,client_reference_id,metadata.plan]")
	}
	const codes = `, "stripe_params": {"allow_promotion_codes": true}`

	t.want("the best plan's price", p.Call(http.MethodGet, "/v1/plans", "").Get("plans.0.prices.0.id"), p.team)
	first := click(codes + `, "email": "buyer@example.com"`)
	t.want("the session", shown(first).Array(), []string{"open", t.name, "pro"})
	t.want("the session for the same purchase", click(codes), first)
	t.want("the answer to another purchase", p.checkout(`, "trial_days": 7`).Get("code"), "checkout_open")
	second := click(`, "trial_days": 7, "replace": true`)
	t.want("the replaced session", shown(first).Array(), []string{"expired", t.name, "pro"})
	t.want("access while it is unpaid", p.Call(http.MethodPost, "/v1/checkout/"+second+"/sync", "").Get("has_access"), false)
}
