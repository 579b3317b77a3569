package chaos

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// Each query lists what is wrong.
const (
	// An event has either caused exactly one change or, overtaken by a later one, is stale.
	eventsNotAppliedOnce = `
		SELECT format('%s is %s and caused %s changes', id, coalesce(outcome, 'lost'), coalesce(changes, 0))
		FROM unnest($1::text[]) id LEFT JOIN pawl.stripe_events USING (id)
		LEFT JOIN (SELECT cause AS id, count(*) AS changes FROM pawl.changes, json_array_elements_text(causes) cause GROUP BY 1) c USING (id)
		WHERE (outcome = 'applied' AND changes = 1 OR outcome = 'stale' AND changes IS NULL) IS NOT TRUE`
	usersInWrongState = `
		SELECT format('%s has %s seats of %s, with access: %s', subscription_id, coalesce(quantity, 0), seats, coalesce(has_access, false))
		FROM unnest($1::text[], $2::bigint[]) truth(subscription_id, seats) LEFT JOIN pawl.entitlements USING (subscription_id)
		WHERE seats > 1 AND (quantity = seats AND has_access) IS NOT TRUE`
	// A user's next task is sent only once the last is acknowledged, and has the next number.
	tasksOutOfOrder = `
		SELECT format('%s started %s as number %s', user_id, task, place)
		FROM (SELECT *, row_number() OVER (PARTITION BY user_id ORDER BY ordinal) AS place FROM pawl.work_entries) e WHERE task <> 'Task ' || place`
	deadLetters = "SELECT format('%s: %s', event_id, cause) FROM pawl.dead_letters"
)

// audit compares the database with all that was acknowledged since the run began.
func (t *traffic) audit(ctx context.Context, pool *pgxpool.Pool) error {
	check := func(what, query string, args ...any) error {
		rows, _ := pool.Query(ctx, query, args...) // CollectRows reports the error.
		wrong, err := pgx.CollectRows(rows, pgx.RowTo[string])
		if len(wrong) > 0 {
			return fmt.Errorf("%s: %d, such as %q", what, len(wrong), wrong[:min(3, len(wrong))])
		}
		return err
	}
	var seats []int64
	for _, id := range t.subscriptions {
		seats = append(seats, t.stripe.Subscription(id).Items[0].Quantity)
	}
	return errors.Join(
		check("acknowledged Stripe events that were not applied once", eventsNotAppliedOnce, t.stripeEvents),
		check("users who are not in their true state", usersInWrongState, t.subscriptions, seats),
		t.switches.Audit(ctx, pool, t.taskTurns[0]*senders),
		check("task events out of order", tasksOutOfOrder),
		check("dead letters", deadLetters),
	)
}
