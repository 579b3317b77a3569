// Package changes reads the change feed, the ordered list of changes to entitlements behind GET /v1/changes. The
// writer in consumers/billing appends to the feed, in the transaction that makes each change.
package changes

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/semaphore"

	"github.com/pawl/pawl/internal/db"
)

const (
	// maxWaiters bounds the long polls that one process holds.
	maxWaiters = 1024
	// pollInterval is how often a long poll checks for new changes. The polls of one process share a query.
	pollInterval = 100 * time.Millisecond
	// Latest is the cursor that stands for the feed's end.
	Latest = "latest"
)

// Why a read is refused.
var (
	ErrMalformed = errors.New("is not a cursor; pass the next of an earlier answer, or leave it out")
	ErrGone      = errors.New("the cursor is from a pruned or lost history; take a new one with after=latest, then read the entitlements again")
	ErrBusy      = errors.New("too many callers are waiting for changes")
)

// A Change is one step of one user's entitlement.
type Change struct {
	UserID     string    `json:"user_id"`
	Version    int64     `json:"version"`
	RecordedAt time.Time `json:"recorded_at"`
	Source     string    `json:"source"`
	// Causes are the ids of the events behind the change or, with none, its source.
	Causes jsontext.Value `json:"causes"`
	Before jsontext.Value `json:"before"`
	After  jsontext.Value `json:"after"`
}

// A Page is a stretch of the feed, and the cursor from which to go on.
type Page struct {
	Changes []Change `json:"changes"`
	Next    string   `json:"next"`
}

// A cursor names a row by id and time, since a restored database hands out the same ids again.
type cursor struct{ id, micros int64 }

func (c cursor) String() string { return fmt.Sprintf("%d.%d", c.id, c.micros) }

func parseCursor(text string) (c cursor, err error) {
	id, micros, dotted := strings.Cut(text, ".")
	if c.id, err = strconv.ParseInt(id, 10, 64); err == nil && dotted {
		c.micros, err = strconv.ParseInt(micros, 10, 64)
	}
	if err != nil || c.id < 0 {
		return c, ErrMalformed
	}
	return c, nil
}

// A Feed is safe for concurrent use.
type Feed struct {
	queries *db.Queries
	waiters *semaphore.Weighted

	mu       sync.Mutex
	end      cursor
	endAsked time.Time
}

// New returns a Feed.
func New(queries *db.Queries) *Feed {
	return &Feed{queries: queries, waiters: semaphore.NewWeighted(maxWaiters)}
}

// Read returns up to limit changes after a cursor. The empty cursor stands before the oldest change that is kept.
func (f *Feed) Read(ctx context.Context, after string, limit int) (Page, error) {
	if after == Latest {
		end, err := f.readEnd(ctx)
		return Page{Next: end.String()}, err
	}
	var from cursor
	var err error
	if after != "" {
		if from, err = parseCursor(after); err != nil {
			return Page{}, err
		}
	}
	// One statement reads the cursor's own row and those after it, so pruning cannot come between.
	rows, err := f.queries.ListChangesFrom(ctx, from.id, int32(limit+1))
	if err != nil {
		return Page{}, err
	}
	if from != (cursor{}) {
		if len(rows) == 0 || from != (cursor{rows[0].ID, rows[0].RecordedAt.UnixMicro()}) {
			return Page{}, ErrGone
		}
		rows = rows[1:]
	}
	var page Page
	for _, row := range rows {
		if len(page.Changes) == limit {
			break
		}
		from = cursor{row.ID, row.RecordedAt.UnixMicro()}
		if row.UserID != "" { // Pruning and erasure leave blank rows, so that cursors on them stay valid.
			page.Changes = append(page.Changes, Change{row.UserID, row.Version, row.RecordedAt, row.Source, row.Causes, row.Before, row.After})
		}
	}
	page.Next = from.String()
	if len(page.Changes) == 0 && len(rows) >= limit {
		return f.Read(ctx, page.Next, limit)
	}
	return page, nil
}

// Await is Read, but while there is nothing to return it waits, until the patience channel is closed.
func (f *Feed) Await(ctx context.Context, patience <-chan struct{}, after string, limit int) (Page, error) {
	page, err := f.Read(ctx, after, limit)
	if err != nil || len(page.Changes) > 0 {
		return page, err
	}
	if !f.waiters.TryAcquire(1) {
		return Page{}, ErrBusy
	}
	defer f.waiters.Release(1)
	for ticks := time.Tick(pollInterval); err == nil && len(page.Changes) == 0; {
		select {
		case <-patience:
			return page, nil
		case <-ticks:
		}
		var end cursor
		if end, err = f.recentEnd(ctx); err == nil && end.String() != page.Next {
			page, err = f.Read(ctx, page.Next, limit)
		}
	}
	return page, err
}

func (f *Feed) recentEnd(ctx context.Context) (cursor, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if time.Since(f.endAsked) >= pollInterval/2 {
		end, err := f.readEnd(ctx)
		if err != nil {
			return cursor{}, err
		}
		f.end, f.endAsked = end, time.Now()
	}
	return f.end, nil
}

func (f *Feed) readEnd(ctx context.Context) (cursor, error) {
	row, err := f.queries.GetLastChange(ctx)
	return cursor{row.ID, row.RecordedAt.UnixMicro()}, err
}
