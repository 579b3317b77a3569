-- name: RequestErasure :one
INSERT INTO pawl.erasures (user_id) VALUES (@user_id) RETURNING id;

-- name: GetErasure :one
SELECT * FROM pawl.erasures WHERE id = @id;

-- name: ClaimErasure :many
UPDATE pawl.erasures SET leased_until = now() + make_interval(secs => @seconds::integer)
WHERE id = (SELECT e.id FROM pawl.erasures e WHERE e.finished_at IS NULL AND e.leased_until < now()
            ORDER BY e.leased_until, e.id LIMIT 1 FOR UPDATE SKIP LOCKED)
RETURNING *;

-- name: ReleaseErasure :exec
UPDATE pawl.erasures SET leased_until = now(), finished_at = CASE WHEN @finished::boolean THEN now() END, obstacle = @obstacle, removed = @removed
WHERE id = @id AND finished_at IS NULL;

-- name: ListEventIDsAbout :many
-- It has no order and no limit, which would tempt the planner to walk all events by their ids.
SELECT id FROM pawl.stripe_events WHERE about = ANY(@subjects::text[]);

-- name: ListPayloads :many
SELECT payload FROM pawl.stripe_events WHERE id = ANY(@ids::text[]) AND payload IS NOT NULL;

-- name: ErasePayloads :execrows
-- Locks in the order that a batch does.
UPDATE pawl.stripe_events SET payload = NULL
WHERE id = ANY(ARRAY(SELECT e.id FROM pawl.stripe_events e WHERE e.about = ANY(@subjects::text[]) AND e.payload IS NOT NULL ORDER BY e.id FOR UPDATE));

-- name: ListChangeIDsOfUser :many
SELECT id FROM pawl.changes WHERE user_id = @user_id;

-- name: CountGrantNotes :one
SELECT count(note) FROM pawl.grants WHERE user_id = @user_id::text;

-- name: HasHeldEventsOfUser :one
SELECT EXISTS (SELECT FROM pawl.held_events WHERE key = ANY(@keys::bytea[]) OR position(@quoted_id::bytea IN body) > 0);
