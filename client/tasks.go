package client

import (
	"context"
	"time"
)

// A WorkDay is one day of a user's tasks.
type WorkDay struct {
	ID           string      `json:"id"`
	Day          string      `json:"day"`
	ClockedInAt  time.Time   `json:"clocked_in_at"`
	ClockedOutAt *time.Time  `json:"clocked_out_at"`
	Entries      []WorkEntry `json:"entries"`
}

// A WorkEntry is a stretch of one task. While it runs, it has no end and no duration.
type WorkEntry struct {
	ID          string     `json:"id"`
	Task        string     `json:"task"`
	StartedAt   time.Time  `json:"started_at"`
	EndedAt     *time.Time `json:"ended_at"`
	DurationSec *int64     `json:"duration_sec"`
}

// WorkDay returns a user's day. The date is written as 2030-01-31.
func (c *Client) WorkDay(ctx context.Context, user, date string) (WorkDay, error) {
	return call[WorkDay](ctx, c, request{route: "GET /v1/users/{id}/work-days/{date}", ids: []string{user, date}})
}

// WorkDays returns a user's days from one date to another, both included. Either may be empty.
func (c *Client) WorkDays(ctx context.Context, user, from, to string) ([]WorkDay, error) {
	answer, err := call[struct {
		WorkDays []WorkDay `json:"work_days"`
	}](ctx, c, request{route: "GET /v1/users/{id}/work-days", ids: []string{user}, query: map[string]string{"from": from, "to": to}})
	return answer.WorkDays, err
}

// A TaskResult is what became of a task event.
type TaskResult struct {
	ID     string `json:"id"`
	Action string `json:"action"`
	// Code says why it was rejected, if it was.
	Code        string     `json:"code"`
	DayID       string     `json:"day_id"`
	EntryID     string     `json:"entry_id"`
	EffectiveAt *time.Time `json:"effective_at"`
}

// TaskResult returns the result of the task event with this id. Until there is one, the error's code is "not_found".
func (c *Client) TaskResult(ctx context.Context, user, id string) (TaskResult, error) {
	return call[TaskResult](ctx, c, request{route: "GET /v1/users/{id}/task-requests/{request_id}", ids: []string{user, id}})
}

// A TaskSuggestion is a task name that a user has used.
type TaskSuggestion struct {
	Task       string    `json:"task"`
	Uses       int64     `json:"uses"`
	LastUsedAt time.Time `json:"last_used_at"`
}

// TaskSuggestions returns up to 20 of a user's task names that start with the prefix.
func (c *Client) TaskSuggestions(ctx context.Context, user, prefix string) ([]TaskSuggestion, error) {
	answer, err := call[struct {
		Suggestions []TaskSuggestion `json:"suggestions"`
	}](ctx, c, request{route: "GET /v1/users/{id}/task-suggestions", ids: []string{user}, query: map[string]string{"prefix": prefix}})
	return answer.Suggestions, err
}
