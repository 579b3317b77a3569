package workload

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pawl/pawl/loadtest/internal/drive"
	"github.com/pawl/pawl/loadtest/internal/rig"
)

// Switches is an endless series of task events. The first round clocks each user
// in, and must be applied before the rest. Every later event starts a new task.
type Switches struct{ Users int }

// Request returns the request that delivers event n.
func (s Switches) Request(n int, body []byte) drive.Request {
	body = fmt.Appendf(body, `{"id":"%s","user_id":"user_%d","day":"2030-01-07",`, EventID(n), n%s.Users)
	if n < s.Users {
		body = append(body, `"type":"day.clock_in"}`...)
	} else {
		body = fmt.Appendf(body, `"type":"task.switch","task":"Task %d"}`, n/s.Users)
	}
	return drive.Request{Path: "/v1/tasks/events", Header: "Authorization: Bearer " + rig.APIToken, Body: body}
}

// Audit checks that each of the first so many events made one entry, and that each user's entries follow on without a gap or an overlap.
func (s Switches) Audit(ctx context.Context, pool *pgxpool.Pool, events int) error {
	var entries, distinct, open, broken int
	if err := pool.QueryRow(ctx, `
		SELECT count(*), count(DISTINCT (user_id, task)), count(*) FILTER (WHERE ended_at IS NULL), count(*) FILTER (WHERE ended_at IS DISTINCT FROM next_start)
		FROM (SELECT *, lead(started_at) OVER (PARTITION BY user_id ORDER BY started_at, ended_at) AS next_start FROM pawl.work_entries) e`,
	).Scan(&entries, &distinct, &open, &broken); err != nil {
		return err
	}
	if switches := events - s.Users; entries != switches || distinct != switches || open != min(switches, s.Users) || broken > 0 {
		return fmt.Errorf("%d switches left %d entries: %d different, %d open, and %d that the next does not follow on from", switches, entries, distinct, open, broken)
	}
	return nil
}
