// Package periodic runs background jobs. A job that fails or panics is logged and
// tried again, and never ends the process. A Monitor can list the jobs that keep failing.
package periodic

import (
	"context"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/rs/zerolog"
)

// reminder is how often a job that keeps failing says so.
const reminder = 30 * time.Second

type runKey struct{}

// A run is one call of Run. Only its own goroutine uses it.
type run struct {
	job     string
	log     zerolog.Logger
	monitor *Monitor
	// warned is when a failure was last logged, or zero while the job works.
	warned time.Time
}

// Run calls once right away, and again a pause after each return, until ctx ends.
// The job's name completes "could not". A failure is logged as it begins and
// then twice a minute, not at every try.
func Run(ctx context.Context, log zerolog.Logger, job string, pause time.Duration, once func(context.Context) error) {
	r := &run{job: job, log: log, monitor: monitorOf(ctx)}
	defer r.monitor.forget(r)
	ctx = context.WithValue(log.WithContext(ctx), runKey{}, r)
	for {
		err := Recover(ctx, func() error { return once(ctx) })
		switch {
		case ctx.Err() != nil:
			return
		case err == nil:
			Succeeded(ctx)
		default:
			r.failed(err)
		}
		if Sleep(ctx, pause) != nil {
			return
		}
	}
}

func (r *run) failed(err error) {
	r.monitor.note(r, err)
	if time.Since(r.warned) > reminder {
		r.log.Warn().Err(err).Msg("could not " + r.job + "; trying again")
		r.warned = time.Now()
	}
}

// Succeeded is how a job that returns only when it fails says that it works again.
// It must be called on the job's own goroutine, with the context that Run gave it.
func Succeeded(ctx context.Context) {
	if r, ok := ctx.Value(runKey{}).(*run); ok && !r.warned.IsZero() {
		r.log.Info().Msg("can " + r.job + " again")
		r.warned = time.Time{}
		r.monitor.forget(r)
	}
}

// A PanicError is a panic that Recover caught.
type PanicError struct{ value string }

func (p *PanicError) Error() string { return "a bug in Pawl: panic: " + p.value }

// stackLog keeps a panic that recurs at every try from flooding the log.
var stackLog = &zerolog.BurstSampler{Burst: 3, Period: reminder}

// Recover calls fn, and turns a panic into a *PanicError after logging its stack.
// A goroutine that a job starts needs it too, because Run cannot catch that one's panic.
func Recover(ctx context.Context, fn func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = &PanicError{fmt.Sprint(value)}
			monitorOf(ctx).countPanic()
			log := zerolog.Ctx(ctx).Sample(stackLog)
			log.Error().Err(err).Bytes("stack", debug.Stack()).Msg("recovered from a panic; please report it")
		}
	}()
	return fn()
}

// Sleep waits for d, unless ctx ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
