-- name: HoldEvent :exec
INSERT INTO pawl.held_events (stream, partition, key, body, stored_at, cause)
VALUES (@stream, @partition, coalesce(@key::bytea, ''), coalesce(@body::bytea, ''), @stored_at, @cause);

-- name: ListHeldKeys :many
-- The modulo gives an owner to the events of an earlier stream that had more partitions.
-- An event without a cause has not been tried. If it counted, a key whose events keep coming would never be due.
SELECT key, count(*) AS events,
       coalesce(max(tried_at) FILTER (WHERE cause <> '') < now() - make_interval(secs => @retry_seconds::integer), true)::boolean AS due
FROM pawl.held_events
WHERE stream = @stream AND partition % sqlc.arg(partitions)::integer = sqlc.arg(partition)::integer
GROUP BY key ORDER BY max(tried_at) FILTER (WHERE cause <> '') NULLS FIRST;

-- name: ListHeldEvents :many
SELECT id, body, stored_at FROM pawl.held_events WHERE stream = @stream AND key = @key ORDER BY id LIMIT @max_rows;

-- name: ReleaseHeldEvents :execrows
DELETE FROM pawl.held_events WHERE id = ANY(@ids::bigint[]);

-- name: HoldEventAgain :exec
UPDATE pawl.held_events SET cause = @cause, tried_at = now() WHERE id = @id;

-- name: SummarizeHeldEvents :many
-- A row for each stream that has any, with the key and the cause of the oldest.
SELECT DISTINCT ON (stream) stream, key, cause, held_at, count(*) OVER (PARTITION BY stream) AS events
FROM pawl.held_events ORDER BY stream, id;

-- name: HoldRow :exec
INSERT INTO pawl.held_rows (kind, id, source, cause) VALUES (@kind, @id, @source, @cause)
ON CONFLICT (kind, id) DO UPDATE SET cause = excluded.cause, tried_at = now();

-- name: ListDueHeldRows :many
SELECT kind, id, source FROM pawl.held_rows WHERE tried_at < now() - make_interval(secs => @retry_seconds::integer)
ORDER BY tried_at LIMIT @max_rows;

-- name: ReleaseHeldRow :exec
DELETE FROM pawl.held_rows WHERE kind = @kind AND id = @id;

-- name: SummarizeHeldRows :many
-- The oldest, if there is any, and the number of all.
SELECT kind, id, cause, held_at, count(*) OVER () AS total FROM pawl.held_rows ORDER BY held_at LIMIT 1;

-- name: ListHeldRows :many
SELECT kind, id FROM pawl.held_rows;
