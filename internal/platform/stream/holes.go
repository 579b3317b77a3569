package stream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go/jetstream"
)

// The log of erasures is a stream that keeps the newest message of each subject. Package erasure creates it.
const (
	ErasureLog       = "PAWL_ERASURES"
	ErasureLogPrefix = "pawl.erasures."
)

// maxHoles keeps a stream's list within the 1 MiB of a message. The oldest holes are forgotten first.
const maxHoles = 20_000

// A Hole is the place of a message that was erased. The JSON names are stored.
type Hole struct {
	Sequence  int64 `json:"sequence"`
	Partition int32 `json:"partition"`
}

// Holes are in the order of their stream. A database that has gone back reads across them, and must not take them for a loss.
// So they are kept in the log of erasures, which does not go back with it.
type Holes []Hole

func (h Holes) firstAfter(sequence int64) int {
	i, _ := slices.BinarySearchFunc(h, sequence+1, func(hole Hole, want int64) int { return cmp.Compare(hole.Sequence, want) })
	return i
}

// Count returns how many of a partition's holes a cursor passes as it moves.
func (h Holes) Count(partition int32, from, to Cursor) (count int) {
	for _, hole := range h[h.firstAfter(from.Sequence):] {
		if hole.Sequence > to.Sequence {
			break
		}
		if hole.Partition == partition {
			count++
		}
	}
	return count
}

// Start returns where the stream would begin if nothing had been erased.
func (h Holes) Start(info *Info) int64 {
	start := int64(info.State.FirstSeq)
	for i := h.firstAfter(start - 1); i > 0 && h[i-1].Sequence == start-1; i-- {
		start--
	}
	return start
}

// A holeList is a stream's message in the log of erasures.
type holeList struct {
	StreamID string `json:"stream_id"`
	Holes    Holes  `json:"holes"`
	// revision is the message's place in the log, or 0 if there is none.
	revision uint64
}

// Holes returns those of the stream that info describes, or none if no message after the cursor can be missing.
func (s *Stream) Holes(ctx context.Context, info *Info, after Cursor) (Holes, error) {
	whole := info.State.NumDeleted == 0 && after.Sequence+1 >= int64(info.State.FirstSeq)
	if whole || after.Sequence >= info.End().Sequence {
		return nil, nil
	}
	list, err := s.readHoles(ctx, info)
	return list.Holes, err
}

func (s *Stream) holeSubject() string { return ErasureLogPrefix + string(s.Kind()) }

func (s *Stream) readHoles(ctx context.Context, info *Info) (holeList, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	var message *jetstream.RawStreamMsg
	log, err := s.js.Stream(ctx, ErasureLog)
	if err == nil {
		message, err = log.GetLastMsgForSubject(ctx, s.holeSubject())
	}
	if errors.Is(err, jetstream.ErrStreamNotFound) || errors.Is(err, jetstream.ErrMsgNotFound) {
		return holeList{StreamID: info.ID}, nil
	}
	if err != nil {
		return holeList{}, fmt.Errorf("read %s: %w", ErasureLog, err)
	}
	list := holeList{revision: message.Sequence}
	if json.Unmarshal(message.Data, &list) != nil || list.StreamID != info.ID {
		return holeList{StreamID: info.ID, revision: message.Sequence}, nil
	}
	return list, nil
}

// noteHoles adds to the stream's list, and drops what a purge has passed. It fails if another erasure has added to it meanwhile.
func (s *Stream) noteHoles(ctx context.Context, info *Info, added Holes) error {
	list, err := s.readHoles(ctx, info)
	if err != nil {
		return err
	}
	all := slices.Concat(list.Holes, added)
	slices.SortFunc(all, func(a, b Hole) int { return cmp.Compare(a.Sequence, b.Sequence) })
	all = slices.Compact(all)
	purged := all.firstAfter(all.Start(info) - 1)
	list.Holes = all[max(purged, len(all)-maxHoles):]
	body, err := json.Marshal(list)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if _, err := s.js.Publish(ctx, s.holeSubject(), body, jetstream.WithExpectLastSequencePerSubject(list.revision)); err != nil {
		return fmt.Errorf("write to %s: %w", ErasureLog, err)
	}
	return nil
}
