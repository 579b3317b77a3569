// Package usage counts uses against the limits of a user's plan. The rule itself is the
// SQL function pawl.consume, which applications also call in their own transactions.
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
	ErrBusy         = errors.New("too many uses are waiting to be counted; try again")
)

// A Use is a request to count.
type Use struct {
	User, Limit string
	// Amount gives back if it is negative.
	Amount int64
	// ID makes a repeat harmless. It may be empty.
	ID string
}

// Figures say how much of a limit is used.
type Figures struct {
	Allowed   bool       `json:"allowed"`
	Used      int64      `json:"used"`
	Limit     int64      `json:"limit"`
	Remaining int64      `json:"remaining"`
	ResetsAt  *time.Time `json:"resets_at"`
}

// inUTC undoes the connection's time zone, in which PostgreSQL writes JSON.
func (f Figures) inUTC() Figures {
	if f.ResetsAt != nil {
		f.ResetsAt = new(f.ResetsAt.UTC())
	}
	return f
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
		all[name] = figures.inUTC()
	}
	return all, nil
}

// consume counts the uses in one transaction, in their order. Unless it is patient, it hardly waits for a lock.
func consume(ctx context.Context, pool *pgxpool.Pool, uses []Use, patient bool) ([]Figures, error) {
	var params db.ConsumeParams
	for _, use := range uses {
		params.UserIds = append(params.UserIds, use.User)
		params.Names = append(params.Names, use.Limit)
		params.Amounts = append(params.Amounts, use.Amount)
		params.Ids = append(params.Ids, use.ID)
	}
	inTx := db.InTx
	if patient {
		inTx = db.InTxWhenFree
	}
	answers := make([]Figures, len(uses))
	err := inTx(db.Impatiently(ctx), pool, func(tx *db.Tx) error {
		rows, err := tx.Consume(ctx, params)
		for i, row := range rows {
			if err := json.Unmarshal(row, &answers[i]); err != nil {
				return fmt.Errorf("read the answer to a use: %w", err)
			}
			answers[i] = answers[i].inUTC()
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return answers, nil
}

// The SQLSTATEs with which pawl.consume refuses a name.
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
