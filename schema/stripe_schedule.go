package schema

import "errors"

// maxPhases bounds the phases that are kept of a schedule. Stripe allows ten to come, and also lists past ones.
const maxPhases = 20

// A Schedule is a subscription schedule: the changes that Stripe will make to
// a subscription later. Its JSON form is how Pawl stores it.
type Schedule struct {
	ID           string  `json:"id"`
	Subscription string  `json:"-"`
	Phases       []Phase `json:"phases,omitempty"`
	// CancelAt is the end of the last phase, if the subscription is to end with it.
	CancelAt Time `json:"cancel_at,omitzero"`
}

// A Phase gives a subscription these items from its start on. Stripe names their prices by id alone.
type Phase struct {
	Start Time   `json:"start"`
	Items []Item `json:"items,omitempty"`
}

// decodeSchedule returns nil for a schedule that has not started its subscription, or has let go of it.
func decodeSchedule(raw []byte) (*Schedule, error) {
	var w struct {
		ID           ref    `json:"id"`
		Subscription ref    `json:"subscription"`
		EndBehavior  string `json:"end_behavior"`
		Phases       []struct {
			Start Time       `json:"start_date"`
			End   Time       `json:"end_date"`
			Items []wireItem `json:"items"`
		} `json:"phases"`
	}
	if err := unmarshal(raw, &w); err != nil || w.Subscription == "" {
		return nil, err
	}
	if w.ID == "" {
		return nil, errors.New("id is missing")
	}
	schedule := &Schedule{ID: string(w.ID), Subscription: string(w.Subscription)}
	for _, phase := range w.Phases[max(0, len(w.Phases)-maxPhases):] {
		schedule.Phases = append(schedule.Phases, Phase{Start: phase.Start, Items: orderedItems(phase.Items)})
		if w.EndBehavior == "cancel" {
			schedule.CancelAt = phase.End
		}
	}
	return schedule, nil
}
