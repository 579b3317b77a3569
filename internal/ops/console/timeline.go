package console

import (
	"cmp"
	"slices"
	"time"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/ops/explain"
	"github.com/pawl/pawl/schema"
)

// A timeline's geometry, in the units of its SVG.
const (
	axisLeft  = 270
	axisRight = 950
	plotTop   = 36
	rowsTop   = 44
	rowPitch  = 26
	maxRows   = 24
	axisTicks = 5
)

// A timeline has a row for each change of the entitlement, with a bar that reaches the deadline as that change left it.
type timeline struct {
	Left, Bottom, Height int
	Rows                 []timelineRow
	Ticks                []mark
	Now                  mark
	Floor                *floorBand
}

// BandHeight is the height of the plot.
func (t *timeline) BandHeight() int { return t.Bottom - plotTop }

type timelineRow struct {
	Y int
	// At is when the cause happened, and Until is the deadline.
	At, Until mark
	Width     int
	Reason    rules.Reason
}

type mark struct {
	X     int
	Label string
}

// A floorBand runs from the start of a protection to its floor.
type floorBand struct {
	From, Width int
	mark
}

// A step is a change, dated by the event behind it if there is one.
type step struct {
	cause     string
	at, until schema.Time
	reason    rules.Reason
}

func stepsOf(report explain.Report) (steps []step) {
	for _, change := range report.Changes[max(0, len(report.Changes)-maxRows):] {
		s := step{change.Source, schema.TimeOf(&change.RecordedAt), schema.TimeOf(change.AccessUntil), change.Reason}
		for _, event := range report.Events {
			if slices.Contains(change.Causes, event.ID) {
				s.cause, s.at = event.Type, schema.TimeOf(event.When())
			}
		}
		steps = append(steps, s)
	}
	// The changes may all have been pruned.
	if e := report.Entitlement; len(steps) == 0 && e != nil && e.AccessUntil != nil {
		return []step{{"as it stands", schema.TimeOf(&report.At), schema.TimeOf(e.AccessUntil), e.Reason}}
	}
	return steps
}

func timelineOf(report explain.Report) *timeline {
	steps, now := stepsOf(report), schema.TimeOf(&report.At)
	if len(steps) == 0 {
		return nil
	}
	var protectedFrom, floor schema.Time
	for _, s := range report.Subscriptions {
		if until := schema.TimeOf(s.ProtectedUntil); until > floor && s.UserID == report.Entitlement.UserID {
			protectedFrom, floor = schema.TimeOf(s.ProtectedFrom), until
		}
	}
	times := []schema.Time{now, cmp.Or(protectedFrom, now), cmp.Or(floor, now)}
	for _, s := range steps {
		times = append(times, s.at, cmp.Or(s.until, now))
	}
	const day = schema.Time(24 * time.Hour / time.Second)
	margin := max(2*day, (slices.Max(times)-slices.Min(times))/30)
	first, last := max(1, slices.Min(times)-margin), slices.Max(times)+margin
	x := func(t schema.Time) int { return axisLeft + int((axisRight-axisLeft)*(t-first)/(last-first)) }

	bottom := rowsTop + len(steps)*rowPitch
	chart := &timeline{Left: axisLeft, Bottom: bottom, Height: bottom + 24, Now: mark{x(now), "now"}}
	for i := range schema.Time(axisTicks) {
		t := (first + (last-first)*(2*i+1)/(2*axisTicks)) / day * day
		chart.Ticks = append(chart.Ticks, mark{x(t), date(t)})
	}
	if floor != 0 {
		chart.Floor = &floorBand{x(protectedFrom), x(floor) - x(protectedFrom), mark{x(floor), "floor " + date(floor)}}
	}
	for i, s := range steps {
		row := timelineRow{Y: rowsTop + i*rowPitch + rowPitch/2, At: mark{x(s.at), s.cause}, Until: mark{axisLeft, "no access"}, Reason: s.reason}
		if s.until != 0 {
			row.Until, row.Width = mark{x(s.until), date(s.until) + " " + string(s.reason)}, x(s.until)-axisLeft
		}
		chart.Rows = append(chart.Rows, row)
	}
	return chart
}

func date(t schema.Time) string { return time.Unix(int64(t), 0).UTC().Format(time.DateOnly) }
