package service_test

import (
	"context"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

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

func TestALockedTableDelaysNoOtherJob(t *testing.T) {
	t.Parallel()
	p := pawltest.Start(t)
	tx, err := p.Pool.Begin(t.Context())
	check(t, err)
	defer tx.Rollback(t.Context()) //nolint:errcheck // It wrote nothing.
	_, err = tx.Exec(t.Context(), "LOCK pawl.reconciliation")
	check(t, err)
	var pollingSince string
	const poll = "SELECT coalesce(min(query_start)::text, '') FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'relation'"
	pawltest.Eventually(t, "the agenda to wait for the table", func() bool {
		pollingSince = p.Ask(poll)
		return pollingSince != ""
	})

	p.Must(http.MethodPut, "/v1/users/ann/grants/trial", fmt.Sprintf(`{"plan":"pro","until":%q}`, time.Now().Add(3*time.Second).Format(time.RFC3339)))
	pawltest.Eventually(t, "the end of the grant to be recorded", func() bool {
		return p.Ask("SELECT due_at IS NULL FROM pawl.users WHERE id = 'ann'") == "true"
	})
	if p.Ask(poll) != pollingSince {
		t.Error("the job ran only after the agenda had given up waiting")
	}
}
