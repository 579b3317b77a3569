// Package consumers applies a stream to the database: each partition in order,
// in batches, and each event once. It does not know what an event means.
package consumers

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/rs/zerolog"

	"github.com/pawl/pawl/internal/platform/db"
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
	Log      zerolog.Logger
	// Registry may be nil.
	Registry prometheus.Registerer
}

// A Runner holds this process's share of a stream's partitions, and runs a worker on each.
//
// Its leases only spread the work. What keeps two owners from applying the same
// events is the cursor, which each batch compares and advances as it commits.
type Runner struct {
	config  Config
	queries *db.Queries
	log     zerolog.Logger
	metrics *metrics

	streamID string
	workers  map[int32]*worker
	rivaled  bool
}

// New returns a Runner.
func New(config Config) *Runner {
	kind := config.Stream.Kind()
	return &Runner{
		config: config, queries: db.New(config.Pool), workers: map[int32]*worker{},
		log: config.Log.With().Str("stream", string(kind)).Logger(), metrics: newMetrics(config.Registry, kind),
	}
}

// Run consumes until ctx ends. It then lets the batches under way commit, and hands back its partitions.
func (r *Runner) Run(ctx context.Context) error {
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
	if info.ID != r.streamID && r.streamID != "" {
		r.log.Error().Msg("the stream was deleted and created again; what it held unapplied is gone, so run `pawl catch-up`")
		r.metrics.gaps.Inc()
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
	for _, partition := range owned {
		if r.workers[partition] == nil {
			r.workers[partition] = startWorker(running, r, partition)
		}
	}
	r.metrics.owned.Set(float64(len(owned)))

	if err := r.reportRivals(ctx); err != nil || !slices.Contains(owned, 0) {
		return err
	}
	return r.purge(ctx, info)
}

// lease returns the partitions of this instance's share that it holds.
func (r *Runner) lease(ctx context.Context, info *stream.Info) ([]int32, error) {
	// Each statement commits alone, so that an instance frozen here holds no lock.
	// The stream is registered every time, because a restored database may not know it.
	if err := r.queries.RegisterStream(ctx, db.RegisterStreamParams{
		StreamID: info.ID, Kind: string(r.config.Stream.Kind()), Partitions: int32(info.Partitions), Embedded: r.config.Embedded,
	}); err != nil {
		return nil, err
	}
	if err := r.queries.Heartbeat(ctx, info.ID, r.config.Instance, leaseSeconds); err != nil {
		return nil, err
	}
	instances, err := r.queries.ListInstances(ctx, info.ID)
	if err != nil || len(instances) == 0 {
		return nil, err
	}

	share := []int32{}
	for partition := range info.Partitions {
		if instances[partition%len(instances)] == r.config.Instance {
			share = append(share, int32(partition))
		}
	}
	r.stopWorkers(share)
	if err := r.queries.ReleaseLeases(ctx, info.ID, r.config.Instance, share); err != nil {
		return nil, err
	}
	return r.queries.TakeLeases(ctx, db.TakeLeasesParams{StreamID: info.ID, Instance: r.config.Instance, Partitions: share, Seconds: leaseSeconds})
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
	partitions, err := r.queries.ListPartitions(ctx, info.ID)
	if err != nil {
		return err
	}
	cursors := make([]stream.Cursor, len(partitions))
	for i, p := range partitions {
		cursors[i] = stream.Cursor{Sequence: p.Sequence, Stamp: p.Stamp}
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
		<-w.done
	}
}

func (r *Runner) resign(ctx context.Context) {
	r.stopWorkers(nil)
	r.metrics.owned.Set(0)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tick)
	defer cancel()
	if err := r.queries.Resign(ctx, r.streamID, r.config.Instance); err != nil {
		r.log.Warn().Err(err).Msg("could not hand back the partitions; their leases will lapse")
	}
}
