package stream

import (
	"slices"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/pawl/pawl/internal/testkit/natstest"
	"github.com/pawl/pawl/schema"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// filled returns a stream of two partitions, one of which holds all the messages.
func filled(t *testing.T, messages int) (*Stream, *Info) {
	t.Helper()
	s, err := New(natstest.Start(t).Connect(), Config{Kind: schema.StreamStripe, Partitions: 2})
	check(t, err)
	_, err = s.Ensure(t.Context())
	check(t, err)
	for range messages {
		_, err := s.js.Publish(t.Context(), "pawl.stripe.a", nil)
		check(t, err)
	}
	info, err := s.Info(t.Context())
	check(t, err)
	return s, info
}

func TestALongBacklogIsEstimatedAndNotCounted(t *testing.T) {
	s, info := filled(t, 3)
	// The other partition has no backlog however far the stream goes on.
	for end, want := range map[uint64]int64{3: 3, maxCounted: 3, 1_000_000: 500_000} {
		info.State.LastSeq = end
		var total int64
		for partition := range info.Partitions {
			count, _, err := s.Backlog(t.Context(), info, partition, Cursor{})
			check(t, err)
			total += count
		}
		if total != want {
			t.Errorf("in a stream that ends at %d: got %d, want %d", end, total, want)
		}
	}
}

func TestAReaderApproachesItsPlaceFromTheNearerEnd(t *testing.T) {
	s, info := filled(t, 101)
	created, err := s.conn.SubscribeSync("$JS.API.CONSUMER.CREATE.>")
	check(t, err)
	for _, test := range []struct {
		bytes uint64
		after int64
		want  []int64
	}{
		{approachBytes, 35, []int64{36}},
		{10 * approachBytes, 0, []int64{1}},
		{10 * approachBytes, 35, []int64{12, 22, 32, 36}},
		{10 * approachBytes, 75, []int64{92, 82, 76}},
		{10 * approachBytes, 101, []int64{102}},
	} {
		info.State.Bytes = test.bytes
		reader, err := s.Read(t.Context(), info, 0, Cursor{Sequence: test.after})
		check(t, err)
		reader.Close()
		check(t, s.conn.Flush())
		var starts []int64
		for pending, _, _ := created.Pending(); pending > 0; pending-- {
			var request struct {
				Config struct {
					Start int64 `json:"opt_start_seq"`
				} `json:"config"`
			}
			message, err := created.NextMsgWithContext(t.Context())
			check(t, err)
			check(t, json.Unmarshal(message.Data, &request))
			starts = append(starts, request.Config.Start)
		}
		if !slices.Equal(starts, test.want) {
			t.Errorf("after %d, in %d bytes: consumers started at %v, want %v", test.after, test.bytes, starts, test.want)
		}
	}
}
