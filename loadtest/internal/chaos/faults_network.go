package chaos

import (
	"context"
	"time"
)

func (t *trial) cutConnections(ctx context.Context) error {
	const cuts = 20
	proxies := append(t.nats.proxies(), t.toDatabase, t.toDatabase, t.toDatabase)
	for range cuts {
		t.linger(ctx, 0, 600*time.Millisecond)
		proxies[t.random.IntN(len(proxies))].cut()
	}
	return t.resumes(ctx)
}

func (t *trial) silencePostgres(ctx context.Context) error {
	if err := t.holdBatches(ctx, func() error { t.toDatabase.silence(); return nil }); err != nil {
		return err
	}
	return t.resumes(ctx)
}

func (t *trial) silenceNATS(ctx context.Context) error {
	for _, server := range t.nats.servers {
		server.clients.silence()
	}
	return t.resumes(ctx)
}

func (t *trial) loseCommits(ctx context.Context) error {
	const commits = 50
	t.toDatabase.commitsToLose.Store(commits)
	if err := await(ctx, "the replies to be lost", func(context.Context) error { return notYetUnless(t.toDatabase.commitsToLose.Load() <= 0) }); err != nil {
		return err
	}
	return t.resumes(ctx)
}
