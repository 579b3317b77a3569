-- name: ClaimStripeEvents :many
-- Returns the ids that are new, or that were only ignored or dead before.
INSERT INTO pawl.stripe_events AS known (id, type, about, source, outcome, detail, created_at, received_at, payload, ties)
SELECT e.id, e.type, e.about, @source::text, e.outcome, e.detail, to_timestamp(nullif(e.created, 0)), e.received_at, e.payload, string_to_array(e.ties, ' ')
FROM (SELECT unnest(@ids::text[]) AS id, unnest(@types::text[]) AS type, unnest(@abouts::text[]) AS about,
             unnest(@outcomes::text[]) AS outcome, unnest(@details::text[]) AS detail, unnest(@created::bigint[]) AS created,
             unnest(@received_at::timestamptz[]) AS received_at, unnest(@payloads::bytea[]) AS payload, unnest(@ties::text[]) AS ties) e
ON CONFLICT (id) DO UPDATE
SET type = excluded.type, about = excluded.about, source = excluded.source, outcome = excluded.outcome, detail = excluded.detail,
    created_at = excluded.created_at, received_at = excluded.received_at, consumed_at = now(), payload = excluded.payload, ties = excluded.ties
WHERE known.outcome IN ('ignored', 'dead')
RETURNING id;

-- name: MarkStripeEventsStale :exec
UPDATE pawl.stripe_events SET outcome = 'stale', detail = @detail WHERE id = ANY(@ids::text[]);

-- name: ListStripeEventOutcomes :many
SELECT id, type, outcome, detail FROM pawl.stripe_events WHERE id = ANY(@ids::text[]);

-- name: PageKeptStripeEvents :many
SELECT id, about, payload FROM pawl.stripe_events
WHERE id > @after_id AND payload IS NOT NULL AND outcome <> 'dead' ORDER BY id LIMIT @page_size;

-- name: LockKeptStripeEvents :many
SELECT id FROM pawl.stripe_events WHERE id = ANY(@ids::text[]) AND payload IS NOT NULL ORDER BY id FOR UPDATE;

-- name: MarkIgnoredStripeEventsApplied :exec
UPDATE pawl.stripe_events SET outcome = 'applied', detail = '', about = new.about
FROM (SELECT unnest(@ids::text[]) AS id, unnest(@abouts::text[]) AS about) new
WHERE stripe_events.id = new.id AND stripe_events.outcome = 'ignored';
