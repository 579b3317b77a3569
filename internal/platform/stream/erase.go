package stream

import (
	"context"
	"errors"
	"fmt"
	"strings"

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

// Token returns a key as Pawl writes it in a subject, or "" if it is too long or empty.
func Token(key string) string {
	subject, _ := schema.StreamTasks.Subject(key) // Every stream escapes alike.
	return lastToken(subject)
}

func lastToken(subject string) string { return subject[strings.LastIndexByte(subject, '.')+1:] }

// erasedAtOnce is how many messages share one write to the list of holes.
const erasedAtOnce = 256

// Erase removes the messages whose subjects end in the given tokens and that the stream held
// at mark, which the consumers must have Reached. Unlike a purge, it overwrites them on disk.
func (s *Stream) Erase(ctx context.Context, mark *Info, tokens []string) (erased int64, err error) {
	info, err := s.unchangedSince(ctx, mark)
	if err != nil {
		return 0, err
	}
	for _, token := range tokens {
		count, err := s.eraseToken(ctx, info, token, mark.End())
		erased += count
		if err != nil {
			return erased, fmt.Errorf("erase from %s: %w", s.Kind().Name(), err)
		}
	}
	return erased, nil
}

func (s *Stream) eraseToken(ctx context.Context, info *Info, token string, end Cursor) (erased int64, _ error) {
	for after := int64(0); ; {
		holes, err := s.find(ctx, info, token, after, end)
		if err != nil || len(holes) == 0 {
			return erased, err
		}
		if err := s.noteHoles(ctx, info, holes); err != nil {
			return erased, err
		}
		for _, hole := range holes {
			if err := info.Handle.SecureDeleteMsg(ctx, uint64(hole.Sequence)); err != nil {
				return erased, err
			}
			erased++
			after = hole.Sequence
		}
	}
}

// find returns the places of the next messages whose subjects end in the token.
func (s *Stream) find(ctx context.Context, info *Info, token string, after int64, end Cursor) (found Holes, _ error) {
	inAnyPartition := jetstream.WithGetMsgSubject(fmt.Sprintf("pawl.%s.*.%s", s.Kind(), token))
	for len(found) < erasedAtOnce {
		message, err := info.Handle.GetMsg(ctx, uint64(after+1), inAnyPartition)
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			break
		}
		if err != nil {
			return nil, err
		}
		after = int64(message.Sequence)
		if after > end.Sequence {
			break
		}
		// A producer's token may be a wildcard, which must not match the messages of others.
		if lastToken(message.Subject) != token {
			continue
		}
		hole := Hole{Sequence: after}
		if _, err := fmt.Sscanf(message.Subject, "pawl."+string(s.Kind())+".%d.", &hole.Partition); err != nil {
			return nil, fmt.Errorf("read the partition of message %d: %w", after, err)
		}
		found = append(found, hole)
	}
	return found, nil
}
