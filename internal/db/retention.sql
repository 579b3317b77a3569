-- name: PrunePayloads :execrows
UPDATE pawl.stripe_events SET payload = NULL
WHERE id = ANY(ARRAY(
    SELECT old.id FROM pawl.stripe_events old WHERE old.payload IS NOT NULL AND old.consumed_at < @before::timestamptz
    ORDER BY old.consumed_at LIMIT @max_rows::integer FOR UPDATE SKIP LOCKED));

-- name: ListOldestChanges :many
SELECT id, recorded_at FROM pawl.changes ORDER BY id LIMIT @max_rows::integer;

-- name: DeleteChangesBefore :execrows
DELETE FROM pawl.changes WHERE id = ANY(ARRAY(SELECT old.id FROM pawl.changes old WHERE old.id < @id ORDER BY old.id FOR UPDATE));

-- name: BlankChanges :execrows
-- A row without a user is skipped by the feed, but the cursor that names it stays good.
UPDATE pawl.changes SET user_id = '', version = 0, source = '', causes = '[]', before = 'null', after = 'null'
WHERE id = ANY(ARRAY(SELECT c.id FROM pawl.changes c WHERE c.id = ANY(@ids::bigint[]) AND c.user_id <> '' ORDER BY c.id FOR UPDATE));

-- name: PruneErasures :execrows
DELETE FROM pawl.erasures WHERE id = ANY(ARRAY(
    SELECT old.id FROM pawl.erasures old WHERE old.finished_at < @before::timestamptz LIMIT @max_rows::integer FOR UPDATE SKIP LOCKED));

-- name: GetClock :one
SELECT now()::timestamptz;
