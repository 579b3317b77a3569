package stream

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// A Cursor is a position in a stream: it names the last message that has been dealt with.
//
// The sequence number alone would not do. A stream that is restored from a backup gives
// the numbers of its lost messages to new ones, and a reader would skip those. So
// the cursor also has the time at which its message was stored, and Holds compares it.
// The zero Cursor stands before the first message.
type Cursor struct {
	Sequence int64
	// Stamp is in Unix nanoseconds.
	Stamp int64
}

// End returns the cursor of the last message.
func (i *Info) End() Cursor {
	if i.State.LastSeq == 0 {
		return Cursor{}
	}
	return Cursor{int64(i.State.LastSeq), i.State.LastTime.UnixNano()}
}

// Holds reports whether the stream still has the cursor's message under that sequence
// number. If the message was purged or erased there is nothing to compare, and it counts as held.
func (i *Info) Holds(ctx context.Context, cursor Cursor) (bool, error) {
	if cursor.Sequence == 0 || cursor.Sequence > i.End().Sequence {
		return cursor.Sequence == 0, nil
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	message, err := i.Handle.GetMsg(ctx, uint64(cursor.Sequence))
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return true, nil
	}
	if err != nil {
		return false, fmt.Errorf("read message %d: %w", cursor.Sequence, err)
	}
	return message.Time.UnixNano() == cursor.Stamp, nil
}

// MayLag reports whether a cursor past the stream's end has a harmless reading. A
// follower can deliver a committed message before the leader, which reports the end,
// has stored it. An end that is newer than the cursor rules that out.
func (i *Info) MayLag(cursor Cursor) bool {
	end := i.End()
	return i.Config.Replicas > 1 && end.Sequence < cursor.Sequence && end.Stamp <= cursor.Stamp
}

// Next returns the cursor of a partition's first message after the given one, or the zero Cursor.
func (s *Stream) Next(ctx context.Context, info *Info, partition int, after Cursor) (Cursor, error) {
	if after.Sequence >= info.End().Sequence {
		return Cursor{}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	message, err := info.Handle.GetMsg(ctx, uint64(after.Sequence+1), jetstream.WithGetMsgSubject(s.filter(partition)))
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return Cursor{}, nil
	}
	if err != nil {
		return Cursor{}, fmt.Errorf("look for partition %d's next message: %w", partition, err)
	}
	return Cursor{int64(message.Sequence), message.Time.UnixNano()}, nil
}

// maxCounted is the longest stretch of a stream in which a backlog is counted. To count, the
// server reads that stretch from disk, and stores nothing meanwhile: seconds, for a million.
const maxCounted = 50_000

// Backlog returns how many of a partition's messages follow the cursor, and when the first of
// them was stored. Further back than maxCounted, the count is the partition's even share.
func (s *Stream) Backlog(ctx context.Context, info *Info, partition int, after Cursor) (count int64, oldest time.Time, err error) {
	next, err := s.Next(ctx, info, partition, after)
	if err != nil || next.Sequence == 0 {
		return 0, time.Time{}, err
	}
	oldest = time.Unix(0, next.Stamp).UTC()
	if stretch := info.End().Sequence - next.Sequence + 1; stretch > maxCounted {
		return stretch / int64(info.Partitions), oldest, nil
	}
	count, err = s.Count(ctx, info, partition, Cursor{Sequence: next.Sequence - 1})
	// The count may come from a replica that is a moment behind.
	return max(1, count), oldest, err
}

// Count returns exactly how many of a partition's messages follow the cursor. See maxCounted for its cost.
func (s *Stream) Count(ctx context.Context, info *Info, partition int, after Cursor) (int64, error) {
	if after.Sequence >= info.End().Sequence {
		return 0, nil
	}
	found, err := probe(ctx, info, jetstream.ConsumerConfig{
		FilterSubject: s.filter(partition), DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: uint64(after.Sequence + 1),
	})
	if err != nil {
		return 0, fmt.Errorf("count partition %d's backlog: %w", partition, err)
	}
	return int64(found.NumPending), nil
}

// approachBytes is how much of a stream one step of approach has the server read.
const approachBytes = 32 << 20

// approach prepares the server for a reader that starts deep inside a stream.
//
// The server counts a new consumer's backlog. For that it indexes every file between the starting point and the
// nearer end of the stream, and stores nothing meanwhile. It keeps those indexes for two minutes. So approach
// counts from that end towards the cursor in short steps, between which new events get their turn.
func (s *Stream) approach(ctx context.Context, info *Info, partition int, to Cursor) error {
	first, last := int64(info.State.FirstSeq), info.End().Sequence
	if info.State.Bytes <= approachBytes || to.Sequence < first || to.Sequence >= last {
		return nil
	}
	step := max(1, (last-first)/int64(info.State.Bytes/approachBytes))
	at, steps := first, (to.Sequence-first)/step
	if last-to.Sequence < to.Sequence-first {
		at, steps, step = last, (last-to.Sequence)/step, -step
	}
	for range steps {
		at += step
		if _, err := s.Count(ctx, info, partition, Cursor{Sequence: at}); err != nil {
			return err
		}
	}
	return nil
}

// probe learns where a consumer would start and how much it would have to read.
func probe(ctx context.Context, info *Info, config jetstream.ConsumerConfig) (*jetstream.ConsumerInfo, error) {
	consumer, remove, err := temporaryConsumer(ctx, info, config)
	if err != nil {
		return nil, err
	}
	defer remove()
	return consumer.CachedInfo(), nil
}

// temporaryConsumer has no acknowledgements and no state worth keeping: the position lives in PostgreSQL.
func temporaryConsumer(ctx context.Context, info *Info, config jetstream.ConsumerConfig) (_ jetstream.Consumer, remove func(), _ error) {
	config.AckPolicy, config.MemoryStorage, config.Replicas = jetstream.AckNonePolicy, true, 1
	config.InactiveThreshold = time.Minute
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	consumer, err := info.Handle.CreateConsumer(ctx, config)
	if err != nil {
		return nil, nil, err
	}
	return consumer, func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestTimeout/6)
		defer cancel()
		_ = info.Handle.DeleteConsumer(ctx, consumer.CachedInfo().Name) // Else it expires.
	}, nil
}
