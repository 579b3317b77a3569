package convergence

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pawl/pawl/internal/platform/periodic"
)

// RunDisordered delivers so many steps duplicated, late and reversed. It then checks every user and subscription
// against the truth, and every commit on the way against the promises about floors and live subscriptions.
// The error is for a run that could not finish; broken promises are in the report.
func RunDisordered(ctx context.Context, pawl Pawl, config Config, steps int) (*Report, error) {
	workload := NewWorkload(config)
	report := &Report{Seed: config.Seed, Steps: steps}
	for range steps {
		report.steps = append(report.steps, workload.Next())
	}
	deliveries := Disorder(report.steps, config.Seed)
	report.Deliveries = len(deliveries)

	protectedAt, err := deliverAll(ctx, pawl, deliveries)
	if err != nil {
		return report, err
	}
	versions, err := report.auditEnd(ctx, pawl, workload.Auditor)
	if err != nil {
		return report, err
	}
	return report, report.auditFeed(ctx, pawl, newFeedAudit(workload.Auditor, deliveries, protectedAt), versions)
}

// deliverAll returns, for each protected subscription, a version of its user from which on the floor must hold.
func deliverAll(ctx context.Context, pawl Pawl, deliveries []Delivery) (map[string]int64, error) {
	var mu sync.Mutex
	protectedAt := map[string]int64{}
	err := forEach(ctx, deliveries, func(ctx context.Context, d Delivery) error {
		if err := pawl.Deliver(ctx, d); err != nil || d.Protection == nil {
			return err
		}
		e, err := pawl.Entitlement(ctx, d.User)
		mu.Lock()
		defer mu.Unlock()
		if _, repeated := protectedAt[d.Protection.Subscription]; !repeated {
			protectedAt[d.Protection.Subscription] = e.Version
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return protectedAt, pawl.Settle(ctx)
}

// auditEnd returns each user's last version.
func (r *Report) auditEnd(ctx context.Context, pawl Pawl, auditor *Auditor) (map[string]int64, error) {
	var mu sync.Mutex
	versions := map[string]int64{}
	return versions, forEach(ctx, auditor.Users(), func(ctx context.Context, user string) error {
		truth := auditor.Truth(user)
		got, err := pawl.Entitlement(ctx, user)
		if err != nil {
			return err
		}
		var subscriptions []Subscription
		for _, id := range truth.Subscriptions() {
			s, err := pawl.Subscription(ctx, id)
			if err != nil {
				return err
			}
			subscriptions = append(subscriptions, s)
		}
		r.judge(truth, time.Time{}, got, subscriptions...)
		mu.Lock()
		defer mu.Unlock()
		versions[user] = got.Version
		return nil
	})
}

// auditFeed reads the feed until it has shown each user's last version.
func (r *Report) auditFeed(ctx context.Context, pawl Pawl, audit *feedAudit, versions map[string]int64) error {
	awaited := maps.Clone(versions)
	maps.DeleteFunc(awaited, func(_ string, version int64) bool { return version == 0 })
	for cursor := ""; len(awaited) > 0; {
		changes, next, err := pawl.Changes(ctx, cursor)
		if err == nil && len(changes) == 0 {
			err = periodic.Sleep(ctx, pollInterval)
		}
		if err != nil {
			return fmt.Errorf("read the change feed, which lacks the last change of %d users: %w", len(awaited), err)
		}
		for _, change := range changes {
			if version, ours := awaited[change.User]; ours {
				r.Changes++
				r.fault(change.User, time.Time{}, audit.check(change))
				if change.Version >= version {
					delete(awaited, change.User)
				}
			}
		}
		cursor = next
	}
	r.FloorsChecked, r.MovesChecked = audit.floorsChecked, audit.movesChecked
	return nil
}

// moment is one call in the natural order, and what must hold once it is applied.
type moment struct {
	Delivery
	at        time.Time
	owedUntil time.Time // Zero unless the user is a paying customer.
	truth     *Truth    // Set for a step's last call.
}

// RunInOrder delivers so many steps in their natural order, and looks at the user after every single event.
// A paying customer must have access then, and after a whole step the state must be the true one.
func RunInOrder(ctx context.Context, pawl Pawl, config Config, steps int) (*Report, error) {
	report := &Report{Seed: config.Seed, Steps: steps}
	// Users have nothing to do with each other, so round n holds every user's nth call.
	for _, round := range report.rounds(NewWorkload(config)) {
		report.Deliveries += len(round)
		if err := forEach(ctx, round, func(ctx context.Context, m moment) error { return pawl.Deliver(ctx, m.Delivery) }); err != nil {
			return report, err
		}
		if err := pawl.Settle(ctx); err != nil {
			return report, err
		}
		err := forEach(ctx, round, func(ctx context.Context, m moment) error {
			got, err := pawl.Entitlement(ctx, m.User)
			if err == nil {
				report.auditMoment(m, got)
			}
			return err
		})
		if err != nil {
			return report, err
		}
	}
	return report, nil
}

func (r *Report) rounds(workload *Workload) [][]moment {
	var rounds [][]moment
	calls, admittedUntil := map[string]int{}, map[string]time.Time{}
	for range r.Steps {
		step := workload.Next()
		r.steps = append(r.steps, step)
		truth := workload.Auditor.Truth(step.User)
		deliveries := step.Deliveries()
		for i, delivery := range deliveries {
			m := moment{Delivery: delivery, at: step.At}
			if i == len(deliveries)-1 {
				m.truth = &truth
			}
			switch owed := truth.OwedUntil(); {
			case !owed.After(step.At):
			case m.truth != nil:
				m.owedUntil = owed
			case delivery.Event.Type == "invoice.marked_uncollectible", delivery.Event.Type == "invoice.voided":
				// A debt that is written off was not paid. Its grace ends, and the event that follows says what comes next.
			case admittedUntil[step.User].After(step.At):
				// Between the events of one step, someone who was in and stays in must not flicker out.
				m.owedUntil = step.At.Add(time.Second)
			}
			if m.owedUntil.After(step.At) {
				r.PayingChecked++
			}
			if calls[step.User] == len(rounds) {
				rounds = append(rounds, nil)
			}
			rounds[calls[step.User]] = append(rounds[calls[step.User]], m)
			calls[step.User]++
		}
		admittedUntil[step.User] = truth.accessUntil()
	}
	return rounds
}

func (r *Report) auditMoment(m moment, got Entitlement) {
	if got.AccessUntil.Before(m.owedUntil) {
		r.fault(m.User, m.at, fmt.Errorf("a paying customer is locked out: after %s %s access ends at %s (%s), but is owed until %s",
			m.Event.Type, m.Event.ID, got.AccessUntil.Format(time.RFC3339), got.Reason, m.owedUntil.Format(time.RFC3339)))
	} else if m.truth != nil {
		r.judge(*m.truth, m.at, got)
	}
}

// forEach starts the calls in order, a fixed number at a time, and stops at the first error.
func forEach[T any](ctx context.Context, items []T, call func(context.Context, T) error) error {
	group, groupCtx := errgroup.WithContext(ctx)
	queue := make(chan T)
	for range min(callers, len(items)) {
		group.Go(func() error {
			for item := range queue {
				if err := call(groupCtx, item); err != nil {
					return err
				}
			}
			return nil
		})
	}
	group.Go(func() error {
		defer close(queue)
		for _, item := range items {
			select {
			case queue <- item:
			case <-groupCtx.Done():
				return groupCtx.Err()
			}
		}
		return nil
	})
	return group.Wait()
}
