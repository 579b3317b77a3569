-- name: CancelFetches :exec
DELETE FROM pawl.fetches WHERE subject = ANY(@subjects::text[]) AND scope = @scope;

-- name: RequestFetches :exec
INSERT INTO pawl.fetches AS known (subject, scope, object_kind, object_id, reason, event_id, due_at)
SELECT unnest(@subjects::text[]), @scope::text, unnest(@object_kinds::text[]), unnest(@object_ids::text[]), unnest(@reasons::text[]),
       unnest(@event_ids::text[]), now() + make_interval(secs => unnest(@delay_seconds::integer[]))
ON CONFLICT (subject, scope) DO UPDATE
SET reason = excluded.reason, event_id = excluded.event_id, due_at = least(known.due_at, excluded.due_at);

-- name: GetStripeEventTime :one
SELECT coalesce((SELECT created_at FROM pawl.stripe_events WHERE id = @id), @otherwise::timestamptz)::timestamptz;
