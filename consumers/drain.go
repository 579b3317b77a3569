package consumers

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pawl/pawl/internal/platform/periodic"
	"github.com/pawl/pawl/internal/platform/stream"
)

const (
	drainPoll = 50 * time.Millisecond
	// cursorTimeout is how long a shutdown waits for PostgreSQL before it takes it to be down.
	cursorTimeout = time.Second
	countTimeout  = 10 * time.Second
)

// knownCursors are the cursors that only this process can move. They let it count its backlog while PostgreSQL is down.
type knownCursors struct {
	mu sync.Mutex
	savedCursors
}

type savedCursors struct {
	StreamID string                  `json:"stream_id"`
	Cursors  map[int32]stream.Cursor `json:"cursors"`
}

func (k *knownCursors) set(streamID string, partition int32, cursor stream.Cursor) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.StreamID != streamID {
		k.savedCursors = savedCursors{streamID, map[int32]stream.Cursor{}}
	}
	k.Cursors[partition] = cursor
}

func (k *knownCursors) keep(owned func(partition int32) bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	maps.DeleteFunc(k.Cursors, func(partition int32, _ stream.Cursor) bool { return !owned(partition) })
}

// recallCursors starts from what the last shutdown saved, or from the start of a stream that is empty.
func (r *Runner) recallCursors() {
	if info := r.config.Stream.Last(); info != nil && info.End().Sequence == 0 {
		for partition := range int32(info.Partitions) {
			r.known.set(info.ID, partition, stream.Cursor{})
		}
	}
	var saved savedCursors
	if text, err := os.ReadFile(r.config.CursorFile); err == nil && json.Unmarshal(text, &saved) == nil {
		for partition, cursor := range saved.Cursors {
			r.known.set(saved.StreamID, partition, cursor)
		}
	}
}

// forgetSavedCursors must come before any cursor moves, so that a crash leaves no outdated file.
func (r *Runner) forgetSavedCursors() error {
	if err := os.Remove(r.config.CursorFile); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (r *Runner) readCursors(ctx context.Context, info *stream.Info) ([]stream.Cursor, error) {
	partitions, err := r.queries.ListPartitions(ctx, info.ID)
	// A stream that is not registered yet is unread from its start.
	cursors := make([]stream.Cursor, info.Partitions)
	for _, p := range partitions {
		cursors[p.Partition] = stream.Cursor{Sequence: p.Sequence, Stamp: p.Stamp}
	}
	return cursors, err
}

// Drain waits, while Run goes on, until what the stream now holds has been
// applied. It gives up when ctx ends, or at once if PostgreSQL or NATS is down.
func (r *Runner) Drain(ctx context.Context) {
	info, err := r.config.Stream.Info(ctx)
	for err == nil && r.hasBacklog(ctx, info) {
		err = periodic.Sleep(ctx, drainPoll)
	}
}

// hasBacklog reports whether a message up to the stream's end in info is known to be unapplied.
func (r *Runner) hasBacklog(ctx context.Context, info *stream.Info) bool {
	reading, cancel := context.WithTimeout(ctx, cursorTimeout)
	defer cancel()
	cursors, err := r.readCursors(reading, info)
	if err != nil {
		return false
	}
	for partition, cursor := range cursors {
		next, err := r.config.Stream.Next(ctx, info, partition, cursor)
		if err != nil {
			return false
		}
		if next.Sequence != 0 && next.Sequence <= info.End().Sequence {
			return true
		}
	}
	return false
}

// LogBacklog says how many events are left in the stream. It is for a process that is ending, after Run has returned.
func (r *Runner) LogBacklog(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, countTimeout)
	defer cancel()
	left, exact, err := r.countBacklog(ctx)
	remedy := "they wait in NATS for the next instance"
	if r.config.Embedded {
		remedy = "keep --data-dir, and start Pawl on it again"
	}
	switch {
	case err != nil:
		r.log.Warn().Err(err).Msg("could not count the events that are not yet applied; " + remedy)
	case left > 0 && exact:
		r.log.Warn().Int64("unapplied", left).Msgf("stopping with %d events not yet applied; %s", left, remedy)
	case left > 0:
		r.log.Warn().Int64("unapplied_at_most", left).Msgf("stopping with up to %d events not yet applied, and PostgreSQL down; %s", left, remedy)
	default:
		r.log.Info().Int64("unapplied", 0).Msg("stopping with no event left in the stream")
	}
}

func (r *Runner) countBacklog(ctx context.Context) (left int64, exact bool, err error) {
	info, err := r.config.Stream.Info(ctx)
	if err != nil || info.End().Sequence == 0 {
		return 0, true, err
	}
	reading, cancel := context.WithTimeout(ctx, cursorTimeout)
	defer cancel()
	cursors, readErr := r.readCursors(reading, info)
	exact = readErr == nil
	if !exact && r.known.StreamID == info.ID {
		exact = len(r.known.Cursors) == len(cursors)
		for partition := range cursors {
			cursors[partition] = r.known.Cursors[int32(partition)]
		}
	}
	saved := savedCursors{info.ID, map[int32]stream.Cursor{}}
	for partition, cursor := range cursors {
		count, err := r.config.Stream.Count(ctx, info, partition, cursor)
		if err != nil {
			return 0, false, err
		}
		left += count
		saved.Cursors[int32(partition)] = cursor
	}
	worthSaving := exact && r.config.CursorFile != ""
	if text, err := json.Marshal(saved); err == nil && worthSaving {
		_ = os.WriteFile(r.config.CursorFile, text, 0o600) // Without it, the next count may only be an upper bound.
	}
	return left, exact, nil
}
