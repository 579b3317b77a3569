package deadletter

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/schema"
)

// ErrUnknown reports a dead letter that does not exist, or no longer does.
var ErrUnknown = errors.New("no such dead letter; it may have been retried or discarded already")

// A Letter is an event that could not be applied, without its bytes.
type Letter struct {
	ID       int64         `json:"id"`
	Stream   schema.Stream `json:"stream"`
	Key      string        `json:"key"`
	EventID  string        `json:"event_id"`
	Cause    string        `json:"cause"`
	Attempts int32         `json:"attempts"`
	StoredAt time.Time     `json:"stored_at"`
	FailedAt time.Time     `json:"failed_at"`
}

// Opened is a Letter with its bytes.
type Opened struct {
	Letter
	Body string `json:"body"`
	// Exact is set if the bytes are not UTF-8, which a JSON string cannot carry.
	Exact []byte `json:"body_base64,omitempty"`
}

// LetterOf describes a row.
func LetterOf(row db.PawlDeadLetter) Letter {
	return Letter{row.ID, schema.Stream(row.Stream), string(row.Key), row.EventID, row.Cause, row.Attempts, row.StoredAt, row.FailedAt}
}

// A Page is some letters, the oldest first.
type Page struct {
	Letters []Letter `json:"dead_letters"`
	// Next, if there are more, is the id after which they follow.
	Next *int64 `json:"next"`
}

// A Filter picks letters. Its zero value picks all.
type Filter struct {
	Stream  schema.Stream
	EventID string
	After   int64
}

// List returns up to limit letters.
func List(ctx context.Context, q *db.Queries, filter Filter, limit int) (page Page, err error) {
	rows, err := q.ListDeadLetters(ctx, db.ListDeadLettersParams{
		Stream: string(filter.Stream), EventID: filter.EventID, AfterID: filter.After, PageSize: int32(limit + 1),
	})
	if len(rows) > limit {
		rows = rows[:limit]
		page.Next = &rows[limit-1].ID
	}
	for _, row := range rows {
		page.Letters = append(page.Letters,
			Letter{row.ID, schema.Stream(row.Stream), string(row.Key), row.EventID, row.Cause, row.Attempts, row.StoredAt, row.FailedAt})
	}
	return page, err
}

// All returns the ids of a stream's letters, or of both streams', the oldest first.
func All(ctx context.Context, q *db.Queries, stream schema.Stream) (ids []int64, err error) {
	const pageSize = 1000
	for next := new(int64); next != nil; {
		page, err := List(ctx, q, Filter{Stream: stream, After: *next}, pageSize)
		if err != nil {
			return nil, err
		}
		for _, letter := range page.Letters {
			ids = append(ids, letter.ID)
		}
		next = page.Next
	}
	return ids, nil
}

// Find returns the id of the letter that an operator names, by its number or else by its event's id.
func Find(ctx context.Context, q *db.Queries, name string) (int64, error) {
	if id, err := strconv.ParseInt(name, 10, 64); err == nil {
		_, err = Open(ctx, q, id)
		return id, err
	}
	if schema.CheckID(name) != nil {
		return 0, ErrUnknown
	}
	switch page, err := List(ctx, q, Filter{EventID: name}, 1); {
	case err != nil:
		return 0, err
	case len(page.Letters) == 0:
		return 0, ErrUnknown
	case page.Next != nil:
		return 0, fmt.Errorf("several dead letters have this event id; give one's number, such as %d", *page.Next)
	default:
		return page.Letters[0].ID, nil
	}
}

// Open returns a letter with its bytes.
func Open(ctx context.Context, q *db.Queries, id int64) (Opened, error) {
	row, err := q.GetDeadLetter(ctx, id)
	if errors.Is(err, pgx.ErrNoRows) {
		err = ErrUnknown
	}
	opened := Opened{Letter: LetterOf(row), Body: string(row.Body)}
	if !utf8.Valid(row.Body) {
		opened.Exact = row.Body
	}
	return opened, err
}
