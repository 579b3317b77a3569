// Package status reports on the pipeline as a whole: what waits in the streams, who applies it, and
// the concerns that need an operator. The API, the metrics, the console, `pawl status` and
// `pawl doctor` all show the same concerns, so they cannot disagree on whether all is well.
package status

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/platform/loss"
	"github.com/pawl/pawl/internal/platform/stream"
	"github.com/pawl/pawl/schema"
)

// databaseTimeout leaves time to look at the streams when PostgreSQL hangs.
const databaseTimeout = 2 * time.Second

// Status is the pipeline at one moment.
type Status struct {
	// Pending counts the events that are stored and not yet applied: those in the streams, and those Held.
	Pending     int64            `json:"pending"`
	Held        int64            `json:"held"`
	DeadLetters int64            `json:"dead_letters"`
	Findings    map[string]int64 `json:"findings"`
	// Recomputing says that a change of plans or policy, or a rewind of the database, is still being worked through.
	Recomputing bool     `json:"recomputing"`
	Streams     []Stream `json:"streams"`
	// Concerns says what is wrong, the gravest first. In `pawl status --json`, "concerns" has them as plain sentences.
	Concerns []Concern `json:"concern_details"`

	// With DatabaseErr, only the streams are known, and their backlog is counted from the cursors last seen.
	DatabaseErr error `json:"-"`
	// With NATSErr, streams are missing.
	NATSErr error `json:"-"`
}

// Stream is one stream's part of the Status.
type Stream struct {
	Kind         schema.Stream `json:"kind"`
	Pending      int64         `json:"pending"`
	Bytes        int64         `json:"bytes"`
	MaxBytes     int64         `json:"max_bytes"`
	Replicas     int           `json:"replicas"`
	LastStoredAt *time.Time    `json:"last_stored_at"`
	// Rivals counts other streams of this kind that feed the same database, which is a mistake in the set-up.
	Rivals     int64       `json:"rivals"`
	Partitions []Partition `json:"partitions"`
}

// OldestPendingAt returns when the event that has waited longest was stored, if any waits.
func (s Stream) OldestPendingAt() (oldest *time.Time) {
	for _, p := range s.Partitions {
		if at := p.OldestPendingAt; at != nil && (oldest == nil || at.Before(*oldest)) {
			oldest = at
		}
	}
	return oldest
}

// Owned counts the partitions that some instance applies.
func (s Stream) Owned() (owned int) {
	for _, p := range s.Partitions {
		if p.Owner != "" {
			owned++
		}
	}
	return owned
}

// Space says how much of its limit the stream takes.
func (s Stream) Space() string {
	return fmt.Sprintf("%.1f of %d MiB", float64(s.Bytes)/(1<<20), s.MaxBytes>>20)
}

// Partition is one partition's part of the Status.
type Partition struct {
	Partition int `json:"partition"`
	// Owner is the instance that holds the lease, or empty.
	Owner           string     `json:"owner"`
	Pending         int64      `json:"pending"`
	OldestPendingAt *time.Time `json:"oldest_pending_at"`
}

// A Reader is safe for concurrent use.
type Reader struct {
	queries *db.Queries
	streams []*stream.Stream
	// Unrecorded, if set, has the losses that this process has noticed and not yet recorded.
	Unrecorded *loss.Outbox

	mu   sync.Mutex
	seen map[string][]db.ListPartitionsRow // by stream id
}

// NewReader returns a Reader.
func NewReader(queries *db.Queries, streams ...*stream.Stream) *Reader {
	return &Reader{queries: queries, streams: streams, seen: map[string][]db.ListPartitionsRow{}}
}

// Read returns as much as can be learnt. If it finds nothing pending, then all
// that was stored before the call has been applied, and is in the counts.
func (r *Reader) Read(ctx context.Context) Status {
	var s Status
	ask := func(query func(context.Context) error) {
		if s.DatabaseErr == nil {
			ctx, cancel := context.WithTimeout(ctx, databaseTimeout)
			defer cancel()
			s.DatabaseErr = db.WhileBusy(ctx, func() error { return query(ctx) })
		}
	}
	for _, source := range r.streams {
		if err := source.WriteErr(); err != nil {
			s.raise(Concern{Kind: CannotStore, Stream: source.Kind(), Remedy: "Free some space on its disk. An embedded server then resumes by itself; any other needs a restart."},
				"NATS cannot store %s events, so their senders are told to try again later. The error: %v.", source.Kind(), err)
		}
		info, err := source.Info(ctx)
		if err != nil {
			s.NATSErr = err
			break
		}
		summary := Stream{Kind: source.Kind(), Bytes: int64(info.State.Bytes), MaxBytes: info.Config.MaxBytes, Replicas: info.Config.Replicas}
		if info.State.LastSeq > 0 {
			summary.LastStoredAt = new(info.State.LastTime.UTC())
		}
		ask(func(ctx context.Context) (err error) {
			if summary.Rivals, err = r.queries.CountRivalStreams(ctx, string(source.Kind()), info.ID); err != nil {
				return err
			}
			return r.readCursors(ctx, info.ID)
		})
		if s.NATSErr = r.countBacklog(ctx, source, info, &summary); s.NATSErr != nil {
			break
		}
		s.Pending, s.Streams = s.Pending+summary.Pending, append(s.Streams, summary)
	}
	// The held events are read after the cursors, so an event that moves from a stream to them is not missed.
	reads := []func(context.Context, *Status) error{r.readHeld, r.readCounts, r.readLosses, r.readFailingJobs, r.readNotices}
	if len(r.streams) == 0 {
		reads = append(reads, r.readConsumers)
	}
	var unrecorded []loss.Loss
	if r.Unrecorded != nil {
		unrecorded = r.Unrecorded.Waiting() // Likewise, these move to the database.
	}
	for _, read := range reads {
		ask(func(ctx context.Context) error {
			next := s // A try that fails halfway must count nothing twice.
			err := read(ctx, &next)
			if err == nil {
				s = next
			}
			return err
		})
	}
	for _, l := range unrecorded {
		if !slices.ContainsFunc(s.Concerns, func(c Concern) bool { return c.Kind == Kind(l.Kind) && c.Stream == l.Stream }) {
			s.raiseLoss(l)
		}
	}
	s.judge(time.Now())
	return s
}

func (r *Reader) readCursors(ctx context.Context, streamID string) error {
	rows, err := r.queries.ListPartitions(ctx, streamID)
	r.mu.Lock()
	defer r.mu.Unlock()
	if err == nil {
		r.seen[streamID] = rows
	}
	return err
}

func (r *Reader) countBacklog(ctx context.Context, source *stream.Stream, info *stream.Info, summary *Stream) error {
	// A stream that no consumer has seen yet has no rows, and is unread from its start.
	rows := make([]db.ListPartitionsRow, info.Partitions)
	r.mu.Lock()
	copy(rows, r.seen[info.ID])
	r.mu.Unlock()
	for number, row := range rows {
		pending, oldest, err := source.Backlog(ctx, info, number, stream.Cursor{Sequence: row.Sequence, Stamp: row.Stamp})
		if err != nil {
			return fmt.Errorf("stream %s: %w", source.Kind().Name(), err)
		}
		partition := Partition{Partition: number, Owner: row.Owner, Pending: pending}
		if pending > 0 {
			partition.OldestPendingAt = &oldest
		}
		summary.Pending, summary.Partitions = summary.Pending+pending, append(summary.Partitions, partition)
	}
	return nil
}

func (r *Reader) readCounts(ctx context.Context, s *Status) (err error) {
	if s.DeadLetters, err = r.queries.CountDeadLetters(ctx); err != nil {
		return err
	}
	if s.Recomputing, err = r.queries.IsRecomputing(ctx); err != nil {
		return err
	}
	restatements, err := r.queries.PageRestatements(ctx, "", 1)
	if err != nil {
		return err
	}
	s.Recomputing = s.Recomputing || len(restatements) > 0
	findings, err := r.queries.CountFindings(ctx)
	s.Findings = make(map[string]int64, len(findings))
	for _, row := range findings {
		s.Findings[row.Kind] = row.Count
	}
	return err
}
