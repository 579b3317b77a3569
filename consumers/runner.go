// Package consumers applies the events in a stream to the database. It does not
// know what an event means: an Applier does, and there is one for each stream.
//
// A stream is split into partitions by the events' keys. One worker reads each partition
// in order, and applies it in batches. Its position, the cursor, is a row in PostgreSQL,
// and moves in the same transaction as the batch's effects. After a crash a batch has
// therefore either happened, cursor and all, or not happened and is read again.
//
// When a batch fails, what happens depends on the cause (see db.Judge). In an outage the
// worker waits. An event that is itself unfit becomes a dead letter. An event that meets an
// obstacle, such as an application's lock, is held and tried again while the others go on.
package consumers

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/rs/zerolog"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/platform/periodic"
	"github.com/pawl/pawl/internal/platform/stream"
	"github.com/pawl/pawl/schema"
)

const (
	tick = time.Second
	// leaseSeconds is how long a silent owner keeps its partitions, and its locks.
	leaseSeconds = 6
	// tickTimeout bounds the calls of one tick.
	tickTimeout = 4 * time.Second
)

// An Applier gives a stream's events their effect.
type Applier interface {
	// Apply applies the messages within tx, and returns a receipt for each.
	// One that it can tell is bad gets a dead receipt, and no error.
	Apply(ctx context.Context, tx *db.Tx, messages []schema.Message) ([]schema.Receipt, error)
	// Reject records within tx that a message failed on its own, and returns its receipt.
	Reject(ctx context.Context, tx *db.Tx, message schema.Message, cause string) (schema.Receipt, error)
}

// Config configures a Runner.
type Config struct {
	Stream  *stream.Stream
	Pool    *pgxpool.Pool
	Applier Applier
	// Instance tells this process from the others that read the stream.
	Instance string
	// Embedded says that the stream lives in this process.
	Embedded bool
	// CursorFile, if set, is where a shutdown saves the cursors of an embedded stream.
	CursorFile string
	Log        zerolog.Logger
	// Registry may be nil.
	Registry prometheus.Registerer
}

// A Runner holds this process's share of a stream's partitions, and runs a worker on each.
//
// Instances divide the partitions with leases that expire. A lease only spreads the work:
// an instance that was frozen may wake up and believe that it still holds one. What keeps
// it from applying events a second time is the fence; see worker.move.
type Runner struct {
	config  Config
	queries *db.Queries
	log     zerolog.Logger
	metrics *metrics

	streamID string
	workers  map[int32]*worker
	rivaled  bool
	known    knownCursors
	rest     rest
}

// New returns a Runner.
func New(config Config) *Runner {
	kind := config.Stream.Kind()
	r := &Runner{
		config: config, queries: db.New(config.Pool), workers: map[int32]*worker{},
		log: config.Log.With().Str("stream", string(kind)).Logger(), metrics: newMetrics(config.Registry, kind),
	}
	r.recallCursors()
	return r
}

// Run consumes until ctx ends. It then lets the batches under way commit, and hands back its partitions.
func (r *Runner) Run(ctx context.Context) error {
	if err := r.forgetSavedCursors(); err != nil {
		return err
	}
	periodic.Run(ctx, r.log, "keep the partitions' leases", tick, r.runOnce)
	r.resign(ctx)
	return nil
}

func (r *Runner) runOnce(running context.Context) error {
	ctx, cancel := context.WithTimeout(running, tickTimeout)
	defer cancel()
	info, err := r.config.Stream.Info(ctx)
	if err != nil {
		// An instance that cannot read lets its leases lapse, for one that can.
		return err
	}
	if resting, err := r.tryToRest(ctx, info); resting || err != nil {
		return err
	}
	if info.ID != r.streamID && r.streamID != "" {
		r.resign(ctx)
	}
	r.streamID = info.ID

	if err := r.endStalled(ctx); err != nil {
		return err
	}
	owned, err := r.lease(ctx, info)
	if err != nil {
		return err
	}
	r.stopWorkers(owned)
	r.known.keep(func(partition int32) bool { return slices.Contains(owned, partition) })
	for _, partition := range owned {
		if r.workers[partition] == nil {
			r.workers[partition] = startWorker(running, r, info, partition)
		}
	}
	r.metrics.owned.Set(float64(len(owned)))

	if err := r.reportRivals(ctx); err != nil || !slices.Contains(owned, 0) {
		return err
	}
	// The owner of the first partition looks after the stream as a whole.
	return errors.Join(r.config.Stream.ShortenDuplicateWindow(ctx, info), r.replaceOthers(ctx, info, false), r.audit(ctx, info), r.purge(ctx, info))
}

// lease returns the partitions of this instance's share that it holds.
func (r *Runner) lease(ctx context.Context, info *stream.Info) ([]int32, error) {
	// Each statement commits alone, so that an instance frozen here holds no lock.
	// The stream is registered every time, because a restored database may not know it.
	registered, err := r.queries.RegisterStream(ctx, db.RegisterStreamParams{
		StreamID: info.ID, Kind: string(r.config.Stream.Kind()), Partitions: int32(info.Partitions), Embedded: r.config.Embedded,
	})
	if err == nil && registered > 0 {
		// A killed process's heartbeat outlives it. If the other stream's reader is
		// alive after all, its next heartbeat brings that stream back as a rival.
		err = r.replaceOthers(ctx, info, true)
	}
	if err != nil {
		return nil, err
	}
	if err := r.queries.Heartbeat(ctx, info.ID, r.config.Instance, leaseSeconds); err != nil {
		return nil, err
	}
	instances, err := r.queries.ListInstances(ctx, info.ID)
	if err != nil || len(instances) == 0 {
		return nil, err
	}

	share := r.share(info, instances)
	r.stopWorkers(share)
	if err := r.queries.ReleaseLeases(ctx, info.ID, r.config.Instance, share); err != nil {
		return nil, err
	}
	return r.queries.TakeLeases(ctx, db.TakeLeasesParams{StreamID: info.ID, Instance: r.config.Instance, Partitions: share, Seconds: leaseSeconds})
}

// share returns the partitions that fall to this one of the instances.
func (r *Runner) share(info *stream.Info, instances []string) []int32 {
	share := []int32{}
	for partition := range info.Partitions {
		if instances[partition%len(instances)] == r.config.Instance {
			share = append(share, int32(partition))
		}
	}
	return share
}

// endStalled frees the locks of instances that froze inside a transaction.
func (r *Runner) endStalled(ctx context.Context) error {
	ended, err := r.queries.EndStalledTransactions(ctx, leaseSeconds)
	if len(ended) > 0 {
		r.log.Warn().Int("transactions", len(ended)).Msg("ended the transactions of a stalled instance")
	}
	return err
}

func (r *Runner) reportRivals(ctx context.Context) error {
	rivals, err := r.queries.CountRivalStreams(ctx, string(r.config.Stream.Kind()), r.streamID)
	if err != nil {
		return err
	}
	if rivals > 0 && !r.rivaled {
		r.log.Error().Msg("another stream feeds this database: two embedded NATS servers do not share their events or their order; give all instances one --nats-url")
	}
	r.rivaled = rivals > 0
	return nil
}

func (r *Runner) purge(ctx context.Context, info *stream.Info) error {
	now := time.Now()
	if !info.NeedsPurge(now) {
		return nil
	}
	cursors, err := r.readCursors(ctx, info)
	if err != nil {
		return err
	}
	if err := r.config.Stream.Purge(ctx, info, cursors, now); err != nil {
		return fmt.Errorf("purge the stream: %w", err)
	}
	return nil
}

// stopWorkers stops all but those of the given partitions, and waits for them.
func (r *Runner) stopWorkers(keep []int32) {
	var stopping []*worker
	for partition, w := range r.workers {
		if !slices.Contains(keep, partition) {
			w.stop()
			stopping = append(stopping, w)
			delete(r.workers, partition)
		}
	}
	for _, w := range stopping {
		w.running.Wait()
	}
}

func (r *Runner) resign(ctx context.Context) {
	r.stopWorkers(nil)
	r.rest = rest{}
	r.metrics.owned.Set(0)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tick)
	defer cancel()
	if err := r.queries.Resign(ctx, r.streamID, r.config.Instance); err != nil {
		r.log.Warn().Err(err).Msg("could not hand back the partitions; their leases will lapse")
	}
}
