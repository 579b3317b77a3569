-- name: GetItemChange :one
-- All instances judge a call's age by the database's clock.
SELECT request, idempotency_key, params, extract(epoch FROM clock_timestamp() - started_at)::float8 AS age_seconds
FROM pawl.item_changes WHERE subscription_id = @subscription_id;

-- name: BeginItemChange :one
-- It returns no row if another call has begun since the one with last_key, which is '' for none.
INSERT INTO pawl.item_changes AS last (subscription_id, request, params, seats) VALUES (@subscription_id, @request, @params, @seats)
ON CONFLICT (subscription_id) DO UPDATE
SET request = excluded.request, params = excluded.params, seats = excluded.seats,
    idempotency_key = excluded.idempotency_key, started_at = excluded.started_at
WHERE last.idempotency_key::text = @last_key::text
RETURNING idempotency_key;

-- name: EndItemChange :exec
UPDATE pawl.item_changes SET params = '' WHERE subscription_id = @subscription_id AND idempotency_key = @idempotency_key;

-- name: PruneItemChanges :execrows
DELETE FROM pawl.item_changes WHERE subscription_id = ANY(ARRAY(
    SELECT old.subscription_id FROM pawl.item_changes old WHERE old.started_at < @before::timestamptz
    LIMIT @max_rows::integer FOR UPDATE SKIP LOCKED));
