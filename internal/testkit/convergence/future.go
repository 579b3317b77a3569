package convergence

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
)

// movableClock lets one transaction set the time by which Pawl's views judge access. Pawl's own
// connections never set it, so they keep the real time.
const movableClock = `
CREATE OR REPLACE FUNCTION pawl.now() RETURNS timestamptz
LANGUAGE sql STABLE PARALLEL SAFE
RETURN coalesce(nullif(current_setting('audit.now', true), '')::timestamptz, statement_timestamp());

CREATE OR REPLACE FUNCTION public.audit_future(who text, moments timestamptz[])
RETURNS TABLE (moment timestamptz, plan text, limits jsonb)
LANGUAGE plpgsql AS $$
BEGIN
    FOREACH moment IN ARRAY moments LOOP
        PERFORM set_config('audit.now', moment::text, true);
        SELECT e.plan, e.limits INTO plan, limits FROM pawl.entitlement(who) e;
        RETURN NEXT;
    END LOOP;
END $$`

func (p Pawl) installClock(ctx context.Context) error {
	if _, err := p.Database.Exec(ctx, movableClock); err != nil {
		return fmt.Errorf("give Pawl's database a movable clock: %w", err)
	}
	return nil
}

// future returns what an application would read for a user at each moment, if Pawl heard nothing more.
func (p Pawl) future(ctx context.Context, user string, moments []time.Time) ([]Access, error) {
	rows, _ := p.Database.Query(ctx, "SELECT * FROM public.audit_future($1, $2)", user, moments) // CollectRows reports the error.
	future, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Access])
	for i := range future {
		future[i].At = future[i].At.UTC()
	}
	return future, err
}
