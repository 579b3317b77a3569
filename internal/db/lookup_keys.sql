-- name: ListLookupKeys :many
SELECT price_id, lookup_key FROM pawl.lookup_keys;

-- name: ReplaceLookupKeys :many
-- Needs the policy's exclusive lock. Returns the prices whose sighting was the newest.
INSERT INTO pawl.lookup_keys AS known (price_id, lookup_key, seen_at)
SELECT unnest(@price_ids::text[]), unnest(@lookup_keys::text[]), unnest(@seen_at::bigint[])
ON CONFLICT (price_id) DO UPDATE SET lookup_key = excluded.lookup_key, seen_at = excluded.seen_at
WHERE (known.seen_at, known.lookup_key) < (excluded.seen_at, excluded.lookup_key)
RETURNING price_id, lookup_key;

-- name: ConfirmLookupKeys :exec
-- Records that prices were seen again with the keys that they have.
WITH newer AS (
    SELECT known.price_id, seen.at
    FROM (SELECT unnest(@price_ids::text[]) AS price_id, unnest(@seen_at::bigint[]) AS at) seen
    JOIN pawl.lookup_keys known ON known.price_id = seen.price_id AND known.seen_at < seen.at
    ORDER BY known.price_id FOR UPDATE OF known
)
UPDATE pawl.lookup_keys SET seen_at = newer.at FROM newer WHERE lookup_keys.price_id = newer.price_id;

-- name: ListSubscriptionIDsMentioning :many
-- This reads the whole table, and runs only when a new key changes what a price buys. A false match does no harm.
SELECT s.id FROM pawl.subscriptions s
WHERE EXISTS (SELECT FROM unnest(@price_ids::text[]) price WHERE strpos(concat(s.facts, s.grants, s.price_id), price) > 0)
LIMIT @page_size;

-- name: RevisePolicy :exec
UPDATE pawl.policy SET revision = gen_random_uuid() WHERE singleton;

-- name: MarkPolicyLock :exec
SAVEPOINT policy_lock;

-- name: GiveUpPolicyLock :exec
ROLLBACK TO SAVEPOINT policy_lock;

-- name: UnmarkPolicyLock :exec
RELEASE SAVEPOINT policy_lock;
