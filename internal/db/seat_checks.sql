-- name: AskSeatChecks :exec
INSERT INTO pawl.seat_checks (owner_id) SELECT unnest(@owner_ids::text[]);

-- name: ClaimSeatChecks :many
-- It turns all of a team's rows into one that is running. A team whose members are still changing waits, up to longest_wait.
WITH due AS (
    SELECT c.owner_id FROM pawl.seat_checks c
    WHERE c.owner_id IN (SELECT d.owner_id FROM pawl.seat_checks d WHERE d.due_at <= pawl.now() ORDER BY d.due_at LIMIT 1000)
    GROUP BY c.owner_id
    HAVING NOT bool_or(c.state = 'running' AND c.due_at > pawl.now())
       AND (NOT bool_or(c.state = 'asked' AND c.due_at > pawl.now())
            OR min(c.due_at) < pawl.now() - make_interval(secs => @longest_wait::float8))
    ORDER BY min(c.due_at) LIMIT @max_teams::integer
), taken AS (
    DELETE FROM pawl.seat_checks t WHERE t.id IN (
        SELECT l.id FROM pawl.seat_checks l JOIN due USING (owner_id) FOR UPDATE OF l SKIP LOCKED)
    RETURNING t.owner_id, t.failures, t.problem, t.refused
)
INSERT INTO pawl.seat_checks (owner_id, due_at, state, failures, problem, refused)
SELECT taken.owner_id, pawl.now() + make_interval(secs => @lease::float8), 'running', max(taken.failures), max(taken.problem), bool_or(taken.refused)
FROM taken GROUP BY taken.owner_id
RETURNING id, owner_id, failures, refused;

-- name: PostponeSeatCheck :exec
UPDATE pawl.seat_checks
SET state = 'waiting', due_at = pawl.now() + make_interval(secs => @seconds::float8), failures = @failures, problem = @problem, refused = @refused
WHERE id = @id;

-- name: EndSeatCheck :exec
DELETE FROM pawl.seat_checks WHERE id = @id;

-- name: BillsByMembers :one
SELECT pawl.bills_by_members(@owner_id::text)::boolean;

-- name: HasScheduleOnOwnCustomer :one
SELECT EXISTS (
    SELECT FROM pawl.entitlements e JOIN pawl.subscriptions s ON s.id = e.subscription_id
    WHERE e.user_id = @owner_id::text AND s.status IN ('active', 'trialing', 'past_due')
      AND s.facts -> 'snapshots' -> 0 ->> 'schedule' IS NOT NULL AND pawl.is_own_customer(e.user_id, s.customer_id))::boolean;
