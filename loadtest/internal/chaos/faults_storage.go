package chaos

import (
	"cmp"
	"context"
	"errors"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/schema"
)

func (t *trial) fillStream(ctx context.Context) error {
	const room = 512 << 10
	info, err := t.nats.replicated(ctx, schema.StreamStripe)
	if err != nil {
		return err
	}
	if err := t.holdBatches(ctx, func() error {
		refused := t.traffic.refused("stream_full")
		// Pawl purges what it has applied, so the limit follows the stream's size down.
		return await(ctx, "the answer stream_full", func(ctx context.Context) error {
			// Looked at afresh, because a limit below what the stream holds would drop events.
			now, err := t.nats.replicated(ctx, schema.StreamStripe)
			if err == nil && now.Config.MaxBytes > int64(now.State.Bytes)+room {
				now.Config.MaxBytes = int64(now.State.Bytes) + room
				_, err = t.nats.admin.UpdateStream(ctx, now.Config)
			}
			return cmp.Or(err, notYetUnless(t.traffic.refused("stream_full") > refused+2*senders))
		})
	}); err != nil {
		return err
	}
	// Pawl has to make room by itself.
	if err := t.resumes(ctx); err != nil {
		return err
	}
	_, err = t.nats.admin.UpdateStream(ctx, info.Config)
	return err
}

func (t *trial) deleteStream(ctx context.Context) error {
	if err := t.holdBatches(ctx, func() error {
		// The events that gather meanwhile are lost, once the cut has failed the batches that hold some in memory.
		t.linger(ctx, time.Second, 2*time.Second)
		if err := t.nats.admin.DeleteStream(ctx, schema.StreamStripe.Name()); err != nil {
			return err
		}
		t.toDatabase.Cut()
		return nil
	}); err != nil {
		return err
	}
	return t.resumes(ctx)
}

// catchUp repairs a loss from the simulated Stripe's list of events.
func (t *trial) catchUp(ctx context.Context) error {
	if t.traffic.audit(ctx, t.database.Pool) == nil {
		return errors.New("the fault lost no event, so it shows nothing")
	}
	stripe, err := stripesim.Listen(t.traffic.stripe)
	if err != nil {
		return err
	}
	defer stripe.Close()
	return t.execute(ctx, "catch-up", t.rig.Command("catch-up", "--since=1h", "--database-url", t.database.URL,
		"--stripe-api-url", stripe.URL, "--stripe-api-key", t.traffic.stripe.APIKey()))
}

func (t *trial) restoreDatabase(ctx context.Context) error {
	program := func(name string, args ...string) error {
		return t.execute(ctx, name, exec.Command(filepath.Join(t.rig.Postgres.BinDir(), name), args...))
	}
	dump := t.rig.NewPath("dump")
	if err := program("pg_dump", "--format=custom", "--compress=0", "--file", dump, "--dbname", t.database.URL); err != nil {
		return err
	}
	restored, err := t.rig.NewDatabase(ctx)
	if err != nil {
		return err
	}
	var dumped int64
	if err = program("pg_restore", "--dbname", restored.URL, dump); err == nil {
		err = restored.QueryRow(ctx, "SELECT count(*) FROM pawl.stripe_events").Scan(&dumped)
	}
	if restored.Close(); err != nil {
		return err
	}
	t.linger(ctx, 2*time.Second, 5*time.Second)
	if err := t.awaitTrue(ctx, "events that the dump lacks", "SELECT count(*) > $1 FROM pawl.stripe_events", dumped); err != nil {
		return err
	}
	for _, statement := range []string{"DROP DATABASE " + t.database.Name + " WITH (FORCE)", "ALTER DATABASE " + restored.Name + " RENAME TO " + t.database.Name} {
		if err := t.rig.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return t.resumes(ctx)
}
