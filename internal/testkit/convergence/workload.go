// Package convergence checks that Pawl ends in the true state however Stripe's events arrive.
//
// A [Workload] plays customers' lives on a simulated Stripe. An [Auditor] reads each one's true state off
// the simulator's own objects. Both know Pawl only through its public HTTP interface and its manual:
// they import none of its rules or decoders.
package convergence

import (
	"cmp"
	"container/heap"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/pawl/pawl/internal/dev/stripesim"
)

const day = 24 * time.Hour

// Plans is the plans file that the Pawl under test must run with.
const Plans = `plans:
  basic: {prices: [prod_basic], limits: {monthly: 100}}
  pro: {prices: [prod_pro], limits: {monthly: 10000}}
`

var prices = []stripesim.Price{
	{ID: "price_basic_month", Product: "prod_basic", Amount: 900},
	{ID: "price_pro_month", Product: "prod_pro", Amount: 2900},
	{ID: "price_basic_year", Product: "prod_basic", Amount: 9000, Interval: stripesim.Yearly},
	{ID: "price_pro_year", Product: "prod_pro", Amount: 29000, Interval: stripesim.Yearly},
}

func planOf(price stripesim.Price) string { return strings.TrimPrefix(price.Product, "prod_") }

// start is far ahead, so that no deadline passes on Pawl's own clock during a run.
var start = time.Date(2040, time.January, 1, 0, 0, 0, 0, time.UTC)

// Config describes a workload. The same Config always gives the same steps.
type Config struct {
	Seed     uint64 // Not zero.
	Users    int
	FullSize bool      // Payloads as large as real ones.
	Start    time.Time // When the first user appears. An Auditor needs the default, which is far ahead.
}

// Step is one thing that a user, an operator or Stripe did.
type Step struct {
	Name       string
	User       string
	At         time.Time
	Events     []stripesim.Event // Those that an endpoint set up for Pawl is sent.
	Protection *Protection
}

// Protection is an operator's promise that a subscription gives access for some days, whatever Stripe says.
type Protection struct {
	Subscription string     `json:"-"`
	StartedAt    *time.Time `json:"started_at"`
	Days         int        `json:"days"`
}

func (p *Protection) floor() time.Time {
	if p == nil || p.StartedAt == nil {
		return time.Time{}
	}
	return p.StartedAt.Add(time.Duration(p.Days) * day)
}

// Workload is an endless, seeded series of steps, in the order of simulated time.
type Workload struct {
	Stripe  *stripesim.Account
	Auditor *Auditor // Has seen every step so far.

	config Config
	random *rand.Rand
	users  agenda
}

// user is a buyer, with what is under way for them.
type user struct {
	id       string
	customer string
	shape    stripesim.Shape
	dunning  stripesim.Dunning
	failRate float64 // How often their card is declined.

	subscriptions []string
	declined      string   // A Checkout session left open by a declined card.
	debit         string   // A Checkout session whose bank debit is pending.
	disputes      []string // Still open.

	nextWhim time.Time
	next     action
}

// action is a step that has yet to be taken.
type action struct {
	name string
	at   time.Time
	do   func(*Step)
}

// NewWorkload returns a workload in which nobody has subscribed yet.
func NewWorkload(config Config) *Workload {
	config.Start = cmp.Or(config.Start, start)
	w := &Workload{
		Stripe: stripesim.New(stripesim.Config{Seed: config.Seed, Start: config.Start}),
		config: config, random: rand.New(rand.NewPCG(config.Seed, 1)),
	}
	w.Auditor = newAuditor(w.Stripe)
	for _, price := range prices {
		w.Stripe.AddPrice(price)
	}
	for i := range config.Users {
		u := &user{
			id:       fmt.Sprintf("user_%d_%d", config.Seed, i),
			shape:    pick(w.random, stripesim.Basil, stripesim.BeforeBasil),
			failRate: pick(w.random, 0, 0.1, 0.3, 0.8),
			dunning: stripesim.Dunning{
				Retries: pick(w.random, []time.Duration{day}, []time.Duration{3 * day, 5 * day, 7 * day}, []time.Duration{10 * day, 25 * day}),
				Then:    pick(w.random, stripesim.Canceled, stripesim.Canceled, stripesim.Unpaid, stripesim.PastDue),
			},
			nextWhim: config.Start.Add(w.within(30 * day)),
		}
		w.plan(u)
		heap.Push(&w.users, u)
	}
	return w
}

// Next takes the next step.
func (w *Workload) Next() Step {
	u := w.users[0]
	step := Step{Name: u.next.name, User: u.id, At: u.next.at}
	if w.chance(0.02) {
		// The endpoint's API version changes, so that one history holds both shapes.
		u.shape = pick(w.random, stripesim.Basil, stripesim.BeforeBasil)
	}
	w.Stripe.SetTime(step.At)
	w.Stripe.SetFormat(stripesim.Format{Shape: u.shape, FullSize: w.config.FullSize})
	w.Stripe.SetDunning(u.dunning)
	u.next.do(&step)
	step.Events = slices.DeleteFunc(w.Stripe.TakeEvents(), w.notSent)
	w.Auditor.observe(step)

	if w.chance(0.2) {
		u.nextWhim = step.At.Add(pick(w.random, 0, 0, 0, time.Second, 10*time.Minute))
	}
	w.plan(u)
	heap.Fix(&w.users, 0)
	return step
}

// plan picks what happens next to a user: Stripe's next chore, or a whim of theirs if that comes first.
func (w *Workload) plan(u *user) {
	whim := action{at: u.nextWhim, do: func(step *Step) {
		u.nextWhim = step.At.Add(w.within(70 * day))
		w.followWhim(u, step)
	}}
	u.next = slices.MinFunc(append(w.chores(u), whim), func(a, b action) int { return a.at.Compare(b.at) })
}

var sentTypes = []string{"customer.", "checkout.session.", "invoice.paid", "invoice.payment_failed", "invoice.voided",
	"invoice.marked_uncollectible", "invoice_payment.paid", "charge.refunded", "charge.dispute."}

// notSent lets a few other events through as well: invoice.payment_succeeded repeats a fact, and the rest mean nothing.
func (w *Workload) notSent(e stripesim.Event) bool {
	return !slices.ContainsFunc(sentTypes, func(prefix string) bool { return strings.HasPrefix(e.Type, prefix) }) && !w.chance(0.02)
}

func (w *Workload) chance(p float64) bool { return w.random.Float64() < p }

// within returns a whole number of seconds up to limit.
func (w *Workload) within(limit time.Duration) time.Duration {
	return time.Duration(1+w.random.Int64N(int64(limit/time.Second))) * time.Second
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// agenda is a heap of users, by the time of their next action.
type agenda []*user

func (a agenda) Len() int      { return len(a) }
func (a agenda) Swap(i, j int) { a[i], a[j] = a[j], a[i] }
func (a agenda) Less(i, j int) bool {
	return cmp.Or(a[i].next.at.Compare(a[j].next.at), cmp.Compare(a[i].id, a[j].id)) < 0
}
func (a *agenda) Push(u any) { *a = append(*a, u.(*user)) }
func (a *agenda) Pop() any   { panic("users never leave the agenda") }
