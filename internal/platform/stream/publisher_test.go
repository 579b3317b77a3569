package stream

import (
	"crypto/rand"
	"slices"
	"testing"
	"testing/synctest"
)

func TestLargeEventsLeaveRoomForOthers(t *testing.T) {
	s, _ := filled(t, 0)
	synctest.Test(t, func(t *testing.T) {
		// The publisher is not run, as if the server were slow.
		p, results := NewPublisher(s), make(chan error, 6)
		for _, size := range []int{900_000, 900_000, 900_000, 900_000, 900_000, 4_000} {
			body := make([]byte, size)
			rand.Read(body)
			go func() { results <- p.Publish(t.Context(), "a", body) }()
			synctest.Wait()
		}
		var sizes []int
		for len(p.queue) > 0 {
			queued := <-p.queue
			sizes = append(sizes, len(queued.message.Data)/1000)
			queued.result <- nil
			synctest.Wait()
		}
		// The small one passes the three that wait, and each of those follows as another is stored.
		if want := []int{900, 900, 4, 900, 900, 900}; !slices.Equal(sizes, want) {
			t.Errorf("kB in the order of sending: got %v, want %v", sizes, want)
		}
		for range sizes {
			check(t, <-results)
		}
	})
}
