-- name: ListNoticeURLs :many
SELECT url FROM pawl.notice_urls ORDER BY url;

-- name: ReplaceNoticeURLs :exec
WITH removed AS (
    DELETE FROM pawl.notice_urls WHERE url <> ALL(@urls::text[])
), added AS (
    INSERT INTO pawl.notice_urls (url) SELECT unnest(@urls::text[]) ON CONFLICT DO NOTHING
)
UPDATE pawl.policy SET revision = gen_random_uuid(), notify = cardinality(@urls::text[]) > 0 WHERE singleton;

-- name: GiveUpNoticesOfRemovedURLs :execrows
WITH removed AS (
    DELETE FROM pawl.notice_queues q
    USING (SELECT old.url, old.user_id FROM pawl.notice_queues old WHERE old.url NOT IN (SELECT u.url FROM pawl.notice_urls u)
           ORDER BY old.url, old.user_id FOR UPDATE) locked
    WHERE (q.url, q.user_id) = (locked.url, locked.user_id)
    RETURNING q.url, q.user_id
)
UPDATE pawl.notices n SET state = 'given_up', last_error = 'the URL was removed from --notify-url'
FROM removed WHERE (n.user_id, n.url) = (removed.user_id, removed.url) AND n.place IS NOT NULL;
