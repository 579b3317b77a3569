package stripeapi

import (
	"net/http"
	"sync/atomic"
	"time"
)

// clock follows Stripe's clock through the Date headers of its answers.
type clock struct {
	seen atomic.Int64
	// told, if set, is asked instead.
	told func() time.Time
}

func (c *clock) latest() time.Time {
	if c.told != nil {
		return c.told()
	}
	if seen := c.seen.Load(); seen != 0 {
		return time.Unix(seen, 0).UTC()
	}
	return time.Time{}
}

// start is called as a request begins. The function it returns takes the
// answer's header and gives the second in which the request began. That is
// never later than the truth, or a stale object could beat a newer event.
func (c *clock) start() func(http.Header) (time.Time, error) {
	began := time.Now()
	seenBefore := c.seen.Load()
	return func(header http.Header) (time.Time, error) {
		date, err := http.ParseTime(header.Get("Date"))
		if err != nil {
			return time.Time{}, err
		}
		c.seen.Store(date.Unix())
		// Two lower bounds: the answer's time less the wait, and an earlier answer's time.
		second := max(date.Add(-time.Since(began)).Unix(), min(seenBefore, date.Unix()))
		return time.Unix(second, 0).UTC(), nil
	}
}
