package bench

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/pawl/pawl/internal/platform/periodic"
	"github.com/pawl/pawl/loadtest/internal/drive"
	"github.com/pawl/pawl/loadtest/internal/workload"
)

const (
	// turnTimeout bounds one measurement, filling and audit included.
	turnTimeout = time.Hour
	fillers     = 256
)

// The loads.
const (
	RenewalDay = "renewal-day"
	Updates    = "updates"
	Tasks      = "tasks"
)

// A Turn describes one timed load on one contender.
type Turn struct {
	Contender string
	Load      string
	// Subjects is the number of subscriptions or, with Tasks, of users.
	Subjects int
	// Stored events are applied before the clock starts; at least one for each subject.
	Stored int
	// The timed part ends after so many Events or after Duration. A RenewalDay is always sent whole.
	Events      int
	Duration    time.Duration
	Connections int
	// Rate is events a second, or zero for a closed loop.
	Rate int
	// Backlog holds Pawl's consumers back until all events are stored, and times only their drain.
	Backlog bool
	// Restart kills Pawl halfway through that drain, and starts it again.
	Restart bool
	// Padding is added to the size of each timed event.
	Padding int
}

// A Measurement is the result of a Turn that passed its audit.
type Measurement struct {
	Contender   string  `json:"contender"`
	Load        string  `json:"load"`
	Connections int     `json:"connections"`
	Backlog     bool    `json:"backlog"`
	Events      int     `json:"events"`
	Refusals    int     `json:"refusals"`
	Applied     float64 `json:"applied_per_second"`
	AckP50      float64 `json:"ack_p50_ms"`
	AckP99      float64 `json:"ack_p99_ms"`
	// AckMax is the longest wait for an answer: during the load or, with Restart, just after that.
	AckMax float64 `json:"ack_max_ms"`
	// VisibleP99 runs from when an event was due to be sent until a reader saw its change. Only a fixed rate has it.
	VisibleP99 float64 `json:"visible_p99_ms,omitzero"`
	PeakMiB    int64   `json:"peak_mib"`
	// Notices is how many the application got, and Told is Applied with the clock running until it had the last.
	Notices int     `json:"notices,omitzero"`
	Told    float64 `json:"told_per_second,omitzero"`
	// Cost includes the notices. A turn with Restart has none.
	Cost       Cost        `json:"cost,omitzero"`
	Statements []Statement `json:"statements,omitempty"`
}

// Measure takes one turn.
func (b *Bench) Measure(ctx context.Context, turn Turn) (Measurement, error) {
	ctx, cancel := context.WithTimeout(ctx, turnTimeout)
	defer cancel()
	figure := Measurement{Contender: turn.Contender, Load: turn.Load, Connections: turn.Connections, Backlog: turn.Backlog}
	measure := b.measureSeries
	if turn.Load == RenewalDay {
		measure = b.measureRenewalDay
	}
	peak, err := measure(ctx, turn, &figure)
	figure.PeakMiB = peak >> 20
	return figure, err
}

// measureSeries sends as much of an endless load as the turn allows.
func (b *Bench) measureSeries(ctx context.Context, turn Turn, figure *Measurement) (peakBytes int64, err error) {
	return b.with(ctx, turn.Contender, func(c *contender) error {
		updates := workload.NewUpdates(turn.Subjects)
		load := drive.Load{Address: c.address, Request: updates.Request, Connections: min(fillers, turn.Subjects), Count: turn.Subjects}
		audit := func(events int) error { return c.audit(ctx, updates, events) }
		if turn.Load == Tasks {
			switches := workload.Switches{Users: turn.Subjects}
			load.Address, load.Request = c.pawl.Private, switches.Request
			audit = func(events int) error { return switches.Audit(ctx, c.database.Pool, events) }
		}
		if err := b.fill(ctx, c, &load, turn.Subjects, max(0, turn.Stored-turn.Subjects)); err != nil {
			return err
		}

		updates.Pad(turn.Padding)
		load.Count, load.Duration, load.Connections, load.Rate = turn.Events, turn.Duration, turn.Connections, turn.Rate
		if err := b.time(ctx, c, turn, load, figure); err != nil {
			return err
		}
		if err := audit(load.First + figure.Events); err != nil {
			return fmt.Errorf("the audit failed: %w", err)
		}
		return nil
	})
}

// fill sends so many of a load's requests, each count applied before the next, and moves the load past them.
func (b *Bench) fill(ctx context.Context, c *contender, load *drive.Load, counts ...int) error {
	for _, load.Count = range counts {
		if _, err := b.send(ctx, c.name+": filling", *load); err != nil {
			return err
		}
		if err := c.settle(ctx); err != nil {
			return err
		}
		load.First += load.Count
	}
	if err := c.awaitNotices(ctx); err != nil {
		return err
	}
	// No contender is to pay for what came before its turn.
	for _, statement := range []string{"VACUUM ANALYZE", "CHECKPOINT"} {
		if _, err := c.database.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

func (b *Bench) time(ctx context.Context, c *contender, turn Turn, load drive.Load, figure *Measurement) (err error) {
	stopMeter, err := b.startMeter(ctx, c)
	if err != nil {
		return err
	}
	var hold pgx.Tx
	if turn.Backlog {
		if hold, err = c.database.Begin(ctx); err != nil {
			return err
		}
		defer hold.Rollback(ctx) //nolint:errcheck // It has ended, unless the turn failed.
		if _, err := hold.Exec(ctx, "LOCK pawl.stripe_events, pawl.work_days"); err != nil {
			return err
		}
	}
	load.Start = time.Now()
	var watcher errgroup.Group
	ended := make(chan struct{})
	stopWatching := sync.OnceValue(func() error { close(ended); return watcher.Wait() })
	defer stopWatching() //nolint:errcheck // It is checked below, unless the turn failed.
	visible := drive.NewLatencies()
	eachMakesAChange := c.pawl != nil && turn.Load == Updates
	if eachMakesAChange && turn.Rate > 0 && !turn.Backlog {
		watcher.Go(func() error { return watchChanges(ctx, c.database.Pool, load, ended, visible) })
	}

	result, err := b.send(ctx, c.name+": measuring", load)
	if err != nil {
		return err
	}
	start := load.Start
	figure.AckMax = result.Latency.Milliseconds(100)
	if turn.Backlog {
		if err := hold.Rollback(ctx); err != nil {
			return err
		}
		start = time.Now()
	}
	if turn.Restart {
		if figure.AckMax, err = restartHalfway(ctx, c, load, result.Sent); err != nil {
			return err
		}
	}
	if err := c.settle(ctx); err != nil {
		return err
	}
	figure.Events = result.Sent
	figure.Refusals = result.Refusals
	figure.Applied = float64(result.Sent) / time.Since(start).Seconds()
	figure.AckP50 = result.Latency.Milliseconds(50)
	figure.AckP99 = result.Latency.Milliseconds(99)
	if err := cmp.Or(stopWatching(), c.awaitNotices(ctx)); err != nil {
		return err
	}
	figure.VisibleP99 = visible.Milliseconds(99)
	if c.notifies {
		figure.Told = float64(result.Sent) / time.Since(start).Seconds()
	}
	if turn.Restart { // The killed process took its counts with it.
		return nil
	}
	return stopMeter(figure)
}

// restartHalfway has Pawl start in the middle of a backlog that NATS has not read
// lately. It then sends some of the load's events again, and returns the longest wait for an answer.
func restartHalfway(ctx context.Context, c *contender, load drive.Load, sent int) (longest float64, _ error) {
	for consumed := 0; consumed < (load.First+sent)/2; {
		if err := cmp.Or(periodic.Sleep(ctx, 100*time.Millisecond), c.database.QueryRow(ctx, "SELECT sum(consumed) FROM pawl.cursors").Scan(&consumed)); err != nil {
			return 0, err
		}
	}
	c.Kill()
	if err := c.pawl.Restart(ctx); err != nil {
		return 0, err
	}
	c.Process = c.pawl.Process
	result, err := drive.Run(ctx, drive.Load{Address: c.address, Request: load.Request, Connections: 8, Rate: 20, Count: min(sent, 200)})
	return result.Latency.Milliseconds(100), err
}

func (b *Bench) send(ctx context.Context, phase string, load drive.Load) (drive.Result, error) {
	if b.Progress != nil && load.Count > 0 {
		var done func()
		load.Progress, done = b.Progress(phase, load.Count)
		defer done()
	}
	return drive.Run(ctx, load)
}
