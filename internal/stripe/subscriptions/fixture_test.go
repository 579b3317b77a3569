package subscriptions_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/pawl/pawl/internal/app/api"
	"github.com/pawl/pawl/internal/billing/policy"
	sim "github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/stripetest"
)

const plans = `
default_plan: free
plans:
  team:  {prices: [price_team, price_team_year], per_unit: {seats: 1}}
  pro:   {prices: [price_pro, price_pro_year], hidden_prices: [price_old]}
  basic: {prices: [price_basic]}
  free:  {}
add_ons:
  storage: {prices: [price_storage, price_storage_year], per_unit: {gigabytes: 50}}
  support: {prices: [price_support], features: [support]}
  sso:     {prices: [price_sso], features: [sso], plans: [team]}
  calls:   {prices: [price_calls, price_bulk_calls], features: [calls]}
`

// A shop is one user and a Stripe account of their own, on a database that other shops share.
type shop struct {
	stripetest.World
	t    *testing.T
	user string
	// id is the user's first subscription.
	id   string
	pawl http.Handler
	// flexible puts all the shop's subscriptions in that billing mode.
	flexible bool
}

// run runs each story in a shop of its own, with webhooks in the given shape.
func run(t *testing.T, shape sim.Shape, stories map[string]func(*shop)) {
	t.Parallel()
	world := stripetest.New(t)
	_, _, err := policy.Store(world.Ctx, world.Pool, policy.Settings{Catalog: pawltest.Catalog(t, plans)})
	world.Check(err)
	for name, story := range stories {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := &shop{World: *world, t: t, user: strings.NewReplacer(" ", "_", ",", "", "'", "").Replace(name)}
			s.TB, s.Stripe = t, sim.New(sim.Config{Format: sim.Format{Shape: shape}})
			s.Stripe.Advance(-time.Hour)
			for name, amount := range map[string]int64{"team": 1000, "pro": 2000, "basic": 500, "storage": 300, "support": 900, "sso": 400, "old": 1500} {
				s.Stripe.AddPrice(sim.Price{ID: "price_" + name, Amount: amount})
				s.Stripe.AddPrice(sim.Price{ID: "price_" + name + "_year", LookupKey: name + "_yearly", Amount: 10 * amount, Interval: sim.Yearly})
			}
			s.Stripe.AddMeter(sim.Meter{ID: "calls"})
			s.Stripe.AddPrice(sim.Price{ID: "price_calls", Amount: 2, Meter: "calls"})
			s.Stripe.AddPrice(sim.Price{ID: "price_bulk_calls", Amount: 1, Meter: "calls"})
			s.Server = sim.Must(sim.Listen(s.Stripe))
			t.Cleanup(s.Server.Close)
			s.pawl = s.newInstance()
			story(s)
		})
	}
}

func inBothShapes(t *testing.T, stories map[string]func(*shop)) {
	t.Parallel()
	for _, shape := range []sim.Shape{sim.BeforeBasil, sim.Basil} {
		t.Run(shape.APIVersion(), func(t *testing.T) { run(t, shape, stories) })
	}
}

// inBothModes runs each story in classic and in flexible billing mode.
func inBothModes(t *testing.T, stories map[string]func(*shop)) {
	both := map[string]func(*shop){}
	for name, story := range stories {
		both["classic "+name] = story
		both["flexible "+name] = func(s *shop) {
			s.flexible = true
			story(s)
		}
	}
	run(t, sim.Basil, both)
}

// newInstance returns the routes of another process.
func (s *shop) newInstance() http.Handler {
	client := s.NewClient(s.Stripe.APIKey())
	mux := http.NewServeMux()
	for _, route := range api.SellingRoutes(api.SellingConfig{Pool: s.Pool, Writer: s.Writer, Stripe: client}) {
		mux.Handle(route.Pattern, route.Handler)
	}
	return mux
}

// subscribe starts a subscription for the user, and delivers its events.
func (s *shop) subscribe(order sim.Order) sim.Subscription {
	order.Metadata = sim.Metadata{"user_id": s.user}
	order.Flexible = order.Flexible || s.flexible
	started := sim.Must(s.Stripe.Subscribe(order))
	if s.Deliver(); s.id == "" {
		s.id = started.ID
	}
	return started
}

func (s *shop) inStripe() sim.Subscription { return s.Stripe.Subscription(s.id) }

func (s *shop) decline() { sim.Must(s.Stripe.SetDeclining(s.inStripe().Customer, true)) }

func ask(pawl http.Handler, method, path, body string) pawltest.Answer {
	recorder := httptest.NewRecorder()
	pawl.ServeHTTP(recorder, httptest.NewRequest(method, path, strings.NewReader(body)))
	return pawltest.Answer{Status: recorder.Code, Header: recorder.Header(), Body: recorder.Body.String()}
}

// call makes a request, and lets a few seconds pass. No webhook is delivered.
func (s *shop) call(method, action, body string) pawltest.Answer {
	defer s.Stripe.Advance(5 * time.Second)
	return ask(s.pawl, method, s.path(action), body)
}

func (s *shop) path(action string) string { return "/v1/users/" + s.user + "/subscription/" + action }

func (s *shop) post(action, body string) pawltest.Answer {
	return s.call(http.MethodPost, action, body)
}

func (s *shop) put(name, body string) pawltest.Answer {
	return s.call(http.MethodPut, "items/"+name, body)
}

// wantItems checks what Stripe bills, written as "price_pro:1 price_storage:2".
func (s *shop) wantItems(want string) {
	s.Helper()
	var items []string
	for _, item := range s.inStripe().Items {
		items = append(items, fmt.Sprint(item.Price.ID, ":", item.Quantity))
	}
	stripetest.Equal(s, "the items in Stripe", strings.Join(items, " "), want)
}

// wantCharges checks how many times money was taken or is on its way, the first period's included.
func (s *shop) wantCharges(want int) {
	s.Helper()
	got := 0
	for _, charge := range s.Stripe.Charges() {
		if charge.Status != sim.ChargeFailed {
			got++
		}
	}
	stripetest.Equal(s, "the number of charges", got, want)
}

// renew moves the clock to the period's end, and returns the total of the renewal.
func (s *shop) renew() int64 {
	s.Stripe.SetTime(s.inStripe().PeriodEnd)
	sim.Must(s.Stripe.Renew(s.id))
	s.Deliver()
	s.Stripe.Advance(5 * time.Second)
	return s.latestInvoice().Total
}

func (s *shop) latestInvoice() sim.Invoice { return s.Stripe.Invoice(s.inStripe().LatestInvoice) }

// halfway moves the clock to the middle of the period.
func (s *shop) halfway() {
	now := s.inStripe()
	s.Stripe.SetTime(now.PeriodStart.Add(now.PeriodEnd.Sub(now.PeriodStart) / 2))
}

// putAsPreviewed makes a change some minutes after its preview, and expects an invoice for the amount that was shown.
func (s *shop) putAsPreviewed(name, fields string) pawltest.Answer {
	s.Helper()
	preview := s.put(name, `{"preview": true, `+fields+`}`)
	preview.Expect(s, 200)
	invoices := len(s.inStripe().Invoices)
	s.Stripe.Advance(50 * time.Minute)
	s.put(name, `{"proration_date": `+preview.Get("proration_date").Raw+`, `+fields+`}`).Expect(s, 200)
	stripetest.Equal(s, "new invoices", len(s.inStripe().Invoices)-invoices, 1)
	stripetest.Equal(s, "the invoice's total", s.latestInvoice().Total, preview.Get("total").Int())
	stripetest.Equal(s, "its amount due", s.latestInvoice().AmountDue, preview.Get("amount_due").Int())
	return preview
}

func stamp(t time.Time) string { return strconv.Quote(t.UTC().Format(time.RFC3339)) }
