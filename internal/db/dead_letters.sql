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
