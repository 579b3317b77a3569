-- name: ClaimNoticeQueues :many
-- Claims, for each URL, up to so many due queues that are failing or are not.
-- Here and below, the ANY conditions repeat the join. Without them, a plan that was made while
-- the table was nearly empty, as it usually is, would compare every row with every key once a receiver is down.
WITH due AS MATERIALIZED (
    SELECT picked.url, picked.user_id
    FROM (SELECT unnest(@urls::text[]) AS url, unnest(@failing::boolean[]) AS failing, unnest(@counts::integer[]) AS most) wanted
    JOIN pawl.notice_urls u ON u.url = wanted.url
    CROSS JOIN LATERAL (
        SELECT open.url, open.user_id FROM pawl.notice_queues open
        WHERE open.url = wanted.url AND open.failing = wanted.failing AND open.due_at > '-infinity' AND open.due_at <= now()
        ORDER BY open.due_at LIMIT wanted.most FOR UPDATE SKIP LOCKED) picked
)
UPDATE pawl.notice_queues q SET due_at = now() + make_interval(secs => @lease_seconds::float8), claim = @claim
FROM due WHERE (q.url, q.user_id) = (due.url, due.user_id)
  AND q.url = ANY(@urls::text[]) AND q.user_id = ANY(ARRAY(SELECT d.user_id FROM due d))
RETURNING q.url, q.user_id, q.failing;

-- name: ListFirstNotices :many
SELECT n.id, n.url, n.user_id, n.type, n.occurred_at, n.attempts, n.data, extract(epoch FROM now() - n.stored_at)::float8 AS age_seconds
FROM (SELECT unnest(@urls::text[]) AS url, unnest(@user_ids::text[]) AS user_id) q
CROSS JOIN LATERAL (
    SELECT w.id, w.url, w.user_id, w.type, w.occurred_at, w.attempts, w.data, w.stored_at FROM pawl.notices w
    WHERE w.user_id = q.user_id AND w.url = q.url AND w.place IS NOT NULL ORDER BY w.place LIMIT 1) n;

-- name: LockNoticeQueues :exec
-- The arrays are sorted as the writer's insert is, by URL and then by user.
SELECT FROM (SELECT unnest(@urls::text[]) AS url, unnest(@user_ids::text[]) AS user_id) wanted,
    LATERAL (SELECT FROM pawl.notice_queues q WHERE q.url = wanted.url AND q.user_id = wanted.user_id FOR UPDATE) locked;

-- name: RecordNoticeAttempts :exec
UPDATE pawl.notices n SET state = tried.state, attempts = n.attempts + 1, attempted_at = now(), last_error = tried.error
FROM (SELECT unnest(@ids::text[]) AS id, unnest(@urls::text[]) AS url, unnest(@states::text[]) AS state, unnest(@errors::text[]) AS error) tried
WHERE (n.id, n.url) = (tried.id, tried.url) AND n.id = ANY(@ids::text[]) AND (n.state = 'waiting' OR tried.state = 'delivered');

-- name: ReleaseNoticeQueues :exec
-- Removes the queues that are empty, and says when the others are due. One that another sender has claimed since is left to it.
WITH released AS MATERIALIZED (
    SELECT given.url, given.user_id, given.claim, given.wait_seconds,
           (SELECT min(n.place) FROM pawl.notices n WHERE n.user_id = given.user_id AND n.url = given.url) IS NULL AS empty
    FROM (SELECT unnest(@urls::text[]) AS url, unnest(@user_ids::text[]) AS user_id, unnest(@claims::text[]) AS claim,
                 unnest(@wait_seconds::float8[]) AS wait_seconds) given
), emptied AS (
    DELETE FROM pawl.notice_queues q USING released r WHERE (q.url, q.user_id, q.claim) = (r.url, r.user_id, r.claim) AND r.empty
      AND q.url = ANY(@urls::text[]) AND q.user_id = ANY(@user_ids::text[])
)
UPDATE pawl.notice_queues q SET due_at = now() + make_interval(secs => r.wait_seconds), claim = '', failing = r.wait_seconds > 0
FROM released r WHERE (q.url, q.user_id, q.claim) = (r.url, r.user_id, r.claim) AND NOT r.empty
  AND q.url = ANY(@urls::text[]) AND q.user_id = ANY(@user_ids::text[]);

-- name: HastenNoticeQueues :exec
INSERT INTO pawl.notice_queues AS q (url, user_id)
SELECT DISTINCT given.url COLLATE "C", given.user_id COLLATE "C"
FROM (SELECT unnest(@urls::text[]) AS url, unnest(@user_ids::text[]) AS user_id) given ORDER BY 1, 2
ON CONFLICT (url, user_id) DO UPDATE SET due_at = now() WHERE q.claim = '';

-- name: EraseNoticeQueues :exec
DELETE FROM pawl.notice_queues q WHERE q.user_id = @user_id AND q.url = ANY(ARRAY(
    SELECT held.url FROM pawl.notice_queues held WHERE held.user_id = @user_id AND held.url IN (SELECT u.url FROM pawl.notice_urls u)
    ORDER BY held.url FOR UPDATE));
