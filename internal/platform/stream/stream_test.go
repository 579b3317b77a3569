package stream

import (
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

func TestAMessageIDIsSoonFreeForAnotherKey(t *testing.T) {
	s, info := filled(t, 0)
	expectFreed := func(id string) {
		t.Helper()
		_, err := s.js.Publish(t.Context(), "pawl.stripe.ann", nil, jetstream.WithMsgID(id))
		check(t, err)
		for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); {
			ack, err := s.js.Publish(t.Context(), "pawl.stripe.bob", nil, jetstream.WithMsgID(id))
			check(t, err)
			if !ack.Duplicate {
				return
			}
		}
		t.Errorf("%s: Bob's event is still dropped", id)
	}
	expectFreed("in a new stream")

	released := info.Config
	released.Duplicates = 2 * time.Minute
	info, err := s.describe(s.js.UpdateStream(t.Context(), released))
	check(t, err)
	check(t, s.ShortenDuplicateWindow(t.Context(), info))
	expectFreed("in a stream that a release made")
}
