// Package erasure removes a user's personal data from the database and the streams.
//
// A request is stored, and the consumers carry it out. They follow the ties between events to find all
// that is the user's, and mark those ids as erased, so that the writer asks again for any later event
// about them. The erasure is also written to a log in NATS, from which a restored database takes it again.
package erasure

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/ops/audit"
	"github.com/pawl/pawl/internal/ops/status"
	"github.com/pawl/pawl/internal/platform/periodic"
	"github.com/pawl/pawl/schema"
)

const pollPause = 100 * time.Millisecond

// Removed counts what an erasure took away.
type Removed struct {
	Payloads       int64 `json:"payloads"`
	StreamMessages int64 `json:"stream_messages"`
	DeadLetters    int64 `json:"dead_letters"`
	Changes        int64 `json:"changes"`
	Notices        int64 `json:"notices"`
	WorkDays       int64 `json:"work_days"`
	Checkouts      int64 `json:"checkout_sessions"`
	Usage          int64 `json:"usage_records"`
	Memberships    int64 `json:"memberships"`
	GrantNotes     int64 `json:"grant_notes"`
	ActionNotes    int64 `json:"action_notes"`
	// Contacts counts emails and names.
	Contacts int64 `json:"contacts"`
}

// Progress is how far a request has come.
type Progress struct {
	UserID string `json:"user_id"`
	Done   bool   `json:"done"`
	// Obstacle says what holds up a request that is not done.
	Obstacle string  `json:"obstacle,omitempty"`
	Removed  Removed `json:"removed"`
}

// A Refusal says that Stripe may still bill the user.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Actions returns what a request puts on record.
func Actions(user string) []audit.Action {
	return []audit.Action{{Kind: "erase", Subject: user, User: user, Summary: "Request an erasure"}}
}

// Erase is Request and then Await.
func Erase(ctx context.Context, q *db.Queries, user string, patience time.Duration) (Progress, error) {
	id, err := Request(ctx, q, user)
	if err != nil {
		return Progress{}, err
	}
	return Await(ctx, q, id, patience)
}

// Request stores a request to erase a user and returns its id, unless there is a Refusal.
func Request(ctx context.Context, q *db.Queries, user string) (int64, error) {
	if err := schema.CheckID(user); err != nil {
		return 0, fmt.Errorf("the user's id %w", err)
	}
	if err := RefuseIfBilled(ctx, q, user); err != nil {
		return 0, err
	}
	return q.RequestErasure(ctx, user)
}

// RefuseIfBilled returns a Refusal for a paused or unpaid subscription too: only a final one can never be billed again.
func RefuseIfBilled(ctx context.Context, q *db.Queries, user string) error {
	rows, err := q.FindSubscriptions(ctx, user, "", "")
	var open []string
	for _, row := range rows {
		// One with no age is known only from an operator's word.
		if s := store.State(row); s.Since != 0 && !rules.Final(s.Status) {
			open = append(open, s.ID)
		}
	}
	if err != nil || len(open) == 0 {
		return err
	}
	return Refusal(fmt.Sprintf("Stripe still bills %s, or may again, for %s; cancel that in Stripe first, or run `pawl reconcile --apply` if it has been canceled",
		user, strings.Join(open, ", ")))
}

// Await waits for a request to be carried out or refused. When patience runs out, the request stands.
func Await(ctx context.Context, q *db.Queries, id int64, patience time.Duration) (Progress, error) {
	for deadline := time.Now().Add(patience); ; {
		row, err := q.GetErasure(ctx, id)
		if err != nil {
			return Progress{}, err
		}
		progress := Progress{UserID: row.UserID, Done: row.FinishedAt != nil, Obstacle: row.Obstacle}
		if progress.Done && row.Obstacle != "" {
			return Progress{}, Refusal(row.Obstacle)
		}
		if progress.Done || time.Now().After(deadline) {
			err := errors.Join(json.Unmarshal(row.Removed, &progress.Removed), progress.findObstacle(ctx, q))
			return progress, err
		}
		if err := periodic.Sleep(ctx, pollPause); err != nil {
			return progress, err
		}
	}
}

func (p *Progress) findObstacle(ctx context.Context, q *db.Queries) error {
	if p.Done {
		return nil
	}
	consumers, err := status.ReadConsumers(ctx, q)
	switch {
	case len(consumers.Alive) == 0:
		p.Obstacle = "no Pawl with the role consumers is running"
	case p.Obstacle == "":
		p.Obstacle = "the consumers are working on it, after the events that were stored before"
	}
	return err
}
