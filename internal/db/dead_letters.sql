-- name: KeepDeadLetters :exec
INSERT INTO pawl.dead_letters AS known (stream, key, event_id, body, digest, cause, stored_at)
SELECT DISTINCT ON (d.digest) @stream::text, d.key, d.event_id, coalesce(d.body, ''), d.digest, d.cause, d.stored_at
FROM (SELECT unnest(@keys::bytea[]) AS key, unnest(@event_ids::text[]) AS event_id, unnest(@bodies::bytea[]) AS body,
             unnest(@digests::bytea[]) AS digest, unnest(@causes::text[]) AS cause, unnest(@stored_at::timestamptz[]) AS stored_at) d
ORDER BY d.digest, d.stored_at
ON CONFLICT (stream, digest) DO UPDATE SET cause = excluded.cause, attempts = known.attempts + 1, failed_at = now();

-- name: ClearDeadLetters :exec
-- With no dead letters, which is the rule, the EXISTS spares a lookup per event.
DELETE FROM pawl.dead_letters d
USING (SELECT unnest(@keys::bytea[]) AS key, unnest(@event_ids::text[]) AS event_id) settled
WHERE EXISTS (SELECT FROM pawl.dead_letters) AND d.stream = @stream AND d.event_id = settled.event_id
  AND (d.key = settled.key OR NOT @ids_are_per_key::boolean);

-- name: CountDeadLetters :one
SELECT count(*) FROM pawl.dead_letters;

-- name: ListDeadLetters :many
-- An empty filter matches all.
SELECT id, stream, key, event_id, cause, attempts, stored_at, failed_at FROM pawl.dead_letters
WHERE id > @after_id AND (@stream::text = '' OR stream = @stream) AND (@event_id::text = '' OR event_id = @event_id)
ORDER BY id LIMIT @page_size;

-- name: GetDeadLetter :one
SELECT * FROM pawl.dead_letters WHERE id = @id;

-- name: ListDeadLettersMentioning :many
SELECT * FROM pawl.dead_letters d
WHERE d.id > @after_id AND (d.key = ANY(@keys::bytea[]) OR EXISTS (SELECT FROM unnest(@texts::bytea[]) t WHERE position(t IN d.body) > 0))
ORDER BY d.id LIMIT @page_size;

-- name: FailDeadLetterAgain :execrows
UPDATE pawl.dead_letters SET cause = @cause, attempts = attempts + 1, failed_at = now() WHERE id = @id;

-- name: DeleteDeadLetters :execrows
DELETE FROM pawl.dead_letters WHERE id = ANY(@ids::bigint[]);
