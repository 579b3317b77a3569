-- name: CountHeld :one
SELECT count(*) FROM pawl.held_events WHERE stream = @stream;

-- name: Hold :exec
INSERT INTO pawl.held_events (stream, key, body, stored_at, cause)
VALUES (@stream, coalesce(@key::bytea, ''), coalesce(@body::bytea, ''), @stored_at, @cause);

-- name: ListHeldKeysAmong :many
SELECT DISTINCT key FROM pawl.held_events WHERE stream = @stream AND key = ANY(@keys::bytea[]);

-- name: ListDueHeldKeys :many
SELECT key FROM pawl.held_events WHERE stream = @stream
GROUP BY key HAVING coalesce(max(retry_at) <= now(), true) ORDER BY max(retry_at) NULLS FIRST;

-- name: ListHeldOfKey :many
SELECT id, body, stored_at FROM pawl.held_events WHERE stream = @stream AND key = @key ORDER BY id LIMIT @max_rows;

-- name: ReleaseHeld :execrows
DELETE FROM pawl.held_events WHERE id = ANY(@ids::bigint[]);

-- name: HoldAgain :exec
UPDATE pawl.held_events SET cause = @cause, retry_at = now() + make_interval(secs => @seconds::float8) WHERE id = @id;

-- name: SummarizeHeldEvents :many
-- A row for each stream that has any, with the key and the cause of the oldest.
SELECT DISTINCT ON (stream) stream, key, cause, held_at, count(*) OVER (PARTITION BY stream) AS events
FROM pawl.held_events WHERE stream <> 'rows' ORDER BY stream, id;

-- name: SummarizeHeldRows :many
-- The oldest, if there is any, and the number of all.
SELECT kind, id, cause, held_at, count(*) OVER () AS total FROM pawl.held_rows ORDER BY held_at LIMIT 1;
