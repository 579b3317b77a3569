-- name: RequestErasure :one
INSERT INTO pawl.erasures (user_id) VALUES (@user_id) RETURNING id;

-- name: RequestErasureOfTiedEvents :exec
INSERT INTO pawl.erasures (user_id, scope)
SELECT DISTINCT user_id, 'events' FROM pawl.erased_subjects WHERE subject = ANY(@ties::text[]);

-- name: RequestErasureAgain :exec
INSERT INTO pawl.erasures (user_id, scope) VALUES (@user_id, @scope);

-- name: GetErasure :one
SELECT * FROM pawl.erasures WHERE id = @id;

-- name: ClaimErasure :many
-- Those that someone waits for come first, and those that have met an obstacle take turns last.
UPDATE pawl.erasures SET leased_until = now() + make_interval(secs => @seconds::integer)
WHERE id = (SELECT e.id FROM pawl.erasures e WHERE e.finished_at IS NULL AND e.leased_until < now()
            ORDER BY CASE WHEN e.obstacle <> '' THEN 3 WHEN e.scope = 'events' THEN 2 ELSE 1 END, e.leased_until, e.id LIMIT 1 FOR UPDATE SKIP LOCKED)
RETURNING *;

-- name: DropCoveredErasures :exec
-- An import asks once for each of its batches. The erasure that begins now sees the events of all that have asked so far.
DELETE FROM pawl.erasures WHERE id = ANY(ARRAY(
    SELECT e.id FROM pawl.erasures e WHERE e.user_id = @user_id AND e.scope = 'events' AND e.finished_at IS NULL AND e.leased_until < now()
    FOR UPDATE SKIP LOCKED));

-- name: ReleaseErasure :exec
UPDATE pawl.erasures SET leased_until = now(), finished_at = CASE WHEN @finished::boolean THEN now() END, obstacle = @obstacle, removed = @removed
WHERE id = @id AND finished_at IS NULL;

-- name: ListErasuresOfUser :many
SELECT erased_at FROM pawl.erased_users WHERE user_id = @user_id;

-- name: MarkUserErased :exec
INSERT INTO pawl.erased_users AS known (user_id, erased_at) VALUES (@user_id, @erased_at)
ON CONFLICT (user_id) DO UPDATE SET erased_at = greatest(known.erased_at, excluded.erased_at);

-- name: ListErasedSubjects :many
SELECT subject FROM pawl.erased_subjects WHERE user_id = @user_id;

-- name: MarkSubjectsErased :execrows
INSERT INTO pawl.erased_subjects (subject, user_id)
SELECT subject, @user_id::text FROM unnest(@subjects::text[]) subject ORDER BY 1 ON CONFLICT DO NOTHING;

-- name: ListErasureCursor :many
SELECT stream_id, sequence FROM pawl.erasure_cursor;

-- name: RestartErasureCursor :exec
-- Each erasure that is taken again writes its record again.
WITH again AS (INSERT INTO pawl.erasures (user_id, scope) SELECT user_id, 'events' FROM pawl.erased_users)
INSERT INTO pawl.erasure_cursor (stream_id, sequence) VALUES (@stream_id, 0)
ON CONFLICT (singleton) DO UPDATE SET stream_id = excluded.stream_id, sequence = 0;

-- name: AdvanceErasureCursor :exec
UPDATE pawl.erasure_cursor SET sequence = @next WHERE stream_id = @stream_id AND sequence = @previous;

-- name: ListUntiedEvents :many
SELECT id, payload FROM pawl.stripe_events
WHERE ties IS NULL AND payload IS NOT NULL AND (outcome IN ('ignored', 'dead') OR NOT starts_with(about, 'sub_'))
ORDER BY id LIMIT @page_size;

-- name: TieEvents :exec
-- Locks in the order that a batch does.
UPDATE pawl.stripe_events e SET ties = string_to_array(found.ties, ' ')
FROM (SELECT unnest(@ids::text[]) AS id, unnest(@ties::text[]) AS ties) found
WHERE e.id = found.id AND e.id = ANY(ARRAY(SELECT l.id FROM pawl.stripe_events l WHERE l.id = ANY(@ids::text[]) ORDER BY l.id FOR UPDATE));

-- name: ListTiesOfEvents :many
SELECT a.about, a.ties FROM pawl.stripe_events a WHERE a.about = ANY(@subjects::text[]) AND a.ties <> '{}'
UNION
SELECT t.about, t.ties FROM pawl.stripe_events t WHERE t.ties && @subjects::text[] AND t.ties <> '{}';

-- name: ListSubjectsOfOthers :many
-- A subscription that has no owner may still be in use, so it counts as another's.
SELECT c.id FROM pawl.customers c WHERE c.id = ANY(@ids::text[]) AND c.user_id NOT IN ('', @user_id::text)
UNION ALL
SELECT s.id FROM pawl.subscriptions s WHERE s.id = ANY(@ids::text[]) AND s.user_id <> @user_id::text;

-- name: ListFacts :many
SELECT 'payment'::text AS kind, y.id, y.facts FROM pawl.payments y WHERE y.id = ANY(@ids::text[])
UNION ALL SELECT 'invoice', i.id, i.facts FROM pawl.invoices i WHERE i.id = ANY(@ids::text[])
UNION ALL SELECT 'checkout', k.id, k.facts FROM pawl.checkouts k WHERE k.id = ANY(@ids::text[])
UNION ALL SELECT 'customer', c.id, c.facts FROM pawl.customers c WHERE c.id = ANY(@ids::text[])
UNION ALL SELECT 'subscription', s.id, s.facts FROM pawl.subscriptions s WHERE s.id = ANY(@ids::text[])
UNION ALL SELECT 'purchase', p.id, p.facts FROM pawl.purchases p WHERE p.id = ANY(@ids::text[]);

-- name: ListFactsOfUser :many
SELECT facts FROM pawl.users WHERE id = @id;

-- name: ErasePayloads :execrows
-- Locks in the order that a batch does.
UPDATE pawl.stripe_events SET payload = NULL
WHERE id = ANY(ARRAY(SELECT e.id FROM pawl.stripe_events e WHERE e.about = ANY(@subjects::text[]) AND e.payload IS NOT NULL ORDER BY e.id FOR UPDATE));

-- name: ListChangeIDsOfUser :many
SELECT id FROM pawl.changes WHERE user_id = @user_id AND recorded_at < @before;

-- name: EraseNoticesBefore :exec
DELETE FROM pawl.notices WHERE user_id = @user_id AND stored_at < @before;

-- name: EraseTaskHistoryBefore :exec
SELECT pawl.erase_task_history_before(@user_id::text, @before::timestamptz);

-- name: CountGrantNotes :one
SELECT count(note) FROM pawl.grants WHERE user_id = @user_id::text;

-- name: HasHeldEventsOfUser :one
SELECT EXISTS (SELECT FROM pawl.held_events WHERE key = ANY(@keys::bytea[]) OR position(@quoted_id::bytea IN body) > 0);
