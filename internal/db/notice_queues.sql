-- name: ClaimNoticeQueues :many
-- Claims, for each URL, up to so many due queues that are failing or are not.
-- Here and below, rows are changed by their ctid. A join by key is planned while the table is nearly
-- empty, as it usually is, and then compares every row with every key.
UPDATE pawl.notice_queues q SET due_at = now() + make_interval(secs => @lease_seconds::float8), claim = @claim
WHERE q.ctid = ANY(ARRAY(
    SELECT picked.address
    FROM (SELECT unnest(@urls::text[]) AS url, unnest(@failing::boolean[]) AS failing, unnest(@counts::integer[]) AS most) wanted
    JOIN pawl.notice_urls u ON u.url = wanted.url
    CROSS JOIN LATERAL (
        SELECT open.ctid AS address FROM pawl.notice_queues open
        WHERE open.url = wanted.url AND open.failing = wanted.failing AND open.due_at > '-infinity' AND open.due_at <= now()
        ORDER BY open.due_at LIMIT wanted.most FOR UPDATE SKIP LOCKED) picked))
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
WITH tried AS MATERIALIZED (
    SELECT given.state, given.error, (SELECT k.ctid FROM pawl.notices k WHERE k.id = given.id AND k.url = given.url)::tid AS address
    FROM (SELECT unnest(@ids::text[]) AS id, unnest(@urls::text[]) AS url, unnest(@states::text[]) AS state, unnest(@errors::text[]) AS error) given
)
UPDATE pawl.notices n SET state = tried.state, attempts = n.attempts + 1, attempted_at = now(), last_error = tried.error
FROM tried WHERE n.ctid = tried.address AND (n.state = 'waiting' OR tried.state = 'delivered');

-- name: ReleaseNoticeQueues :exec
-- Removes the queues that are empty, and says when the others are due. One that another sender has claimed since is left to it.
WITH released AS MATERIALIZED (
    SELECT given.wait_seconds,
           (SELECT k.ctid FROM pawl.notice_queues k WHERE k.url = given.url AND k.user_id = given.user_id AND k.claim = given.claim)::tid AS address,
           (SELECT min(n.place) FROM pawl.notices n WHERE n.user_id = given.user_id AND n.url = given.url) IS NULL AS empty
    FROM (SELECT unnest(@urls::text[]) AS url, unnest(@user_ids::text[]) AS user_id, unnest(@claims::text[]) AS claim,
                 unnest(@wait_seconds::float8[]) AS wait_seconds) given
), emptied AS (
    DELETE FROM pawl.notice_queues q USING released r WHERE q.ctid = r.address AND r.empty
)
UPDATE pawl.notice_queues q SET due_at = now() + make_interval(secs => r.wait_seconds), claim = '', failing = r.wait_seconds > 0
FROM released r WHERE q.ctid = r.address AND NOT r.empty;

-- name: HastenNoticeQueues :exec
INSERT INTO pawl.notice_queues AS q (url, user_id)
SELECT DISTINCT given.url COLLATE "C", given.user_id COLLATE "C"
FROM (SELECT unnest(@urls::text[]) AS url, unnest(@user_ids::text[]) AS user_id) given ORDER BY 1, 2
ON CONFLICT (url, user_id) DO UPDATE SET due_at = now() WHERE q.claim = '';

-- name: EraseNoticeQueues :exec
DELETE FROM pawl.notice_queues q WHERE q.user_id = @user_id AND q.url = ANY(ARRAY(
    SELECT held.url FROM pawl.notice_queues held WHERE held.user_id = @user_id AND held.url IN (SELECT u.url FROM pawl.notice_urls u)
    ORDER BY held.url FOR UPDATE));
