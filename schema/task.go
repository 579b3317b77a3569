package schema

import "time"

// Limits of a task event. Its id and user id are at most MaxKeyBytes long.
const (
	MaxTaskEventBytes = 16 << 10
	// MaxTaskNameLength counts Unicode code points, before trimming.
	MaxTaskNameLength = 500
)

// The range of a work day's date.
const (
	FirstDay = "1970-01-01"
	LastDay  = "2999-12-31"
)

// A TaskType names an operation on a user's work day.
type TaskType string

// The operations.
const (
	// TaskClockIn opens the day, or reopens a closed one.
	TaskClockIn TaskType = "day.clock_in"
	// TaskSwitch ends the user's open entry and starts Task at the same instant.
	TaskSwitch TaskType = "task.switch"
	// TaskInsert puts Task into the past, in place of whatever it overlaps.
	TaskInsert TaskType = "task.insert"
	// TaskDelete clears a range of the past.
	TaskDelete TaskType = "task.delete"
	// TaskClockOut ends the day's open entry and closes the day.
	TaskClockOut TaskType = "day.clock_out"
)

// The values of a task event's Receipt.Action.
const (
	ActionClockedIn  = "clocked_in"
	ActionStarted    = "started"
	ActionInserted   = "inserted"
	ActionDeleted    = "deleted"
	ActionClockedOut = "clocked_out"
	// ActionContinued means that things already were as the event asked.
	ActionContinued = "continued"
	// ActionRejected means that nothing changed, for the reason in Receipt.Code.
	ActionRejected = "rejected"
)

// The values of a rejected task event's Receipt.Code.
const (
	CodeTaskNameRequired = "TASK_NAME_REQUIRED"
	CodeNoWorkDay        = "NO_WORK_DAY"
	CodeDayClosed        = "DAY_CLOSED"
	CodeOutOfOrder       = "OUT_OF_ORDER"
	CodeInvalidRange     = "INVALID_RANGE"
	CodeIDReused         = "ID_REUSED"
)

// A TaskEvent is one change to a user's work day. Its JSON Schema is task_event.json.
type TaskEvent struct {
	// ID is the producer's request id, unique per user. A repeat gets the first result.
	ID     string   `json:"id"`
	Type   TaskType `json:"type"`
	UserID string   `json:"user_id"`
	// Day is a date in the user's own calendar, such as 2026-10-01.
	Day string `json:"day"`
	// Task is the name for TaskSwitch and TaskInsert.
	Task string `json:"task"`
	// OccurredAt defaults to the time at which the stream stored the event.
	OccurredAt time.Time `json:"occurred_at,omitzero"`
	// StartedAt and EndedAt are the range for TaskInsert and TaskDelete.
	StartedAt time.Time `json:"started_at,omitzero"`
	EndedAt   time.Time `json:"ended_at,omitzero"`
}

// A TaskEventError says why a body is not a task event. It never quotes a value.
type TaskEventError struct {
	// Field is empty if the fault lies with the body as a whole.
	Field  string
	Reason string
}

func (e *TaskEventError) Error() string {
	if e.Field == "" {
		return "a task event " + e.Reason
	}
	return e.Field + " " + e.Reason
}
