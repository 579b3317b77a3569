package billingpage

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	sim "github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/schema"
)

// A life is one subscription on a simulated Stripe, and what was done to it.
type life struct {
	*sim.Account
	*rand.Rand
	id, customer string
	story        []string
}

func pick[T any](l *life, choices ...T) T { return choices[l.IntN(len(choices))] }

func newLife(seed uint64) *life {
	l := &life{Rand: rand.New(rand.NewPCG(seed, 1))}
	l.Account = sim.New(sim.Config{Start: time.Date(2030, 1, 1+l.IntN(31), 9, 0, 0, 0, time.UTC), Format: sim.Format{Shape: pick(l, sim.BeforeBasil, sim.Basil)}})
	l.AddPrice(sim.Price{ID: "pro", Amount: 2000})
	l.AddPrice(sim.Price{ID: "basic", Amount: 799})
	l.AddPrice(sim.Price{ID: "yearly", Amount: 20000, Interval: sim.Yearly})
	l.AddPrice(sim.Price{ID: "tiered", Tiers: []sim.Tier{{UpTo: 2, Amount: 1000}, {Amount: 600}}})
	l.AddPrice(sim.Price{ID: "storage", Amount: 300})
	l.AddCoupon(sim.Coupon{ID: "third", PercentOff: 33.3})
	l.AddCoupon(sim.Coupon{ID: "five", AmountOff: 500, Duration: sim.Repeating, Months: 2})
	l.AddCoupon(sim.Coupon{ID: "once", PercentOff: 50, Duration: sim.Once})
	order := sim.Order{
		Price:     pick(l, "pro", "pro", "basic", "yearly", "tiered"),
		Quantity:  pick[int64](l, 1, 1, 3),
		Flexible:  pick(l, true, false),
		TrialDays: pick(l, 0, 0, 0, 14),
		Coupon:    pick(l, "", "", "", "third", "five", "once"),
	}
	if l.IntN(12) == 0 {
		order.TaxRates = []sim.TaxRate{l.AddTaxRate(20)}
	}
	s := sim.Must(l.Subscribe(order))
	l.id = s.ID
	l.customer = s.Customer
	l.story = []string{fmt.Sprintf("%+v", order)}
	return l
}

// act does something that a customer or a merchant might. What Stripe refuses changes nothing.
func (l *life) act() {
	l.pass(pick(l, time.Minute, 50*time.Hour, 9*24*time.Hour, 33*24*time.Hour))
	change := sim.Change{Proration: pick(l, sim.InvoiceNow, sim.InvoiceNow, sim.InvoiceLater, sim.NoProration)}
	action := pick(l, "seats", "seats", "plan", "add", "remove", "declined", "coupon", "credit", "note", "pause", "cancel", "schedule", "void", "wait")
	s := l.Subscription(l.id)
	switch action {
	case "seats":
		change.Quantity = pick[int64](l, 1, 3, 8)
		_, _ = l.ChangePlan(l.id, change)
	case "plan":
		change.Price = pick(l, "pro", "basic", "yearly")
		_, _ = l.ChangePlan(l.id, change)
	case "add":
		change.Price = "storage"
		_, _ = l.AddItem(l.id, change)
	case "remove":
		change.Item = s.Items[len(s.Items)-1].ID
		_, _ = l.RemoveItem(l.id, change)
	case "declined":
		_, _ = l.ChangePlan(l.id, sim.Change{Quantity: 20, Behavior: sim.PendingIfIncomplete, Declined: true})
	case "coupon":
		_, _ = l.SetCoupon(l.id, pick(l, "", "third", "five", "once"))
	case "credit":
		_, _ = l.GrantCredit(l.customer, pick[int64](l, 300, 2500, 90000))
	case "note":
		_, _ = l.IssueCreditNote(sim.CreditNote{Invoice: s.LatestInvoice, Credited: 400})
	case "pause":
		_, _ = l.PauseCollection(l.id, !s.CollectionPaused)
	case "cancel":
		_, _ = l.CancelAt(l.id, s.PeriodEnd.AddDate(0, 0, pick(l, 0, 0, 10, 400)))
	case "schedule":
		_, _ = l.ScheduleChange(l.id, sim.Change{Price: "basic"})
	case "void":
		_, _ = l.VoidInvoice(s.LatestInvoice)
	}
	l.story = append(l.story, fmt.Sprintf("%s %s %s×%d (proration %d)", l.Now().Format(time.DateTime), action, change.Price, change.Quantity, change.Proration))
}

func (l *life) pass(d time.Duration) {
	for end := l.Now().Add(d); l.Now().Before(end); {
		// Renewals and their collection, an hour later, each happen at their own time.
		next := end
		periodEnd := l.Subscription(l.id).PeriodEnd
		for _, due := range []time.Time{periodEnd, l.Invoice(l.Subscription(l.id).LatestInvoice).CollectAt} {
			if due.After(l.Now()) && due.Before(next) {
				next = due
			}
		}
		l.SetTime(next)
		l.RunDue()
	}
}

// promise returns the next payment that the events so far give, in a random order.
func (l *life) promise(t *testing.T) *NextPayment {
	derived := &store.Derived{Facts: &rules.Subscription{}, Invoices: map[string]*rules.Invoice{}}
	var customer rules.Customer
	events := l.Events()
	for _, i := range l.Perm(len(events)) {
		switch e, err := schema.DecodeStripeEvent(events[i].Payload()); {
		case err != nil:
			t.Fatal(err)
		case e.Subscription != nil:
			derived.Facts.Merge(rules.SubscriptionFacts(&e))
		case e.Schedule != nil:
			derived.Facts.Merge(rules.ScheduleFacts(&e))
		case e.Customer != nil:
			customer.Merge(rules.CustomerFacts(&e, nil))
		case e.Invoice != nil:
			if derived.Invoices[e.Invoice.ID] == nil {
				derived.Invoices[e.Invoice.ID] = &rules.Invoice{}
			}
			derived.Invoices[e.Invoice.ID].Merge(rules.InvoiceFacts(&e))
		}
	}
	policy := &rules.Policy{}
	invoices := slices.Collect(maps.Values(derived.Invoices))
	derived.Derivation = rules.Derive(policy, l.id, derived.Facts, invoices, &customer)
	v := newView(derived, policy, schema.TimeOf(new(l.Now())))
	v.payer = payer{customer: customer, customerInvoices: invoices}
	return v.subscription().NextPayment
}

// collect lets the period end, and returns the invoice that Stripe then really makes and collects, if any.
func (l *life) collect() (invoice sim.Invoice, found bool) {
	before := l.Subscription(l.id)
	l.pass(max(0, before.PeriodEnd.Sub(l.Now())) + 2*time.Hour)
	for _, invoice := range l.InvoicesOf(l.id)[len(before.Invoices):] {
		if invoice.Status != sim.InvoiceVoid {
			return invoice, true
		}
	}
	return invoice, false
}

func TestTheNextPaymentIsWhatStripeThenCharges(t *testing.T) {
	t.Parallel()
	var promised, named, reduced int
	for seed := range uint64(1500) {
		l := newLife(seed)
		for range l.IntN(5) {
			l.act()
		}
		next := l.promise(t)
		// A phase that begins within a period may be billed then, or with the next renewal.
		scheduled := l.Subscription(l.id).Schedule.ID != ""
		invoice, billed := l.collect()
		story := strings.Join(l.story, "\n")
		switch {
		case next == nil && billed && invoice.AmountDue > 0:
			t.Errorf("seed %d: no payment was announced, and %d was charged:\n%s", seed, invoice.AmountDue, story)
		case next == nil:
			continue
		case billed && next.At.After(invoice.Created), billed && !scheduled && next.At.Before(invoice.Created):
			t.Errorf("seed %d: announced for %s, and billed on %s:\n%s", seed, next.At, invoice.Created, story)
		case next.Amount == nil:
		case !billed || *next.Amount != invoice.AmountDue:
			t.Errorf("seed %d: %d was announced, and %d charged:\n%s", seed, *next.Amount, invoice.AmountDue, story)
		default:
			named++
			if invoice.AmountDue < invoice.Total || invoice.Discount.ID != "" {
				reduced++
			}
		}
		promised++
	}
	// Saying nothing would pass the checks above.
	t.Logf("%d payments were announced, %d with an amount, %d of those with a credit or a coupon", promised, named, reduced)
	if named*5 < promised*2 || reduced*5 < named {
		t.Error("too few amounts were named")
	}
}
