package consumers_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/rs/zerolog"

	"github.com/pawl/pawl/consumers"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/platform/stream"
	"github.com/pawl/pawl/internal/testkit/dbtest"
	"github.com/pawl/pawl/internal/testkit/natstest"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/schema"
)

// key is that of every message, so they share a partition.
const key = "a"

// journal is an Applier without dedupe. It writes each message to the change
// feed, so whatever the runner repeats, drops or reorders shows there.
type journal struct {
	// before, if set, sees each message first.
	before func(body string) error
}

func (j journal) Apply(ctx context.Context, tx *db.Tx, messages []schema.Message) (receipts []schema.Receipt, _ error) {
	for _, m := range messages {
		if j.before != nil {
			if err := j.before(string(m.Body)); err != nil {
				return nil, err
			}
		}
		null := [][]byte{[]byte("null")}
		if err := tx.AppendChanges(ctx, db.AppendChangesParams{
			UserIds: []string{m.Key}, Versions: []int64{0}, Source: string(m.Body), Causes: null, Before: null, After: null,
		}); err != nil {
			return nil, err
		}
		receipts = append(receipts, schema.Receipt{Outcome: schema.OutcomeApplied})
	}
	return receipts, nil
}

func (journal) Reject(_ context.Context, _ *db.Tx, _ schema.Message, cause string) (schema.Receipt, error) {
	return schema.Receipt{Outcome: schema.OutcomeDead, Detail: cause}, nil
}

type rig struct {
	t      *testing.T
	server *natstest.Server
	js     jetstream.JetStream
	stream *stream.Stream
	pool   *pgxpool.Pool
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	r := &rig{t: t, server: natstest.Start(t), pool: dbtest.New(t)}
	conn := r.server.Connect()
	var err error
	r.js, err = jetstream.New(conn)
	r.check(err)
	r.stream, err = stream.New(conn, stream.Config{Kind: schema.StreamStripe, Partitions: 2})
	r.check(err)
	r.ensure()
	return r
}

func (r *rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) ensure() {
	pawltest.Eventually(r.t, "the stream", func() bool {
		_, err := r.stream.Ensure(r.t.Context())
		return err == nil
	})
}

func (r *rig) run(instance string, applier journal) (stop func()) {
	ctx, cancel := context.WithCancel(r.t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		log := zerolog.New(zerolog.NewTestWriter(r.t))
		if err := consumers.New(consumers.Config{Stream: r.stream, Pool: r.pool, Applier: applier, Instance: instance, Log: log}).Run(ctx); err != nil {
			r.t.Error(err)
		}
	})
	stop = func() { cancel(); running.Wait() }
	r.t.Cleanup(stop)
	return stop
}

func (r *rig) publish(bodies ...string) {
	r.t.Helper()
	for _, body := range bodies {
		_, err := r.js.Publish(r.t.Context(), "pawl.stripe."+key, []byte(body))
		r.check(err)
	}
}

func (r *rig) ask(query string, args ...any) (value string) {
	r.t.Helper()
	r.check(r.pool.QueryRow(r.t.Context(), "SELECT coalesce(("+query+")::text, '')", args...).Scan(&value))
	return value
}

// expect publishes a last message, and once that is applied compares all that was applied before it.
func (r *rig) expect(want string) {
	r.t.Helper()
	const applied = "SELECT string_agg(source, ' ' ORDER BY id) FROM pawl.changes WHERE user_id = $1 AND source NOT LIKE 'end%'"
	end := "end" + r.ask("SELECT gen_random_uuid()")
	r.publish(end)
	pawltest.Eventually(r.t, "the last message", func() bool { return r.ask("SELECT id FROM pawl.changes WHERE source = $1 LIMIT 1", end) != "" })
	if got := r.ask(applied, key); got != want {
		r.t.Fatalf("applied %q, want %q", got, want)
	}
}

func TestABadEventBlocksNothing(t *testing.T) {
	r := newRig(t)
	r.publish("1", "refused\x00", "2", "panics", "3")
	r.run("one", journal{func(body string) error {
		if body == "panics" {
			panic("boom")
		}
		return nil
	}})
	r.expect("1 2 3")
	const want = `refused\000: the database refused it; panics: a bug in Pawl`
	if got := r.ask(`SELECT string_agg(encode(body, 'escape') || ': ' || split_part(cause, ':', 1), '; ' ORDER BY id) FROM pawl.dead_letters`); got != want {
		t.Errorf("the dead letters are %q, want %q", got, want)
	}
}

func TestAnOutageMakesNoDeadLetter(t *testing.T) {
	r := newRig(t)
	outages := []error{&pgconn.PgError{Code: "53100"}, &pgconn.PgError{Code: "40P01"}, &pgconn.PgError{Code: "42501"}, context.DeadlineExceeded, errors.New("unheard of")}
	var tries atomic.Int32
	r.publish("1", "2", "3")
	r.run("one", journal{func(body string) error {
		if body == "2" && int(tries.Add(1)) <= len(outages) {
			return outages[tries.Load()-1]
		}
		return nil
	}})
	r.expect("1 2 3")
	if dead := r.ask("SELECT count(*) FROM pawl.dead_letters"); dead != "0" {
		t.Errorf("%s dead letters", dead)
	}
}

// Two runners under one name both hold every lease, so only the cursor stands between them.
func TestTheCursorFencesASecondOwner(t *testing.T) {
	r := newRig(t)
	r.run("twin", journal{})
	r.run("twin", journal{})
	want := "0"
	r.publish(want)
	r.expect(want)
	for i := 1; i < 200; i++ {
		r.publish(fmt.Sprint(i))
		want += fmt.Sprint(" ", i)
	}
	r.expect(want)
}

func TestPartitionsAreSharedAndHandedBack(t *testing.T) {
	r := newRig(t)
	owners := func(want string) func() bool {
		return func() bool { return r.ask("SELECT string_agg(owner, ' ' ORDER BY partition) FROM pawl.leases") == want }
	}
	stop := r.run("one", journal{})
	pawltest.Eventually(t, "one owner", owners("one one"))
	r.run("two", journal{})
	pawltest.Eventually(t, "two owners", owners("one two"))
	stop()
	if owners("one two")() {
		t.Error("a stopped runner keeps its lease")
	}
	pawltest.Eventually(t, "the other to take over", owners("two two"))
}

func TestAnIdlePartitionHoldsBackNoPurge(t *testing.T) {
	r := newRig(t)
	r.run("one", journal{})
	r.publish("1", "2")
	r.expect("1 2")
	pawltest.Eventually(t, "both cursors at the stream's end", func() bool { return r.ask("SELECT count(*) FROM pawl.cursors WHERE sequence = 3") == "2" })
}

func TestARestoredDatabaseReplaysTheStream(t *testing.T) {
	r := newRig(t)
	r.run("one", journal{})
	r.publish("1", "2")
	r.expect("1 2")
	_, err := r.pool.Exec(t.Context(), "UPDATE pawl.cursors SET sequence = 0, stamp = 0; DELETE FROM pawl.changes")
	r.check(err)
	r.expect("1 2")
}

func TestARecreatedStreamIsReadFromItsStart(t *testing.T) {
	r := newRig(t)
	r.run("one", journal{})
	r.publish("1", "2", "3")
	r.expect("1 2 3")
	r.check(r.js.DeleteStream(t.Context(), schema.StreamStripe.Name()))
	r.ensure()
	r.publish("4")
	r.expect("1 2 3 4")
}

// A stream that is restored from a backup gives its lost sequence numbers to new messages.
func TestARolledBackStreamSkipsNothing(t *testing.T) {
	r := newRig(t)
	backup := t.TempDir()
	r.server.Stop()
	r.check(os.CopyFS(backup, os.DirFS(r.server.Dir)))
	r.server.Restart()
	r.ensure()
	stop := r.run("one", journal{})
	r.publish("1", "2")
	r.expect("1 2")
	stop()

	r.server.Stop()
	r.server.Dir = backup
	r.server.Restart()
	r.ensure()
	r.publish("3", "4", "5", "6")
	r.run("one", journal{})
	r.expect("1 2 3 4 5 6")
}
