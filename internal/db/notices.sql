-- name: StoreNotices :exec
-- Stores each notice for each URL, unless it has a mark that its user has already.
WITH given AS (
    SELECT unnest(@ids::text[]) AS id, unnest(@user_ids::text[]) AS user_id, unnest(@types::text[]) AS type,
           unnest(@marks::text[]) AS mark, unnest(@data::json[]) AS data, generate_subscripts(@ids::text[], 1) AS position
), marked AS (
    INSERT INTO pawl.notice_marks (user_id, mark) SELECT user_id, mark FROM given WHERE mark <> ''
    ON CONFLICT DO NOTHING RETURNING user_id, mark
), stored AS (
    INSERT INTO pawl.notices (id, url, user_id, type, data)
    SELECT g.id, u.url, g.user_id, g.type, g.data FROM given g, pawl.notice_urls u
    WHERE g.mark = '' OR (g.user_id, g.mark) IN (SELECT m.user_id, m.mark FROM marked m)
    ORDER BY g.position
    ON CONFLICT DO NOTHING
    RETURNING url, user_id
)
-- The update changes nothing. It locks the queue, so that a sender cannot remove it as empty before this commits.
INSERT INTO pawl.notice_queues (url, user_id) SELECT DISTINCT url, user_id FROM stored ORDER BY url, user_id
ON CONFLICT (url, user_id) DO UPDATE SET claim = '' WHERE false;

-- name: CountNumberedMarks :many
-- For each user and stem, in their order, how many of the user's marks are that stem, a space and a number.
SELECT (SELECT count(*) FROM pawl.notice_marks m WHERE m.user_id = g.user_id AND m.mark > g.stem || ' ' AND m.mark < g.stem || ' :')::bigint AS marks
FROM (SELECT unnest(@user_ids::text[]) AS user_id, unnest(@stems::text[]) AS stem, generate_subscripts(@stems::text[], 1) AS position) g
ORDER BY g.position;

-- name: ListOpenFindingKinds :many
SELECT subject, kind FROM pawl.findings WHERE subject = ANY(@subjects::text[]);

-- name: ListNotices :many
SELECT sqlc.embed(n), q.due_at AS next_attempt_at
FROM pawl.notices n
LEFT JOIN pawl.notice_queues q ON n.state = 'waiting' AND (q.url, q.user_id) = (n.url, n.user_id) AND q.claim = ''
WHERE n.state = ANY(@states::text[]) AND (@user_id::text = '' OR n.user_id = @user_id) AND (@before::bigint = 0 OR n.number < @before)
ORDER BY n.number DESC LIMIT @page_size;

-- name: ListNoticeIDs :many
SELECT id FROM pawl.notices WHERE state = ANY(@states::text[]) GROUP BY id ORDER BY min(number);

-- name: ListNoticeCopies :many
SELECT id, url, user_id, state FROM pawl.notices WHERE id = ANY(@ids::text[]);

-- name: RequeueNotices :exec
-- A notice keeps its place among its user's. At a URL that does not have it yet, it gets the last.
-- One that has been delivered since it was chosen stays so, unless repeats are wanted.
INSERT INTO pawl.notices AS present (id, url, user_id, type, occurred_at, stored_at, data)
SELECT wanted.id, wanted.url, n.user_id, n.type, n.occurred_at, n.stored_at, n.data
FROM (SELECT unnest(@ids::text[]) AS id, unnest(@urls::text[]) AS url) wanted
CROSS JOIN LATERAL (
    SELECT known.user_id, known.type, known.occurred_at, known.stored_at, known.data, known.number
    FROM pawl.notices known WHERE known.id = wanted.id LIMIT 1) n
ORDER BY n.number
ON CONFLICT (id, url) DO UPDATE SET state = 'waiting', attempts = 0 WHERE present.state <> 'delivered' OR @repeat::boolean;

-- name: DeleteNoticesOfRemovedURLs :exec
DELETE FROM pawl.notices n WHERE n.id = ANY(@ids::text[]) AND n.state <> 'delivered' AND n.url NOT IN (SELECT u.url FROM pawl.notice_urls u);

-- name: DiscardNotices :execrows
DELETE FROM pawl.notices WHERE id = ANY(@ids::text[]) AND state = ANY(@states::text[]);

-- name: ListOldestNotices :many
-- The oldest notice that waits, and the oldest that was given up.
SELECT n.state, n.url, n.stored_at, n.last_error
FROM (VALUES ('waiting'), ('given_up')) wanted (state)
CROSS JOIN LATERAL (
    SELECT old.state, old.url, old.stored_at, old.last_error FROM pawl.notices old WHERE old.state = wanted.state ORDER BY old.stored_at LIMIT 1) n;

-- name: CountNotices :one
SELECT count(*) FROM pawl.notices WHERE state = @state;

-- name: EraseNotices :execrows
WITH marks AS (DELETE FROM pawl.notice_marks m WHERE m.user_id = @user_id)
DELETE FROM pawl.notices n WHERE n.user_id = @user_id;

-- name: PruneDeliveredNotices :execrows
DELETE FROM pawl.notices WHERE ctid = ANY(ARRAY(
    SELECT old.ctid FROM pawl.notices old WHERE old.state = 'delivered' AND old.stored_at < @before::timestamptz
    LIMIT @max_rows::integer FOR UPDATE SKIP LOCKED));

-- name: PruneUndeliveredNotices :execrows
DELETE FROM pawl.notices WHERE ctid = ANY(ARRAY(
    SELECT old.ctid FROM pawl.notices old WHERE old.state IN ('waiting', 'given_up') AND old.stored_at < @before::timestamptz
    LIMIT @max_rows::integer FOR UPDATE SKIP LOCKED));

-- name: PruneNoticeMarks :execrows
-- Those of findings stay, because they number the next opening.
DELETE FROM pawl.notice_marks WHERE ctid = ANY(ARRAY(
    SELECT old.ctid FROM pawl.notice_marks old WHERE old.stored_at < @before::timestamptz AND NOT starts_with(old.mark, 'finding.opened ')
    LIMIT @max_rows::integer FOR UPDATE SKIP LOCKED));
