package consumers

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/pawl/pawl/internal/platform/stream"
)

func TestALaggingLeaderIsToldFromALoss(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := &worker{cursor: stream.Cursor{Sequence: 10, Stamp: 1000}}
		for _, step := range []struct {
			what     string
			after    time.Duration
			replicas int
			sequence uint64
			stamp    int64
			want     bool
		}{
			{"a lone server cannot lag", 0, 1, 8, 800, false},
			{"an end newer than the cursor is another history", 0, 3, 8, 1001, false},
			{"an older end may catch up", 0, 3, 8, 800, true},
			{"an end that moves gets more time", maxLag, 3, 9, 900, true},
			{"one that stands still gets some", maxLag / 2, 3, 9, 900, true},
			{"but not for ever", maxLag / 2, 3, 9, 900, false},
			{"an end at the cursor is no lag", 0, 3, 10, 1000, false},
		} {
			time.Sleep(step.after)
			info := &stream.Info{
				Config: jetstream.StreamConfig{Replicas: step.replicas},
				State:  jetstream.StreamState{LastSeq: step.sequence, LastTime: time.Unix(0, step.stamp)},
			}
			if got := w.mayLag(info); got != step.want {
				t.Errorf("%s: got %t", step.what, got)
			}
		}
	})
}

func TestAnIdleCursorSkipsOnlyWhatTwoAnswersCallEmpty(t *testing.T) {
	w := &worker{cursor: stream.Cursor{Sequence: 10}}
	for _, step := range []struct {
		what            string
		end, next, want int64
	}{
		{"one answer is not enough", 100, 0, 0},
		{"a shorter copy confirms nothing beyond its end", 90, 0, 0},
		{"a message turns up", 100, 95, 0},
		{"which voids the answer before it", 100, 0, 0},
		{"two in a row agree as far as the first reached", 120, 0, 100},
	} {
		to, ok := w.confirmEmpty(stream.Cursor{Sequence: step.end}, stream.Cursor{Sequence: step.next})
		if ok != (step.want != 0) || ok && to.Sequence != step.want {
			t.Errorf("%s: got %d, %t", step.what, to.Sequence, ok)
		}
	}
}
