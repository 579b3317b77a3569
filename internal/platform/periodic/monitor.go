package periodic

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

const (
	// persistent is how long a job must have been failing to be listed. A panic is listed at once.
	persistent = 15 * time.Second
	// recent is how long a failure is listed after the job's last try. A job
	// that runs seldom would otherwise be listed long after an outage has ended.
	recent = 30 * time.Second
)

// A Failure is a job that has not worked since some time.
type Failure struct {
	Job string
	// Err is the error of the last try.
	Err         error
	Since, last time.Time
}

// A Monitor watches the jobs that run under its context. A nil Monitor does nothing.
type Monitor struct {
	panics prometheus.Counter

	mu       sync.Mutex
	failures map[*run]Failure
}

type monitorKey struct{}

// Watch returns a Monitor, and a context for the jobs that it is to watch. The registry may be nil.
func Watch(ctx context.Context, registry prometheus.Registerer) (context.Context, *Monitor) {
	m := &Monitor{failures: map[*run]Failure{}, panics: promauto.With(registry).NewCounter(prometheus.CounterOpts{
		Name: "pawl_panics_total", Help: "Panics that were caught in a background job or a transaction. Each is a bug in Pawl.",
	})}
	return context.WithValue(ctx, monitorKey{}, m), m
}

func monitorOf(ctx context.Context) *Monitor {
	m, _ := ctx.Value(monitorKey{}).(*Monitor)
	return m
}

// Failures lists the jobs that keep failing. Of several with one name, it gives the one that has failed longest.
func (m *Monitor) Failures() map[string]Failure {
	m.mu.Lock()
	defer m.mu.Unlock()
	listed := map[string]Failure{}
	for _, f := range m.failures {
		_, panicked := errors.AsType[*PanicError](f.Err)
		lasting := f.last.Sub(f.Since) >= persistent && time.Since(f.last) < recent
		if other, seen := listed[f.Job]; (panicked || lasting) && (!seen || f.Since.Before(other.Since)) {
			listed[f.Job] = f
		}
	}
	return listed
}

func (m *Monitor) note(r *run, err error) {
	if m == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	now := time.Now()
	f, failing := m.failures[r]
	if !failing {
		f = Failure{Job: r.job, Since: now}
	}
	f.Err, f.last = err, now
	m.failures[r] = f
}

func (m *Monitor) forget(r *run) {
	if m != nil {
		m.mu.Lock()
		defer m.mu.Unlock()
		delete(m.failures, r)
	}
}

func (m *Monitor) countPanic() {
	if m != nil {
		m.panics.Inc()
	}
}
