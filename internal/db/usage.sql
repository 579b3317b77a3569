-- name: Consume :many
-- The uses are counted in their order. An empty id is none.
SELECT to_json(pawl.consume(uses.user_id, uses.name, uses.amount, nullif(uses.id, '')))::json
FROM (SELECT unnest(@user_ids::text[]) AS user_id, unnest(@names::text[]) AS name, unnest(@amounts::bigint[]) AS amount, unnest(@ids::text[]) AS id) uses;

-- name: GetUsage :one
SELECT pawl.usage_by_name(@user_id::text)::json;

-- name: EraseUsage :one
WITH counts AS (DELETE FROM pawl.usage_counts c WHERE c.user_id = @user_id RETURNING 1),
     requests AS (DELETE FROM pawl.usage_requests r WHERE r.user_id = @user_id RETURNING 1)
SELECT ((SELECT count(*) FROM counts) + (SELECT count(*) FROM requests))::bigint;

-- name: PruneUsageRequests :execrows
DELETE FROM pawl.usage_requests WHERE ctid = ANY(ARRAY(
    SELECT old.ctid FROM pawl.usage_requests old WHERE old.recorded_at < @before::timestamptz
    ORDER BY old.recorded_at LIMIT @max_rows::integer FOR UPDATE SKIP LOCKED));

-- name: PruneUsageCounts :execrows
DELETE FROM pawl.usage_counts WHERE ctid = ANY(ARRAY(
    SELECT old.ctid FROM pawl.usage_counts old WHERE old.resets_at < @before::timestamptz
    ORDER BY old.resets_at LIMIT @max_rows::integer FOR UPDATE SKIP LOCKED));
