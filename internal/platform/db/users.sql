-- name: EnsureUsers :exec
INSERT INTO pawl.users (id) SELECT unnest(@ids::text[]) ON CONFLICT DO NOTHING;

-- name: LockUsers :many
-- All instances judge deadlines by the database's clock.
SELECT *, clock_timestamp()::timestamptz AS now FROM pawl.users WHERE id = ANY(@ids::text[]) ORDER BY id FOR UPDATE;

-- name: SaveUsers :exec
UPDATE pawl.users
SET version = new.version, current_subscription_id = new.current_id, longest_subscription_id = new.longest_id,
    published = new.published, due_at = to_timestamp(nullif(new.due_at, 0))
FROM (SELECT unnest(@ids::text[]) AS id, unnest(@versions::bigint[]) AS version, unnest(@current_ids::text[]) AS current_id,
             unnest(@longest_ids::text[]) AS longest_id, unnest(@published::json[]) AS published, unnest(@due_at::bigint[]) AS due_at) new
WHERE users.id = new.id;

-- name: ListDueUserIDs :many
SELECT id FROM pawl.users WHERE due_at <= now() ORDER BY due_at LIMIT @page_size;

-- name: PageUserIDs :many
SELECT id FROM pawl.users WHERE id > @after_id ORDER BY id LIMIT @page_size;

-- name: GetEntitlement :one
SELECT to_json(pawl.entitlement(@user_id::text))::json;
