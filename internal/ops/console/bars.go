package console

import (
	"fmt"
	"math"
	"time"

	"github.com/pawl/pawl/schema"
)

// A barChart's geometry, in the units of its SVG.
const (
	barCount   = 60
	barPitch   = 8
	barsLeft   = 52
	barsBottom = 130
	barsHeight = 116
)

// A barChart stacks the two streams over the last ten minutes or, once there are more samples, the last hour.
type barChart struct {
	Title, Unit, Span string
	// Top is the value at the top of the scale, and Middle half of it.
	Top, Middle int64
	Bars        []bar
}

type bar struct {
	X, Y, Height float64
	Stream       schema.Stream
	Label        string
}

func throughputChart(samples []sample) barChart {
	chart := chartOf(samples, func(before sample, group []sample, stream schema.Stream) (sum int64) {
		for _, s := range group {
			// A stream that did not answer, or was created again, gives no figure.
			if was, known := before.applied[stream]; known {
				sum += max(0, s.applied[stream]-was)
			}
			before = s
		}
		return sum
	})
	chart.Title, chart.Unit = "Throughput", "events applied "+chart.Unit
	return chart
}

func backlogChart(samples []sample) barChart {
	chart := chartOf(samples, func(_ sample, group []sample, stream schema.Stream) (most int64) {
		for _, s := range group {
			most = max(most, s.pending[stream])
		}
		return most
	})
	chart.Title, chart.Unit = "Backlog", "events stored and not yet applied"
	return chart
}

// chartOf gives each bar a group of samples, the newest on the right, and the sample before them.
func chartOf(samples []sample, value func(before sample, group []sample, stream schema.Stream) int64) barChart {
	chart, perBar := barChart{Unit: "per 10 s", Span: "10 min ago"}, 1
	if len(samples) > barCount+1 {
		chart, perBar = barChart{Unit: "per minute", Span: "1 h ago"}, maxSamples/barCount
	}
	var highest int64
	for slot, end := barCount-1, len(samples); slot >= 0 && end > 0; slot, end = slot-1, end-perBar {
		start, before, stacked := max(0, end-perBar), sample{}, int64(0)
		if start > 0 {
			before = samples[start-1]
		}
		for _, stream := range []schema.Stream{schema.StreamStripe, schema.StreamTasks} {
			if count := value(before, samples[start:end], stream); count > 0 {
				stacked += count
				chart.Bars = append(chart.Bars, bar{
					X: float64(barsLeft + slot*barPitch), Y: float64(stacked), Height: float64(count), Stream: stream,
					Label: fmt.Sprintf("%s, %s: %d", samples[end-1].at.UTC().Format(time.TimeOnly), stream, count),
				})
			}
		}
		highest = max(highest, stacked)
	}
	chart.Top = roundUp(highest)
	chart.Middle = chart.Top / 2
	for i := range chart.Bars {
		b, scale := &chart.Bars[i], barsHeight/float64(chart.Top)
		b.Y, b.Height = math.Floor(barsBottom-b.Y*scale), math.Ceil(b.Height*scale)
	}
	return chart
}

// roundUp returns the first of 2, 4, 10, 20, 40, 100 and so on that is at least n.
func roundUp(n int64) int64 {
	for power := int64(1); ; power *= 10 {
		for _, step := range []int64{2, 4, 10} {
			if step*power >= n {
				return step * power
			}
		}
	}
}
