package stream

import (
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/pawl/pawl/schema"
)

// Reached reports whether all that the stream held at mark has been applied,
// going by the committed cursors of its partitions.
func (s *Stream) Reached(ctx context.Context, mark *Info, cursors []Cursor) (bool, error) {
	info, err := s.unchangedSince(ctx, mark)
	if err != nil || len(cursors) != info.Partitions {
		return false, err
	}
	for _, cursor := range cursors {
		if held, err := info.Holds(ctx, cursor); err != nil || !held || cursor.Sequence < mark.End().Sequence {
			return false, err
		}
	}
	return true, nil
}

func (s *Stream) unchangedSince(ctx context.Context, mark *Info) (*Info, error) {
	info, err := s.Info(ctx)
	if err == nil && (info.ID != mark.ID || info.End().Sequence < mark.End().Sequence) {
		return nil, fmt.Errorf("stream %s was created again or has lost messages", s.Kind().Name())
	}
	return info, err
}

// Erase removes the messages with the given keys that the stream held at mark,
// which the consumers must have Reached. Unlike a purge, it overwrites them on disk.
func (s *Stream) Erase(ctx context.Context, mark *Info, keys map[string]bool) (erased int64, err error) {
	info, err := s.unchangedSince(ctx, mark)
	if err != nil {
		return 0, err
	}
	// The subjects are listed, not worked out, because a producer can escape one key in many ways.
	listing, err := info.Handle.Info(ctx, jetstream.WithSubjectFilter(">"))
	if err != nil {
		return 0, fmt.Errorf("list the subjects of %s: %w", s.Kind().Name(), err)
	}
	for subject := range listing.State.Subjects {
		for keys[schema.SubjectKey(subject)] {
			message, err := info.Handle.GetMsg(ctx, 1, jetstream.WithGetMsgSubject(subject))
			if errors.Is(err, jetstream.ErrMsgNotFound) || err == nil && message.Sequence > mark.State.LastSeq {
				break
			}
			// A producer's key may be a wildcard, which must not match the messages of others.
			if err == nil && message.Subject != subject {
				break
			}
			if err == nil {
				err = info.Handle.SecureDeleteMsg(ctx, message.Sequence)
			}
			if err != nil {
				return erased, fmt.Errorf("erase from %s: %w", s.Kind().Name(), err)
			}
			erased++
		}
	}
	return erased, nil
}
