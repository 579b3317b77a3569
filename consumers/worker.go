package consumers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/platform/periodic"
	"github.com/pawl/pawl/internal/platform/stream"
)

const (
	maxBatch   = 512
	retryDelay = 250 * time.Millisecond
	// maxStalls is how many ticks a reader may stay silent while its partition holds messages.
	maxStalls = 3
	// maxLag is how long a stream's end may stand still short of the cursor before that counts as a loss.
	maxLag = time.Minute
)

var (
	errFenced    = errors.New("the stored cursor has moved: another instance took over, or the database was restored")
	errRecreated = errors.New("the stream was created again")
	errRewound   = errors.New("the cursor was set back to the stream's start")
	errLagging   = errors.New("the stream's leader has not yet stored what a follower has delivered")
)

// A worker applies one partition.
type worker struct {
	*Runner
	streamID  string
	partition int32
	log       zerolog.Logger
	stop      context.CancelFunc
	running   sync.WaitGroup

	// cursor is the last message that this worker saw committed. The fence checks it against the stored one.
	cursor    stream.Cursor
	batchSize int
	// holes are the places of erased messages. They lie ahead of the cursor only after the database has gone back.
	holes stream.Holes
	// emptyUntil is where the stream ended at the last poll, if that poll found no message for this partition.
	emptyUntil stream.Cursor
	// shortEnd is where the stream was last seen to end short of the cursor, and shortSince since when.
	shortEnd   stream.Cursor
	shortSince time.Time
}

func startWorker(ctx context.Context, r *Runner, info *stream.Info, partition int32) *worker {
	w := &worker{
		Runner: r, streamID: info.ID, partition: partition, batchSize: maxBatch,
		log: r.log.With().Int32("partition", partition).Logger(),
	}
	ctx, w.stop = context.WithCancel(ctx)
	events := string(r.config.Stream.Kind()) + " events"
	// Whatever goes wrong, the answer is the same: start again from the stored cursor.
	w.running.Go(func() { periodic.Run(ctx, w.log, "apply "+events, retryDelay, w.consume) })
	if partition == 0 {
		w.running.Go(func() { periodic.Run(ctx, r.log, "apply held "+events, tick, r.retryHeld) })
	}
	return w
}

func (w *worker) consume(ctx context.Context) error {
	reader, err := w.resume(ctx)
	if err != nil {
		return err
	}
	defer reader.Close()
	var due time.Time
	for stalls := 0; stalls < maxStalls; {
		batch, err := reader.Take(ctx, w.batchSize, tick, due)
		if err != nil {
			return err
		}
		due = time.Now().Add(pace(len(batch)))
		if len(batch) == 0 {
			behind, err := w.idle(ctx)
			if err != nil {
				return err
			}
			stalls++
			if !behind {
				stalls = 0
				periodic.Succeeded(ctx)
			}
			continue
		}
		if err := w.apply(ctx, batch); err != nil {
			// If the batch was too slow, a smaller one gets through.
			w.batchSize = max(1, len(batch)/2)
			w.metrics.retries.Inc()
			return err
		}
		w.batchSize = min(maxBatch, 2*w.batchSize)
		stalls = 0
		periodic.Succeeded(ctx)
	}
	return errors.New("NATS has stopped delivering the partition's messages")
}

// pace returns how long after a batch of so many events the next is due, unless it fills up sooner.
// A transaction costs as much as some twenty of its events, so the busier a partition is, the more it gathers.
func pace(events int) time.Duration {
	const (
		perEvent = 2500 * time.Microsecond
		shortest = 50 * time.Millisecond
		longest  = 400 * time.Millisecond
	)
	if events <= 1 {
		return 0
	}
	return min(max(shortest, time.Duration(events)*perEvent), longest)
}

// resume starts reading after the stored cursor, once it has checked that the stream still has that position.
func (w *worker) resume(ctx context.Context) (_ *stream.Reader, err error) {
	ctx, cancel := context.WithTimeout(ctx, 2*tickTimeout)
	defer cancel()
	stored, err := w.storedCursor(ctx)
	if err != nil {
		return nil, err
	}
	w.emptyUntil = stream.Cursor{}
	w.setCursor(stored)
	info, err := w.info(ctx)
	if err != nil {
		return nil, err
	}
	// Events matter more than a false alarm, so they do not wait for the log of erasures.
	if w.holes, err = w.config.Stream.Holes(ctx, info, w.cursor); err != nil {
		w.log.Warn().Err(err).Msg("could not learn which messages were erased, so they may be reported as lost")
	}
	reader, err := w.config.Stream.Read(ctx, info, int(w.partition), w.cursor)
	if err != nil {
		return nil, err
	}
	// The check comes second, so that nothing slips between the two: a reader fails if the stream changes under it.
	if err := w.checkCursor(ctx); err != nil {
		reader.Close()
		return nil, err
	}
	return reader, nil
}

func (w *worker) checkCursor(ctx context.Context) error {
	info, err := w.info(ctx)
	if err != nil {
		return err
	}
	if w.mayLag(info) {
		return errLagging
	}
	intact, err := info.Holds(ctx, w.cursor)
	if err != nil {
		return err
	}
	if !intact {
		// The lost messages may have been stored at any time, since the cursor's own is among them.
		err := w.skipLoss(ctx, stream.Cursor{}, 0, info, "the stream has lost its newest messages, and is read again from its start")
		return cmp.Or(err, errRewound)
	}
	if first := w.holes.Start(info); w.cursor.Sequence+1 < first {
		// A message that is gone has no stamp to compare, so the old stamp will do.
		return w.skipLoss(ctx, stream.Cursor{Sequence: first - 1, Stamp: w.cursor.Stamp}, w.cursor.Stamp, info,
			"the stream no longer holds the messages that follow those applied")
	}
	return nil
}

// mayLag reports whether a stream that ends before the cursor should be given more time.
// In a cluster a busy leader can trail its followers, but one that stands still for long has lost messages.
func (w *worker) mayLag(info *stream.Info) bool {
	if !info.MayLag(w.cursor) {
		w.shortSince = time.Time{}
		return false
	}
	if w.shortSince.IsZero() || info.End() != w.shortEnd {
		w.shortEnd = info.End()
		w.shortSince = time.Now()
	}
	return time.Since(w.shortSince) < maxLag
}

// idle runs when the partition has been quiet for a tick. It moves the cursor past the other
// partitions' messages, because the stream is purged only below the lowest cursor.
// It reports whether the partition has messages after all, which the reader has failed to deliver.
func (w *worker) idle(ctx context.Context) (behind bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, tickTimeout)
	defer cancel()
	if !w.rest.resting.Load() {
		if stored, err := w.storedCursor(ctx); err != nil || stored != w.cursor {
			return false, cmp.Or(err, errFenced)
		}
	}
	info, err := w.info(ctx)
	if err != nil || info.End() == w.cursor {
		return false, err
	}
	if info.End().Sequence <= w.cursor.Sequence {
		return false, w.checkCursor(ctx)
	}
	next, err := w.config.Stream.Next(ctx, info, int(w.partition), w.cursor)
	if err != nil {
		return false, err
	}
	if to, ok := w.confirmEmpty(info.End(), next); ok {
		return false, w.moveAlone(ctx, to)
	}
	return next.Sequence != 0, nil
}

// confirmEmpty takes the stream's end and the partition's next message, and returns how far the cursor may skip.
// The cursor skips only a stretch in which two polls in a row, a tick apart, both found no message for this
// partition. One poll is not enough: a server that has just lost the leadership can answer from an incomplete copy.
func (w *worker) confirmEmpty(end, next stream.Cursor) (to stream.Cursor, ok bool) {
	if next.Sequence != 0 {
		end = stream.Cursor{}
	}
	to = w.emptyUntil
	w.emptyUntil = end
	return to, w.cursor.Sequence < to.Sequence && to.Sequence <= end.Sequence
}

func (w *worker) info(ctx context.Context) (*stream.Info, error) {
	info, err := w.config.Stream.Info(ctx)
	if err == nil && info.ID != w.streamID {
		return nil, errRecreated
	}
	return info, err
}

func (w *worker) storedCursor(ctx context.Context) (stream.Cursor, error) {
	row, err := w.queries.GetCursor(ctx, w.streamID, w.partition)
	if err != nil {
		return stream.Cursor{}, fmt.Errorf("read the cursor: %w", err)
	}
	return stream.Cursor(row), nil
}

// move is the fence. It updates the stored cursor only if that is still the one that this worker last
// saw, and the update locks the row until the transaction ends. Of two workers that read the same
// messages, the second therefore changes no row, gets errFenced, and rolls its batch back.
// messages is how many the worker has taken from the stream on the way. Erased ones count as taken; see Runner.audit.
func (w *worker) move(ctx context.Context, q *db.Queries, to stream.Cursor, messages int) error {
	messages += w.holes.Count(w.partition, w.cursor, to)
	moved, err := q.MoveCursor(ctx, db.MoveCursorParams{
		StreamID: w.streamID, Partition: w.partition, Messages: int64(messages),
		FromSequence: w.cursor.Sequence, FromStamp: w.cursor.Stamp, ToSequence: to.Sequence, ToStamp: to.Stamp,
	})
	if err == nil && moved == 0 {
		return errFenced
	}
	return err
}

func (w *worker) moveAlone(ctx context.Context, to stream.Cursor) error {
	err := w.move(ctx, w.queries, to, 0)
	if err == nil {
		w.setCursor(to)
	}
	return err
}

func (w *worker) setCursor(cursor stream.Cursor) {
	w.cursor = cursor
	w.known.set(w.streamID, w.partition, cursor)
}
