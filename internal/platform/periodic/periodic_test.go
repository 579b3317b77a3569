package periodic_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"

	"github.com/pawl/pawl/internal/platform/periodic"
)

func TestAJobIsListedWhileItPanicsOrKeepsFailing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, monitor := periodic.Watch(t.Context(), nil)
		var job atomic.Pointer[func() error]
		works, fails, panics := func() error { return nil }, func() error { return errors.New("no") }, func() error { panic("boom") }
		job.Store(&works)
		go periodic.Run(ctx, zerolog.Nop(), "work", time.Second, func(context.Context) error { return (*job.Load())() })
		for _, step := range []struct {
			what   string
			job    func() error
			after  time.Duration
			listed bool
		}{
			{"a panic", panics, 2 * time.Second, true},
			{"a success after it", works, 2 * time.Second, false},
			{"a short outage", fails, 5 * time.Second, false},
			{"a long one", fails, time.Minute, true},
			{"its end", works, 2 * time.Second, false},
		} {
			job.Store(&step.job)
			time.Sleep(step.after)
			if _, listed := monitor.Failures()["work"]; listed != step.listed {
				t.Errorf("after %s, listed is %t", step.what, listed)
			}
		}
	})
}
