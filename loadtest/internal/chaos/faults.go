package chaos

import (
	"context"
	"fmt"
	"path"
	"slices"
	"syscall"
	"time"
)

// A Fault is one way to mistreat the cluster.
type Fault struct {
	Name, About string
	// strike does it, checks what must hold meanwhile, and heals it.
	strike func(*trial, context.Context) error
	// losesEvents says that Pawl must report a loss, which `pawl catch-up` must repair.
	losesEvents bool
	// rewinds says that Pawl must report that the database went back.
	rewinds bool
}

var faults = []Fault{
	{Name: "kill-pawl", About: "SIGKILL of a Pawl in the middle of its batches", strike: losePawl(syscall.SIGKILL)},
	{Name: "freeze-pawl", About: "SIGSTOP of a Pawl in the middle of its batches", strike: losePawl(syscall.SIGSTOP)},
	{Name: "kill-while-counting", About: "SIGKILL of each Pawl, then of PostgreSQL, while uses are counted", strike: (*trial).killWhileCounting},
	{Name: "kill-while-notifying", About: "SIGKILL of Pawls while they send notices", strike: (*trial).killWhileNotifying},
	{Name: "kill-nats-leader", About: "SIGKILL of a stream's leader", strike: loseNATS(syscall.SIGKILL, true)},
	{Name: "freeze-nats-leader", About: "SIGSTOP of a stream's leader", strike: loseNATS(syscall.SIGSTOP, true)},
	{Name: "kill-nats-follower", About: "SIGKILL of a stream's follower", strike: loseNATS(syscall.SIGKILL, false)},
	{Name: "freeze-nats-follower", About: "SIGSTOP of a stream's follower", strike: loseNATS(syscall.SIGSTOP, false)},
	{Name: "kill-nats-cluster", About: "SIGKILL of all three NATS servers", strike: (*trial).killNATSCluster},
	{Name: "kill-postgres", About: "SIGKILL of all of PostgreSQL's processes", strike: (*trial).killPostgres},
	{Name: "freeze-postgres", About: "SIGSTOP of all of PostgreSQL's processes", strike: (*trial).freezePostgres},
	{Name: "kill-everything", About: "SIGKILL of every process, with PostgreSQL the last to return", strike: (*trial).killEverything},
	{Name: "rolling-restart", About: "SIGTERM and a new start for each Pawl, then each NATS server", strike: (*trial).rollingRestart},
	{Name: "cut-connections", About: "Connections to PostgreSQL, to NATS and within NATS are closed again and again", strike: (*trial).cutConnections},
	{Name: "silent-postgres", About: "The open connections to PostgreSQL go silent for good", strike: (*trial).silencePostgres},
	{Name: "silent-nats", About: "The open connections to NATS go silent for good", strike: (*trial).silenceNATS},
	{Name: "lost-commit", About: "Transactions commit, and their replies are lost", strike: (*trial).loseCommits},
	{Name: "full-stream", About: "A stream fills up with unapplied events", strike: (*trial).fillStream},
	{Name: "deleted-stream", About: "The Stripe stream is deleted with unapplied events in it", strike: (*trial).deleteStream, losesEvents: true},
	{Name: "restored-database", About: "The database is replaced by an earlier dump", strike: (*trial).restoreDatabase, rewinds: true},
	{Name: "failover", About: "PostgreSQL is killed, and a standby that is behind is promoted", strike: (*trial).failOver, rewinds: true},
	{Name: "pgbouncer", About: "Behind PgBouncer in transaction mode, a Pawl is frozen and PgBouncer is killed", strike: (*trial).usePgBouncer},
	{Name: "hot-subscription", About: "Thousands of events for one subscription, all at once", strike: (*trial).heatSubscription},
	{Name: "slow-requests", About: "Hundreds of requests that never finish", strike: (*trial).sendSlowly},
	{Name: "large-requests", About: "Events just under the size limit, and bodies over it", strike: (*trial).sendLarge},
}

// Pick returns the faults whose names match a pattern, or all if there is none.
func Pick(patterns []string) ([]Fault, error) {
	matches := func(f Fault, pattern string) bool {
		match, _ := path.Match(pattern, f.Name) // A malformed pattern matches nothing.
		return match
	}
	for _, pattern := range patterns {
		if !slices.ContainsFunc(faults, func(f Fault) bool { return matches(f, pattern) }) {
			return nil, fmt.Errorf("--faults: there is no %q; see --list", pattern)
		}
	}
	return slices.DeleteFunc(slices.Clone(faults), func(f Fault) bool {
		return len(patterns) > 0 && !slices.ContainsFunc(patterns, func(pattern string) bool { return matches(f, pattern) })
	}), nil
}

// outage lets a fault last. Some lengths are within Pawl's leases and timeouts, and some beyond them.
func (t *trial) outage(ctx context.Context) { t.linger(ctx, time.Second, 12*time.Second) }

// holdBatches calls meanwhile with a batch of each Stripe partition stuck in the middle of its transaction.
func (t *trial) holdBatches(ctx context.Context, meanwhile func() error) error {
	hold, err := t.database.Begin(ctx)
	if err != nil {
		return err
	}
	defer hold.Rollback(context.WithoutCancel(ctx)) //nolint:errcheck // A broken connection frees the lock too.
	if _, err := hold.Exec(ctx, "LOCK pawl.stripe_events IN EXCLUSIVE MODE"); err != nil {
		return err
	}
	if err := t.awaitTrue(ctx, "a batch to wait on each partition", `
		SELECT count(*) >= (SELECT max(partition) + 1 FROM pawl.cursors) FROM pg_locks WHERE relation = 'pawl.stripe_events'::regclass AND NOT granted`); err != nil {
		return err
	}
	return meanwhile()
}
