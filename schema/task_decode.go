package schema

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// taskFields is a task event as it was sent. A nil field was missing or null.
type taskFields struct {
	ID         *string `json:"id"`
	Type       *string `json:"type"`
	UserID     *string `json:"user_id"`
	Day        *string `json:"day"`
	Task       *string `json:"task"`
	OccurredAt *string `json:"occurred_at"`
	StartedAt  *string `json:"started_at"`
	EndedAt    *string `json:"ended_at"`
}

// The years keep out a language's zero time, and time.Parse alone takes more than RFC 3339.
var timePattern = regexp.MustCompile(`^(19[7-9]\d|2\d{3})-\d\d-\d\d[Tt]\d\d:\d\d:\d\d(\.\d+)?([Zz]|[+-]([01]\d|2[0-3]):[0-5]\d)$`)

// DecodeTaskEvent reads and checks a task event. Unless asUser is empty, it is
// the event's user whatever the body says. Times come back in UTC, cut to
// PostgreSQL's microseconds. Every error is a *TaskEventError.
//
// A field that is unknown, or means nothing to the event's type, is an error:
// passing over a misspelled occurred_at would record the wrong hours.
func DecodeTaskEvent(body []byte, asUser string) (TaskEvent, error) {
	if len(body) > MaxTaskEventBytes {
		return TaskEvent{}, &TaskEventError{Reason: fmt.Sprintf("must be at most %d bytes long", MaxTaskEventBytes)}
	}
	var fields taskFields
	if err := json.Unmarshal(bytes.TrimPrefix(body, []byte("\uFEFF")), &fields, json.RejectUnknownMembers(true)); err != nil {
		return TaskEvent{}, explainTaskJSON(err)
	}
	if asUser != "" {
		fields.UserID = &asUser
	}

	var event TaskEvent
	if err := cmp.Or(
		readTaskID(&event.ID, "id", fields.ID),
		event.readType(fields.Type),
		readTaskID(&event.UserID, "user_id", fields.UserID),
		event.readDay(fields.Day),
		event.readName(fields.Task),
		readTaskTime(&event.OccurredAt, "occurred_at", fields.OccurredAt),
		event.readRangeEnd(&event.StartedAt, "started_at", fields.StartedAt),
		event.readRangeEnd(&event.EndedAt, "ended_at", fields.EndedAt),
	); err != nil {
		return TaskEvent{}, err
	}
	return event, nil
}

func explainTaskJSON(err error) *TaskEventError {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if errors.Is(err, jsontext.ErrDuplicateName) {
			return &TaskEventError{topField(syntax.JSONPointer), "is given twice"}
		}
		return &TaskEventError{topField(syntax.JSONPointer), fmt.Sprintf("is not valid JSON in UTF-8 at byte %d", syntax.ByteOffset)}
	}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	switch {
	case !ok || semantic.JSONPointer == "":
		return &TaskEventError{Reason: "must be one JSON object"}
	case errors.Is(err, json.ErrUnknownName):
		return &TaskEventError{topField(semantic.JSONPointer),
			"is not a field; the fields are id, type, user_id, day, task, occurred_at, started_at and ended_at"}
	default:
		return &TaskEventError{topField(semantic.JSONPointer), "must be a string"}
	}
}

// topField names the member that a pointer leads into, in a form fit for a log line.
func topField(pointer jsontext.Pointer) string {
	for name := range pointer.Tokens() {
		quoted := strconv.Quote(fmt.Sprintf("%.64s", name))
		return quoted[1 : len(quoted)-1]
	}
	return ""
}

func readTaskID(id *string, field string, value *string) *TaskEventError {
	switch {
	case value == nil:
		return &TaskEventError{field, "is required"}
	case *value == "" || len(*value) > MaxKeyBytes:
		return &TaskEventError{field, fmt.Sprintf("must be 1 to %d bytes long", MaxKeyBytes)}
	case strings.ContainsRune(*value, 0):
		return &TaskEventError{field, "must not contain NUL"}
	}
	*id = *value
	return nil
}

func (e *TaskEvent) readType(value *string) *TaskEventError {
	if value == nil {
		return &TaskEventError{"type", "is required"}
	}
	switch e.Type = TaskType(*value); e.Type {
	case TaskClockIn, TaskSwitch, TaskInsert, TaskDelete, TaskClockOut:
		return nil
	}
	return &TaskEventError{"type", "must be day.clock_in, task.switch, task.insert, task.delete or day.clock_out"}
}

func (e *TaskEvent) readDay(value *string) *TaskEventError {
	if value == nil {
		return &TaskEventError{"day", "is required"}
	}
	if err := CheckDay(*value); err != nil {
		return &TaskEventError{"day", err.Error()}
	}
	e.Day = *value
	return nil
}

// CheckDay refuses what is not a work day's date. The error completes a sentence that starts with a field's name.
func CheckDay(day string) error {
	if _, err := time.Parse(time.DateOnly, day); err != nil || day < FirstDay || day > LastDay {
		return valueError("must be a date from 1970 to 2999, written as 2026-10-01")
	}
	return nil
}

// readName lets a blank name through: that is a refusal with a result, not a malformed event.
func (e *TaskEvent) readName(value *string) *TaskEventError {
	named := e.Type == TaskSwitch || e.Type == TaskInsert
	switch {
	case value == nil && named:
		return &TaskEventError{"task", "is required for " + string(e.Type)}
	case value == nil || *value == "":
		return nil
	case !named:
		return &TaskEventError{"task", "is only for task.switch and task.insert"}
	case utf8.RuneCountInString(*value) > MaxTaskNameLength:
		return &TaskEventError{"task", fmt.Sprintf("must be at most %d characters long", MaxTaskNameLength)}
	case strings.ContainsRune(*value, 0):
		return &TaskEventError{"task", "must not contain NUL"}
	}
	e.Task = *value
	return nil
}

func (e *TaskEvent) readRangeEnd(at *time.Time, field string, value *string) *TaskEventError {
	ranged := e.Type == TaskInsert || e.Type == TaskDelete
	switch {
	case value == nil && ranged:
		return &TaskEventError{field, "is required for " + string(e.Type)}
	case value != nil && !ranged:
		return &TaskEventError{field, "is only for task.insert and task.delete; the event's own time is occurred_at"}
	}
	return readTaskTime(at, field, value)
}

func readTaskTime(at *time.Time, field string, value *string) *TaskEventError {
	if value == nil {
		return nil
	}
	parsed, err := time.Parse(time.RFC3339, strings.ToUpper(*value))
	// The range holds in UTC too, or the event could not be read again as Pawl writes it.
	if err != nil || !timePattern.MatchString(*value) || CheckDay(parsed.UTC().Format(time.DateOnly)) != nil {
		return &TaskEventError{field, "must be an RFC 3339 time from 1970 to 2999 with its offset, such as 2026-10-01T09:30:00Z"}
	}
	*at = parsed.UTC().Truncate(time.Microsecond)
	return nil
}
