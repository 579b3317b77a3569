package store

import "fmt"

// An Obstacle is a row that could not be derived, for example because an application's trigger refuses its workspace.
type Obstacle struct {
	// Kind is invoice, customer, subscription, purchase or user.
	Kind  string `json:"kind"`
	ID    string `json:"id"`
	Cause string `json:"cause"`
}

// Obstacles is the error of a repair that did all but these rows.
type Obstacles []Obstacle

func (o Obstacles) Error() string {
	return fmt.Sprintf("%d rows were left out; for the %s %q, %s", len(o), o[0].Kind, o[0].ID, o[0].Cause)
}
