package convergence

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pawl/pawl/internal/dev/stripesim"
)

// maxFaultsShown keeps a failure readable; the rest are only counted.
const maxFaultsShown = 3

// Report is the outcome of a run.
type Report struct {
	Seed       uint64
	Steps      int
	Deliveries int

	Exact     int // States that obey the laws.
	Tied      int // States after an ambiguous tie, which are counted apart...
	TiedOther int // ...and how many of those are a reading other than the true one.

	Owing         int // States in which the user was owed a plan.
	Twins         int // States that were compared with the one before, from which they differ in one payment.
	SteadyChecked int // Moments within a step at which a paying customer had to keep their plan.

	Changes       int // Commits seen in the change feed.
	FloorsChecked int // Commits at which a floor had to hold.
	MovesChecked  int // Commits at which the user had to stay on a live subscription.

	Faults []Fault

	mu    sync.Mutex
	steps []Step
	last  map[string]Outcome // By user.
}

// Fault is a broken promise.
type Fault struct {
	User string
	At   time.Time // The simulated moment, up to which the history matters.
	Err  error
}

func (r *Report) String() string {
	return fmt.Sprintf("seed %d: %d steps in %d deliveries; %d lawful states, %d tied (%d read the other way), %d owed a plan, %d twins, %d faults; "+
		"%d commits (%d under a floor, %d on a live subscription); %d moments within a step",
		r.Seed, r.Steps, r.Deliveries, r.Exact, r.Tied, r.TiedOther, r.Owing, r.Twins, len(r.Faults),
		r.Changes, r.FloorsChecked, r.MovesChecked, r.SteadyChecked)
}

// Err describes the first faults, each with its user's history. It is nil if there are none.
func (r *Report) Err() error {
	// Early faults have the shortest histories, and a user's later ones mostly repeat the first.
	faults, shown := slices.Clone(r.Faults), map[string]bool{}
	slices.SortStableFunc(faults, func(a, b Fault) int { return a.At.Compare(b.At) })
	var all []error
	for _, f := range faults {
		if shown[f.User] || len(shown) == maxFaultsShown {
			continue
		}
		shown[f.User] = true
		all = append(all, fmt.Errorf("seed %d, %s: %w\n%s", r.Seed, f.User, f.Err, r.history(f)))
	}
	return errors.Join(all...)
}

func (r *Report) fault(user string, at time.Time, err error) {
	if err == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.Faults = append(r.Faults, Fault{user, at, err})
}

func (r *Report) judge(truth Truth, got Answers) {
	exact, err := truth.Check(got)
	r.fault(truth.User, truth.At, err)
	r.fault(truth.User, truth.At, r.compareWithLast(Outcome{truth, got}))
	r.mu.Lock()
	defer r.mu.Unlock()
	if truth.planOwed(truth.At) > 0 {
		r.Owing++
	}
	switch {
	case err != nil:
	case !truth.Tied():
		r.Exact++
	case exact:
		r.Tied++
	default:
		r.Tied++
		r.TiedOther++
	}
}

// compareWithLast takes a user's history without its last step as its twin.
func (r *Report) compareWithLast(now Outcome) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.last == nil {
		r.last = map[string]Outcome{}
	}
	before, ok := r.last[now.User]
	r.last[now.User] = now
	if !ok {
		return nil
	}
	twins, err := CheckTwins(before, now)
	if twins {
		r.Twins++
	}
	return err
}

func (r *Report) history(f Fault) string {
	var text strings.Builder
	for _, step := range r.steps {
		if step.User != f.User || step.At.After(f.At) {
			continue
		}
		fmt.Fprintf(&text, "  %s %s\n", step.At.Format(time.DateTime), step.Name)
		if p := step.Protection; p != nil {
			fmt.Fprintf(&text, "      %s until %s\n", p.Subscription, p.floor().Format(time.DateTime))
		}
		if g := step.Grant; g != nil {
			fmt.Fprintf(&text, "      %s: %d×%s until %v\n", g.Key, g.Quantity, g.Plan, g.Until)
		}
		for _, e := range step.Events {
			fmt.Fprintf(&text, "      %.10s %.4s %s %s\n", e.ID, e.Format.Shape.APIVersion(), e.Type, describe(e.Object))
		}
	}
	return text.String()
}

func describe(object stripesim.Object) string {
	switch o := object.(type) {
	case stripesim.Subscription:
		text := fmt.Sprintf("%.10s %s:", o.ID, o.Status)
		for _, item := range o.Items {
			text += " " + describeItem(item, item.PeriodEnd)
		}
		return text
	case stripesim.Checkout:
		return fmt.Sprintf("%s %.9s", o.Items[0].Price.ID, o.PaymentIntent)
	case stripesim.Refund:
		return fmt.Sprintf("%.9s %s %d", o.Charge, o.Status, o.Amount)
	case stripesim.Invoice:
		text := fmt.Sprintf("%.9s of %.10s, due %d:", o.ID, o.Subscription, o.AmountDue)
		for _, line := range o.Lines {
			text += fmt.Sprintf(" %+d %s", line.Amount, describeItem(line.Item, line.End))
		}
		return text
	case stripesim.Charge:
		return fmt.Sprintf("%.9s of %.9s, refunded %d of %d", o.ID, cmp.Or(o.Invoice, o.PaymentIntent), o.AmountRefunded, o.Amount)
	case stripesim.InvoicePayment:
		return fmt.Sprintf("%.9s of %.9s", o.LatestCharge, o.Invoice)
	case stripesim.Dispute:
		return fmt.Sprintf("%.9s %s %d", o.Charge, o.Status, o.Amount)
	}
	return ""
}

func describeItem(item stripesim.Item, end time.Time) string {
	return fmt.Sprintf("%d×%s to %s", item.Quantity, strings.TrimPrefix(item.Price.ID, "price_"), end.Format(time.DateOnly))
}
