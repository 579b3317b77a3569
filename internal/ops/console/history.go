package console

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/pawl/pawl/internal/ops/status"
	"github.com/pawl/pawl/internal/platform/stream"
	"github.com/pawl/pawl/schema"
)

const (
	samplePause   = 10 * time.Second
	sampleTimeout = 8 * time.Second
	// maxSamples make an hour.
	maxSamples = 360
)

// A sample is the pipeline at one moment. The streams' figures cover all instances, and the requests only this process.
type sample struct {
	at time.Time
	// A stream that did not answer is missing from these.
	applied, pending map[schema.Stream]int64
	requests         map[ingressResult]int64
}

// An ingressResult says how the ingress answered a request: it stored the event, or refused it for a cause.
type ingressResult struct{ Stream, Cause string }

// history holds the samples behind the charts. It is in memory, so that the charts work while PostgreSQL is down.
type history struct {
	mu      sync.Mutex
	samples []sample
}

func (h *history) add(s sample) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.samples = append(h.samples[max(0, len(h.samples)-maxSamples+1):], s)
}

// upTo returns the samples from before the given one, and then that.
func (h *history) upTo(last sample) []sample {
	h.mu.Lock()
	defer h.mu.Unlock()
	return append(slices.DeleteFunc(slices.Clone(h.samples), func(s sample) bool { return s.at.After(last.at) }), last)
}

// Run takes samples for the charts until ctx ends.
func (c *Console) Run(ctx context.Context) error {
	var s sample
	for ticks := time.Tick(samplePause); ; {
		if c.stillHolds(ctx, s) {
			s.at, s.requests = time.Now(), c.countRequests()
		} else {
			s, _ = c.observe(ctx)
		}
		c.history.add(s)
		select {
		case <-ctx.Done():
			return nil
		case <-ticks:
		}
	}
}

// stillHolds reports whether a sample had every event applied, and none has come since. PostgreSQL then need not be asked.
func (c *Console) stillHolds(ctx context.Context, s sample) bool {
	return !slices.ContainsFunc(c.config.Streams, func(source *stream.Stream) bool {
		applied, known := s.applied[source.Kind()]
		info, err := source.Info(ctx)
		return err != nil || !known || applied != info.End().Sequence
	})
}

func (c *Console) observe(ctx context.Context) (sample, status.Status) {
	ctx, cancel := context.WithTimeout(ctx, sampleTimeout)
	defer cancel()
	s := sample{at: time.Now(), applied: map[schema.Stream]int64{}, pending: map[schema.Stream]int64{}}
	stored := map[schema.Stream]int64{}
	for _, source := range c.config.Streams {
		info, err := source.Info(ctx)
		if err != nil {
			break // The status reports it.
		}
		stored[source.Kind()] = info.End().Sequence
	}
	now := c.config.Status.Read(ctx)
	for _, stream := range now.Streams {
		if count, known := stored[stream.Kind]; known {
			s.applied[stream.Kind], s.pending[stream.Kind] = count-stream.Pending, stream.Pending
		}
	}
	s.requests = c.countRequests()
	return s, now
}

func (c *Console) countRequests() map[ingressResult]int64 {
	counts := map[ingressResult]int64{}
	families, _ := c.config.Metrics.Gather() // It returns all that it could gather.
	for _, family := range families {
		if family.GetName() != "pawl_ingress_requests_total" {
			continue
		}
		for _, series := range family.GetMetric() {
			labels := map[string]string{}
			for _, label := range series.GetLabel() {
				labels[label.GetName()] = label.GetValue()
			}
			counts[ingressResult{labels["stream"], labels["result"]}] = int64(series.GetCounter().GetValue())
		}
	}
	return counts
}
