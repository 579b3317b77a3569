package stream

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/nats-io/nats.go"
)

const ms = time.Millisecond

// arrive sends n values: the first few at once, and the rest a millisecond apart.
func arrive[T any](queue chan<- T, atOnce, n int, value func(i int) T) {
	for i := range n {
		if i < atOnce {
			queue <- value(i)
		} else {
			time.AfterFunc(time.Duration(i-atOnce+1)*ms, func() { queue <- value(i) })
		}
	}
}

func TestHowLongAReaderGathers(t *testing.T) {
	const limit, patience, none = 8, time.Second, -1
	for _, test := range []struct {
		what                 string
		atOnce, n, receiptAt int
		due                  time.Duration
		want                 int
		wantAfter            time.Duration
	}{
		{"nothing comes", 0, 0, none, 50 * ms, 0, patience},
		{"a quiet partition waits for no second message", 0, 3, none, 0, 1, ms},
		{"what is there is taken although it is overdue", 5, 7, none, -ms, 5, 0},
		{"a busy partition gathers until it is due", 1, 4, none, 50 * ms, 4, 50 * ms},
		{"or until it is full", 1, 20, none, 50 * ms, limit, 7 * ms},
		{"or until somebody waits for a receipt", 1, 6, 2, 50 * ms, 3, 2 * ms},
		{"who takes along what is already there", 5, 6, 1, 50 * ms, 5, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := &Reader{deliveries: make(chan Delivery, test.n), alive: t.Context()}
			arrive(r.deliveries, test.atOnce, test.n, func(i int) (d Delivery) {
				if i == test.receiptAt {
					d.ReceiptToken = "token"
				}
				return d
			})
			began := time.Now()
			if got := r.gather(t.Context(), limit, patience, began.Add(test.due)); len(got) != test.want || time.Since(began) != test.wantAfter {
				t.Errorf("%s: got %d after %s", test.what, len(got), time.Since(began))
			}
		})
	}
}

func TestHowLongAPublisherGathers(t *testing.T) {
	for _, test := range []struct {
		what                string
		atOnce, n, expected int
		until               time.Duration
		want                int
		wantAfter           time.Duration
	}{
		{"a lone message goes at once", 1, 3, 0, 0, 1, 0},
		{"also some time after a large batch", 1, 3, 64, -ms, 1, 0},
		{"the senders of a large batch are waited for", 2, 9, 5, linger, 5, 3 * ms},
		{"but not for long", 2, 4, 64, linger, 4, linger},
		{"a batch has its limit", batchMessages + 1, batchMessages + 1, 0, 0, batchMessages, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			p := NewPublisher(nil)
			arrive(p.queue, test.atOnce, test.n, func(int) *publication { return &publication{message: &nats.Msg{}} })
			began := time.Now()
			if got := p.gather(<-p.queue, test.expected, began.Add(test.until)); len(got) != test.want || time.Since(began) != test.wantAfter {
				t.Errorf("%s: got %d after %s", test.what, len(got), time.Since(began))
			}
		})
	}
}
