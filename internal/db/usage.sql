-- name: Consume :many
-- The uses are counted in their order. An empty id is none.
SELECT to_json(pawl.count_use(uses.user_id, uses.name, uses.amount, nullif(uses.id, ''), uses.done, nullif(uses.gives_back, '')))::json
FROM (SELECT unnest(@user_ids::text[]) AS user_id, unnest(@names::text[]) AS name, unnest(@amounts::bigint[]) AS amount,
             unnest(@ids::text[]) AS id, unnest(@done::boolean[]) AS done, unnest(@gives_back::text[]) AS gives_back) uses;

-- name: GetUsage :one
SELECT pawl.usage_by_name(@user_id::text)::json;

-- name: GetUsageHistory :one
SELECT pawl.usage_history(@user_id::text, @name::text)::json;

-- name: TakeUsageAlerts :many
-- They are not skipped while locked, so two instances cannot tell one user's levels out of order.
WITH taken AS (
    DELETE FROM pawl.usage_alerts WHERE number = ANY(ARRAY(
        SELECT waiting.number FROM pawl.usage_alerts waiting ORDER BY waiting.number LIMIT @page_size FOR UPDATE))
    RETURNING *
)
SELECT * FROM taken ORDER BY number;

-- name: EraseUsage :one
-- A purchase of credits outlasts an erasure, so what was spent of it must too.
-- Reports are what the customer is billed by. They lose the user's id, and those that wait are still sent.
WITH counts AS (
    DELETE FROM pawl.usage_counts c WHERE c.user_id = @user_id AND (c.resets_at IS NOT NULL OR NOT EXISTS (
        SELECT FROM pawl.grants g JOIN pawl.plans p ON p.name = g.plan
        WHERE g.user_id = @user_id AND g.source = 'purchase' AND p.per_unit -> c.name IS NOT NULL))
    RETURNING 1
),
requests AS (DELETE FROM pawl.usage_requests r WHERE r.user_id = @user_id RETURNING 1),
windows AS (DELETE FROM pawl.usage_windows w WHERE w.user_id = @user_id RETURNING 1),
alerts AS (DELETE FROM pawl.usage_alerts a WHERE a.user_id = @user_id RETURNING 1),
reports AS (UPDATE pawl.usage_reports o SET user_id = '', sealed_at = coalesce(o.sealed_at, now()) WHERE o.user_id = @user_id RETURNING 1)
SELECT count(*) FROM (
    SELECT FROM counts UNION ALL SELECT FROM requests UNION ALL SELECT FROM windows UNION ALL SELECT FROM alerts UNION ALL SELECT FROM reports) erased;

-- name: PruneUsageRequests :execrows
DELETE FROM pawl.usage_requests WHERE ctid = ANY(ARRAY(
    SELECT old.ctid FROM pawl.usage_requests old WHERE old.recorded_at < @before::timestamptz
    ORDER BY old.recorded_at LIMIT @max_rows::integer FOR UPDATE SKIP LOCKED));

-- name: PruneUsageCounts :execrows
DELETE FROM pawl.usage_counts WHERE ctid = ANY(ARRAY(
    SELECT old.ctid FROM pawl.usage_counts old WHERE old.resets_at < @before::timestamptz
    ORDER BY old.resets_at LIMIT @max_rows::integer FOR UPDATE SKIP LOCKED));

-- name: PruneUsageWindows :execrows
DELETE FROM pawl.usage_windows WHERE ctid = ANY(ARRAY(
    SELECT old.ctid FROM pawl.usage_windows old WHERE old.resets_at < @before::timestamptz
    ORDER BY old.resets_at LIMIT @max_rows::integer FOR UPDATE SKIP LOCKED));

-- name: PruneUsageReports :execrows
-- A period that has not been found in agreement stays a year longer, or its finding would close with nothing settled.
DELETE FROM pawl.usage_reports WHERE ctid = ANY(ARRAY(
    SELECT old.ctid FROM pawl.usage_reports old WHERE old.sent_at IS NOT NULL AND old.period_end < @before::timestamptz
      AND (old.audited OR old.period_end + interval '1 year' < @before::timestamptz)
    ORDER BY old.period_end LIMIT @max_rows::integer FOR UPDATE SKIP LOCKED));
