package console

import (
	"cmp"
	"slices"
	"time"

	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/ops/explain"
	"github.com/pawl/pawl/schema"
)

// A timeline has a bar for each grant. Positions are percentages, so that it fits a screen of any width.
type timeline struct {
	First, Last *time.Time
	Now         int
	Rows        []timelineRow
}

type timelineRow struct {
	store.Grant
	X, Width int
}

// startOf returns when a grant began, or none if that is not known.
func startOf(g store.Grant, report explain.Report) schema.Time {
	start := g.StartsAt
	for _, s := range report.Subscriptions {
		if s.ID == g.SourceID {
			start = cmp.Or(start, s.Since)
		}
	}
	for _, p := range report.Payments {
		if p.ID == g.SourceID {
			start = cmp.Or(start, p.At)
		}
	}
	return min(schema.TimeOf(start), schema.TimeOf(&g.Until))
}

func timelineOf(report explain.Report) *timeline {
	if len(report.Grants) == 0 {
		return nil
	}
	// A grant that ends later than this runs off the edge, so that it does not squeeze the others.
	const horizon = 2 * 365 * 24 * time.Hour
	now := schema.TimeOf(&report.At)
	times := []schema.Time{now}
	for _, g := range report.Grants {
		if times = append(times, cmp.Or(startOf(g, report), now)); g.Until.Sub(report.At) < horizon {
			times = append(times, schema.TimeOf(&g.Until))
		}
	}
	const day = schema.Time(24 * time.Hour / time.Second)
	margin := max(2*day, (slices.Max(times)-slices.Min(times))/10)
	first, last := max(1, slices.Min(times)-margin), slices.Max(times)+margin
	x := func(t schema.Time) int { return int(100 * (min(max(t, first), last) - first) / (last - first)) }

	chart := &timeline{First: first.UTC(), Last: last.UTC(), Now: x(now)}
	for _, g := range report.Grants {
		start := x(startOf(g, report))
		chart.Rows = append(chart.Rows, timelineRow{g, start, max(1, x(schema.TimeOf(&g.Until))-start)})
	}
	return chart
}
