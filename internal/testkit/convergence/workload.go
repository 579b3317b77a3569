// Package convergence checks that Pawl gives people what they paid for, however Stripe's events arrive.
//
// An [Auditor] does not work out what Pawl's answer should be, since it would then repeat the rules and their
// mistakes. It reads a simulated Stripe's cash and list prices, and holds the answers to four laws: see
// [ErrFreeRide], [ErrPaidNotKept], [ErrPayingGivesLess] and [ErrReachesTooFar].
//
// The histories come from two places. A [History] is a few actions on one subscription, and [Exhaust] tries
// them all. A [Workload] plays whole lives of many customers. The package imports none of Pawl's rules or decoders.
package convergence

import (
	"cmp"
	"container/heap"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pawl/pawl/internal/dev/stripesim"
)

// start is far ahead, so that no deadline passes on Pawl's own clock during a run.
var start = time.Date(2040, time.January, 1, 0, 0, 0, 0, time.UTC)

// Config describes a workload. The same Config always gives the same steps.
type Config struct {
	Seed      uint64 // Not zero.
	Users     int
	PlansOnly bool      // Every subscription has one item, a plan, and nothing else is sold or given.
	Start     time.Time // When the first user appears. An Auditor needs the default, which is far ahead.
}

// Step is one thing that a user, an operator or Stripe did.
type Step struct {
	Name       string
	User       string
	At         time.Time
	Events     []stripesim.Event // Those that an endpoint set up for Pawl is sent.
	Protection *Protection
	Grant      *Grant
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

// Grant is an operator's gift of a plan or an add-on.
type Grant struct {
	Key       string     `json:"-"`
	Plan      string     `json:"plan"`
	Quantity  int64      `json:"quantity"`
	Until     *time.Time `json:"until"` // Nil for no end.
	Withdrawn bool       `json:"-"`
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
	payments      []string           // The payment intents of their one-time purchases.
	declined      string             // A Checkout session left open by a declined card.
	debit         string             // A Checkout session whose bank debit is pending.
	disputes      []string           // Still open.
	refunds       []stripesim.Refund // Still pending.

	nextAction time.Time // When they next do something of their own accord.
	next       appointment
}

// An appointment is a step that is to be taken at a set time.
type appointment struct {
	name string
	at   time.Time
	do   func(*Step)
}

// NewWorkload returns a workload in which nobody has subscribed yet.
func NewWorkload(config Config) *Workload {
	config.Start = cmp.Or(config.Start, start)
	w := &Workload{
		Stripe: newAccount(config.Seed, config.Start),
		config: config, random: rand.New(rand.NewPCG(config.Seed, 1)),
	}
	w.Auditor = newAuditor(w.Stripe)
	for i := range config.Users {
		u := &user{
			id:       fmt.Sprintf("user_%d_%d", config.Seed, i),
			shape:    pick(w.random, stripesim.Basil, stripesim.BeforeBasil),
			failRate: pick(w.random, 0, 0.1, 0.3, 0.8),
			dunning: stripesim.Dunning{
				Retries:     pick(w.random, []time.Duration{day}, []time.Duration{3 * day, 5 * day, 7 * day}, []time.Duration{10 * day, 25 * day}),
				Then:        pick(w.random, stripesim.Canceled, stripesim.Canceled, stripesim.Unpaid, stripesim.PastDue),
				Automations: w.chance(0.3),
			},
			nextAction: config.Start.Add(w.within(30 * day)),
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
	w.Stripe.SetFormat(stripesim.Format{Shape: u.shape})
	w.Stripe.SetDunning(u.dunning)
	u.next.do(&step)
	step.Events = slices.DeleteFunc(w.Stripe.TakeEvents(), w.notSent)
	w.Auditor.observe(step)

	// Steps in the same second, or close together, are the hardest to put in order.
	if w.chance(0.2) {
		u.nextAction = step.At.Add(pick(w.random, 0, 0, 0, time.Second, 10*time.Minute))
	}
	w.plan(u)
	heap.Fix(&w.users, 0)
	return step
}

// plan picks what happens next to a user: Stripe's next chore, or an action of theirs if that comes first.
func (w *Workload) plan(u *user) {
	own := appointment{at: u.nextAction, do: func(step *Step) {
		u.nextAction = step.At.Add(w.within(70 * day))
		w.act(u, step)
	}}
	u.next = slices.MinFunc(append(w.chores(u), own), func(a, b appointment) int { return a.at.Compare(b.at) })
}

var sentTypes = []string{"customer.", "checkout.session.", "invoice.paid", "invoice.payment_failed", "invoice.voided",
	"invoice.updated", "invoice.marked_uncollectible", "invoice.finalized", "invoice.finalization_failed", "invoice.overdue",
	"invoice_payment.paid", "credit_note.", "refund.", "charge.refund", "charge.dispute."}

// notSent lets a few other events through as well: invoice.payment_succeeded repeats a fact, and the rest mean nothing.
func (w *Workload) notSent(e stripesim.Event) bool {
	return unwanted(e) && !w.chance(0.02)
}

// unwanted reports whether an endpoint that is set up for Pawl does not ask for the event.
func unwanted(e stripesim.Event) bool {
	return !slices.ContainsFunc(sentTypes, func(prefix string) bool { return strings.HasPrefix(e.Type, prefix) })
}

func (w *Workload) newID(prefix string) string {
	return prefix + "_" + strconv.FormatUint(w.random.Uint64(), 36)
}

func (w *Workload) chance(p float64) bool { return w.random.Float64() < p }

// within returns a whole number of seconds up to limit.
func (w *Workload) within(limit time.Duration) time.Duration {
	return time.Duration(1+w.random.Int64N(int64(limit/time.Second))) * time.Second
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// agenda is a heap of users, by the time of their next step.
type agenda []*user

func (a agenda) Len() int      { return len(a) }
func (a agenda) Swap(i, j int) { a[i], a[j] = a[j], a[i] }
func (a agenda) Less(i, j int) bool {
	return cmp.Or(a[i].next.at.Compare(a[j].next.at), cmp.Compare(a[i].id, a[j].id)) < 0
}
func (a *agenda) Push(u any) { *a = append(*a, u.(*user)) }
func (a *agenda) Pop() any   { panic("users never leave the agenda") }
