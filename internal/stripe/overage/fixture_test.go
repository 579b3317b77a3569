package overage_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/pawl/pawl/internal/app/api"
	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/billing/rules"
	sim "github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/ops/journal"
	"github.com/pawl/pawl/internal/ops/restore"
	"github.com/pawl/pawl/internal/stripe/overage"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/internal/stripe/stripesync"
	"github.com/pawl/pawl/internal/testkit/natstest"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/stripetest"
)

const day = 24 * time.Hour

// A token past the limit costs 2 cents on pro, and 1 on team, whose price also has 1,000 free.
const plans = `
default_plan: free
resets: {tokens: month}
plans:
  team:  {prices: [price_team], limits: {tokens: 1000}, overage: {tokens: {price: team_tokens, max: 9000}}}
  pro:   {prices: [price_pro, price_pro_year], limits: {tokens: 100}, overage: {tokens: {price: price_tokens, max: 9000}}}
  basic: {prices: [price_basic], limits: {tokens: 10}}
  free:  {}
`

// A shop has a database and a Stripe account of its own, on one clock.
type shop struct {
	*stripetest.World
	client   *stripeapi.Client
	reporter *overage.Reporter
	routes   *http.ServeMux
}

func open(t testing.TB) *shop {
	s := &shop{World: stripetest.New(t), routes: http.NewServeMux()}
	_, _, err := policy.Store(s.Ctx, s.Pool, policy.Settings{Catalog: pawltest.Catalog(t, plans)})
	s.Check(err)
	s.Stripe.AddPrice(sim.Price{ID: "price_team", Amount: 5000})
	s.Stripe.AddPrice(sim.Price{ID: "price_pro_year", Amount: 20000, Interval: sim.Yearly})
	s.Stripe.AddPrice(sim.Price{ID: "price_tokens", Amount: 2, Meter: "tokens"})
	s.Stripe.AddPrice(sim.Price{ID: "price_team_tokens", LookupKey: "team_tokens", Meter: "tokens", Tiers: []sim.Tier{{UpTo: 1000}, {Amount: 1}}})
	s.client = s.NewClient(s.Stripe.APIKey())
	s.reporter = overage.New(s.Pool, s.client)
	for _, route := range api.SellingRoutes(api.SellingConfig{Pool: s.Pool, Writer: s.Writer, Stripe: s.client}) {
		s.routes.Handle(route.Pattern, route.Handler)
	}
	s.pass(time.Hour)
	return s
}

func tell(t *testing.T, stories map[string]func(*shop)) {
	t.Parallel()
	for name, story := range stories {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			story(open(t))
		})
	}
}

// pass delivers Stripe's events, and moves both clocks.
func (s *shop) pass(d time.Duration) {
	s.Deliver()
	s.Stripe.Advance(d)
	s.Exec(fmt.Sprintf("SELECT pawl.set_clock_ahead(%d)", time.Until(s.Stripe.Now())/time.Second+1))
}

// subscribe starts sub_USER on pro, unless the order says otherwise.
func (s *shop) subscribe(user string, changes ...func(*sim.Order)) sim.Subscription {
	order := sim.Order{ID: "sub_" + user, Price: "price_pro", AddOns: []string{"price_tokens"}, Flexible: true, Metadata: sim.Metadata{"user_id": user}}
	for _, change := range changes {
		change(&order)
	}
	defer s.pass(time.Minute)
	return sim.Must(s.Stripe.Subscribe(order))
}

func onTeam(o *sim.Order) {
	o.Price = "price_team"
	o.AddOns = []string{"price_team_tokens"}
}

// use counts tokens, which must be allowed, and lets a minute pass.
func (s *shop) use(user string, tokens int) {
	s.Helper()
	s.pass(0)
	stripetest.Equal(s, "allowed uses", s.Count(fmt.Sprintf("pawl.consume('%s', 'tokens', %d) WHERE allowed", user, tokens)), 1)
	s.pass(time.Minute)
}

// sendAfter lets time pass, and runs the job.
func (s *shop) sendAfter(d time.Duration) {
	s.pass(d)
	s.Check(s.reporter.SendDue(s.Ctx))
}

func (s *shop) call(method, path, body string) pawltest.Answer {
	defer s.pass(time.Minute)
	recorder := httptest.NewRecorder()
	s.routes.ServeHTTP(recorder, httptest.NewRequest(method, path, strings.NewReader(body)))
	return pawltest.Answer{Status: recorder.Code, Header: recorder.Header(), Body: recorder.Body.String()}
}

// renew ends the subscription's period, and pays its invoice at once.
func (s *shop) renew(id string) {
	s.Stripe.SetTime(s.Stripe.Subscription(id).PeriodEnd)
	sim.Must(s.Stripe.Renew(id))
	s.pass(2 * time.Hour)
}

// wantEvents checks the values that a subscription's customer has on the meter.
func (s *shop) wantEvents(id, want string) {
	s.Helper()
	var values []int64
	for _, e := range s.Stripe.MeterEvents() {
		if e.Customer == s.Stripe.Subscription(id).Customer {
			values = append(values, e.Value)
		}
	}
	stripetest.Equal(s, "the meter's events", fmt.Sprint(values), want)
}

// wantBilled checks what all of a subscription's invoices charge beyond the plans' fees.
func (s *shop) wantBilled(id string, want int64) {
	s.Helper()
	var cents int64
	for _, invoice := range s.Stripe.Subscription(id).Invoices {
		for _, line := range s.Stripe.Invoice(invoice).Lines {
			if strings.HasSuffix(line.Item.Price.ID, "tokens") || line.Item.ID == "" {
				cents += line.Amount
			}
		}
	}
	stripetest.Equal(s, "the cents billed for tokens", cents, want)
}

func (s *shop) wantPrices(id, want string) {
	s.Helper()
	var prices []string
	for _, item := range s.Stripe.Subscription(id).Items {
		prices = append(prices, item.Price.ID)
	}
	stripetest.Equal(s, "the subscription's prices", strings.Join(prices, " "), want)
}

// wantMismatch reconciles once the summaries are due, and checks a part of the finding. With "" there must be none.
func (s *shop) wantMismatch(want string) {
	s.Helper()
	s.pass(20 * time.Minute)
	s.wantMismatchNow(want)
}

func (s *shop) wantMismatchNow(want string) {
	s.Helper()
	s.wantFinding(rules.UsageMismatch, want)
}

func (s *shop) wantFinding(kind, want string) {
	s.Helper()
	var got string
	for _, f := range sim.Must(s.Reconcile(s.Ctx, stripesync.ReconcileOptions{})).Findings {
		if f.Kind == kind {
			got += f.Detail
		}
	}
	if !strings.Contains(got, want) || want == "" && got != "" {
		s.Errorf("%s says %q, want %q", kind, got, want)
	}
}

// backUp dumps the database, and returns a function that does what `pawl restore` does with the dump.
func (s *shop) backUp() (goBack func()) {
	url, _, _ := strings.Cut(s.Pool.Config().ConnString(), "&pool_max_conns") // Only pgx knows that parameter.
	dump, err := exec.CommandContext(s.Ctx, "pg_dump", "--dbname", url).Output()
	s.Check(err)
	return func() {
		_, err := restore.Restore(s.Ctx, s.Pool, bytes.NewReader(dump), true)
		s.Check(err)
	}
}

// stallStandby returns a function that takes the usage back to this moment, as a failover does. Only the journal can tell.
func (s *shop) stallStandby() (goBack func()) {
	keeper := sim.Must(journal.New(journal.Config{Conn: natstest.Start(s).Connect(), Replicas: 1, Pool: s.Pool, OnRewind: func() {}}))
	s.Check(keeper.Mark(s.Ctx))
	tables := []string{"usage_counts", "usage_reports", "journal_marks"}
	for _, table := range tables {
		s.Exec(fmt.Sprintf("CREATE TABLE public.%[1]s AS TABLE pawl.%[1]s", table))
	}
	return func() {
		s.Check(keeper.Mark(s.Ctx))
		for _, table := range tables {
			s.Exec(fmt.Sprintf("DELETE FROM pawl.%[1]s; INSERT INTO pawl.%[1]s TABLE public.%[1]s", table))
		}
		s.Check(keeper.Keep(s.Ctx))
	}
}
