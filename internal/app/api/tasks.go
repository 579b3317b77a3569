package api

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/platform/auth"
	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/internal/platform/router"
	"github.com/pawl/pawl/schema"
)

const (
	// maxWorkEntries bounds one answer. A day without entries counts as one.
	maxWorkEntries   = 50_000
	usualSuggestions = 20
)

type tasksAPI struct{ queries *db.Queries }

// TaskRoutes returns the routes that read a user's work.
func TaskRoutes(queries *db.Queries) []router.Route {
	t := tasksAPI{queries}
	return []router.Route{
		{Pattern: "GET /v1/users/{id}/work-days", Role: auth.User, Handler: t.listWorkDays},
		{Pattern: "GET /v1/users/{id}/work-days/{date}", Role: auth.User, Handler: t.getWorkDay},
		{Pattern: "GET /v1/users/{id}/task-requests/{request_id}", Role: auth.User, Handler: t.getRequest},
		{Pattern: "GET /v1/users/{id}/task-suggestions", Role: auth.User, Handler: t.listSuggestions},
	}
}

type workDay struct {
	ID           string      `json:"id"`
	Day          string      `json:"day"`
	ClockedInAt  time.Time   `json:"clocked_in_at"`
	ClockedOutAt *time.Time  `json:"clocked_out_at"`
	Entries      []workEntry `json:"entries"`
}

type workEntry struct {
	ID          string     `json:"id"`
	Task        string     `json:"task"`
	StartedAt   time.Time  `json:"started_at"`
	EndedAt     *time.Time `json:"ended_at"`
	DurationSec *int64     `json:"duration_sec"`
}

func (t tasksAPI) getWorkDay(w http.ResponseWriter, r *http.Request) error {
	user, err := auth.PathUser(r)
	date := r.PathValue("date")
	if err := cmp.Or(err, checkDay("date", date)); err != nil {
		return err
	}
	days, err := t.workDays(r.Context(), user, date, date)
	if err != nil {
		return err
	}
	if len(days) == 0 {
		return httpjson.NotFound("the user has no work day on %s", date)
	}
	return httpjson.JSON(w, http.StatusOK, days[0])
}

func (t tasksAPI) listWorkDays(w http.ResponseWriter, r *http.Request) error {
	user, err := auth.PathUser(r)
	from, to := cmp.Or(r.URL.Query().Get("from"), schema.FirstDay), cmp.Or(r.URL.Query().Get("to"), schema.LastDay)
	if err := cmp.Or(err, checkDay("from", from), checkDay("to", to)); err != nil {
		return err
	}
	if to < from {
		return httpjson.Invalid("to", "must not be before from")
	}
	days, err := t.workDays(r.Context(), user, from, to)
	if err != nil {
		return err
	}
	return httpjson.JSON(w, http.StatusOK, struct {
		WorkDays []workDay `json:"work_days"`
	}{days})
}

func checkDay(field, day string) error {
	if err := schema.CheckDay(day); err != nil {
		return httpjson.Invalid(field, "%v", err)
	}
	return nil
}

func (t tasksAPI) workDays(ctx context.Context, user, from, to string) (days []workDay, err error) {
	rows, err := t.queries.ListWorkDays(ctx, db.ListWorkDaysParams{UserID: user, FirstDay: from, LastDay: to, MaxRows: maxWorkEntries + 1})
	if err != nil {
		return nil, err
	}
	// A part of the hours could pass for all of them.
	if len(rows) > maxWorkEntries {
		return nil, httpjson.Errorf(http.StatusBadRequest, "too_many_entries", "these days hold over %d entries; ask for fewer with from and to", maxWorkEntries)
	}
	for i, row := range rows {
		if i == 0 || row.DayID != rows[i-1].DayID {
			days = append(days, workDay{ID: row.DayID, Day: row.Day, ClockedInAt: row.ClockedInAt, ClockedOutAt: row.ClockedOutAt})
		}
		if day := &days[len(days)-1]; row.EntryID != nil {
			day.Entries = append(day.Entries, workEntry{*row.EntryID, *row.Task, *row.StartedAt, row.EndedAt, row.DurationSec})
		}
	}
	return days, nil
}

func (t tasksAPI) getRequest(w http.ResponseWriter, r *http.Request) error {
	user, err := auth.PathUser(r)
	if err != nil {
		return err
	}
	id, err := httpjson.PathID(r, "request_id")
	if err != nil {
		return err
	}
	row, err := t.queries.GetTaskRequest(r.Context(), user, id)
	if errors.Is(err, pgx.ErrNoRows) {
		return httpjson.NotFound("the request %s has no result", id)
	}
	if err != nil {
		return err
	}
	return httpjson.JSON(w, http.StatusOK, struct {
		ID          string     `json:"id"`
		Action      string     `json:"action"`
		Code        *string    `json:"code"`
		DayID       *string    `json:"day_id"`
		EntryID     *string    `json:"entry_id"`
		EffectiveAt *time.Time `json:"effective_at"`
	}{id, row.Action, row.Code, row.DayID, row.EntryID, row.EffectiveAt})
}

type suggestion struct {
	Task       string    `json:"task"`
	Uses       int64     `json:"uses"`
	LastUsedAt time.Time `json:"last_used_at"`
}

func (t tasksAPI) listSuggestions(w http.ResponseWriter, r *http.Request) error {
	user, err := auth.PathUser(r)
	if err != nil {
		return err
	}
	limit, err := httpjson.Limit(r, usualSuggestions, maxPage)
	if err != nil {
		return err
	}
	prefix := r.URL.Query().Get("prefix")
	if prefix != db.Text(prefix, len(prefix)) {
		return httpjson.Invalid("prefix", "holds a NUL or is not UTF-8")
	}
	rows, err := t.queries.ListTaskSuggestions(r.Context(), user, prefix, int32(limit))
	if err != nil {
		return err
	}
	suggestions := make([]suggestion, len(rows))
	for i, row := range rows {
		suggestions[i] = suggestion(row)
	}
	return httpjson.JSON(w, http.StatusOK, struct {
		Suggestions []suggestion `json:"suggestions"`
	}{suggestions})
}
