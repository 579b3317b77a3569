package chaos

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/pawl/pawl/loadtest/internal/drive"
	"github.com/pawl/pawl/loadtest/internal/workload"
)

// killWhileCounting kills each Pawl in turn, and then PostgreSQL, while callers count without a pause. A caller
// who gets no answer sends the same id to the next Pawl, not knowing whether the use was counted.
func (t *trial) killWhileCounting(ctx context.Context) error {
	const callers = 12
	// With fewer users than callers, several Pawls count for one user at once.
	uses := workload.Uses{Prefix: fmt.Sprintf("counter_%x_", t.random.Uint32()), Users: 4}
	for n := range uses.Users {
		if err := t.traffic.newCaller(n).deliver(ctx, func(d instance) (string, drive.Request) { return d.public, uses.Subscribe(n, nil) }); err != nil {
			return err
		}
	}
	if err := t.awaitTrue(ctx, "the counting users' subscriptions",
		"SELECT count(*) = $2 FROM pawl.entitlements WHERE starts_with(user_id, $1) AND has_access", uses.Prefix, uses.Users); err != nil {
		return err
	}

	var sent atomic.Int64
	var healed atomic.Bool
	if err := together(ctx, callers+1, func(ctx context.Context, n int) (err error) {
		if n == callers {
			defer healed.Store(true)
			return t.killEachInTurn(ctx)
		}
		for err == nil && !healed.Load() {
			// A caller always tries its own Pawl first, so that every Pawl has callers when it is killed.
			request := uses.Request(int(sent.Add(1))-1, nil)
			err = t.traffic.newCaller(n).deliver(ctx, func(d instance) (string, drive.Request) { return d.private, request })
		}
		return err
	}); err != nil {
		return err
	}
	return uses.Audit(ctx, t.database.Pool, int(sent.Load()))
}

func (t *trial) killEachInTurn(ctx context.Context) error {
	for _, pawl := range t.pawls {
		t.linger(ctx, time.Second/2, 2*time.Second)
		pawl.Kill()
		if err := pawl.Restart(ctx); err != nil {
			return err
		}
	}
	t.linger(ctx, time.Second/2, 2*time.Second)
	if err := t.rig.Postgres.Crash(); err != nil {
		return err
	}
	if err := t.rig.Postgres.Restart(ctx); err != nil {
		return err
	}
	return t.resumes(ctx)
}
