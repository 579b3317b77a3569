-- name: LockChangeFeed :exec
SELECT pg_advisory_xact_lock(hashtextextended('pawl.changes', 0));

-- name: AppendChanges :exec
INSERT INTO pawl.changes (user_id, version, source, causes, before, after)
SELECT unnest(@user_ids::text[]), unnest(@versions::bigint[]), @source::text,
       unnest(@causes::json[]), unnest(@before::json[]), unnest(@after::json[]);

-- name: ListChangesFrom :many
SELECT * FROM pawl.changes WHERE id >= @id ORDER BY id LIMIT @page_size;

-- name: GetLastChange :one
SELECT id, recorded_at FROM pawl.changes ORDER BY id DESC LIMIT 1;
