package stream

import (
	"testing"

	"github.com/pawl/pawl/internal/testkit/natstest"
	"github.com/pawl/pawl/schema"
)

func TestALongBacklogIsEstimatedAndNotCounted(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	s, err := New(natstest.Start(t).Connect(), Config{Kind: schema.StreamStripe, Partitions: 2})
	check(err)
	info, err := s.Ensure(t.Context())
	check(err)
	for range 3 {
		_, err := s.js.Publish(t.Context(), "pawl.stripe.a", nil)
		check(err)
	}
	// One partition holds all three, and the other has no backlog however far the stream goes on.
	for end, want := range map[uint64]int64{3: 3, maxCounted: 3, 1_000_000: 500_000} {
		info.State.LastSeq = end
		var total int64
		for partition := range info.Partitions {
			count, _, err := s.Backlog(t.Context(), info, partition, Cursor{})
			check(err)
			total += count
		}
		if total != want {
			t.Errorf("in a stream that ends at %d: got %d, want %d", end, total, want)
		}
	}
}
