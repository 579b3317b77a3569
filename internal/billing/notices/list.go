package notices

import (
	"context"
	"fmt"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/db"
)

// A Notice is one notice at one URL, as an operator sees it.
type Notice struct {
	ID     string  `json:"id"`
	Type   Type    `json:"type"`
	UserID *string `json:"user_id"`
	URL    string  `json:"url"`
	State  State   `json:"state"`
	// Attempts counts those since it was stored, or last resent.
	Attempts    int        `json:"attempts"`
	StoredAt    time.Time  `json:"stored_at"`
	AttemptedAt *time.Time `json:"attempted_at"`
	// NextAttemptAt is when its user's first waiting notice is next tried.
	NextAttemptAt *time.Time     `json:"next_attempt_at"`
	LastError     *string        `json:"last_error"`
	Data          jsontext.Value `json:"data"`
}

// A Filter chooses notices.
type Filter struct {
	// With no States, all count.
	States []State
	User   string
	// After is the Next of an earlier Page.
	After int64
}

// A Page holds notices, the newest first. Next is set if there are more.
type Page struct {
	Notices []Notice `json:"notices"`
	Next    *int64   `json:"next"`
}

// List returns up to limit notices.
func List(ctx context.Context, q *db.Queries, filter Filter, limit int) (page Page, err error) {
	if len(filter.States) == 0 {
		filter.States = allStates
	}
	params := db.ListNoticesParams{States: names(filter.States), UserID: filter.User, Before: filter.After, PageSize: int32(limit + 1)}
	rows, err := q.ListNotices(ctx, params)
	if err != nil {
		return page, fmt.Errorf("list the notices: %w", err)
	}
	if len(rows) > limit {
		rows = rows[:limit]
		page.Next = &rows[limit-1].PawlNotice.Number
	}
	for _, row := range rows {
		n := row.PawlNotice
		page.Notices = append(page.Notices, Notice{
			ID: n.ID, Type: Type(n.Type), UserID: rules.OrNil(n.UserID), URL: n.URL, State: State(n.State), Attempts: int(n.Attempts),
			StoredAt: n.StoredAt, AttemptedAt: n.AttemptedAt, NextAttemptAt: row.NextAttemptAt, LastError: rules.OrNil(n.LastError), Data: n.Data,
		})
	}
	return page, nil
}
