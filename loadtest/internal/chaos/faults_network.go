package chaos

import (
	"context"
	"fmt"
	"time"
)

// checkProxies fails if the traffic has found a way round them, since their faults would then do nothing.
func (t *trial) checkProxies() error {
	var clients, routes bool
	for _, server := range t.nats.servers {
		clients, routes = clients || server.clients.InUse(), routes || server.routes.InUse()
	}
	if database := t.toDatabase.InUse(); !database || !clients || !routes {
		return fmt.Errorf("not every proxy is in use: PostgreSQL %t, NATS clients %t, NATS routes %t", database, clients, routes)
	}
	return nil
}

func (t *trial) cutConnections(ctx context.Context) error {
	proxies := append(t.nats.proxies(), t.toDatabase, t.toDatabase, t.toDatabase)
	// Twice round, so that every seed cuts every kind of connection.
	for _, i := range t.random.Perm(2 * len(proxies)) {
		t.linger(ctx, 0, 600*time.Millisecond)
		proxies[i%len(proxies)].Cut()
	}
	return t.resumes(ctx)
}

func (t *trial) silencePostgres(ctx context.Context) error {
	if err := t.holdBatches(ctx, func() error { t.toDatabase.Silence(); return nil }); err != nil {
		return err
	}
	return t.resumes(ctx)
}

func (t *trial) silenceNATS(ctx context.Context) error {
	for _, server := range t.nats.servers {
		server.clients.Silence()
	}
	return t.resumes(ctx)
}

func (t *trial) loseCommits(ctx context.Context) error {
	const commits = 50
	t.toDatabase.CommitsToLose.Store(commits)
	if err := await(ctx, "the replies to be lost", func(context.Context) error { return notYetUnless(t.toDatabase.CommitsToLose.Load() <= 0) }); err != nil {
		return err
	}
	return t.resumes(ctx)
}
