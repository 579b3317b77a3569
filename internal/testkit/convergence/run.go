package convergence

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pawl/pawl/internal/platform/periodic"
)

// RunDisordered delivers so many steps duplicated, late and reversed. It then checks every user and subscription
// against the books, and every commit on the way against the promises about floors and live subscriptions.
// The error is for a run that could not finish; broken promises are in the report.
func RunDisordered(ctx context.Context, pawl Pawl, config Config, steps int) (*Report, error) {
	workload := NewWorkload(config)
	report := &Report{Seed: config.Seed, Steps: steps}
	if err := pawl.installClock(ctx); err != nil {
		return report, err
	}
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
		got, err := pawl.answers(ctx, user, truth.Moments())
		if err != nil {
			return err
		}
		for _, id := range truth.Subscriptions() {
			s, err := pawl.Subscription(ctx, id)
			if err != nil {
				return err
			}
			got.Subscriptions = append(got.Subscriptions, s)
		}
		r.judge(truth, got)
		mu.Lock()
		defer mu.Unlock()
		versions[user] = got.Entitlement.Version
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
				r.fault(change.User, forever, audit.check(change))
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

// A checkpoint is one call in the natural order, and what must hold once it is applied.
type checkpoint struct {
	Delivery
	truth *Truth // Set for a step's last call.
	at    time.Time
	// Between the events of one step, a user must keep a plan of the worth that they were owed both before it and after it.
	steady int64
}

// RunInOrder delivers so many steps in their natural order, and looks at the user after every single event.
// A paying customer must not flicker out then, and after a whole step every coming day must obey the laws.
func RunInOrder(ctx context.Context, pawl Pawl, config Config, steps int) (*Report, error) {
	report := &Report{Seed: config.Seed, Steps: steps}
	if err := pawl.installClock(ctx); err != nil {
		return report, err
	}
	// Users have nothing to do with each other, so round n holds every user's nth call.
	for _, round := range report.rounds(NewWorkload(config)) {
		report.Deliveries += len(round)
		if err := forEach(ctx, round, func(ctx context.Context, c checkpoint) error { return pawl.Deliver(ctx, c.Delivery) }); err != nil {
			return report, err
		}
		if err := pawl.Settle(ctx); err != nil {
			return report, err
		}
		if err := forEach(ctx, round, func(ctx context.Context, c checkpoint) error {
			got, err := pawl.answers(ctx, c.User, c.moments())
			if err == nil {
				report.auditCheckpoint(c, got)
			}
			return err
		}); err != nil {
			return report, err
		}
	}
	return report, nil
}

// A Model stands in for Pawl where only its rules are under test.
type Model interface {
	Deliver(d Delivery)
	// Answers says what the user has at each of the moments. It may leave the subscriptions out.
	Answers(user string, moments []time.Time) Answers
	// Fork returns a model that has had the same deliveries, and goes its own way from here.
	Fork() Model
}

// RunModel is [RunInOrder] for a model. With no pipeline to wait for, it tries far more histories in the same time.
func RunModel(model Model, config Config, steps int) *Report {
	report := &Report{Seed: config.Seed, Steps: steps}
	for _, c := range slices.Concat(report.rounds(NewWorkload(config))...) {
		report.Deliveries++
		model.Deliver(c.Delivery)
		report.auditCheckpoint(c, model.Answers(c.User, c.moments()))
	}
	return report
}

func (r *Report) rounds(workload *Workload) [][]checkpoint {
	var rounds [][]checkpoint
	calls, previous := map[string]int{}, map[string]Truth{}
	for range r.Steps {
		step := workload.Next()
		r.steps = append(r.steps, step)
		truth := workload.Auditor.Truth(step.User)
		var steady int64
		if before, ok := previous[step.User]; ok {
			// A second earlier, so that a period which ends just now still counts. But after a tie
			// Pawl may believe in a cancellation for just now that was withdrawn.
			then := step.At
			if !before.Tied() {
				then = latest(then.Add(-time.Second), before.At)
			}
			owedBefore := max(before.planOwed(step.At), before.withLeewayAt(step.At).planOwed(then))
			steady = min(truth.planOwed(step.At), owedBefore)
		}
		previous[step.User] = truth

		deliveries := step.Deliveries()
		for i, delivery := range deliveries {
			c := checkpoint{Delivery: delivery, at: step.At, steady: steady}
			if i == len(deliveries)-1 {
				c.truth = &truth
			} else if steady > 0 {
				r.SteadyChecked++
			}
			if calls[step.User] == len(rounds) {
				rounds = append(rounds, nil)
			}
			rounds[calls[step.User]] = append(rounds[calls[step.User]], c)
			calls[step.User]++
		}
	}
	return rounds
}

func (c checkpoint) moments() []time.Time {
	if c.truth != nil {
		return c.truth.Moments()
	}
	return []time.Time{c.at}
}

func (r *Report) auditCheckpoint(c checkpoint, got Answers) {
	if c.truth != nil {
		r.judge(*c.truth, got)
	} else if has := got.Future[0].in(seats); has.worth() < c.steady {
		r.fault(c.User, c.at, fmt.Errorf("%w: a paying customer flickers out, and has %v after %s %.10s", ErrPaidNotKept, has, c.Event.Type, c.Event.ID))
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
