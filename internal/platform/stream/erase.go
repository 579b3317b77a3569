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

// Erase removes the messages whose subjects end in the given tokens and that the stream held
// at mark, which the consumers must have Reached. Unlike a purge, it overwrites them on disk.
func (s *Stream) Erase(ctx context.Context, mark *Info, tokens []string) (erased int64, err error) {
	info, err := s.unchangedSince(ctx, mark)
	if err != nil {
		return 0, err
	}
	for _, token := range tokens {
		inAnyPartition := jetstream.WithGetMsgSubject(fmt.Sprintf("pawl.%s.*.%s", s.Kind(), token))
		for next := uint64(1); ; {
			message, err := info.Handle.GetMsg(ctx, next, inAnyPartition)
			if errors.Is(err, jetstream.ErrMsgNotFound) || err == nil && message.Sequence > mark.State.LastSeq {
				break
			}
			// A producer's token may be a wildcard, which must not match the messages of others.
			if err == nil && lastToken(message.Subject) == token {
				if err = info.Handle.SecureDeleteMsg(ctx, message.Sequence); err == nil {
					erased++
				}
			}
			if err != nil {
				return erased, fmt.Errorf("erase from %s: %w", s.Kind().Name(), err)
			}
			next = message.Sequence + 1
		}
	}
	return erased, nil
}
