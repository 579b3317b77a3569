package chaos

import (
	"context"
	"fmt"
	"syscall"
	"time"

	"github.com/pawl/pawl/loadtest/internal/rig"
)

// takeoverLimit is the promise of how soon a dead owner's partitions resume.
const takeoverLimit = 15 * time.Second

func losePawl(signal syscall.Signal) func(*trial, context.Context) error {
	return func(t *trial, ctx context.Context) error {
		victim := t.pawls[t.random.IntN(len(t.pawls))]
		if err := t.holdBatches(ctx, func() error { victim.Signal(signal); return nil }); err != nil {
			return err
		}
		if err := t.resumes(ctx); err != nil {
			return err
		}
		if t.resumed > takeoverLimit {
			return fmt.Errorf("the partitions resumed after %s, not within %s", t.resumed, takeoverLimit)
		}
		if signal == syscall.SIGSTOP {
			victim.Signal(syscall.SIGCONT)
			return nil
		}
		victim.Kill()
		return victim.Restart(ctx)
	}
}

func loseNATS(signal syscall.Signal, leader bool) func(*trial, context.Context) error {
	return func(t *trial, ctx context.Context) error {
		servers, err := t.nats.byRank(ctx, streams[t.random.IntN(len(streams))])
		if err != nil {
			return err
		}
		victim := servers[0]
		if !leader {
			victim = servers[1+t.random.IntN(len(servers)-1)]
		}
		victim.Signal(signal)
		if err := t.resumes(ctx); err != nil {
			return err
		}
		t.linger(ctx, 0, 4*time.Second)
		if signal == syscall.SIGSTOP {
			victim.Signal(syscall.SIGCONT)
			return nil
		}
		victim.Kill()
		return t.nats.start(victim)
	}
}

func (t *trial) killNATSCluster(ctx context.Context) error {
	t.nats.kill()
	t.outage(ctx)
	if err := t.nats.start(t.nats.servers...); err != nil {
		return err
	}
	return t.resumes(ctx)
}

func (t *trial) killPostgres(ctx context.Context) error {
	if err := t.rig.Postgres.Crash(); err != nil {
		return err
	}
	return t.withoutPostgres(ctx, func() error { return t.rig.Postgres.Restart(ctx) })
}

func (t *trial) freezePostgres(ctx context.Context) error {
	if err := t.rig.Postgres.Freeze(); err != nil {
		return err
	}
	return t.withoutPostgres(ctx, t.rig.Postgres.Thaw)
}

// withoutPostgres demands that events are still acknowledged in an outage, and applied after it.
func (t *trial) withoutPostgres(ctx context.Context, heal func() error) error {
	t.outage(ctx)
	before := t.traffic.acknowledged()
	if err := await(ctx, "acknowledgements while PostgreSQL is away", func(context.Context) error {
		return notYetUnless(t.traffic.acknowledged() > before+2*senders)
	}); err != nil {
		return err
	}
	if err := heal(); err != nil {
		return err
	}
	return t.resumes(ctx)
}

func (t *trial) killEverything(ctx context.Context) error {
	t.nats.kill()
	for _, pawl := range t.pawls {
		pawl.Kill()
	}
	if err := t.rig.Postgres.Crash(); err != nil {
		return err
	}
	if err := t.nats.start(t.nats.servers...); err != nil {
		return err
	}
	// Pawl starts without PostgreSQL, but not without NATS.
	if _, err := t.nats.replicated(ctx, streams[0]); err != nil {
		return err
	}
	for _, pawl := range t.pawls {
		if err := pawl.Restart(ctx); err != nil {
			return err
		}
	}
	return t.withoutPostgres(ctx, func() error { return t.rig.Postgres.Restart(ctx) })
}

func (t *trial) rollingRestart(ctx context.Context) error {
	if err := t.restartPawls(ctx); err != nil {
		return err
	}
	for _, server := range t.nats.servers {
		if err := t.whole(ctx); err != nil {
			return err
		}
		server.Stop()
		if err := t.nats.start(server); err != nil {
			return err
		}
		if err := t.resumes(ctx); err != nil {
			return err
		}
	}
	return nil
}

// restartPawls restarts one after the other. Each must drain and exit cleanly.
func (t *trial) restartPawls(ctx context.Context, flags ...string) error {
	for _, pawl := range t.pawls {
		if err := restart(ctx, pawl, flags...); err != nil {
			return err
		}
		if err := t.resumes(ctx); err != nil {
			return err
		}
	}
	return nil
}

func restart(ctx context.Context, pawl *rig.Pawl, flags ...string) error {
	pawl.Stop()
	if err := pawl.Wait(ctx); err != nil {
		return err
	}
	return pawl.Restart(ctx, flags...)
}
