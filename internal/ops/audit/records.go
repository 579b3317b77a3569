package audit

import (
	"context"
	"time"

	"github.com/pawl/pawl/internal/db"
)

// An Outcome says how an action ended.
type Outcome string

// The outcomes. An action stays Started while it runs, and for good if its process died.
const (
	Started Outcome = "started"
	Done    Outcome = "done"
	Failed  Outcome = "failed"
)

// A Record is an action as it was recorded.
type Record struct {
	ID int64     `json:"id"`
	At time.Time `json:"at"`
	Action
	Via     Via     `json:"via"`
	Actor   string  `json:"actor"`
	Outcome Outcome `json:"outcome"`
	Result  string  `json:"result"`
}

// About returns the newest records about a user or any of the subjects, and about what was taken from the user.
func About(ctx context.Context, q *db.Queries, user string, subjects []string, limit int) ([]Record, error) {
	return recordsOf(q.ListActionsAbout(ctx, user, subjects, int32(limit)))
}

// Before returns the newest records whose ids are lower than the given one.
func Before(ctx context.Context, q *db.Queries, id int64, limit int) ([]Record, error) {
	return recordsOf(q.PageActions(ctx, id, int32(limit)))
}

// OfRequest returns the records of one Origin.Request.
func OfRequest(ctx context.Context, q *db.Queries, request string) ([]Record, error) {
	return recordsOf(q.ListActionsOfRequest(ctx, request))
}

func recordsOf(rows []db.PawlAction, err error) (records []Record, _ error) {
	for _, row := range rows {
		records = append(records, Record{
			ID: row.ID, At: row.ActedAt.UTC(), Via: Via(row.Via), Actor: row.Actor, Outcome: Outcome(row.Outcome), Result: row.Result,
			Action: Action{Kind: row.Kind, Subject: row.Subject, User: row.UserID, Summary: row.Summary, Note: row.Note},
		})
	}
	return records, err
}
