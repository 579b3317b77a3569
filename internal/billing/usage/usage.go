// Package usage counts uses against the limits of a user's plan. The rule itself is the
// SQL function pawl.count_use, which applications also call in their own transactions, through pawl.consume.
package usage

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pawl/pawl/internal/db"
)

// Why a use could not be judged. Nothing was counted.
var (
	ErrUnknownLimit = errors.New("no plan or add-on has this limit")
	ErrSeats        = errors.New("seats are taken by the members of a team")
	ErrIDReused     = errors.New("this id was counted with another amount")
	ErrBusy         = errors.New("too many uses are waiting to be counted; try again")
)

// A Use is a request to count.
type Use struct {
	User, Limit string
	// Amount gives back if it is negative.
	Amount int64
	// ID makes a repeat harmless. It may be empty.
	ID string
	// Done says that the work has been done, so the use is counted even past the limit.
	Done bool
	// GivesBack may hold the ID of the use that a negative Amount gives back.
	GivesBack string
}

// Figures say how much of a limit is used.
type Figures struct {
	Allowed   bool       `json:"allowed"`
	Used      int64      `json:"used"`
	Limit     int64      `json:"limit"`
	Remaining int64      `json:"remaining"`
	ResetsAt  *time.Time `json:"resets_at"`
	// Overage is how many of the window's units are billed.
	Overage int64 `json:"overage"`
}

// inUTC undoes the connection's time zone, in which PostgreSQL writes JSON.
func inUTC(t *time.Time) *time.Time {
	if t == nil {
		return nil
	}
	return new(t.UTC())
}

// Read returns a user's figures for every counted limit, by name. Allowed says whether one more use would be.
func Read(ctx context.Context, q *db.Queries, user string) (map[string]Figures, error) {
	text, err := q.GetUsage(ctx, user)
	if err != nil {
		return nil, err
	}
	var all map[string]Figures
	if err := json.Unmarshal(text, &all); err != nil {
		return nil, fmt.Errorf("read the usage: %w", err)
	}
	for name, figures := range all {
		figures.ResetsAt = inUTC(figures.ResetsAt)
		all[name] = figures
	}
	return all, nil
}

// consume counts the uses in one transaction, in their order. Unless it is patient, it hardly waits for a lock.
// A use whose id came before with another amount gets nil.
func consume(ctx context.Context, pool *pgxpool.Pool, uses []Use, patient bool) ([]*Figures, error) {
	var params db.ConsumeParams
	for _, use := range uses {
		params.UserIds = append(params.UserIds, use.User)
		params.Names = append(params.Names, use.Limit)
		params.Amounts = append(params.Amounts, use.Amount)
		params.Ids = append(params.Ids, use.ID)
		params.Done = append(params.Done, use.Done)
		params.GivesBack = append(params.GivesBack, use.GivesBack)
	}
	inTx := db.InTx
	if patient {
		inTx = db.InTxWhenFree
	}
	answers := make([]*Figures, len(uses))
	err := inTx(db.Impatiently(ctx), pool, func(tx *db.Tx) error {
		rows, err := tx.Consume(ctx, params)
		for i, row := range rows {
			if row == nil {
				continue
			}
			if err := json.Unmarshal(row, &answers[i]); err != nil {
				return fmt.Errorf("read the answer to a use: %w", err)
			}
			answers[i].ResetsAt = inUTC(answers[i].ResetsAt)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return answers, nil
}

// The SQLSTATEs with which pawl.count_use refuses a name.
const (
	noDataFound     = "P0002"
	wrongObjectType = "42809"
)

// asRefusal turns those into this package's errors, and leaves any other as it is.
func asRefusal(err error) error {
	switch pgErr, ok := errors.AsType[*pgconn.PgError](err); {
	case ok && pgErr.Code == noDataFound:
		return ErrUnknownLimit
	case ok && pgErr.Code == wrongObjectType:
		return ErrSeats
	}
	return err
}
