-- name: GetSandbox :many
SELECT state, delivered, port FROM pawl.sandbox;

-- name: SaveSandbox :exec
INSERT INTO pawl.sandbox (state, delivered, port) VALUES (@state, @delivered, @port)
ON CONFLICT (singleton) DO UPDATE SET state = excluded.state, delivered = excluded.delivered, port = excluded.port;

-- name: ResetSandbox :exec
SELECT pawl.reset_sandbox();

-- name: SetClockAhead :exec
SELECT pawl.set_clock_ahead(@seconds::bigint);

-- name: GetSandboxClock :one
-- The time by which access is judged. Only a sandbox sets it ahead of real time.
SELECT pawl.now()::timestamptz AS now, extract(epoch FROM pawl.now() - statement_timestamp())::bigint AS seconds_ahead;

-- name: ListSandboxUsers :many
SELECT e.user_id, e.has_access, e.reason, coalesce(e.plan, '')::text AS plan, coalesce(e.status, '')::text AS status,
       coalesce(e.customer_id, '')::text AS customer_id, coalesce(extract(epoch FROM e.access_until), 0)::bigint AS access_until
FROM pawl.entitlements e WHERE starts_with(e.user_id, @prefix::text) ORDER BY e.user_id LIMIT @page_size;

-- name: CountNoticesUnderWay :one
-- The notices that wait for a receiver which is not known to fail, and the alerts that are about to become notices.
SELECT (count(*) + (SELECT count(*) FROM pawl.usage_alerts))::bigint FROM pawl.notices n JOIN pawl.notice_urls u ON u.url = n.url
WHERE n.state = 'waiting' AND NOT EXISTS (SELECT FROM pawl.notice_queues q WHERE q.url = n.url AND q.user_id = n.user_id AND q.failing);
