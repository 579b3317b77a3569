-- name: ClaimFetches :many
-- Putting a fetch off is the lease on it: it comes due again if its taker dies.
WITH due AS MATERIALIZED (
    SELECT subject, scope FROM pawl.fetches WHERE due_at <= now() ORDER BY due_at LIMIT @page_size FOR UPDATE SKIP LOCKED
)
UPDATE pawl.fetches f SET due_at = now() + make_interval(secs => @lease_seconds::float8), attempts = f.attempts + 1
FROM due WHERE (f.subject, f.scope) = (due.subject, due.scope)
RETURNING f.*;

-- name: SettleFetch :exec
DELETE FROM pawl.fetches WHERE subject = @subject AND scope = @scope AND event_id = @event_id;

-- name: PostponeFetch :exec
UPDATE pawl.fetches SET due_at = now() + make_interval(secs => @seconds::float8) WHERE subject = @subject AND scope = @scope;

-- name: GetSyncGauges :one
SELECT (SELECT count(*) FROM pawl.fetches) AS fetches, succeeded_at FROM pawl.reconciliation;

-- name: GetImportPosition :one
SELECT listing, after_id FROM pawl.import_position;

-- name: SaveImportPosition :exec
INSERT INTO pawl.import_position (listing, after_id) VALUES (@listing, @after_id)
ON CONFLICT (singleton) DO UPDATE SET listing = excluded.listing, after_id = excluded.after_id;

-- name: ClearImportPosition :exec
DELETE FROM pawl.import_position WHERE singleton;

-- name: ClaimReconciliation :execrows
UPDATE pawl.reconciliation SET running_until = now() + make_interval(secs => @lease_seconds::float8)
WHERE running_until <= now()
  AND ended_at + make_interval(secs => CASE WHEN failed THEN @retry_seconds::float8 ELSE @every_seconds::float8 END) <= now();

-- name: HoldReconciliation :exec
UPDATE pawl.reconciliation SET running_until = now() + make_interval(secs => @lease_seconds::float8) WHERE singleton;

-- name: EndReconciliation :exec
UPDATE pawl.reconciliation SET ended_at = now(), failed = @failed, succeeded_at = CASE WHEN @failed THEN succeeded_at ELSE now() END
WHERE singleton;

-- name: ListFindingSubjects :many
SELECT DISTINCT subject FROM pawl.findings WHERE scope = @scope;

-- name: ListSubscriptionsByID :many
SELECT * FROM pawl.subscriptions WHERE id = ANY(@ids::text[]);

-- name: PageRunningSubscriptionIDs :many
-- Those that Stripe has told of, and that count as paid for or still give access.
SELECT id FROM pawl.subscriptions
WHERE id > @after_id AND since IS NOT NULL AND (live OR reason IN ('grace', 'payment') AND access_until > now())
ORDER BY id LIMIT @page_size;

-- name: ListCustomerIDsOfUser :many
SELECT c.id FROM pawl.customers c WHERE c.user_id = @user_id AND NOT c.deleted
UNION
SELECT s.customer_id FROM pawl.subscriptions s WHERE s.user_id = @user_id AND s.customer_id <> '';

-- name: GetDatabaseSettings :one
SELECT current_setting('server_version')::text AS version, current_setting('server_version_num')::integer AS version_number,
       current_setting('fsync')::boolean AS fsync, (current_setting('synchronous_commit') <> 'off')::boolean AS synchronous_commit,
       current_setting('transaction_read_only')::boolean AS read_only;

-- name: ListPurchasesByID :many
SELECT * FROM pawl.purchases WHERE id = ANY(@ids::text[]);

-- name: ListSubscriptionEnds :many
-- The customers' subscriptions that have begun, each with the time at which it was canceled, or 0.
SELECT id, user_id, customer_id, kind,
       (CASE WHEN status = 'canceled' THEN coalesce((facts -> 'snapshots' -> 0 ->> 'ended_at')::bigint, 0) ELSE 0 END)::bigint AS ended_at
FROM pawl.subscriptions WHERE customer_id = ANY(@customer_ids::text[]) AND status NOT IN ('', 'incomplete', 'incomplete_expired')
ORDER BY id;

-- name: HasCanceledSubscription :one
SELECT EXISTS (SELECT FROM pawl.subscriptions WHERE status = 'canceled')::boolean;
