-- name: StartActions :execrows
-- An application may send the same call at every sign-in, so a call that repeats the last action on its subject adds no row.
INSERT INTO pawl.actions (request, position, via, actor, note, kind, subject, summary, user_id, former_user_id)
SELECT @request::text, a.position, @via::text, @actor::text, a.note, a.kind, a.subject, a.summary,
       coalesce(nullif(a.user_id, ''), owner.id, ''), CASE WHEN a.user_id NOT IN ('', owner.id) THEN owner.id ELSE '' END
FROM (SELECT generate_subscripts(@kinds::text[], 1) AS position, unnest(@kinds::text[]) AS kind, unnest(@subjects::text[]) AS subject,
             unnest(@summaries::text[]) AS summary, unnest(@user_ids::text[]) AS user_id, unnest(@notes::text[]) AS note) a,
     LATERAL (SELECT coalesce((SELECT s.user_id FROM pawl.subscriptions s WHERE s.id = a.subject),
                              (SELECT k.user_id FROM pawl.customers k WHERE k.id = a.subject),
                              (SELECT p.user_id FROM pawl.purchases p WHERE p.id = a.subject), '') AS id) owner
WHERE @via::text <> 'api' OR (SELECT latest.via = 'api' AND latest.outcome = 'done' AND latest.summary = a.summary AND latest.note = a.note
                              FROM pawl.actions latest WHERE latest.subject = a.subject ORDER BY latest.id DESC LIMIT 1) IS NOT TRUE
ON CONFLICT (request, position) DO NOTHING;

-- name: FinishActions :exec
UPDATE pawl.actions SET outcome = @outcome, result = @result WHERE request = @request;

-- name: ListActionsOfRequest :many
SELECT * FROM pawl.actions WHERE request = @request ORDER BY position;

-- name: ListActionsAbout :many
-- The array keeps the planner from walking all actions by their ids.
SELECT * FROM pawl.actions WHERE id = ANY(ARRAY(
    SELECT a.id FROM pawl.actions a
    WHERE a.user_id = nullif(@user_id::text, '') OR a.former_user_id = @user_id::text AND a.former_user_id <> '' OR a.subject = ANY(@subjects::text[])))
ORDER BY id DESC LIMIT @page_size;

-- name: PageActions :many
SELECT * FROM pawl.actions WHERE id < @before ORDER BY id DESC LIMIT @page_size;

-- name: EraseActionNotes :execrows
-- The note of the erasure itself stays, as the reason for it.
UPDATE pawl.actions SET note = ''
WHERE note <> '' AND kind <> 'erase'
  AND (user_id = @user_id::text OR former_user_id = @user_id::text AND former_user_id <> '' OR subject = ANY(@subjects::text[]));

-- name: ListDeadLetterKeys :many
SELECT id, stream, key, event_id, cause FROM pawl.dead_letters WHERE id = ANY(@ids::bigint[]) ORDER BY id;
