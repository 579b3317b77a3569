package console

import (
	"testing"
	"time"

	"github.com/pawl/pawl/schema"
)

func TestAnHourOfSamples(t *testing.T) {
	var h history
	var last sample
	refused := ingressResult{"stripe", "bad_signature"}
	for i := range int64(2 * maxSamples) {
		h.add(last)
		last = sample{at: time.Unix(10*i, 0), applied: map[schema.Stream]int64{schema.StreamTasks: 5 * i}, requests: map[ingressResult]int64{refused: min(i, 700)}}
	}
	samples := h.upTo(last)
	chart := throughputChart(samples)
	if len(samples) != maxSamples+1 || len(chart.Bars) != barCount || chart.Top != 40 || chart.Bars[0].Label != "01:59:50, tasks: 30" {
		t.Errorf("%d samples gave %+v", len(samples), chart)
	}
	if counts := countRefusals(samples); len(counts) != 1 || counts[0].Lately != 11 || counts[0].Total != 700 {
		t.Errorf("the refusals are %+v", counts)
	}
}
