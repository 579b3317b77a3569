// Package chaos runs a cluster of real processes under load, and injects faults such as killed servers and cut
// connections. After each fault it checks that no acknowledged event was lost or applied twice.
package chaos

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"github.com/pawl/pawl/loadtest/internal/rig"
)

// A Plan describes a run. The seed fixes what is done, though not how the processes interleave.
type Plan struct {
	Seed   uint64
	Faults []Fault
	Rounds int
	// Rate is events a second.
	Rate       int
	NATSConfig string
	// Progress gets a line as each fault begins.
	Progress io.Writer
}

// A Report lists the faults that a run has passed, in their order.
type Report struct {
	Seed    uint64   `json:"seed"`
	Passed  []Impact `json:"passed"`
	Failure string   `json:"failure,omitzero"`
}

// An Impact is what one fault did to the service.
type Impact struct {
	Fault        string `json:"fault"`
	Acknowledged int    `json:"acknowledged"`
	// SentAgain counts the tries that got a 503 or no answer.
	SentAgain int `json:"sent_again"`
	// Silence is the longest that one of the streams acknowledged nothing.
	Silence float64 `json:"longest_silence_seconds"`
	// Resumed is how long it took until every partition had applied a new event: from
	// the fault if the cluster can work through it, else from its healing.
	Resumed float64 `json:"resumed_after_seconds"`
}

// Run stops at the first broken promise. Its error has the seed and the end of each process's log.
func Run(ctx context.Context, r *rig.Rig, plan Plan) (Report, error) {
	report := Report{Seed: plan.Seed}
	s := &deployment{rig: r, nats: natsCluster{rig: r, configFile: plan.NATSConfig}}
	defer s.close()
	fmt.Fprintf(plan.Progress, "seed %d: starting the cluster\n", plan.Seed)
	if err := s.runFaults(ctx, plan, &report); err != nil {
		report.Failure = err.Error()
		fmt.Fprintln(plan.Progress, s.logTails())
		return report, fmt.Errorf("--seed %d: %w", plan.Seed, err)
	}
	return report, nil
}

func (s *deployment) runFaults(ctx context.Context, plan Plan, report *Report) error {
	if err := s.open(ctx); err != nil {
		return err
	}
	var instances []instance
	for _, pawl := range s.pawls {
		instances = append(instances, instance{pawl.Public, pawl.Private})
	}
	traffic := newTraffic(plan.Seed, instances)
	defer traffic.outbox.Close()
	random := rand.New(rand.NewPCG(plan.Seed, 0))
	for range plan.Rounds {
		for _, i := range random.Perm(len(plan.Faults)) {
			fault := plan.Faults[i]
			fmt.Fprintf(plan.Progress, "%s %d/%d %s\n", time.Now().UTC().Format(time.TimeOnly), len(report.Passed)+1, plan.Rounds*len(plan.Faults), fault.Name)
			t := &trial{deployment: s, traffic: traffic, random: random}
			if err := t.run(ctx, fault, plan.Rate); err != nil {
				return fmt.Errorf("%s: %w", fault.Name, err)
			}
			report.Passed = append(report.Passed, Impact{
				fault.Name, traffic.tally.acknowledged, traffic.tally.sentAgain, seconds(traffic.tally.silence), seconds(t.resumed),
			})
		}
	}
	return nil
}

func seconds(d time.Duration) float64 { return float64(d.Milliseconds()) / 1000 }

// A trial is one fault, under load.
type trial struct {
	*deployment
	traffic *traffic
	random  *rand.Rand
	resumed time.Duration
	// finally, if a fault sets it, makes further checks once the traffic has stopped and all of it is applied.
	finally func(context.Context) error
	// cleanUp, if a fault sets it, runs last.
	cleanUp func()
}

func (t *trial) run(ctx context.Context, fault Fault, rate int) error {
	defer func() {
		if t.cleanUp != nil {
			t.cleanUp()
		}
	}()
	began := time.Now()
	t.traffic.begin()
	stop := make(chan struct{})
	group, loaded := errgroup.WithContext(ctx)
	group.Go(func() error { return t.traffic.send(loaded, rate, stop) })
	group.Go(func() error {
		defer close(stop)
		t.linger(loaded, time.Second, 2*time.Second)
		if err := t.checkProxies(); err != nil {
			return err
		}
		if err := fault.strike(t, loaded); err != nil {
			return err
		}
		// What was healed must take up its work again, and do it.
		if err := t.whole(loaded); err != nil {
			return err
		}
		_, err := t.awaitProgress(loaded)
		return err
	})
	if err := group.Wait(); err != nil {
		return err
	}
	if fault.rewinds {
		if err := t.awaitTrue(ctx, "the rewind to be reported", "SELECT EXISTS ("+rewindConcern+")"); err != nil {
			return err
		}
	}
	if err := t.settle(ctx); err != nil {
		return err
	}
	if t.finally != nil {
		if err := t.finally(ctx); err != nil {
			return err
		}
	}
	if err := t.closeRewind(ctx, fault); err != nil {
		return err
	}

	switch alarm := t.alarmSince(began); {
	case alarm != "" && !fault.losesEvents:
		return fmt.Errorf("a false alarm: %s", alarm)
	case alarm == "" && fault.losesEvents:
		return errors.New("no Pawl reported the loss")
	case fault.losesEvents:
		if err := t.catchUp(ctx); err != nil {
			return err
		}
	}
	return t.traffic.audit(ctx, t.database.Pool)
}

const rewindConcern = "SELECT since FROM pawl.losses WHERE kind = 'rewound'"

// closeRewind dismisses the concern that a fault must raise, and then demands that there is none.
func (t *trial) closeRewind(ctx context.Context, fault Fault) error {
	if fault.rewinds {
		if err := t.execute(ctx, "dismiss", t.rig.Command("dismiss", "rewound", "--database-url", t.database.URL)); err != nil {
			return err
		}
	}
	var raised bool
	if err := t.database.QueryRow(ctx, "SELECT EXISTS ("+rewindConcern+")").Scan(&raised); err != nil {
		return err
	}
	if raised {
		return errors.New("a false alarm: the database has not gone back")
	}
	return nil
}

// alarmSince returns a line in which a Pawl tells its operator that events were lost.
func (t *trial) alarmSince(since time.Time) string {
	for _, pawl := range t.pawls {
		for line := range strings.Lines(pawl.Log()) {
			if gjson.Get(line, "gap").Bool() && gjson.Get(line, "time").Time().After(since) {
				return line
			}
		}
	}
	return ""
}

// linger lets a seeded length of time pass.
func (t *trial) linger(ctx context.Context, least, most time.Duration) {
	pause(ctx, least+time.Duration(t.random.Int64N(int64(most-least))))
}

// awaitProgress returns how long it takes until every partition has applied an event stored from now on.
func (t *trial) awaitProgress(ctx context.Context) (time.Duration, error) {
	now := time.Now()
	err := t.awaitTrue(ctx, "every partition to apply a new event",
		"SELECT coalesce(min(stamp) > $1, false) FROM pawl.cursors WHERE stream_id IN ("+currentStreams+")", now.UnixNano())
	return time.Since(now), err
}

// resumes is awaitProgress for the report.
func (t *trial) resumes(ctx context.Context) error {
	took, err := t.awaitProgress(ctx)
	t.resumed = max(t.resumed, took)
	return err
}
