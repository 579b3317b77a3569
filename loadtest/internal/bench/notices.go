package bench

import (
	"context"
	"math"
	"time"

	"github.com/pawl/pawl/internal/billing/notices"
	"github.com/pawl/pawl/internal/testkit/receiver"
	"github.com/pawl/pawl/loadtest/internal/drive"
	"github.com/pawl/pawl/loadtest/internal/workload"
)

// A NoticePlan describes a measurement of notices. Each event makes one.
type NoticePlan struct {
	Subscriptions, Connections int
	// The delay is measured at Rate events a second, for Duration.
	Rate     int
	Duration time.Duration
	// Each measurement of ingest takes so many Events. The last begins with so many notices Waiting.
	Events, Waiting int
}

// NoticeFigures are the result of a NoticePlan that passed its audit.
type NoticeFigures struct {
	// The delay runs from just before a change's commit until the receiver has its notice.
	DelayP50 float64  `json:"delay_p50_ms"`
	DelayP99 float64  `json:"delay_p99_ms"`
	Ingest   []Ingest `json:"ingest"`
	// Drained is how many notices a second were delivered once the receiver was back.
	Drained float64 `json:"drained_per_second"`
}

// An Ingest is how fast events were applied in one condition, and Pawl's memory after it.
type Ingest struct {
	Condition   string  `json:"condition"`
	Waiting     int     `json:"waiting_before"`
	Applied     float64 `json:"applied_per_second"`
	ResidentMiB int     `json:"resident_mib"`
}

// A noticeRun takes one Pawl through the conditions in turn.
type noticeRun struct {
	*Bench
	*contender
	plan    NoticePlan
	app     *receiver.Receiver
	updates *workload.Updates
	sent    int
	// untold is the last change from before there was a URL.
	untold  int64
	figures NoticeFigures
}

// MeasureNotices measures how soon notices arrive, and what they cost ingest while their receiver is up and down.
func (b *Bench) MeasureNotices(ctx context.Context, plan NoticePlan) (NoticeFigures, error) {
	ctx, cancel := context.WithTimeout(ctx, turnTimeout)
	defer cancel()
	app, err := receiver.Start()
	if err != nil {
		return NoticeFigures{}, err
	}
	defer app.Stop()
	r := &noticeRun{Bench: b, plan: plan, app: app, updates: workload.NewUpdates(plan.Subscriptions)}
	_, err = b.with(ctx, Pawl, func(c *contender) error {
		r.contender = c
		for _, step := range []func(context.Context) error{r.withoutURL, r.receiverUp, r.receiverDown, r.receiverBack} {
			if err := step(ctx); err != nil {
				return err
			}
		}
		return c.audit(ctx, r.updates, r.sent)
	})
	return r.figures, err
}

func (r *noticeRun) withoutURL(ctx context.Context) error {
	if err := r.apply(ctx, "filling", r.plan.Subscriptions, 0); err != nil {
		return err
	}
	return r.timeIngest(ctx, "no URL")
}

func (r *noticeRun) receiverUp(ctx context.Context) error {
	r.Stop()
	if err := r.pawl.Restart(ctx, "--notify-url", r.app.URL(), "--notify-secret", receiver.Secret); err != nil {
		return err
	}
	r.Process = r.pawl.Process
	r.notifies = true
	if err := r.database.QueryRow(ctx, "SELECT max(id) FROM pawl.changes").Scan(&r.untold); err != nil {
		return err
	}
	if err := r.apply(ctx, "timing notices", max(1, int(float64(r.plan.Rate)*r.plan.Duration.Seconds())), r.plan.Rate); err != nil {
		return err
	}
	audit, err := r.auditNotices(ctx)
	if err != nil {
		return err
	}
	delays := drive.NewLatencies()
	for _, delay := range audit.Delays {
		delays.Record(delay)
	}
	r.figures.DelayP50, r.figures.DelayP99 = delays.Milliseconds(50), delays.Milliseconds(99)

	if err := r.timeIngest(ctx, "receiver up"); err != nil {
		return err
	}
	_, err = r.auditNotices(ctx)
	return err
}

func (r *noticeRun) receiverDown(ctx context.Context) error {
	r.app.Stop()
	if err := r.timeIngest(ctx, "receiver down"); err != nil {
		return err
	}
	// An event that is overtaken by a later one makes no notice, so one round may not be enough.
	for {
		waiting, err := r.waiting(ctx)
		if err != nil {
			return err
		}
		if waiting >= r.plan.Waiting {
			return r.timeIngest(ctx, "receiver down")
		}
		if err := r.apply(ctx, "building the backlog", r.plan.Waiting-waiting, 0); err != nil {
			return err
		}
	}
}

func (r *noticeRun) receiverBack(ctx context.Context) error {
	if err := r.app.Restart(); err != nil {
		return err
	}
	began, before := time.Now(), len(r.app.Notices())
	if _, err := notices.ResendAll(ctx, r.database.Pool); err != nil {
		return err
	}
	if _, err := r.auditNotices(ctx); err != nil {
		return err
	}
	all := r.app.Notices()
	r.figures.Drained = float64(len(all)-before) / all[len(all)-1].At.Sub(began).Seconds()
	return nil
}

func (r *noticeRun) apply(ctx context.Context, phase string, events, rate int) error {
	load := drive.Load{Address: r.address, Request: r.updates.Request, Connections: r.plan.Connections, First: r.sent, Count: events, Rate: rate}
	if _, err := r.send(ctx, phase, load); err != nil {
		return err
	}
	r.sent += events
	return r.settle(ctx)
}

func (r *noticeRun) timeIngest(ctx context.Context, condition string) (err error) {
	figure := Ingest{Condition: condition}
	if figure.Waiting, err = r.waiting(ctx); err != nil {
		return err
	}
	if _, err := r.database.Exec(ctx, "CHECKPOINT"); err != nil {
		return err
	}
	began := time.Now()
	if err := r.apply(ctx, "measuring ingest: "+condition, r.plan.Events, 0); err != nil {
		return err
	}
	figure.Applied = float64(r.plan.Events) / time.Since(began).Seconds()
	resident, err := r.metrics(ctx, "process_resident_memory_bytes")
	if err != nil {
		return err
	}
	figure.ResidentMiB = int(resident[0]) >> 20
	r.figures.Ingest = append(r.figures.Ingest, figure)
	return nil
}

func (r *noticeRun) waiting(ctx context.Context) (count int, err error) {
	err = r.database.QueryRow(ctx, "SELECT count(*) FROM pawl.notices WHERE state = 'waiting'").Scan(&count)
	return count, err
}

// auditNotices waits until none is left to send, and then checks what arrived.
func (r *noticeRun) auditNotices(ctx context.Context) (receiver.Audit, error) {
	if err := r.awaitNotices(ctx); err != nil {
		return receiver.Audit{}, err
	}
	return r.app.Audit(ctx, r.database.Pool, r.untold, math.MaxInt64)
}
