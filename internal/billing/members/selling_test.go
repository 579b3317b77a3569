package members_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pawl/pawl/internal/app/api"
	"github.com/pawl/pawl/internal/billing/members"
	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/db"
	sim "github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/stripe/checkout"
	"github.com/pawl/pawl/internal/stripe/subscriptions"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/stripetest"
)

// A seat costs 1000 a month in every plan. The stories stay in the first minutes of the period, so a proration rounds to that.
const forSale = `
default_plan: free
plans:
  flow:  {prices: [flow], per_unit: {seats: 1}, seats_follow_members: true}
  lite:  {prices: [lite], per_unit: {seats: 1}, seats_follow_members: true}
  fixed: {prices: [fixed], per_unit: {seats: 1}}
  duo:   {prices: [duo], limits: {seats: 2}}
  free:  {limits: {seats: 3}}
add_ons:
  extra: {prices: [extra], per_unit: {seats: 1}}
`

func addPrices(account *sim.Account) {
	for _, name := range []string{"flow", "lite", "fixed", "duo", "extra"} {
		account.AddPrice(sim.Price{ID: "price_" + name, LookupKey: name, Amount: 1000})
	}
}

// A team is the user "acme", with a database and a Stripe account of its own.
type team struct {
	*stripetest.World
	routes   http.Handler
	follower members.Follower
	id       string
	flexible bool
	joined   int
}

func newTeam(t *testing.T, plans string) *team {
	t.Parallel()
	w := stripetest.New(t)
	_, _, err := policy.Store(w.Ctx, w.Pool, policy.Settings{Livemode: new(false), Catalog: pawltest.Catalog(t, plans)})
	w.Check(err)
	addPrices(w.Stripe)
	client := w.NewClient(w.Stripe.APIKey())
	mux := http.NewServeMux()
	selling := api.SellingRoutes(api.SellingConfig{Pool: w.Pool, Writer: w.Writer, Stripe: client})
	for _, route := range slices.Concat(selling, api.TeamRoutes(w.Pool, w.Writer)) {
		mux.Handle(route.Pattern, route.Handler)
	}
	guard := checkout.New(checkout.Config{Pool: w.Pool, Writer: w.Writer, Stripe: client})
	changer := subscriptions.New(subscriptions.Config{Pool: w.Pool, Stripe: client, Checkout: guard})
	return &team{World: w, routes: mux, follower: members.Follower{Queries: db.New(w.Pool), SetQuantity: changer.FollowMembers}}
}

func inBothModes(t *testing.T, story func(*team)) {
	t.Parallel()
	for mode, flexible := range map[string]bool{"classic": false, "flexible": true} {
		t.Run(mode, func(t *testing.T) {
			a := newTeam(t, forSale)
			a.flexible = flexible
			story(a)
		})
	}
}

// buy subscribes, and fills the seats.
func (a *team) buy(price string, seats int) {
	order := sim.Order{Price: price, Quantity: int64(seats), Flexible: a.flexible, Metadata: sim.Metadata{"user_id": "acme"}}
	a.id = sim.Must(a.Stripe.Subscribe(order)).ID
	a.Deliver()
	a.join(seats - 1)
}

func (a *team) ask(method, path, body string) pawltest.Answer {
	if !strings.HasPrefix(path, "/") {
		path = "/v1/users/acme/" + path
	}
	recorder := httptest.NewRecorder()
	a.routes.ServeHTTP(recorder, httptest.NewRequest(method, path, strings.NewReader(body)))
	return pawltest.Answer{Status: recorder.Code, Header: recorder.Header(), Body: recorder.Body.String()}
}

func (a *team) change(name, body string) pawltest.Answer {
	a.Stripe.Advance(2 * time.Second)
	return a.ask(http.MethodPut, "subscription/items/"+name, body)
}

func (a *team) checkOut(fields string) pawltest.Answer {
	return a.ask(http.MethodPost, "/v1/checkout", `{"user_id": "acme", "success_url": "https://example.com/", `+fields+`}`)
}

func (a *team) invite(user string) pawltest.Answer { return a.ask(http.MethodPut, "members/"+user, "") }

func (a *team) list() pawltest.Answer { return a.ask(http.MethodGet, "members", "") }

func (a *team) join(n int) {
	a.Helper()
	for range n {
		a.joined++
		a.invite(fmt.Sprint("m", a.joined)).Expect(a, http.StatusOK, "seated", "true")
	}
}

func (a *team) leave(n int) {
	for range n {
		a.ask(http.MethodDelete, fmt.Sprint("members/m", a.joined), "").Expect(a, http.StatusNoContent)
		a.joined--
	}
}

// follow runs the job without its pauses.
func (a *team) follow() {
	a.Stripe.Advance(2 * time.Second)
	a.Exec("UPDATE pawl.seat_checks SET due_at = now()")
	a.Check(a.follower.Work(a.Ctx))
	a.Deliver()
}

// wantBilled checks the quantity in Stripe, and how many seats each invoice was for. Nothing may wait as a credit.
func (a *team) wantBilled(quantity int64, invoices string) {
	a.Helper()
	s := a.Stripe.Subscription(a.id)
	stripetest.Equal(a, "the quantity", s.Items[0].Quantity, quantity)
	stripetest.Equal(a, "the seats on the invoices", billed(a.Stripe, a.id), invoices)
	stripetest.Equal(a, "the credit", a.Stripe.Customer(s.Customer).Credit, 0)
	stripetest.Equal(a, "the waiting prorations", len(s.Prorations), 0)
}

func billed(account *sim.Account, id string) string {
	var seats []string
	for _, invoice := range account.InvoicesOf(id) {
		seats = append(seats, fmt.Sprintf("%.0f", float64(invoice.Total)/1000))
	}
	return strings.Join(seats, " ")
}

func TestNoChangeUnseatsAMember(t *testing.T) {
	a := newTeam(t, forSale)
	a.buy("price_fixed", 20)
	refused := func(answer pawltest.Answer) {
		t.Helper()
		answer.Expect(t, http.StatusConflict, "code", `"seats_in_use"`)
	}
	for _, body := range []string{`{"quantity": 1}`, `{"quantity": 19, "preview": true}`, `{"quantity": 19, "at": "period_end"}`} {
		refused(a.change("fixed", body))
	}
	refused(a.change("duo", ""))
	refused(a.checkOut(`"plan": "fixed", "quantity": 19`))
	a.checkOut(`"plan": "flow"`).Expect(t, http.StatusOK, "kind", `"portal"`)
	a.wantBilled(20, "20")

	a.change("extra", `{"quantity": 2}`).Expect(t, http.StatusOK)
	a.join(1)
	refused(a.change("extra", `{"quantity": 0}`))
	a.change("extra", `{"quantity": 1, "at": "period_end"}`).Expect(t, http.StatusOK)
	refused(a.change("fixed", `{"quantity": 19, "at": "period_end"}`))
	a.change("extra", `{"quantity": 2}`).Expect(t, http.StatusOK)

	// The seat that a change gives up cannot be taken while Stripe works on it.
	a.Check(a.During(sim.UpdateSubscription, func() error {
		a.change("fixed", `{"quantity": 19}`).Expect(t, http.StatusOK)
		return nil
	}, func() { a.invite("late").Expect(t, http.StatusConflict, "code", `"no_seat"`) }))

	// The portal is not asked. A team that is short of seats may still buy some of those that it lacks.
	a.Stripe.Advance(2 * time.Second)
	sim.Must(a.Stripe.ChangePlan(a.id, sim.Change{Quantity: 1}))
	a.Deliver()
	a.list().Expect(t, http.StatusOK, seated, `["acme","m1","m2"]`, "seats_used", "21")
	a.change("fixed", `{"quantity": 2}`).Expect(t, http.StatusOK)
	a.list().Expect(t, http.StatusOK, seated, `["acme","m1","m2","m3"]`)
}

func TestAFirstCheckoutCoversTheMembers(t *testing.T) {
	a := newTeam(t, "owner_takes_seat: false"+forSale)
	a.join(3)
	a.invite("fourth").Expect(t, http.StatusConflict, "code", `"no_seat"`)
	a.list().Expect(t, http.StatusOK, seated, `["acme","m1","m2","m3"]`, "seats_used", "3")
	a.checkOut(`"plan": "duo"`).Expect(t, http.StatusConflict, "code", `"seats_in_use"`)
	a.id = sim.Must(a.Stripe.PayCheckout(a.checkOut(`"plan": "flow"`).Get("session_id").Str)).Subscription
	a.Deliver()
	a.wantBilled(3, "3")
	a.leave(3)
	a.follow()
	a.wantBilled(1, "3")
}

func TestOnlyGrowthPastThePeakIsBilled(t *testing.T) {
	inBothModes(t, func(a *team) {
		a.buy("price_flow", 5)
		for _, step := range []struct {
			join, leave int
			quantity    int64
			invoices    string
		}{
			{join: 5, quantity: 10, invoices: "5 5"},
			{leave: 6, quantity: 4, invoices: "5 5"},
			{join: 3, quantity: 7, invoices: "5 5"},
			{join: 5, quantity: 12, invoices: "5 5 2"},
			{leave: 9, quantity: 3, invoices: "5 5 2"},
		} {
			a.join(step.join)
			a.leave(step.leave)
			a.follow()
			a.wantBilled(step.quantity, step.invoices)
		}
		sim.Must(a.Stripe.Renew(a.id))
		a.Deliver()
		a.join(1)
		a.follow()
		a.wantBilled(4, "5 5 2 3 1")
	})
}

func TestSeatsFollowInATrialAndOnlyOnTheOwnersCustomer(t *testing.T) {
	a := newTeam(t, forSale)
	trial := sim.Must(a.Stripe.Subscribe(sim.Order{Price: "price_flow", TrialDays: 7, Metadata: sim.Metadata{"user_id": "acme"}}))
	a.id = trial.ID
	a.Deliver()
	a.join(2)
	a.follow()
	stripetest.Equal(t, "the seats", a.Entitlement("acme").Limits["seats"], 3)
	stripetest.Equal(t, "the charges", len(a.Stripe.Charges()), 0)

	a.Stripe.Advance(2 * time.Second)
	sim.Must(a.Stripe.SetCustomerMetadata(trial.Customer, sim.Metadata{"user_id": "somebody"}))
	a.Deliver()
	a.invite("late").Expect(t, http.StatusConflict, "code", `"no_seat"`)
}

func TestACreditEndsThePeak(t *testing.T) {
	a := newTeam(t, forSale)
	a.flexible = true
	a.buy("price_flow", 10)
	a.leave(8)
	a.follow()
	a.Stripe.Advance(2 * time.Second)
	sim.Must(a.Stripe.ChangePlan(a.id, sim.Change{Quantity: 1}))
	a.Deliver()
	a.join(8)
	a.follow()
	a.wantBilled(10, "10 -9 9")
}

func TestUnpaidGrowthIsADebt(t *testing.T) {
	inBothModes(t, func(a *team) {
		a.buy("price_flow", 2)
		sim.Must(a.Stripe.SetDeclining(a.Stripe.Subscription(a.id).Customer, true))
		a.join(2)
		a.follow()
		a.list().Expect(a, http.StatusOK, seated, `["acme","m1"]`, "seats_follow_members", "false")
		a.invite("late").Expect(a, http.StatusConflict, "code", `"no_seat"`)

		a.Stripe.Advance(2 * time.Second)
		sim.Must(a.Stripe.PayInvoice(a.Stripe.Subscription(a.id).LatestInvoice))
		a.Deliver()
		a.follow()
		a.list().Expect(a, http.StatusOK, seated, `["acme","m1","m2","m3"]`, "seats_follow_members", "true")
		a.wantBilled(4, "2 2")
	})
}

func TestGrowthUndoesNothing(t *testing.T) {
	inBothModes(t, func(a *team) {
		a.buy("price_flow", 2)
		a.ask(http.MethodPost, "subscription/cancel", "").Expect(a, http.StatusOK)
		a.join(1)
		a.follow()
		a.wantBilled(3, "2 1")
		stripetest.Equal(a, "set to cancel", a.Entitlement("acme").CancelAt != nil, true)

		a.Stripe.Advance(2 * time.Second)
		a.ask(http.MethodPost, "subscription/resume", "").Expect(a, http.StatusOK)
		a.change("fixed", `{"at": "period_end"}`).Expect(a, http.StatusOK)
		a.join(1)
		a.follow()
		a.wantBilled(4, "2 1 1")
		renewed := sim.Must(a.Stripe.Renew(a.id))
		stripetest.Equal(a, "the price after the renewal", renewed.Items[0].Price.ID, "price_fixed")
		a.wantBilled(3, "2 1 1 3")
	})
}

func TestAScheduledPlanIsNotBilledForThoseWhoHaveLeft(t *testing.T) {
	a := newTeam(t, forSale)
	a.buy("price_flow", 10)
	a.change("lite", `{"at": "period_end"}`).Expect(t, http.StatusOK)
	a.leave(7)
	a.follow()
	stripetest.Equal(t, "the price after the renewal", sim.Must(a.Stripe.Renew(a.id)).Items[0].Price.ID, "price_lite")
	a.wantBilled(3, "10 3")
}

func TestAScheduledPlanBeginsWithTheTeamsSize(t *testing.T) {
	t.Parallel()
	for name, story := range map[string]struct {
		from, to    string
		join, leave int
		quantity    int64
	}{
		"from another that follows":    {from: "price_flow", to: "lite", quantity: 5},
		"on the same plan":             {from: "price_flow", to: "flow", quantity: 5},
		"from fixed seats":             {from: "price_fixed", to: "flow", quantity: 5},
		"after members have left":      {from: "price_fixed", to: "flow", leave: 3, quantity: 2},
		"after others have come again": {from: "price_fixed", to: "flow", leave: 3, join: 2, quantity: 4},
	} {
		t.Run(name, func(t *testing.T) {
			a := newTeam(t, forSale)
			a.buy(story.from, 5)
			a.follow()
			a.change(story.to, `{"quantity": 9, "at": "period_end"}`).Expect(t, http.StatusOK)
			if story.leave > 0 {
				a.leave(story.leave)
				a.follow()
				a.join(story.join)
				a.follow()
				stripetest.Equal(t, "the fixed seats", a.Stripe.Subscription(a.id).Items[0].Quantity, 5)
			}
			stripetest.Equal(t, "the price after the renewal", sim.Must(a.Stripe.Renew(a.id)).Items[0].Price.ID, "price_"+story.to)
			a.wantBilled(story.quantity, fmt.Sprint("5 ", story.quantity))
		})
	}
}

func TestAScheduledPlanLeavesOutAnAddOnsSeats(t *testing.T) {
	a := newTeam(t, forSale)
	a.buy("price_fixed", 5)
	a.follow()
	a.change("flow", `{"at": "period_end"}`).Expect(t, http.StatusOK)
	a.follow()
	a.change("extra", `{"quantity": 2}`).Expect(t, http.StatusOK)
	a.follow()
	stripetest.Equal(t, "the plan's quantity", sim.Must(a.Stripe.Renew(a.id)).Items[0].Quantity, 3)
}

func TestGrowthIsBilledOnceWhateverFails(t *testing.T) {
	a := newTeam(t, forSale)
	a.buy("price_flow", 2)
	a.Server.LoseReply(sim.UpdateSubscription, sim.Always)
	a.join(1)
	a.follow()
	a.Server.Heal()
	a.wantBilled(3, "2 1")

	// The process dies after Stripe's work, and another member joins before the next one starts.
	a.join(1)
	a.Stripe.Advance(2 * time.Second)
	a.Exec("UPDATE pawl.seat_checks SET due_at = now()")
	gate := a.Server.HoldReply(sim.UpdateSubscription)
	ctx, die := context.WithCancel(a.Ctx)
	var work sync.WaitGroup
	work.Go(func() { _ = a.follower.Work(ctx) })
	<-gate.Arrived()
	die()
	work.Wait()
	gate.Release()
	a.join(1)
	a.follow()
	a.wantBilled(5, "2 1 1 1")

	// A key that may not bill gives no seats away.
	a.Server.Forbid(sim.UpdateSubscription)
	a.join(1)
	a.follow()
	a.list().Expect(t, http.StatusOK, "members.#(seated==false)#.user_id", `["m5"]`, "seats_follow_members", "false")
	a.Server.Heal()
	a.follow()
	a.wantBilled(6, "2 1 1 1 1")

	// After five invoices in a day, growth is gathered.
	for range 3 {
		a.join(1)
		a.follow()
	}
	a.wantBilled(6, "2 1 1 1 1")
	a.Stripe.Advance(10 * time.Minute)
	a.follow()
	a.wantBilled(9, "2 1 1 1 1 3")
}

func TestThirtyInvitationsAreBilledOnceWhileAnotherTeamHangs(t *testing.T) {
	t.Parallel()
	account := sim.New(sim.Config{})
	addPrices(account)
	stripe := sim.Must(sim.Listen(account))
	t.Cleanup(stripe.Close)
	p := pawltest.Start(t, withPlans(t, forSale), func(c *service.Config) {
		c.StripeKey = account.APIKey()
		c.StripeURL = stripe.URL
	})
	ids := map[string]string{}
	for _, user := range []string{"slow", "acme"} {
		ids[user] = sim.Must(account.Subscribe(sim.Order{Price: "price_flow", Metadata: sim.Metadata{"user_id": user}})).ID
	}
	for _, event := range account.TakeEvents() {
		p.Deliver(event.Payload())
	}
	p.Settle()

	gate := stripe.Hold(sim.UpdateSubscription)
	put(p.Client, "slow", "bo", ``).Expect(t, http.StatusOK)
	<-gate.Arrived()
	var callers sync.WaitGroup
	for n := range 30 {
		callers.Go(func() { put(p.Client, "acme", fmt.Sprint("m", n), ``).Expect(t, http.StatusOK, "seated", "true") })
	}
	callers.Wait()
	pawltest.Eventually(t, "the seats are bought", func() bool { return p.Entitlement("acme").Limits["seats"] == 31 })
	stripetest.Equal(t, "the other team's invoices", billed(account, ids["slow"]), "1")
	gate.Release()

	pawltest.Eventually(t, "no work is left to keep Pawl awake", func() bool { return p.Ask("SELECT count(*) FROM pawl.seat_checks") == "0" })
	stripetest.Equal(t, "the invoices", billed(account, ids["acme"]), "1 30")
	stripetest.Equal(t, "the other team's invoices", billed(account, ids["slow"]), "1 1")
}
