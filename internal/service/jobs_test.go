package service_test

import (
	"context"
	"sync/atomic"
	"testing"

	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/testkit/pawltest"
)

func TestAPanicInAJobIsAConcernAndEndsNothing(t *testing.T) {
	t.Parallel()
	config := pawltest.NewConfig(t)
	s, err := service.Open(t.Context(), config)
	check(t, err)
	var mended atomic.Bool
	s.Repeat("do a chore", func(context.Context) error {
		if !mended.Load() {
			panic("boom")
		}
		return nil
	})
	ended := make(chan error)
	go func() { ended <- s.Run(t.Context()) }()
	t.Cleanup(func() { check(t, <-ended) })

	p := &pawltest.Pawl{Client: pawltest.NewClient(t, s.PublicURL(), s.PrivateURL()), Config: config}
	awaitConcerns(t, p, "job_failing")
	if p.Metric("pawl_panics_total") == 0 {
		t.Error("the panic is not counted")
	}
	mended.Store(true)
	awaitConcerns(t, p)
}
