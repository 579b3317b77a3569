package people

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/pawl/pawl/internal/db"
)

const (
	// With manyUsers or more, counting takes too long to do for every page, and the last count is shown.
	manyUsers = 100_000
	// RecountPause is how often Counter.Recount should be called.
	RecountPause = 5 * time.Minute
)

// Counts say how many users each list had at one moment.
type Counts struct {
	At    time.Time
	lists []db.CountUsersByListRow
}

// Of returns how many users a filter chooses.
func (c *Counts) Of(filter Filter) (users int64) {
	for _, list := range c.lists {
		if (filter.Plan == "" || filter.Plan == list.ListPlan) && (filter.State == "" || filter.State == State(list.ListState)) {
			users += list.Users
		}
	}
	return users
}

// Plans returns the plans that any user is on, sorted.
func (c *Counts) Plans() (plans []string) {
	for _, list := range c.lists {
		if list.ListPlan != "" {
			plans = append(plans, list.ListPlan)
		}
	}
	return slices.Compact(plans)
}

// A Counter counts users. Its zero value is ready, and it is safe for concurrent use.
type Counter struct{ last atomic.Pointer[Counts] }

// Read counts now or, if there are many users, returns the last count.
func (c *Counter) Read(ctx context.Context, q *db.Queries) (*Counts, error) {
	if last := c.last.Load(); last != nil && last.Of(Filter{}) >= manyUsers {
		return last, nil
	}
	return c.Recount(ctx, q)
}

// Recount counts now.
func (c *Counter) Recount(ctx context.Context, q *db.Queries) (*Counts, error) {
	lists, err := q.CountUsersByList(ctx)
	if err != nil {
		return nil, fmt.Errorf("count users: %w", err)
	}
	counts := &Counts{time.Now(), lists}
	c.last.Store(counts)
	return counts, nil
}
