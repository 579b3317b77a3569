package rules

import (
	"cmp"

	"github.com/pawl/pawl/schema"
)

// A Report is the event from which a fact is known.
type Report struct {
	Event string      `json:"event,omitzero"`
	At    schema.Time `json:"at,omitzero"`
}

func reportOf(event *schema.StripeEvent) Report { return Report{Event: event.ID, At: event.Created} }

// precedes prefers the earlier report and, within a second, the greater event id.
func (r Report) precedes(other Report) bool {
	return cmp.Or(cmp.Compare(r.At, other.At), cmp.Compare(other.Event, r.Event)) < 0
}

// earliest returns the earlier of two times, either of which may be none.
func earliest(a, b schema.Time) schema.Time {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}

func compareBool(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

// mergeMap merges each of from's values into the one under the same key.
func mergeMap[K comparable, V any](into *map[K]V, from map[K]V, merge func(*V, V)) {
	for key, value := range from {
		if *into == nil {
			*into = make(map[K]V, len(from))
		}
		merged := (*into)[key]
		merge(&merged, value)
		(*into)[key] = merged
	}
}
