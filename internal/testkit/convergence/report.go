package convergence

import (
	"errors"
	"fmt"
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

	Exact     int // States that are the true one.
	Tied      int // States after an ambiguous tie, which are counted apart...
	TiedOther int // ...and how many of those are a reading other than the true one.

	Changes       int // Commits seen in the change feed.
	FloorsChecked int // Commits at which a floor had to hold.
	MovesChecked  int // Commits at which the user had to stay on a live subscription.
	PayingChecked int // Moments at which a paying customer had to have access.

	Faults []Fault

	mu    sync.Mutex
	steps []Step
}

// Fault is a broken promise.
type Fault struct {
	User string
	At   time.Time // The simulated moment; zero for the end of the run.
	Err  error
}

func (r *Report) String() string {
	return fmt.Sprintf("seed %d: %d steps in %d deliveries; %d states exact, %d tied (%d read the other way), %d faults; "+
		"%d commits (%d under a floor, %d on a live subscription); %d moments of paying customers",
		r.Seed, r.Steps, r.Deliveries, r.Exact, r.Tied, r.TiedOther, len(r.Faults), r.Changes, r.FloorsChecked, r.MovesChecked, r.PayingChecked)
}

// Err describes the first faults, each with its user's history. It is nil if there are none.
func (r *Report) Err() error {
	var all []error
	for _, f := range r.Faults[:min(len(r.Faults), maxFaultsShown)] {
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

func (r *Report) judge(truth Truth, at time.Time, got Entitlement, subscriptions ...Subscription) {
	exact, err := truth.Check(got, subscriptions...)
	r.fault(truth.User, at, err)
	r.mu.Lock()
	defer r.mu.Unlock()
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

func (r *Report) history(f Fault) string {
	var text strings.Builder
	for _, step := range r.steps {
		if step.User != f.User || !f.At.IsZero() && step.At.After(f.At) {
			continue
		}
		fmt.Fprintf(&text, "  %s %s\n", step.At.Format(time.DateTime), step.Name)
		if p := step.Protection; p != nil {
			fmt.Fprintf(&text, "      %s until %s\n", p.Subscription, p.floor().Format(time.DateTime))
		}
		for _, e := range step.Events {
			fmt.Fprintf(&text, "      %.10s %s %s\n", e.ID, e.Type, describe(e.Object))
		}
	}
	return text.String()
}

func describe(object stripesim.Object) string {
	switch o := object.(type) {
	case stripesim.Subscription:
		return fmt.Sprintf("%.10s %s %d×%s to %s", o.ID, o.Status, o.Items[0].Quantity, o.Items[0].Price.ID, o.PeriodEnd.Format(time.DateOnly))
	case stripesim.Invoice:
		text := fmt.Sprintf("%.9s of %.10s, due %d:", o.ID, o.Subscription, o.AmountDue)
		for _, line := range o.Lines {
			text += fmt.Sprintf(" %+d to %s", line.Amount, line.End.Format(time.DateOnly))
		}
		return text
	case stripesim.Charge:
		return fmt.Sprintf("%.9s of %.9s, refunded %d of %d", o.ID, o.Invoice, o.AmountRefunded, o.Amount)
	case stripesim.InvoicePayment:
		return fmt.Sprintf("%.9s of %.9s", o.LatestCharge, o.Invoice)
	case stripesim.Dispute:
		return fmt.Sprintf("%.9s %s", o.Charge, o.Status)
	}
	return ""
}
