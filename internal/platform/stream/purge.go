package stream

import (
	"context"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	// Applied messages are kept for replayWindow, so that a database restored
	// from a backup catches up by itself. They go purgeStep's worth at a time.
	replayWindow = 72 * time.Hour
	purgeStep    = 10 * time.Minute
	// shortOfSpace is the share of its limit above which a stream gives up its older half early.
	shortOfSpace = 0.7
)

func (i *Info) crowded() bool {
	return i.Config.MaxBytes > 0 && float64(i.State.Bytes) > shortOfSpace*float64(i.Config.MaxBytes)
}

// NeedsPurge reports whether the stream holds old messages or is short of space.
func (i *Info) NeedsPurge(now time.Time) bool {
	return i.State.Msgs > 1 && (i.crowded() || now.Sub(i.State.FirstTime) > replayWindow+purgeStep)
}

// Purge removes old messages, but only below the lowest of the cursors, which
// must be the committed ones of every partition of the stream that info describes.
func (s *Stream) Purge(ctx context.Context, info *Info, cursors []Cursor, now time.Time) error {
	if len(cursors) != info.Partitions {
		return fmt.Errorf("purge: %d cursors for %d partitions", len(cursors), info.Partitions)
	}
	first, last := int64(info.State.FirstSeq), int64(info.State.LastSeq)
	keepFrom := first + (last-first+1)/2
	if !info.crowded() {
		found, err := probe(ctx, info, jetstream.ConsumerConfig{
			DeliverPolicy: jetstream.DeliverByStartTimePolicy, OptStartTime: new(now.Add(-replayWindow)),
		})
		if err != nil {
			return fmt.Errorf("find the first message to keep: %w", err)
		}
		keepFrom = int64(found.Delivered.Stream) + 1
	}
	for _, cursor := range cursors {
		// A cursor from before a rollback says nothing about the messages now under it.
		if held, err := info.Holds(ctx, cursor); err != nil || !held {
			return err
		}
		keepFrom = min(keepFrom, cursor.Sequence)
	}
	// A sequence of 0, or one past the end, would erase everything.
	if keepFrom <= max(first, 1) || keepFrom > last {
		return nil
	}
	current, err := s.Info(ctx)
	if err != nil || current.ID != info.ID || current.End().Sequence < last {
		return err
	}
	return current.Handle.Purge(ctx, jetstream.WithPurgeSequence(uint64(keepFrom)))
}
