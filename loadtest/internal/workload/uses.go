package workload

import (
	"context"
	"fmt"
	"strconv"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pawl/pawl/internal/testkit/scenario"
	"github.com/pawl/pawl/loadtest/internal/drive"
	"github.com/pawl/pawl/loadtest/internal/rig"
)

// Uses is a load of counted uses that go round so many users. Each has an id, so it may be sent again.
type Uses struct {
	// Prefix starts each user's id.
	Prefix string
	Users  int
	// Metered subscribes them to overage too. Pawl must then run with MeteredPlans.
	Metered bool
}

// MeteredPlans is a plans file under which nearly every use is overage.
const MeteredPlans = `plans:
  counted: {prices: [price_counted], limits: {calls: 5}, overage: {calls: {price: price_metered, max: unlimited}}}
resets: {calls: month}
alerts: [80, 100]
`

func (u Uses) user(n int) string { return u.Prefix + strconv.Itoa(n%u.Users) }

// Subscribe returns the webhook that gives user n the plan with the counted limit. It must be applied before their first use.
func (u Uses) Subscribe(n int, _ []byte) drive.Request {
	user := u.user(n)
	subscription := scenario.Snapshot{ID: "sub_" + user, Customer: "cus_" + user, User: user, Price: rig.CountedPrice, At: scenario.Day(0), End: scenario.Day(30)}
	if u.Metered {
		subscription.Meter = "price_metered"
	}
	return Signed(subscription.Event("evt_" + user))
}

// Request returns use n.
func (u Uses) Request(n int, scratch []byte) drive.Request {
	return drive.Request{
		Path: "/v1/users/" + u.user(n) + "/usage/" + rig.CountedLimit, Header: "Authorization: Bearer " + rig.APIToken,
		Body: fmt.Appendf(scratch, `{"id":"use_%d"}`, n),
	}
}

// Audit demands that uses 0 to sent-1 were each counted once: every user has as many ids
// as they sent, and the answers to those ran from 1 to their count with none left out.
func (u Uses) Audit(ctx context.Context, pool *pgxpool.Pool, sent int) error {
	var wrong int
	var example string
	err := pool.QueryRow(ctx, `
		SELECT count(*), coalesce(min(format('%s sent %s, and has the count %s and %s ids', id, sent, used, ids)), '')
		FROM (SELECT $1::text || n AS id, ($3::integer - n + $2::integer - 1) / $2::integer AS sent FROM generate_series(0, $2::integer - 1) n) users,
		     LATERAL (SELECT coalesce(sum(used), 0) AS used FROM pawl.usage_counts WHERE user_id = users.id) counts,
		     LATERAL (SELECT count(*) AS ids, count(DISTINCT used) AS answers, coalesce(max(used), 0) AS last FROM pawl.usage_requests WHERE user_id = users.id) requests
		WHERE (used, ids, answers, last) <> (sent, sent, sent, sent)`, u.Prefix, u.Users, sent).Scan(&wrong, &example)
	if err == nil && wrong > 0 {
		err = fmt.Errorf("%d users have a wrong count: %s", wrong, example)
	}
	if err != nil || !u.Metered {
		return err
	}
	return auditOverage(ctx, pool)
}

// auditOverage demands that the reports hold all that was counted past the limit, and that alerts were on.
func auditOverage(ctx context.Context, pool *pgxpool.Pool) error {
	var wrong int
	err := pool.QueryRow(ctx, `
		SELECT count(*) FROM pawl.usage_counts c,
		     LATERAL (SELECT coalesce(sum(quantity), 0) AS billed FROM pawl.usage_reports r WHERE r.user_id = c.user_id) reports
		WHERE billed <> greatest(c.used - 5, 0) OR (c.used >= 5 AND c.alerted <> 100)`).Scan(&wrong)
	if err == nil && wrong > 0 {
		err = fmt.Errorf("%d users have wrong reports or alerts", wrong)
	}
	return err
}
